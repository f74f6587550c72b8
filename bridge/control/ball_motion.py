"""The cooldown after a kick, which the controller and Actuation must apply identically."""

import math
from collections.abc import Sequence

from bridge.messages import Message

KICK_COOLDOWN_S = 1.0  # How long to wait for the ball to be seen moving:
MOVED_DISTANCE_M = 0.25  # its position has changed by this,
MOVED_VELOCITY_M_S = 0.2  # or its velocity has changed by this, as when a kick is blocked.

BallState = Sequence[float]  # x, y, and the velocity along each axis.


def build_ball_state(position: Sequence[float], velocity: Sequence[float] | None) -> BallState:
    return (*position, *(velocity or (0.0, 0.0)))


def get_decision_ball_state(decision: Message) -> BallState:
    return build_ball_state(decision["ball"], decision.get("ball_velocity"))


def has_ball_moved(before: BallState, after: BallState) -> bool:
    return (
        math.dist(before[:2], after[:2]) >= MOVED_DISTANCE_M
        or math.dist(before[2:], after[2:]) >= MOVED_VELOCITY_M_S
    )
