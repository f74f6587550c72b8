"""`power` (after HULKs and Booster in 2026): the goal's centre, at two levels of power."""

import numpy as np

from offline_sim.agents.base import CompiledAgent, KickChoice
from offline_sim.agents.baselines.geometry import crosses_goal_line, estimate_aim_seconds
from offline_sim.jit.decorators import Record, jit_helper
from offline_sim.jit.vectors import get_norm, normalize_vector, scale_vector
from strategy.context import DecisionContext

LOW_POWER_FRACTION = 0.4  # Of the longest kick's range.
LOW_POWER_RESERVE = 1.5  # Low power is used if it rolls this many times as far as the goal.
SECONDS_PER_RANGE_ERROR = 10.0  # For an error as large as the intended range.
FORBIDDEN_GOAL_SECONDS = 1e6
ASIDE_ROTATION = 0.7071 + 0.7071j  # The aim, when no kick toward the goal stops short of it.


@jit_helper
def select_power_action(
    match: Record, team: int, context: DecisionContext, agent: CompiledAgent, scratch: Record
) -> KickChoice:
    """Take the quickest kick near the intended range. Use low power if a goal would not count."""
    model, ball = context.model, context.ball
    to_goal = model.half_length + model.ball_radius - ball
    high_range = 0.0
    for action in agent.actions:
        high_range = max(high_range, action.range)
    low_range = LOW_POWER_FRACTION * high_range
    is_low = low_range > LOW_POWER_RESERVE * get_norm(to_goal) or not context.may_score
    intended_range = low_range if is_low else high_range

    goal_aim = normalize_vector(to_goal)
    aside = ASIDE_ROTATION if ball.imag < 0 else ASIDE_ROTATION.conjugate()
    choice, min_cost = KickChoice(agent.actions[0].variant, goal_aim), np.inf
    for attempt in range(3):
        aim = normalize_vector(goal_aim * aside**attempt)
        for action in agent.actions:
            cost = estimate_aim_seconds(context, action, aim)
            cost += SECONDS_PER_RANGE_ERROR * abs(action.range / intended_range - 1)
            farthest = ball + scale_vector(aim, action.range + 2 * action.range_sd)
            if not context.may_score and crosses_goal_line(model, ball, farthest, 2 * model.post_y):
                cost += FORBIDDEN_GOAL_SECONDS
            if cost < min_cost:
                choice, min_cost = KickChoice(action.variant, aim), cost
        if min_cost < FORBIDDEN_GOAL_SECONDS:
            break
    return choice
