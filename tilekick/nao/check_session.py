"""What the checks share: the connections to one robot, and the facts found by the current check."""

import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from typing import Any, Self

from bridge.client import Client
from bridge.messages import Message
from strategy.support.errors import UserError
from tilekick.nao.feed import SituationFeed
from tilekick.nao.motion_client import MotionClient
from tilekick.nao.targets import Target

REQUEST_TIMEOUT_S = 30
MOTION_TIMEOUT_S = 90
OBSERVATION_S = 1.0  # Longer than a playing robot pauses between two motions.
POLL_PERIOD_S = 0.1
# The motion server needs a kick to start with, whatever the deployed policy has.
PLACEHOLDER_KICK = {
    "motion": "dribble",
    "direction_deg": 0,
    "direction_sd_deg": 10,
    "range_m": 0.3,
    "range_sd_m": 0.1,
    "seconds": 7,
    "stance_m": [-0.18, 0.05],
}


class CheckSkippedError(Exception):
    """The check does not apply to this robot. The message says why."""


class CheckSession:
    """Use as a context manager. Each method connects to the robot if no check has yet."""

    def __init__(self, target: Target) -> None:
        self.target = target
        self.installation: dict[str, Any] = {}
        self.facts: dict[str, Any] = {}
        self.calls: list[dict[str, Any]] = []  # Entries of `robot.naoqi.session.CallLog`.
        self._motion_client: MotionClient | None = None
        self._motion_stack = ExitStack()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close_motion_server()

    def connect(self) -> None:
        self.installation = self.installation or self.target.connect()

    def request_status(self) -> Message:
        self.connect()
        with Client(self.target.endpoint) as client:
            return client.status(REQUEST_TIMEOUT_S)

    def probe_naoqi(self) -> dict[str, Any]:
        self.connect()
        probe = self.target.run_module("robot.naoqi.probe", self.target.naoqi_arguments)
        if not probe["motion"] and not self.request_status()["detail"]:
            raise CheckSkippedError("there is no ALMotion, and the controller only decides")
        if probe["error"]:
            self.calls += probe.get("calls", [])
            raise UserError(probe["error"])
        return probe

    def request_motion(self, action: str, **fields: str) -> dict[str, Any]:
        """Stand the robot up if need be, and make one motion without the controller."""
        if self._motion_client is None:
            self.probe_naoqi()
            channel = self._motion_stack.enter_context(self.target.open_motion_server())
            profile = {"name": "check", "kicks": {"dribble": PLACEHOLDER_KICK}}
            self._motion_client = MotionClient(channel, {"kick": "dribble", "profile": profile})
        client = self._motion_client
        if action != "stand" and "actions" not in client.welcome:
            raise CheckSkippedError("the robot's release is older than this check; deploy again")
        if action != "stand" and not client.is_standing:
            self.request_motion("stand")
        response = client.request_action(action, **fields)
        self.calls += response.get("calls", [])
        if response["reason"]:
            raise UserError(response["reason"])
        return response

    def close_motion_server(self) -> None:
        self._motion_client = None
        self._motion_stack.close()

    @contextmanager
    def open_feed(self, needs_actuator: bool = False) -> Iterator[SituationFeed]:
        """Invented situations go only to a robot that nothing else feeds or tells to play."""
        self.close_motion_server()
        if needs_actuator and not self.request_status()["detail"]:
            raise CheckSkippedError(
                "the controller does not drive NAOqi; deploy with --actuation naoqi"
            )
        self.wait_until(lambda: self.request_status()["detail"].get("naoqi", True), "reach NAOqi")
        self.wait_for_sensor_readings()  # So that the last check's feed does not count as input.
        last_input = self.request_status()["last_input"]
        if last_input is not None and last_input < OBSERVATION_S / 2:
            raise CheckSkippedError(
                "another Localization is running; stop it, or deploy with --no-red-ball"
            )
        no_ball = {"pose": (0.0, 0.0, 0.0), "ball": None}
        with SituationFeed(self.target.endpoint, lambda: no_ball, playing=None) as feed:
            self.wait_until(lambda: feed.state not in (None, "stale"), "answer Localization")
            if feed.state == "stopped":
                raise CheckSkippedError(
                    "the chest button has stopped it; run `tilekick stop`, then `start`"
                )
            if feed.state != "not_playing":
                raise CheckSkippedError(
                    "something else tells the robot to play, or has penalised it"
                )
            if needs_actuator:
                feed.playing = False
                self.wait_until(lambda: not self._get_halt_reason(), "become ready")
            yield feed

    def wait_for_sensor_readings(self) -> None:
        """Wait until the actuator has run for `OBSERVATION_S`, in which it could have moved."""

        def read_clock() -> float:
            status = self.request_status()
            return float(status["detail"].get("sensors_at") or status["uptime"])

        deadline = read_clock() + OBSERVATION_S
        self.wait_until(lambda: read_clock() > deadline, "read its sensors")

    def wait_in_play(self, condition: Callable[[], bool], action: str) -> None:
        def has_happened() -> bool:
            if reason := self._get_halt_reason():
                raise UserError(f"the robot did not {action}: {reason}")
            return condition()

        self.wait_until(has_happened, action)

    def wait_until(self, condition: Callable[[], bool], action: str) -> None:
        deadline = time.monotonic() + MOTION_TIMEOUT_S
        while not condition():
            if time.monotonic() > deadline:
                cause = f": {reason}" if (reason := self._get_halt_reason()) else ""
                raise UserError(f"the robot did not {action} within {MOTION_TIMEOUT_S} s{cause}")
            time.sleep(POLL_PERIOD_S)

    def _get_halt_reason(self) -> str | None:
        return self.request_status()["detail"].get("halted")
