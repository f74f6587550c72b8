"""Each fault that must stop a robot, and one trial of it, for the tests and the benchmark."""

import socket
import time
from collections.abc import Callable
from itertools import pairwise
from typing import NamedTuple

from bridge.control.planner import STALE_TIMEOUT_S
from tests.hil.harness import SHIFT, SWING, WALK, HilHarness, get_new_motions, is_motionless
from tests.support.waiting import TIMEOUT_S, wait_until


class GameControllerHarness(HilHarness):
    """A harness whose controller also listens to a GameController, on loopback."""

    def __init__(self, directory):
        self.socket = socket.socket(type=socket.SOCK_DGRAM)
        self.socket.bind(("127.0.0.1", 0))
        with socket.socket(type=socket.SOCK_DGRAM) as placeholder:
            placeholder.bind(("127.0.0.1", 0))
            self.address = placeholder.getsockname()
        settings_path = directory / f"{self.address[1]}.toml"
        settings_path.write_text(
            "team = 7\nplayer = 1\ngame_controller = true\ngame_controller_address = '127.0.0.1'\n"
            f"game_controller_port = {self.address[1]}\n"
            f"game_controller_reply_port = {self.socket.getsockname()[1]}\n"
        )
        super().__init__("--settings", settings_path)
        self.stack.enter_context(self.socket)

    def send_penalty(self, penalty):
        head = b"RGme" + bytes([18, 0, 1, 0, 0, 0, 3, 0, 1, 7]) + bytes(4)
        ours = bytes([7]) + bytes(9) + bytes([penalty]) + bytes(39)
        self.socket.sendto(head + ours + bytes([8]) + bytes(49), self.address)

    def reset(self, **positions):
        self.send_penalty(0)
        super().reset(**positions)


def inject_silence(harness):
    harness.feed.get_situation = lambda: None
    time.sleep(STALE_TIMEOUT_S / 2)
    return harness.feed.sent_at + STALE_TIMEOUT_S


def inject_refusals(harness):
    """The robot must give up at the third refusal in a row."""
    nao = harness.nao
    since = nao.set_attributes(refusal_count=100, paused_task=None)
    wait_until(lambda: len(nao.get_events("motion", since, name=WALK)) >= 3, "three moves")
    return nao.get_events("motion", since, name=WALK)[2]["at"] + 1e-3


def make_timed(action):
    def inject(harness):
        action(harness)
        return time.monotonic()

    return inject


def make_body_action(action, **arguments):
    return lambda harness: harness.nao.run_action(action, **arguments)


def make_state_detector(state):
    return lambda harness, since: harness.feed.find_state_time(state, since)


def make_detector(condition):
    return lambda harness, _: condition(harness) and time.monotonic()


def make_naoqi_recovery(action):
    """A call that was sent before NAOqi failed may run when it is back; nothing else may."""

    def recover(harness):
        harness.stop_play()
        action(harness.nao)
        harness.wait_for_naoqi()

    return recover


def restart_controller(harness):
    harness.feed.playing = None
    harness.start_controller()


detect_halt = make_detector(lambda harness: harness.detail["halted"])
detect_exit = make_detector(lambda harness: harness.process.poll() is not None)
detect_disconnection = make_detector(lambda harness: not harness.detail["naoqi"])


class Fault(NamedTuple):
    inject: Callable  # Returns the time of the fault.
    detect: Callable  # Returns the time at which the controller showed it, once it has.
    recover: Callable = make_body_action("restore")  # This must not start the robot.
    stops_walk: bool = True  # If not, the walk can only run to its end.
    exit_status: int | None = None


