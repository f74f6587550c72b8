"""What a chosen action means for the robot and its team: the stance, the target and the intent."""

import cmath
from typing import NamedTuple

from strategy.array_math import find_nearest_robot, jit_compatible
from strategy.context import DecisionContext
from strategy.model_parameters import clip_to_field

INTENTS = ("shot", "pass", "dribble", "clear")
SHOT, PASS, DRIBBLE, CLEAR = range(4)
MIN_SHOT_PROBABILITY = 0.2
# As fractions of half the field's length: 1.6 m and 1.5 m on the league's field.
MAX_DRIBBLE_RANGE, MAX_RECEIVER_DISTANCE = 0.356, 0.333
MIN_DRIBBLE_LIMIT_M = 0.8


class DecisionGeometry(NamedTuple):
    heading: float
    direction: float
    target: complex
    move: complex  # To the stance, in the robot's frame.
    turn: float
    intent: int  # An index into INTENTS.
    receiver: int  # An index into the teammates, or -1.


@jit_compatible
def compute_decision_geometry(
    context: DecisionContext,
    unit: complex,
    kick_angle: float,
    stance_offset: complex,
    range_m: float,
    shot_probability: float,
) -> DecisionGeometry:
    facing, to_robot_frame = unit * cmath.rect(1.0, -kick_angle), context.heading_unit.conjugate()
    target = context.observed_ball + range_m * unit
    move = (context.observed_ball + unit * stance_offset - context.position) * to_robot_frame
    receiver = -1
    if shot_probability >= MIN_SHOT_PROBABILITY and context.may_score:
        intent = SHOT
    else:
        receiver = find_receiver(context, clip_to_field(context.model, target))
        max_dribble_m = max(MAX_DRIBBLE_RANGE * context.model.half_length, MIN_DRIBBLE_LIMIT_M)
        intent = PASS if receiver >= 0 else DRIBBLE if range_m <= max_dribble_m else CLEAR
    heading, turn = cmath.phase(facing), cmath.phase(facing * to_robot_frame)
    return DecisionGeometry(heading, cmath.phase(unit), target, move, turn, intent, receiver)


@jit_compatible
def find_receiver(context: DecisionContext, target: complex) -> int:
    """Return the index of a teammate that is near the target, and nearer than the kicker; or -1."""
    nearest = find_nearest_robot(context.teammates, target)
    limit = min(abs(target - context.ball), MAX_RECEIVER_DISTANCE * context.model.half_length)
    if abs(nearest - target) < limit:
        for index, teammate in enumerate(context.teammates):
            if teammate == nearest:
                return index
    return -1
