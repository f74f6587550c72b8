"""The decision context: what all the actions in one situation share, computed once."""

import cmath
import math
from typing import NamedTuple

from strategy.array_math import ABSENT_POSITION, RobotPositions, find_nearest_robot, jit_compatible
from strategy.model_parameters import STANCE_M, ModelParameters, clip_to_field

PASS_AHEAD_FRACTION = 0.5  # Of half the field's length.
SET_PLAY_PRESSURE_M = 5.0  # At our own set play, opponents might as well be this far from the ball.


class GoalSector(NamedTuple):
    """A goal as seen from the ball: the sector of directions that lead into it."""

    bearing: float  # Of the sector's middle.
    half_angle: float
    distance: float  # The minimum distance that the ball must roll to get there.


class DecisionContext(NamedTuple):
    model: ModelParameters
    ball: complex  # Inside the lines.
    observed_ball: complex
    position: complex
    heading: float
    teammates: RobotPositions
    opponents: RobotPositions
    may_score: bool
    set_play: int  # A `SetPlay` value.
    goal: GoalSector  # For a ball that touches no post.
    wide_goal: GoalSector  # For any that might go in, off a post.
    own_goal: GoalSector  # Likewise.
    goal_unit: complex
    heading_unit: complex
    reference_angles: tuple[float, ...]  # For each `AimReference`, from the goal's bearing.
    reference_units: tuple[complex, ...]  # Likewise, in the field frame.
    robot_bearing: float  # From the ball.
    robot_unit: complex
    approach_seconds: float  # To walk straight up to the ball.
    free_orbit: float  # The angle round the ball that this walk can gain at no cost.
    pressure: float  # The nearest opponent's distance from the ball.
    opponent_unit: complex  # The direction of that opponent, from the ball.
    backup: float  # The nearest teammate's distance from the ball.


@jit_compatible
def compute_goal_sectors(
    model: ModelParameters, ball: complex, facing: float
) -> tuple[GoalSector, GoalSector]:
    """Return the clear and the wide sector of the goal at +x, with `facing` added to bearings."""
    radius, depth = model.post_reach, model.half_length - ball.real
    to_left, left = cmath.polar(complex(depth, model.post_y - ball.imag))
    to_right, right = cmath.polar(complex(depth, -model.post_y - ball.imag))
    left_post = math.asin(radius / to_left) if to_left > radius else math.pi / 2
    right_post = math.asin(radius / to_right) if to_right > radius else math.pi / 2
    distance = (depth if abs(ball.imag) < model.post_y else min(to_left, to_right)) - radius
    high, low = left - left_post, right + right_post
    clear = GoalSector(facing + (high + low) / 2, max(high - low, 0.0) / 2, distance)
    high, low = max(left + left_post, low), min(right - right_post, high)
    return clear, GoalSector(facing + (high + low) / 2, (high - low) / 2, distance)


@jit_compatible
def find_gap_angles(
    model: ModelParameters, ball: complex, goal: GoalSector, opponents: RobotPositions
) -> tuple[float, float]:
    """Return the middles of the gaps left and right of the keeper, from the goal's bearing."""
    keeper = find_nearest_robot(opponents, complex(model.half_length, 0)) - ball
    distance, angle = cmath.polar(keeper * cmath.rect(1.0, -goal.bearing))
    shadow, limit = model.post_clearance / max(distance, STANCE_M), goal.half_angle
    left_edge = min(max(angle + shadow, -limit), limit)
    right_edge = min(max(angle - shadow, -limit), limit)
    return (left_edge + limit) / 2, (right_edge - limit) / 2


@jit_compatible
def find_pass_angles(
    model: ModelParameters, ball: complex, goal: GoalSector, teammates: RobotPositions
) -> tuple[float, float]:
    """Return the bearings of the two teammates nearest a point ahead, from the goal's bearing."""
    point = ball + cmath.rect(PASS_AHEAD_FRACTION * model.half_length, goal.bearing)
    first = find_nearest_robot(teammates, point)
    second = find_nearest_robot(teammates, point, first)
    to_goal_frame = cmath.rect(1.0, -goal.bearing)
    first_angle = 0.0 if first == ABSENT_POSITION else cmath.phase((first - ball) * to_goal_frame)
    if second == ABSENT_POSITION:
        return first_angle, first_angle
    return first_angle, cmath.phase((second - ball) * to_goal_frame)


@jit_compatible
def build_decision_context(
    model: ModelParameters,
    position: complex,
    heading: float,
    observed_ball: complex,
    teammates: RobotPositions,
    opponents: RobotPositions,
    may_score: bool,
    set_play: int,
) -> DecisionContext:
    """Each team holds at least one position, if only ABSENT_POSITION."""
    # A ball in play is inside the lines, whatever localization says.
    ball = clip_to_field(model, observed_ball)
    goal, wide_goal = compute_goal_sectors(model, ball, 0.0)
    from_ball = position - observed_ball
    distance = max(abs(from_ball), STANCE_M)
    to_opponent = find_nearest_robot(opponents, ball) - ball
    pressure = SET_PLAY_PRESSURE_M if set_play else abs(to_opponent)
    goal_unit, heading_unit = cmath.rect(1.0, goal.bearing), cmath.rect(1.0, heading)
    if not model.target_aims:
        angles, units = (0.0, 0.0, 0.0, 0.0), (goal_unit, goal_unit, goal_unit, goal_unit)
    else:
        angles = find_gap_angles(model, ball, goal, opponents) + find_pass_angles(
            model, ball, goal, teammates
        )
        units = (
            cmath.rect(1.0, goal.bearing + angles[0]),
            cmath.rect(1.0, goal.bearing + angles[1]),
            cmath.rect(1.0, goal.bearing + angles[2]),
            cmath.rect(1.0, goal.bearing + angles[3]),
        )
    reference_angles = (0.0, heading - goal.bearing) + angles  # noqa: RUF005
    reference_units = (goal_unit, heading_unit) + units  # noqa: RUF005
    return DecisionContext(
        model=model,
        ball=ball,
        observed_ball=observed_ball,
        position=position,
        heading=heading,
        teammates=teammates,
        opponents=opponents,
        may_score=may_score,
        set_play=set_play,
        goal=goal,
        wide_goal=wide_goal,
        own_goal=compute_goal_sectors(model, -ball, math.pi)[1],
        goal_unit=goal_unit,
        heading_unit=heading_unit,
        reference_angles=reference_angles,
        reference_units=reference_units,
        robot_bearing=cmath.phase(from_ball),
        robot_unit=from_ball / max(abs(from_ball), 1e-6),
        approach_seconds=(distance - STANCE_M) / model.walk_speed,
        free_orbit=0.6 * math.acos(STANCE_M / distance),
        pressure=pressure,
        opponent_unit=to_opponent / max(abs(to_opponent), 1e-6),
        backup=abs(find_nearest_robot(teammates, ball) - ball),
    )