FAULTS = {
    "hold": Fault(
        make_timed(lambda harness: setattr(harness.feed, "playing", False)),
        make_state_detector("not_playing"),
    ),
    "expired command": Fault(inject_silence, make_state_detector("stale")),
    "penalty": Fault(
        make_timed(lambda harness: harness.send_penalty(3)), make_state_detector("penalised")
    ),
    "chest button": Fault(lambda harness: harness.nao.click(), make_state_detector("stopped")),
    "fall": Fault(make_body_action("fall"), detect_halt),
    "picked up": Fault(make_body_action("lift"), detect_halt),
    "hot joint": Fault(make_body_action("overheat"), detect_halt),
    "flat battery": Fault(make_body_action("drain_battery"), detect_halt),
    "Autonomous Life": Fault(make_body_action("set_life", state="solitary"), detect_halt),
    "refused moves": Fault(inject_refusals, detect_halt),
    "SIGTERM": Fault(
        make_timed(lambda harness: harness.process.terminate()),
        make_state_detector("shutdown"),
        restart_controller,
        exit_status=0,
    ),
    "SIGKILL": Fault(
        make_timed(lambda harness: harness.process.kill()),
        detect_exit,
        restart_controller,
        stops_walk=False,
        exit_status=-9,
    ),
    "NAOqi freezes": Fault(
        make_timed(lambda harness: harness.nao.freeze()),
        detect_disconnection,
        make_naoqi_recovery(lambda nao: nao.thaw()),
        stops_walk=False,
    ),
    "NAOqi restarts": Fault(
        make_timed(lambda harness: harness.nao.kill()),
        detect_disconnection,
        make_naoqi_recovery(lambda nao: nao.restart()),
        stops_walk=False,
    ),
}


class TrialResult(NamedTuple):
    late_motions: list[float]  # For each motion that reached NAOqi after the fault, its delay.
    was_sent_after_detection: bool  # The actuator sent a motion after the fault had shown.
    double_kick_count: int
    violations: list[str]
    has_crashed: bool
    task: str | None  # The call that had the legs when the fault came.


def run_trial(harness, fault_name, moment):
    """`moment` is the call to hold the robot in, or the seconds to wait after play starts."""
    fault, nao = FAULTS[fault_name], harness.nao
    behind_m = {WALK: 0.6, SHIFT: 0, SWING: 0}.get(moment, 0.06)
    harness.reset(pose=harness.find_stance("long", behind_m), kicks=["long"])
    if isinstance(moment, str):
        harness.pause_in(moment)
    else:
        harness.start_play()
        harness.wait_for_state("kick")
        if fault_name == "Autonomous Life":  # It is no fault until the actuator has disabled it.
            wait_until(lambda: nao.state["life"] == "disabled" and nao.state["awake"], "wakeUp")
        time.sleep(moment)
    task, started_at = nao.state["task"], time.monotonic()
    fault_at = fault.inject(harness)
    detected_at = wait_until(lambda: fault.detect(harness, started_at), f"{fault_name} to show")
    if moment == WALK and fault.stops_walk:
        nao.wait_for_event("end", name=WALK)  # It is paused, so only a stop can end it.
    if fault_name != "NAOqi restarts":
        nao.send_command(set={"paused_task": None})
    has_crashed = False
    if fault.exit_status is not None:
        has_crashed = harness.process.wait(TIMEOUT_S) != fault.exit_status
    if fault_name == "SIGTERM":
        nao.set_attributes()
        assert is_motionless(nao), "the process exited during a motion"
        assert not (task and nao.state["awake"]), "the process exited with the motors on"
    fault.recover(harness)
    wait_until(lambda: is_motionless(nao), "the foot to be down and the balancer off")
    harness.wait_for_readings()

    motions = get_new_motions(nao, fault_at)
    if fault_name == "SIGTERM":
        motions = [motion for motion in motions if motion["name"] != "rest"]
    last_motion = harness.detail["last_motion"]
    return TrialResult(
        [motion["at"] - fault_at for motion in motions],
        last_motion is not None and last_motion[1] > detected_at,
        count_double_kicks(nao.get_events("motion")),
        [event["rule"] for event in nao.get_events("violation")],
        has_crashed or harness.process.poll() is not None,
        task,
    )


def count_double_kicks(motions):
    """Count swings that follow another with no walk between, when the ball has long gone."""
    names = [motion["name"] for motion in motions if motion["name"] in (WALK, SWING)]
    return sum(first == second == SWING for first, second in pairwise(names))
