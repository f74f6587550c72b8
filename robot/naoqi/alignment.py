"""The next short move toward a stance, round the ball rather than through it.

Points are complex numbers in the robot frame.
"""

import cmath
import math
from typing import NamedTuple

MAX_MOVE_M = 0.3  # All that a robot walks if the process is killed.
MAX_TURN = 0.8
CLEARANCE_M = 0.26  # From the ball, while stepping round it.
STANDOFF_M = 0.04  # Long moves drift, so they end this far short of the stance.
DETOUR_M = 0.12
ORBIT_STEP = 0.7
MAX_DIRECT_ORBIT = 0.35  # From within this angle round the ball, a straight line is clear.
BALL_TOLERANCE_X_M = 0.015  # Between the ball and its nominal position, for a kick.
BALL_TOLERANCE_Y_M = 0.02
HEADING_TOLERANCE = 0.1


class Move(NamedTuple):
    x: float
    y: float
    turn: float


def get_ball_position(stance: Move, stance_m: tuple[float, float]) -> complex:
    """Return where the ball is, given the move to the stance and the kick's stance."""
    return complex(stance.x, stance.y) - complex(*stance_m) * cmath.rect(1, stance.turn)


def is_aligned(stance: Move, stance_m: tuple[float, float]) -> bool:
    ball_error = get_ball_position(stance, stance_m) + complex(*stance_m)
    return (
        abs(ball_error.real) <= BALL_TOLERANCE_X_M
        and abs(ball_error.imag) <= BALL_TOLERANCE_Y_M
        and abs(stance.turn) <= HEADING_TOLERANCE
    )


def plan_next_move(stance: Move, stance_m: tuple[float, float]) -> Move:
    ball = get_ball_position(stance, stance_m)
    target = complex(stance.x, stance.y)
    if abs(ball) < 1e-3:
        return Move(-STANDOFF_M, 0.0, 0.0)
    orbit = cmath.phase((target - ball) / -ball)
    outward = -ball / abs(ball)
    if abs(cmath.phase(ball * -complex(*stance_m).conjugate())) > 1.2 * MAX_TURN:
        # The toes would sweep a near ball away as the robot turns to it.
        missing_clearance = max(CLEARANCE_M, abs(complex(*stance_m))) - abs(ball)
        if missing_clearance > STANDOFF_M:
            return limit_move(outward * missing_clearance, 0.0)
        return limit_move(0j, cmath.phase(ball * -complex(*stance_m).conjugate()))
    if abs(orbit) > MAX_DIRECT_ORBIT:
        max_step = max(ORBIT_STEP, math.acos(min(CLEARANCE_M / abs(ball), 1.0)))
        step = min(max(orbit, -max_step), max_step)
        waypoint = limit_step(ball + CLEARANCE_M * outward * cmath.rect(1, step))
        return face_ball(ball, waypoint, -complex(*stance_m))
    if abs(target) > 2.5 * STANDOFF_M or abs(stance.turn) > 3 * HEADING_TOLERANCE:
        waypoint = limit_step(target + STANDOFF_M * (target - ball) / abs(target - ball))
        return face_ball(ball, waypoint, -complex(*stance_m))
    return stance


def plan_approach(ball: complex) -> Move:
    """Return the next move toward a ball that is too far for the controller to plan a kick."""
    if abs(cmath.phase(ball)) > MAX_TURN:
        return limit_move(0j, cmath.phase(ball))
    return face_ball(ball, limit_step(ball * (1 - CLEARANCE_M / abs(ball))), 1)


def plan_detour(obstacle: complex) -> Move:
    """Return a step back from an obstacle, and to the side on which it is not."""
    away = -cmath.rect(1, cmath.phase(obstacle))
    direction = away * cmath.rect(1, math.copysign(math.pi / 3, obstacle.imag * obstacle.real))
    return limit_move(DETOUR_M * direction, 0.0)


def face_ball(ball: complex, waypoint: complex, ball_direction: complex) -> Move:
    """Go to the waypoint, and turn until the ball lies in the direction of `ball_direction`."""
    return limit_move(waypoint, cmath.phase((ball - waypoint) / ball_direction))


def limit_step(step: complex) -> complex:
    return step * min(MAX_MOVE_M / max(abs(step), 1e-9), 1.0)


def limit_move(step: complex, turn: float) -> Move:
    step = limit_step(step)
    return Move(step.real, step.imag, min(max(turn, -MAX_TURN), MAX_TURN))
