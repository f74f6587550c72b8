"""A controller process that drives the virtual NAO, fed with the robot's true state."""

import cmath
import dataclasses
import time
from contextlib import ExitStack

from bridge.client import Client
from strategy.policy import Policy
from strategy.policy_io import load_policy, save_policy
from tests.support.waiting import TIMEOUT_S, wait_until
from tilekick.nao.controller import start_naoqi_controller
from tilekick.nao.feed import SituationFeed
from tilekick.nao.virtual_robot import VirtualNao

SPEED = 20
WALK, SHIFT, SWING = "moveTo", "wbGoToBalance", "positionInterpolations"
# The actuator takes a reading every 50 ms, and pauses for about eight between two motions.
OBSERVED_READING_COUNT = 12


def save_lab_policy(directory, **profile_changes):
    """Return the path of the built-in `naoqi` weights with a changed profile."""
    builtin = load_policy("naoqi")
    profile = dataclasses.replace(builtin.profile, **profile_changes)
    config = dataclasses.replace(builtin.config, profile=profile)
    save_policy(Policy(config, builtin.weights), directory / "lab.policy")
    return directory / "lab.policy"


def get_new_motions(nao, since):
    """Putting the weight back on both feet ends a kick, and is no new motion."""
    nao.set_attributes()
    motions = nao.get_events("motion", since)
    return [motion for motion in motions if motion["arguments"][:1] != ["Legs"]]


def is_motionless(nao):
    return not (nao.state["task"] or nao.state["balancer"] or nao.state["foot_up"])


class HilHarness:
    """Use as a context manager. With `--red-ball`, the feed only listens."""

    def __init__(self, *flags, policy="naoqi", **nao_options):
        with ExitStack() as stack:
            self.nao = stack.enter_context(VirtualNao(policy, speed=SPEED, **nao_options))
            self.flags = ["--policy", policy, *flags]
            self.endpoint = "tcp://127.0.0.1:*"
            self.controller_stack = stack.enter_context(ExitStack())
            self.start_controller()
            self.client = stack.enter_context(Client(self.endpoint))
            sources = (lambda: None, None) if "--red-ball" in flags else (self.get_truth, False)
            self.feed = stack.enter_context(SituationFeed(self.endpoint, *sources))
            self.stack = stack.pop_all()

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.nao.thaw()
        self.nao.send_command(set={"paused_task": None})
        self.stack.close()

    def start_controller(self):
        self.controller_stack.close()
        controller = start_naoqi_controller(self.nao, "--bind", self.endpoint, *self.flags)
        self.endpoint, self.process = self.controller_stack.enter_context(controller)

    def get_truth(self):
        return {key: self.nao.state[key] for key in ("pose", "ball")}

    @property
    def detail(self):
        return self.client.status(TIMEOUT_S)["detail"]

    def wait_for_naoqi(self):
        wait_until(lambda: self.detail["naoqi"], "the controller to reach NAOqi")

    def wait_for_halt(self):
        return wait_until(lambda: self.detail["halted"], "a halt")

    def wait_for_state(self, state):
        """Wait for a decision that arrives from now on. `stale` is sent only once."""
        since = time.monotonic()
        wait_until(
            lambda: self.feed.find_state_time(state, since) or self.feed.state == state == "stale",
            f"the state {state}",
        )

    def wait_for_readings(self, count=OBSERVED_READING_COUNT):
        """Wait until the actuator has taken enough readings to have started a motion."""
        reading_times = set()

        def has_read_enough():
            reading_times.add(self.detail["sensors_at"])
            return len(reading_times - {None}) > count

        wait_until(has_read_enough, f"{count} sensor readings")

    def assert_no_motion(self, since):
        self.wait_for_readings()
        assert get_new_motions(self.nao, since) == []

    def start_play(self):
        """Return the time from which the robot may move."""
        since, self.feed.playing = time.monotonic(), True
        return since

    def pause_in(self, task):
        """Start play, and return once the robot is held in the middle of the call `task`."""
        self.nao.set_attributes(paused_task=task)
        self.start_play()
        wait_until(lambda: self.nao.state["task"] == task, task)

    def stop_play(self):
        self.feed.playing = False
        self.wait_for_state("not_playing")

    def reset(self, pose=(-0.5, 0.0, 0.0), ball=(0.0, 0.0), kicks=None):
        """Stop play, and put everything back as a new test expects it."""
        self.feed.get_situation, self.feed.playing, self.feed.kicks = self.get_truth, False, kicks
        self.nao.run_action("restore", set={"paused_task": None})
        wait_until(lambda: self.feed.state in ("not_playing", "stopped"), "play to stop")
        if self.feed.state == "stopped":
            self.nao.click()
        self.wait_for_state("not_playing")
        self.wait_for_readings(2)
        wait_until(lambda: is_motionless(self.nao) and not self.detail["halted"], "no halt")
        self.nao.run_action("set_positions", pose=pose, ball=ball, robots=[])
        self.nao.clear_journal()

    def find_stance(self, kick, behind_m=0.0):
        """Return a pose `behind_m` behind the stance that the policy chooses for a centred ball."""
        pose = (-0.175, 0.05, 0.0)
        for _ in range(2):
            situation = {"pose": pose, "ball": (0, 0), "kicks": [kick]}
            x, y, turn = self.client.decide(situation, TIMEOUT_S)["stance"]
            position = complex(*pose[:2]) + complex(x, y) * cmath.rect(1, pose[2])
            pose = (position.real, position.imag, pose[2] + turn)
        position -= cmath.rect(behind_m, pose[2])
        return position.real, position.imag, pose[2]
