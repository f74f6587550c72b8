"""The probability that a kicked ball hits a robot that stands where it was seen."""

from typing import NamedTuple

import numpy as np

from strategy.actions import ActionTable
from strategy.array_math import ZERO, PerAction, as_array_constant, jit_compatible
from strategy.context import DecisionContext

POSITION_UNCERTAINTY_M = as_array_constant(0.08)  # Of an observed robot.
HALF = as_array_constant(0.5)


class Obstruction(NamedTuple):
    """For each team, its most obstructing robot's hit probability, not clipped to 0..1.

    A value below 0 says how clear the lane is.
    """

    opponents: PerAction
    teammates: PerAction


def estimate_obstruction(
    context: DecisionContext, action: ActionTable, unit: PerAction
) -> Obstruction:
    """Both teams go through NumPy together. The simulator overloads this with two loops."""
    ball, count = context.ball, len(context.opponents)
    offsets = [robot - ball for robot in context.opponents + context.teammates]
    local = np.array(offsets, complex)[:, None] * unit.conjugate()
    rows = compute_obstruction(local.real.copy(), local.imag, context.model.blocking_radius, action)
    return Obstruction(np.maximum.reduce(rows[:count]), np.maximum.reduce(rows[count:]))


@jit_compatible
def compute_obstruction(
    ahead: PerAction, aside: PerAction, radius: float, action: ActionTable
) -> PerAction:
    """Estimate the hit probability of a robot at this position in the kick's frame."""
    half_width = np.maximum(ahead, ZERO) * action.half_width_per_m + POSITION_UNCERTAINTY_M
    in_line = np.minimum((radius - abs(aside) + half_width) * HALF, radius) / half_width
    in_range = (action.max_blocked_range - ahead) * action.range_density
    return np.minimum(np.minimum(in_line, in_range), ahead / POSITION_UNCERTAINTY_M)


@jit_compatible
def estimate_goal_probability(shot_probability: float, opponents: float, teammates: float) -> float:
    """Return one action's `goal` feature, from `KickPrediction.goal` and its `Obstruction`."""
    misses_opponents = 1 - min(max(opponents, 0.0), 1.0)
    return shot_probability * misses_opponents * (1 - min(max(teammates, 0.0), 1.0))
