"""The robot's side of `tilekick kick` and `check-nao`: one motion per request, with no perception.

Requests and responses are lines of JSON. The first request is {"kick": NAME}, with a "profile" and
a "gait" table unless the deployed policy's are meant, and optionally a "foot". Each later one is
{"do": ACTION}, where a "kick" may give a "strength" from 0 to 1, or name a built-in "motion" to
make instead. The end of the input, or a signal, stops the robot as a hold would, and rests it.
"""

import dataclasses
import json
import os
import queue
import signal
import sys
import threading
import time
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any

from bridge.enums import HoldReason
from robot.naoqi.alignment import Move
from robot.naoqi.monitor import MotionInterruptedError, SafetyMonitor
from robot.naoqi.motion_executor import MotionExecutor
from robot.naoqi.motions import (
    BUILTIN_KICKS,
    SAMPLE_SWING,
    adapt_motion,
    get_kick,
    get_kick_motion,
    is_adjustable,
)
from robot.naoqi.session import CallLog, NaoqiCallError, NaoqiConnectionError
from robot.settings import Settings, read_settings
from strategy.kick_variants import build_variant, get_foot
from strategy.motion.gait import Gait
from strategy.policy_io import load_policy
from strategy.profile import Profile
from strategy.support.config import parse_dataclass
from strategy.support.errors import UserError

ACTIONS = ("stand", "step", "shift", "kick")
NAMED_MOTIONS = {"sample": SAMPLE_SWING} | {
    name: kick.motion for name, kick in BUILTIN_KICKS.items()
}
STEP_M = 0.1


class MotionServer:
    def __init__(self, settings: Settings, request: dict[str, Any]) -> None:
        deployed = load_policy(settings.policy).profile
        profile = parse_dataclass(Profile, request["profile"]) if "profile" in request else deployed
        name, foot = request["kick"], request.get("foot")
        self.kick, self.motion = get_kick(profile, name), get_kick_motion(profile, name)
        if foot and not self.kick.mirror:
            raise UserError(f"--foot needs kicks.{name}.mirror = true in the profile")
        is_mirrored = foot not in (None, get_foot(self.kick))
        self.build_variant = partial(build_variant, profile, name, is_mirrored=is_mirrored)
        gait = (
            parse_dataclass(Gait, request["gait"], "gait") if "gait" in request else deployed.gait
        )
        self.call_log = CallLog()
        naoqi = dataclasses.replace(settings.naoqi, get_up=False)
        self.monitor = SafetyMonitor(naoqi, self.process_tick, self.call_log)
        # Otherwise a controller that was halted during play would set off when it starts again.
        self.monitor.always_persists_halt = True
        self.executor = MotionExecutor(self.monitor, gait, naoqi.obstacle_reflex)
        self.rest_after_s = naoqi.rest_after_seconds
        self.requests: queue.SimpleQueue[dict[str, Any]] = queue.SimpleQueue()
        self.is_stopping = False

    def process_tick(self) -> None:
        if self.monitor.sensors and self.monitor.sensors.chest_button.take_gestures():
            self.monitor.state_machine.halt("the chest button was pressed")

    def should_continue(self) -> bool:
        return not self.is_stopping

    def stop(self, *_: object) -> None:
        self.is_stopping = True

    def read_requests(self) -> None:
        try:
            for line in sys.stdin:
                self.requests.put(json.loads(line))
        finally:
            self.stop()

    def serve(self) -> None:
        self.executor.connect()
        variant = self.build_variant(1.0)
        self.send_response(
            stance_m=variant.stance_m,
            range_m=variant.range_m,
            is_adjustable=is_adjustable(self.kick.range_m),
            foot=variant.foot if self.kick.mirror else None,
            actions=ACTIONS,
        )
        active_at = time.monotonic()
        while not self.is_stopping:
            self.monitor.tick()
            if self.monitor.is_rest_requested:
                self.executor.rest()
            elif not self.requests.empty():
                self.send_response(**self.handle_request(self.requests.get()))
                active_at = time.monotonic()
            elif self.monitor.owns_stiffness and time.monotonic() > active_at + self.rest_after_s:
                self.executor.rest_if_owned()
        self.executor.rest_if_owned()

    def send_response(self, **fields: Any) -> None:
        try:
            print(json.dumps(fields | {"calls": self.call_log.take_entries()}), flush=True)
        except OSError:
            self.stop()

    def handle_request(self, request: dict[str, Any]) -> dict[str, Any]:
        """A person has confirmed each request, so it ends a halt whose cause has passed."""
        self.monitor.refresh()
        self.call_log.take_entries()
        self.monitor.state_machine.handle_decision(HoldReason.NOT_PLAYING, float("inf"))
        self.monitor.state_machine.handle_decision(None, float("inf"))
        response: dict[str, Any] = {"kicked": False, "reason": None}
        try:
            self.run_action(request, response)
        except (MotionInterruptedError, NaoqiCallError) as error:
            response["reason"] = str(error)
        return response | {"standing": self.executor.is_ready}

    def run_action(self, request: dict[str, Any], response: dict[str, Any]) -> None:
        action, executor, should_continue = request["do"], self.executor, self.should_continue
        if reason := self.monitor.get_inhibit_reason(should_continue):
            raise MotionInterruptedError(reason)
        if action != "stand" and not executor.is_ready:
            raise MotionInterruptedError("it was moved, or it rested, after it stood up")
        if action == "step":
            start = complex(*self.monitor.sensor_state.odometry[:2])
            executor.walk(Move(STEP_M, 0, 0), should_continue)
            response["travel_m"] = abs(complex(*self.monitor.sensor_state.odometry[:2]) - start)
        elif action == "shift":
            with executor.unload_leg("RLeg", should_continue):
                pass
        elif action == "kick":
            variant = self.build_variant(min(max(request.get("strength", 1.0), 0.0), 1.0))
            motion = adapt_motion(self.motion, self.kick, variant)
            motion = NAMED_MOTIONS[request["motion"]] if "motion" in request else motion
            executor.kick(motion, should_continue, lambda: response.update(kicked=True))
        executor.stand(should_continue)


def main(settings_path: str) -> None:
    settings = parse_dataclass(Settings, read_settings(Path(settings_path)))
    server = MotionServer(settings, json.loads(sys.stdin.readline()))
    for number in (signal.SIGTERM, signal.SIGINT, signal.SIGHUP):
        signal.signal(number, server.stop)
    threading.Thread(target=server.read_requests, daemon=True).start()
    try:
        server.serve()
    except (NaoqiConnectionError, NaoqiCallError) as error:
        server.send_response(error=str(error))


if __name__ == "__main__":
    try:
        main(sys.argv[1])
    except UserError as error:
        with suppress(OSError):
            print(json.dumps({"error": str(error)}), flush=True)
    os._exit(0)
