"""The polar feature sets of Recabal's thesis: the goal, the best teammates, the worst opponents.

The origin is the ball, where the thesis takes the robot to be. Angles are from the robot's heading,
and distances are fractions of the field's diagonal. An action is known only by its kick, so these
sets suit a policy with no directions: each kick goes from the present heading.
"""

import cmath
import math
from typing import NamedTuple

from strategy.actions import ActionTable
from strategy.array_math import (
    ABSENT_POSITION,
    PerAction,
    RobotPositions,
    jit_compatible,
    wrap_angle,
)
from strategy.context import DecisionContext
from strategy.pipeline import ActionAssessment

# Each set's name, the teammates that it considers, and whether it is mirrored.
VARIANTS = {"polar13": (2, False), "polar13_mirrored": (2, True), "polar9": (1, False)}
OPPONENT_RADIUS_M = 0.20
TEAMMATE_RADIUS_M = 0.15
THREAT_RANGE = 1 / 3  # Of the field's length: an opponent's threat fades to nothing over this.
TIE_BREAK_PER_M = 1e-9  # Of equal threats the nearer is worse, whatever the players' order.


class PolarFeatures(NamedTuple):
    always: float
    heading: float  # On the field.
    goal_distance: float
    goal_angle: float
    teammate1_distance: float
    teammate1_angle: float
    teammate2_distance: float
    teammate2_angle: float
    opponent1_distance: float
    opponent1_angle: float
    opponent2_distance: float
    opponent2_angle: float
    opponent3_distance: float
    opponent3_angle: float
    kick_angle: PerAction  # From the body.
    kick_range: PerAction


class RankedRobot(NamedTuple):
    score: float
    position: complex


class Cone(NamedTuple):
    bearing: float
    half_angle: float


class PolarState(NamedTuple):
    """What all the actions in one situation share."""

    state: tuple[float, ...]  # `PolarFeatures`, without the kick's.
    flip: float  # -1 if left and right are swapped.
    diagonal: float


TopThree = tuple[RankedRobot, RankedRobot, RankedRobot]


def compute_features(
    teammates: int,
    mirrored: bool,
    context: DecisionContext,
    action: ActionTable,
    assessment: ActionAssessment,
) -> tuple[PerAction, ...]:
    return append_action_features(build_polar_state(context, teammates, mirrored), action)


@jit_compatible
def append_action_features(polar_state: PolarState, action: ActionTable) -> tuple[PerAction, ...]:
    return (
        *polar_state.state,
        wrap_angle(polar_state.flip * action.kick_angle),
        action.range / polar_state.diagonal,
    )


@jit_compatible
def build_polar_state(context: DecisionContext, teammates: int, mirrored: bool) -> PolarState:
    """Consider one or two teammates. Mirrored, the ball is always seen on the field's left half."""
    best, second, _ = rank_teammates(context)
    receivers = (best.position, second.position if teammates > 1 else ABSENT_POSITION)
    worst = rank_opponents(context, receivers)
    flip = -1.0 if mirrored and context.ball.imag < 0 else 1.0
    diagonal = 2 * math.hypot(context.model.half_length, context.model.half_width)
    frame = context.heading_unit * diagonal
    state = (
        1.0,
        wrap_angle(flip * context.heading),
        *convert_to_polar(context.model.half_length + 0j, context.ball, frame, flip),
        *convert_to_polar(receivers[0], context.ball, frame, flip),
        *convert_to_polar(receivers[1], context.ball, frame, flip),
        *convert_to_polar(worst[0].position, context.ball, frame, flip),
        *convert_to_polar(worst[1].position, context.ball, frame, flip),
        *convert_to_polar(worst[2].position, context.ball, frame, flip),
    )
    return PolarState(state, flip, diagonal)


@jit_compatible
def convert_to_polar(
    point: complex, origin: complex, frame: complex, flip: float
) -> tuple[float, float]:
    if point == ABSENT_POSITION:
        return 1.0, 0.0
    local = (point - origin) / frame
    return abs(local), flip * cmath.phase(local)


