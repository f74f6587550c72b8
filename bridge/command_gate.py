"""Actuation's side of the protocol, without a socket: expiry, deduplication and clock offset."""

import math
from collections import deque

from bridge.control.ball_motion import (
    KICK_COOLDOWN_S,
    BallState,
    get_decision_ball_state,
    has_ball_moved,
)
from bridge.messages import Message

CLOCK_DRIFT = 2e-4  # Twice what two ordinary quartz clocks may differ by.


class CommandGate:
    """Times are the peer's own, but for `expires` and a welcome's `now`."""

    def __init__(self) -> None:
        self.boot: int | None = None
        self.decision: Message | None = None
        self.offset, self.offset_time = math.inf, 0.0
        self.results: deque[Message] = deque(maxlen=16)
        self.obeyed_ball: BallState | None = None
        self.kicked_ball: BallState | None = None
        self.kick_time = -math.inf

    def handle_welcome(self, welcome: Message, hello_time: float, now: float) -> None:
        """An offset from `hello_time` overestimates the controller's clock, so expiry is early."""
        if welcome["boot"] != self.boot:
            self.boot, self.decision, self.offset = welcome["boot"], None, math.inf
        is_tighter = welcome["now"] <= self.estimate_controller_time(hello_time)
        # The peer's clock stops while its machine is suspended.
        fell_behind = welcome["now"] > self.estimate_controller_time(now)
        if is_tighter or fell_behind:
            self.offset, self.offset_time = welcome["now"] - hello_time, hello_time

    def estimate_controller_time(self, now: float) -> float:
        return now + self.offset + CLOCK_DRIFT * abs(now - self.offset_time)

    def get_unacknowledged_result(self) -> Message | None:
        """Return the result to send again, if the stream still asks for a command that is over."""
        commanded_id = self.decision and self.decision.get("id")
        return next((result for result in self.results if result["id"] == commanded_id), None)

    def get_command(self, now: float) -> Message | None:
        decision = self.decision
        if not decision or decision["action"] != "kick" or self.get_unacknowledged_result():
            return None
        if self.estimate_controller_time(now) >= decision["expires"]:
            return None
        # A plan made during the swing, or by a restarted controller, does not reflect the kick.
        ball, kicked = get_decision_ball_state(decision), self.kicked_ball
        if kicked and now - self.kick_time < KICK_COOLDOWN_S and not has_ball_moved(kicked, ball):
            return None
        self.obeyed_ball, self.kicked_ball = ball, None
        return decision

    def record_result(self, result: Message, now: float) -> None:
        self.results.append(result)
        if result["outcome"] == "kicked":
            self.kicked_ball, self.kick_time = self.obeyed_ball, now
