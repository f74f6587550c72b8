"""Hazards, recovery from falls, and limits on retries. It has no clock and no socket."""

import math
from collections.abc import Sequence
from typing import Any, NamedTuple

MIN_BATTERY_PERCENT = 10
MAX_MOVES = 80  # Without a kick: several lengths of a lab's field.
MAX_REFUSALS = 3
MAX_MISSED_KICKS = 5
MAX_GET_UP_ATTEMPTS = 3  # Without a completed move or kick between them.
MIN_BALL_TRAVEL_M = 0.1
FALLEN = "it has fallen"
PICKED_UP = "it is off its feet"
MOTORS_DISABLED = "its motors were switched off"
LIFE_ENABLED = "Autonomous Life was switched on"
CONTROL_LOST = (FALLEN, PICKED_UP, MOTORS_DISABLED, LIFE_ENABLED)  # A motion cannot be completed.
LYING_POSTURES = frozenset(
    ["Back", "Belly", "Left", "Right", "UpsideDown"]
    + [f"Lying{side}" for side in ("Back", "Belly", "Left", "Right")]
)
SEATED_POSTURES = frozenset(["Kneeling", "Lifted", "Sitting", "SittingOnChair"])


class SensorState(NamedTuple):
    """One reading of the robot's state from NAOqi."""

    awake: bool = False
    posture: str = "Crouching"  # The posture family.
    life: str = "disabled"  # The state of Autonomous Life.
    is_falling: bool = False
    has_foot_contact: bool = True
    is_chest_touched: bool = False
    hot: tuple[str, ...] = ()  # Joint names.
    battery: int = 100  # Percent.
    odometry: tuple[float, float, float] = (0.0, 0.0, 0.0)
    red_ball: Any = None  # The last value of `redBallDetected`.
    move_failure: Any = None  # The last value of `ALMotion/MoveFailed`.
    rest_request: int | None = None

    @property
    def is_fallen(self) -> bool:
        return self.is_falling or self.posture in LYING_POSTURES


def find_hazard(
    state: SensorState, is_standing: bool = False, may_get_up: bool = False
) -> str | None:
    """`is_standing` means that this process stood the robot up, and so expects to control it."""
    if not may_get_up:
        if state.is_fallen:
            return FALLEN
        if not state.has_foot_contact or state.posture in SEATED_POSTURES:
            return PICKED_UP
        if is_standing and state.life != "disabled":
            return LIFE_ENABLED
        if is_standing and not state.awake:
            return MOTORS_DISABLED
    if state.hot:
        return f"joints are hot ({', '.join(state.hot)})"
    if state.battery < MIN_BATTERY_PERCENT:
        return f"the battery is flat ({state.battery} %)"
    return None


class FallRecovery:
    """Decides whether the robot may get up by itself. If it may not, a fall is a hazard."""

    def __init__(self, is_enabled: bool) -> None:
        self.is_enabled = is_enabled
        self.is_pending = False
        self.is_getting_up = False
        self.attempt_count = 0

    def update(self, state: SensorState, was_active: bool) -> bool:
        """Take a reading. Return whether a pending recovery had to be given up.

        `was_active` means that the robot was standing for this process, and was not halted.
        """
        has_attempts = self.attempt_count < MAX_GET_UP_ATTEMPTS
        if not self.is_pending:
            self.is_pending = self.is_enabled and was_active and state.is_fallen and has_attempts
        elif not self.is_getting_up:
            # If it no longer lies, a person has picked it up, and it must not start in their hands.
            self.is_pending = state.is_fallen and has_attempts and state.life == "disabled"
            return not self.is_pending
        return False

    def cancel(self) -> None:
        self.is_pending = self.is_pending and self.is_getting_up


class RetryBudget:
    """Counts failed attempts, so that an unattended robot does not retry for ever."""

    def __init__(self) -> None:
        self.move_count = self.refusal_count = self.missed_kick_count = 0
        self.last_refusal = ""
        self._last_ball: Sequence[float] = (math.inf, math.inf)

    def record_refusal(self, cause: str) -> None:
        self.refusal_count, self.last_refusal = self.refusal_count + 1, cause

    def record_kick(self, ball: Sequence[float]) -> None:
        is_unmoved = math.dist(ball, self._last_ball) < MIN_BALL_TRAVEL_M
        self.missed_kick_count = self.missed_kick_count + 1 if is_unmoved else 0
        self.move_count, self.refusal_count, self.last_refusal, self._last_ball = 0, 0, "", ball

    def get_exhaustion_reason(self) -> str | None:
        if self.refusal_count >= MAX_REFUSALS:
            return self.last_refusal
        if self.missed_kick_count >= MAX_MISSED_KICKS:
            return f"{MAX_MISSED_KICKS} kicks in a row did not move the ball"
        if self.move_count >= MAX_MOVES:
            cause = f" ({self.last_refusal})" if self.last_refusal else ""
            return f"it made {MAX_MOVES} moves without a kick{cause}"
        return None