@jit_compatible
def create_top_three() -> TopThree:
    vacant = RankedRobot(-math.inf, ABSENT_POSITION)
    return vacant, vacant, vacant


@jit_compatible
def insert_ranked(top_three: TopThree, entry: RankedRobot) -> TopThree:
    first, second, third = top_three
    if entry.position == ABSENT_POSITION or entry.score <= third.score:
        return top_three
    if entry.score > first.score:
        return entry, first, second
    return (first, entry, second) if entry.score > second.score else (first, second, entry)


@jit_compatible
def rank_teammates(context: DecisionContext) -> TopThree:
    top_three = create_top_three()
    for teammate in context.teammates:
        top_three = insert_ranked(
            top_three, RankedRobot(score_teammate(context, teammate), teammate)
        )
    return top_three


@jit_compatible
def score_teammate(context: DecisionContext, teammate: complex) -> float:
    """The thesis's equation 3.1: near the ball, far from two opponents, near the goal."""
    to_goal = abs(context.model.half_length - teammate)
    return (
        -0.25 * abs(teammate - context.ball)
        + 0.1 * compute_opponent_clearance(context.opponents, teammate)
        - 0.17 * to_goal
    )


@jit_compatible
def compute_opponent_clearance(opponents: RobotPositions, point: complex) -> float:
    """Return the summed distance to the two nearest opponents, or as many as there are."""
    top_three = create_top_three()
    for opponent in opponents:
        top_three = insert_ranked(top_three, RankedRobot(-abs(opponent - point), opponent))
    total = 0.0
    for near in top_three[:2]:
        total -= near.score if near.position != ABSENT_POSITION else 0.0
    return total


@jit_compatible
def rank_opponents(context: DecisionContext, receivers: tuple[complex, complex]) -> TopThree:
    top_three = create_top_three()
    for opponent in context.opponents:
        score = score_threat(context, opponent, receivers) - TIE_BREAK_PER_M * abs(
            opponent - context.ball
        )
        top_three = insert_ranked(top_three, RankedRobot(score, opponent))
    return top_three


@jit_compatible
def score_threat(
    context: DecisionContext, opponent: complex, receivers: tuple[complex, complex]
) -> float:
    """Sum the three criteria: in the way of our shot, of a pass, and of its receiver's shot."""
    total = compute_shot_obstruction(context, opponent, context.ball)
    shadow = compute_cone(opponent - context.ball, OPPONENT_RADIUS_M)
    for receiver in receivers:
        if receiver == ABSENT_POSITION:
            continue
        if abs(opponent - context.ball) < abs(receiver - context.ball):
            total += compute_cone_overlap(
                compute_cone(receiver - context.ball, TEAMMATE_RADIUS_M), shadow
            )
        total += compute_shot_obstruction(context, opponent, receiver)
    return total


@jit_compatible
def compute_shot_obstruction(
    context: DecisionContext, opponent: complex, shooter: complex
) -> float:
    model = context.model
    nearness = 1 - abs(opponent - shooter) / (THREAT_RANGE * 2 * model.half_length)
    if nearness <= 0:
        return 0.0
    left = cmath.phase(complex(model.half_length, model.post_y) - shooter)
    right = cmath.phase(complex(model.half_length, -model.post_y) - shooter)
    goal = Cone((left + right) / 2, (left - right) / 2)
    return nearness * compute_cone_overlap(
        goal, compute_cone(opponent - shooter, OPPONENT_RADIUS_M)
    )


@jit_compatible
def compute_cone(offset: complex, radius: float) -> Cone:
    return Cone(cmath.phase(offset), math.atan2(radius, abs(offset)))


@jit_compatible
def compute_cone_overlap(one: Cone, other: Cone) -> float:
    """Return 2 if either cone holds the other, 1 if they only cross, and 0 if they are apart."""
    apart = abs(wrap_angle(one.bearing - other.bearing))
    if apart <= abs(one.half_angle - other.half_angle):
        return 2.0
    return 1.0 if apart < one.half_angle + other.half_angle else 0.0
