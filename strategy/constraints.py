"""Constraints, or guards: kicks that no value can justify while a safer one exists.

The manual promises 0.5 % for an own goal, 5 % for a goal that would not count, and 40 % for going
out unless the kick scores 25 % of the time. The limits here are tighter by the estimates' error.
"""

from typing import NamedTuple

import numpy as np

from strategy.actions import ActionTable
from strategy.array_math import ZERO, PerAction, allow_shortcut, as_array_constant, jit_compatible
from strategy.context import DecisionContext
from strategy.kick_model import KickPrediction, estimate_entry_probability
from strategy.obstruction import Obstruction

OWN_GOAL_LIMIT = as_array_constant(0.004)
FORBIDDEN_GOAL_LIMIT = as_array_constant(0.04)
OUT_LIMIT = as_array_constant(0.33)
MIN_SHOT_PROBABILITY = as_array_constant(0.30)
OBSTRUCTION_LIMIT = as_array_constant(0.5)
DUEL_M = 0.45  # With an opponent this near the ball, a kick against it can beat losing the ball.
MAX_STANCE_M = 0.75  # No profile's stance is farther from the ball.

# When every action violates a constraint, these rank the violations. The others weigh 1.
STANCE_WEIGHT = 100.0
OWN_GOAL_WEIGHT = as_array_constant(20.0)
OBSTRUCTION_WEIGHT = as_array_constant(1e-4)
PENALTY = as_array_constant(1e9)  # So that any violation outweighs any difference in value.


class ConstraintViolations(NamedTuple):
    """By how much each constraint's limit is exceeded; 0 where it holds."""

    own_goal: PerAction
    forbidden_goal: PerAction
    out: PerAction
    stance: PerAction  # 1 if the robot would have to stand inside a goal post.
    obstructed: PerAction  # The ball would probably hit a robot.


@jit_compatible
def compute_violations(
    context: DecisionContext,
    action: ActionTable,
    prediction: KickPrediction,
    obstruction: Obstruction,
) -> ConstraintViolations:
    own_goal = np.maximum(prediction.own_goal - OWN_GOAL_LIMIT, ZERO)
    out = prediction.out - OUT_LIMIT
    if context.may_score:
        forbidden_goal = 0.0
        out = np.minimum(out, MIN_SHOT_PROBABILITY - prediction.goal)
    else:
        entry = estimate_entry_probability(context, action, prediction.angle, context.wide_goal)
        forbidden_goal = np.maximum(entry - FORBIDDEN_GOAL_LIMIT, ZERO)

    hit_probability = obstruction.teammates * action.is_hard  # A soft kick to a teammate is a pass.
    if context.pressure > DUEL_M:
        hit_probability = np.maximum(hit_probability, obstruction.opponents)
    obstructed = np.maximum(hit_probability - OBSTRUCTION_LIMIT, ZERO)
    stance = check_stance(context, action, prediction)
    return ConstraintViolations(own_goal, forbidden_goal, np.maximum(out, ZERO), stance, obstructed)


@jit_compatible
def check_stance(
    context: DecisionContext, action: ActionTable, prediction: KickPrediction
) -> PerAction:
    """Return 1 where the robot's body would overlap a post, and otherwise 0."""
    model, ball = context.model, context.observed_ball
    if allow_shortcut(model.half_length - abs(ball.real) > MAX_STANCE_M + model.post_clearance):
        return 0.0
    stance = ball + prediction.unit * action.stance_offset
    x, y = abs(stance.real) - model.half_length, abs(stance.imag) - model.post_y
    return 1.0 * (x * x + y * y < model.post_clearance * model.post_clearance)


@jit_compatible
def compute_penalty(violations: ConstraintViolations) -> PerAction:
    """Return 0 for a safe action, and otherwise so much that the least harmful action wins."""
    scalar_terms = STANCE_WEIGHT * violations.stance + violations.forbidden_goal
    weighted = OWN_GOAL_WEIGHT * violations.own_goal + OBSTRUCTION_WEIGHT * violations.obstructed
    return (weighted + violations.out + scalar_terms) * PENALTY
