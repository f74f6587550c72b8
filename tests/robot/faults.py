"""Faults around a kick, with real processes. Tests try each twice, and a benchmark many times.

The harness acts as Localization. Each fault places one ball at the robot's feet. It must be kicked
exactly once, by a decision that is based on fresh input. The ball is seen to leave shortly after
the kick ends, as through a camera.
"""

import json
import select
import signal
import subprocess
import sys
import time
from contextlib import ExitStack
from pathlib import Path

from bridge.client import Client
from offline_sim.streaming.controller_process import start_controller_process
from tests.bridge.support import SCENARIO, SURE, TIMEOUT_S

FAR_BALL = [-3.0, 0.0]
BALL_POSITIONS = [[1.0, 0.5], [1.0, 0.0], [0.5, 0.8]]
VISION_DELAY_S = 0.15
MAX_INPUT_AGE_S = 1.0  # Half a second to expire, after a stall too short for the loop to notice.


def spawn_peer(role, endpoint, owner):
    command = [sys.executable, Path(__file__).with_name("peer_processes.py"), role, endpoint]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "bufsize": 0}
    process = owner.enter_context(subprocess.Popen(command, **pipes))
    owner.callback(process.kill)
    assert process.stdout.readline() == b"{}\n"
    return process


class FaultHarness(ExitStack):
    def __init__(self, *flags):
        super().__init__()
        self.flags = flags
        self.ball, self.ball_count, self.clock_offset, self.is_sending = FAR_BALL, 0, 0.0, True
        self.kicks, self.ids, self.last_decision = [], set(), {}

    def __enter__(self):
        super().__enter__()
        self.controller_stack, self.actuation_stack = (
            self.enter_context(ExitStack()),
            self.enter_context(ExitStack()),
        )
        self.endpoint, self.controller = self.controller_stack.enter_context(
            start_controller_process(*self.flags)
        )
        self.sensors = Client(self.endpoint, "monitor")
        self.callback(lambda: self.sensors.close())
        self.actuation = spawn_peer("actuation", self.endpoint, self.actuation_stack)
        return self

    def send_frame(self):
        now = time.monotonic()
        if self.is_sending:
            self.sensors.send("game", playing=True)
            self.sensors.send("vision", **SURE)
            keys = {**SCENARIO, "ball": self.ball, "t": now + self.clock_offset}
            self.sensors.send("localization", seq=int(now * 1e6), **keys)
        while message := self.sensors.receive(max(now + 0.02 - time.monotonic(), 0)):
            if message["type"] == "decision":
                self.last_decision = message
        if select.select([self.actuation.stdout], [], [], 0)[0]:
            self._check_kick(json.loads(self.actuation.stdout.readline()))

    def _check_kick(self, kick):
        assert kick["checked_at"] - kick["seq"] / 1e6 < MAX_INPUT_AGE_S, "a stale kick"
        assert kick["id"] not in self.ids, "a second kick for one id"
        assert not self.kicks, "a second kick at one ball"
        assert kick["ball"] == self.ball, "a kick at a ball that has gone"
        self.kicks.append(kick)
        self.ids.add(kick["id"])

    def run(self, seconds):
        end = time.monotonic() + seconds
        self.run_until(lambda: time.monotonic() > end)

    def run_until(self, condition):
        deadline = time.monotonic() + TIMEOUT_S
        while not condition():
            assert time.monotonic() < deadline, f"the stream has stalled at {self.last_decision}"
            self.send_frame()

    def place_ball(self):
        self.ball_count += 1
        self.ball, self.kicks = BALL_POSITIONS[self.ball_count % len(BALL_POSITIONS)], []

    def begin_kick(self):
        self.place_ball()
        self.run_until(lambda: self.kicks)
        return self.kicks[0]

    def wait_for_plan(self, other_than=None):
        self.run_until(
            lambda: (
                self.last_decision.get("ball") == self.ball
                and self.last_decision["id"] != other_than
            )
        )

    def end_kick(self):
        self.run_until(lambda: self.kicks)
        self.actuation.stdin.write(b"\n")
        self.remove_ball()

    def remove_ball(self):
        self.run(VISION_DELAY_S)
        self.ball = FAR_BALL
        self.run_until(lambda: self.last_decision.get("reason") == "not_in_possession")
        self.run(0.05)


def restart_controller_mid_kick(harness):
    kick = harness.begin_kick()
    harness.controller.kill()
    harness.controller_stack.close()
    restarted = start_controller_process(*harness.flags, "--bind", harness.endpoint)
    harness.controller = harness.controller_stack.enter_context(restarted).process
    harness.wait_for_plan(other_than=kick["id"])
    harness.end_kick()


def restart_actuation_mid_kick(harness):
    harness.begin_kick()
    harness.actuation_stack.close()
    harness.actuation = spawn_peer("actuation", harness.endpoint, harness.actuation_stack)
    harness.remove_ball()  # The motion that the dead process began has gone on to its end.


def restart_localization(harness):
    kick = harness.begin_kick()
    harness.sensors.close()
    harness.sensors = Client(harness.endpoint, "monitor")
    harness.wait_for_plan(other_than=kick["id"])
    harness.end_kick()


def stall_actuation(harness):
    """It wakes to a queue of kicks that have all expired, and the hold that followed them."""
    harness.actuation.send_signal(signal.SIGSTOP)
    harness.place_ball()
    harness.wait_for_plan()
    harness.is_sending = False
    harness.run(MAX_INPUT_AGE_S)
    harness.actuation.send_signal(signal.SIGCONT)
    harness.run(0.1)
    harness.is_sending = True
    harness.end_kick()


def stall_controller(harness):
    """It wakes to localization that was sent long ago, with nothing newer behind it."""
    harness.controller.send_signal(signal.SIGSTOP)
    harness.place_ball()
    harness.run(0.1)
    harness.is_sending = False
    harness.run(MAX_INPUT_AGE_S)
    harness.controller.send_signal(signal.SIGCONT)
    harness.run(0.2)
    harness.is_sending = True
    harness.end_kick()


def flood_without_reading(harness):
    with ExitStack() as flooding:
        spawn_peer("flood", harness.endpoint, flooding)
        harness.run(0.2)
        harness.begin_kick()
        harness.end_kick()


def set_sender_clock_back(harness):
    kick = harness.begin_kick()
    harness.clock_offset -= 3600
    harness.wait_for_plan(other_than=kick["id"])
    harness.end_kick()


def send_repeated_and_late_results(harness):
    earlier = list(harness.ids)[-3:]
    kick = harness.begin_kick()
    for id in earlier:
        harness.sensors.send("result", id=id, outcome="kicked")
    for _ in range(2):
        harness.sensors.send("result", id=kick["id"], outcome="kicked")
    harness.end_kick()
    harness.sensors.send("result", id=kick["id"], outcome="failed")


FAULTS = [
    restart_controller_mid_kick,
    restart_actuation_mid_kick,
    restart_localization,
    stall_actuation,
    stall_controller,
    flood_without_reading,
    set_sender_clock_back,
    send_repeated_and_late_results,
]
