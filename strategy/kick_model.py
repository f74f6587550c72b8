"""Where an action sends the ball if no robot is in the way, and how long it takes to make."""

from typing import NamedTuple

import numpy as np

from strategy.actions import ActionTable
from strategy.array_math import (
    ONE,
    ZERO,
    PerAction,
    get_absolute_angle,
    jit_compatible,
    normal_cdf,
    select_value,
)
from strategy.context import DecisionContext, GoalSector


class KickPrediction(NamedTuple):
    angle: PerAction  # From the goal's bearing, give or take whole turns.
    off_goal: PerAction  # The size of that angle.
    unit: PerAction  # The direction, in the field frame.
    landing: PerAction  # Where the ball would stop on an unbounded field.
    goal: PerAction  # The probability of going in untouched by a post.
    out: PerAction  # The probability of leaving the field any other way.
    own_goal: PerAction  # An upper bound on that probability.


@jit_compatible
def get_action_angle(context: DecisionContext, action: ActionTable) -> PerAction:
    """Return the ball's direction, from the goal's bearing."""
    return action.angle + select_value(action.reference, context.reference_angles)


@jit_compatible
def predict_kick(context: DecisionContext, action: ActionTable) -> KickPrediction:
    model, goal = context.model, context.goal
    angle = get_action_angle(context, action)
    unit = action.unit * select_value(action.reference, context.reference_units)
    landing = context.ball + action.range * unit
    forward, off_goal = unit.real, get_absolute_angle(angle)

    # The stop position is close to Gaussian, and a ball that stops inside never left.
    x_variance = action.side_variance + action.excess_variance * (forward * forward)
    x_margin = (model.half_length - abs(landing.real)) / np.sqrt(x_variance)
    y_margin = (model.half_width - abs(landing.imag)) / np.sqrt(action.total_variance - x_variance)
    leaves = ONE - normal_cdf(x_margin) * normal_cdf(y_margin)

    depth = model.half_length + model.ball_radius - context.ball.real
    to_line = depth / np.maximum(forward, depth / (goal.distance + 2 * model.post_y))
    miss, tolerance = off_goal * action.steps_per_angle, goal.half_angle * action.steps_per_angle
    on_target = normal_cdf(miss + tolerance) - normal_cdf(miss - tolerance)
    scores = on_target * normal_cdf((action.range - to_line) * action.steps_per_range)
    own_goal = estimate_entry_probability(context, action, angle, context.own_goal)
    out = np.maximum(leaves - scores, ZERO)
    return KickPrediction(angle, off_goal, unit, landing, scores, out, own_goal)


@jit_compatible
def estimate_entry_probability(
    context: DecisionContext, action: ActionTable, angle: PerAction, sector: GoalSector
) -> PerAction:
    """Return the lesser of two probabilities: of rolling into the sector, and far enough."""
    miss = get_absolute_angle(angle + (context.goal.bearing - sector.bearing))
    in_sector = (sector.half_angle - miss) * action.steps_per_angle
    return normal_cdf(
        np.minimum(in_sector, (action.range - sector.distance) * action.steps_per_range)
    )


@jit_compatible
def estimate_kick_seconds(
    context: DecisionContext, action: ActionTable, angle: PerAction
) -> PerAction:
    """Estimate the time to walk up, step round the ball while turning, and kick."""
    bearing = context.goal.bearing
    orbit = get_absolute_angle(angle + action.stance_angle + (bearing - context.robot_bearing))
    turn = get_absolute_angle(angle - action.kick_angle + (bearing - context.heading))
    stepping = np.maximum(orbit - context.free_orbit, ZERO) * action.seconds_per_orbit
    turning = turn * action.seconds_per_turn
    return np.maximum(stepping + context.approach_seconds, turning) + action.seconds
