"""`targets` (after HULKs): kicks at a few fixed points, or at once if that gains ground."""

import cmath

import numpy as np

from offline_sim.agents.base import CompiledAgent, KickChoice
from offline_sim.agents.baselines.geometry import (
    crosses_goal_line,
    estimate_aim_seconds,
    get_boundary_distance,
    get_field_scale,
    get_squared_path_distance,
)
from offline_sim.jit.decorators import Record, jit_helper
from offline_sim.jit.overloads import get_min_distance
from offline_sim.jit.vectors import get_norm, normalize_vector, scale_vector
from offline_sim.match.state import KICK_OFF
from strategy.context import DecisionContext
from strategy.model_parameters import STANCE_M
from strategy.profile import ROBOT_RADIUS_M

BEHIND_LINE_M = 0.1
TARGET_Y, IMMEDIATE_SHOT_Y = 0.375 / 0.8, 0.5 / 0.8  # Of a post's y.
CORNER_M = 1.5
BEFORE_GOAL_M = 3.2  # The x of the target from a corner.
KICK_OFF_M, KICK_OFF_TURN = 2.0, cmath.rect(1, 0.5)
GAIN_M = 1.0
DANGER_M = 1.25  # From our own goal.
NEAREST_BLOCKER_M = 1.0
OVERSHOOT = 1.25  # A soft kick may roll this many times as far as its target.
MAX_OVERSHOOT = 100.0

# Ranks, in seconds: each outweighs all that follow it, and any walk.
FORBIDDEN, TOO_HARD, STANCE_TAKEN, LINE_BLOCKED = 1e9, 1e6, 1e5, 1e4
TIE_PER_M = 1e-3


@jit_helper
def compute_obstruction_cost(context: DecisionContext, kick: Record, aim: complex) -> float:
    """Rank a kick by whether it would score when it may not, and by the robots in its way."""
    model, ball = context.model, context.ball
    farthest = ball + scale_vector(aim, kick.range + 2 * kick.range_sd)
    rank = FORBIDDEN * (
        not context.may_score and crosses_goal_line(model, ball, farthest, 2 * model.post_y)
    )
    stance = ball + aim * cmath.rect(STANCE_M, kick.stance_angle)
    crowding = min(
        get_min_distance(context.opponents, stance), get_min_distance(context.teammates, stance)
    )
    rank += STANCE_TAKEN * (crowding < 2 * ROBOT_RADIUS_M)
    for robot in context.opponents:
        # Judged from farther off, a near blocker does not send the aim far round it.
        stretch = max(
            NEAREST_BLOCKER_M * get_field_scale(model) / max(get_norm(robot - ball), 1e-6), 1.0
        )
        gap = get_squared_path_distance(
            scale_vector(robot - ball, stretch), 0j, aim, kick.range * stretch
        )
        if gap < (ROBOT_RADIUS_M + model.ball_radius) ** 2:
            return rank + LINE_BLOCKED
    return rank


@jit_helper
def compute_immediate_gain(context: DecisionContext, stop: complex) -> float:
    """Return the ground that a kick to there gains, or 0 if that is too little."""
    model, ball, scale = context.model, context.ball, get_field_scale(context.model)
    goal = complex(model.half_length, 0)
    if stop.real > 0 and crosses_goal_line(model, ball, stop, IMMEDIATE_SHOT_Y * model.post_y):
        return 2 * model.half_length
    gain = get_norm(goal - ball) - get_norm(goal - stop)
    if get_norm(goal + ball) < DANGER_M * scale:
        gain = max(gain, get_norm(goal + stop) - get_norm(goal + ball))
    return gain if gain > GAIN_M * scale and get_boundary_distance(model, stop) > 0 else 0.0


@jit_helper
def select_target(
    context: DecisionContext, kick_off: bool, lateral_sign: float
) -> tuple[complex, bool]:
    """Return the target to the left (`hand` 1) or right (-1), and whether it wants a soft kick."""
    model, ball, scale = context.model, context.ball, get_field_scale(context.model)
    corner = complex(model.half_length - ball.real, model.half_width - abs(ball.imag))
    before_goal = complex(BEFORE_GOAL_M * scale, 0)
    if kick_off or (not context.may_score and ball.real < before_goal.real - KICK_OFF_M * scale):
        turn = complex(KICK_OFF_TURN.real, lateral_sign * KICK_OFF_TURN.imag)
        return ball + scale_vector(context.goal_unit * turn, KICK_OFF_M * scale), True
    if get_norm(corner) < CORNER_M * min(scale, model.half_width / 3) or not context.may_score:
        return before_goal, True
    return complex(model.half_length + BEHIND_LINE_M, lateral_sign * TARGET_Y * model.post_y), False


@jit_helper
def select_target_action(
    match: Record, team: int, context: DecisionContext, agent: CompiledAgent, scratch: Record
) -> KickChoice:
    kick_off = match.belief.set_play == KICK_OFF
    choice, min_cost = KickChoice(agent.actions[0].variant, context.goal_unit), np.inf
    for lateral_sign in (1.0, -1.0):
        target, soft = select_target(context, kick_off, lateral_sign)
        aim, distance = normalize_vector(target - context.ball), get_norm(target - context.ball)
        for kick in agent.actions:
            rank = (
                compute_obstruction_cost(context, kick, aim)
                + estimate_aim_seconds(context, kick, aim)
                - kick.seconds
            )
            rank += TIE_PER_M * max(distance + kick.range_sd - kick.range, 0.0)
            rank += TIE_PER_M**2 * kick.seconds
            if soft and kick.range > OVERSHOOT * distance:
                rank += TOO_HARD * min(kick.range / max(distance, 1e-6), MAX_OVERSHOOT)
            if rank < min_cost:
                choice, min_cost = KickChoice(kick.variant, aim), rank
    for kick in agent.actions:
        aim = context.heading_unit * kick.unit
        gain = compute_immediate_gain(context, context.ball + scale_vector(aim, kick.range))
        if gain > 0 and not kick_off:
            rank = compute_obstruction_cost(context, kick, aim) - gain + TIE_PER_M * kick.seconds
            if rank < min_cost:
                choice, min_cost = KickChoice(kick.variant, aim), rank
    return choice
