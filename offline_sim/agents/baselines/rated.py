"""`rated` (after B-Human): shoots, passes, dribbles or clears by ratings, and has a duel search."""

import cmath
from typing import NamedTuple

import numpy as np

from offline_sim.agents.base import CompiledAgent, KickChoice, build_base_agent
from offline_sim.agents.baselines.geometry import (
    compute_ramp,
    crosses_goal_line,
    estimate_aim_seconds,
    get_field_scale,
)
from offline_sim.agents.baselines.rated_constants import (
    CONSTANTS,
    DIRECTIONS_DEG,
    get_rated_constants,
)
from offline_sim.agents.baselines.ratings import find_widest_gap, rate_pass, rate_safety, rate_shot
from offline_sim.agents.baselines.tunings import select_constants
from offline_sim.jit.decorators import Record, jit_helper
from offline_sim.jit.overloads import compute_max_obstruction, get_min_distance
from offline_sim.jit.vectors import get_norm, normalize_vector, scale_vector
from offline_sim.match.state import NO_INDEX, get_team_sign
from strategy.actions import AimReference
from strategy.constraints import compute_penalty, compute_violations
from strategy.context import DecisionContext
from strategy.kick_model import estimate_kick_seconds, predict_kick
from strategy.model_parameters import STANCE_M
from strategy.obstruction import Obstruction
from strategy.profile import Profile, Walk

MAX_DRIBBLE_M = 1.6
CLEARANCE_M = (2.0, 3.5)
MAX_LEAD_M = 1.5  # Winning a race by more is no better.
REFERENCE_WALK_M_S = Walk.forward_m_s  # The constants' seconds are those of a robot this fast.
SHORT_SHOT = 3.0  # A shot that stops short is this much worse than a pass that does.
NO_OBSTRUCTION = Obstruction(0.0, 0.0)  # A search prices a blocked lane itself.
SAME_AIM = 0.96  # A cosine.


class PreviousPlan(NamedTuple):
    kick: int  # The index in the profile, or NO_INDEX.
    aim: complex


class Candidate(NamedTuple):
    choice: KickChoice
    cost: float  # In seconds; infinite if nothing was found.


def build_agent(profile: Profile) -> CompiledAgent:
    constants = select_constants("rated", CONSTANTS, profile)
    return build_base_agent(profile, DIRECTIONS_DEG, profile.has_variants)._replace(
        constants=constants
    )


@jit_helper
def search_actions(
    context: DecisionContext,
    agent: CompiledAgent,
    planned: PreviousPlan,
    min_range: float,
    max_range: float,
) -> KickChoice:
    """Find the quickest kick in the range interval that gets past the opponents and gains most."""
    model, constants = context.model, get_rated_constants(agent)
    scale, time_scale = get_field_scale(model), model.walk_speed / REFERENCE_WALK_M_S
    if max_range < np.inf:  # In a duel, any range will do.
        time_scale *= constants.haste
    to_goal = get_norm(model.half_length - context.ball)
    nearest_opponent = scale_vector(context.opponent_unit, context.pressure)
    candidate = Candidate(KickChoice(agent.actions[0].variant, context.goal_unit), np.inf)
    for action in agent.actions:
        prediction = predict_kick(context, action)
        cost = compute_penalty(compute_violations(context, action, prediction, NO_OBSTRUCTION))
        range_error = max(min_range - action.range, action.range - max_range, 0.0)
        cost += (
            constants.seconds_per_m * range_error / scale + constants.out_seconds * prediction.out
        )
        cost += estimate_kick_seconds(context, action, prediction.angle) * time_scale
        cost -= constants.same_kick_seconds * (action.kick == planned.kick)
        stance = prediction.unit * cmath.rect(STANCE_M, action.stance_angle)
        cost += constants.crowded_seconds * (
            1 - compute_ramp(get_norm(stance - nearest_opponent), 0.2, 0.45)
        )
        stays = 1.0 - prediction.goal - prediction.out
        gain = (to_goal - get_norm(model.half_length - prediction.landing)) / scale
        benefit = constants.goal_seconds * prediction.goal + stays * constants.gain_seconds * gain
        if cost - max(benefit + stays * constants.race_seconds * MAX_LEAD_M, 0.0) >= candidate.cost:
            continue
        ours = min(get_min_distance(context.teammates, prediction.landing), action.range)
        lead = (get_min_distance(context.opponents, prediction.landing) - ours) / scale
        benefit += stays * constants.race_seconds * min(max(lead, -MAX_LEAD_M), MAX_LEAD_M)
        lane = compute_max_obstruction(context, context.opponents, action, prediction.unit)
        cost += compute_ramp(lane, 0.0, 1.0) * (constants.blocked_seconds + benefit) - benefit
        if cost < candidate.cost:
            candidate = Candidate(KickChoice(action.variant, prediction.unit), cost)
    return candidate.choice


@jit_helper
def find_kick_to_target(
    context: DecisionContext,
    agent: CompiledAgent,
    planned: PreviousPlan,
    target: complex,
    tolerance: float,
) -> Candidate:
    """Find the quickest kick to a point, or past one in the goal, within `tolerance` radians."""
    model, constants = context.model, get_rated_constants(agent)
    middle, distance = normalize_vector(target - context.ball), get_norm(target - context.ball)
    per_m = (
        constants.seconds_per_m * REFERENCE_WALK_M_S / (model.walk_speed * get_field_scale(model))
    )
    candidate = Candidate(KickChoice(agent.actions[0].variant, middle), np.inf)
    for kick in agent.actions:
        if kick.reference != AimReference.HEADING:
            continue
        off = cmath.phase(context.heading_unit * kick.unit * middle.conjugate())
        aim = middle * cmath.rect(1.0, min(max(off, -tolerance), tolerance))
        cost = estimate_aim_seconds(context, kick, aim)
        cost -= constants.same_kick_seconds * (kick.kick == planned.kick)
        if target.real >= model.half_length:
            shortfall = distance + constants.shot_reserve * kick.range_sd - kick.range
            cost += SHORT_SHOT * per_m * max(shortfall, 0.0)
        else:
            cost += per_m * abs(distance - kick.range)
            farthest = context.ball + scale_vector(aim, kick.range + 2 * kick.range_sd)
            harmful = farthest.real < 0 or not context.may_score
            if harmful and crosses_goal_line(model, context.ball, farthest, 2 * model.post_y):
                continue
        if cost < candidate.cost:
            candidate = Candidate(KickChoice(kick.variant, aim), cost)
    return candidate


@jit_helper
def find_best_pass(
    context: DecisionContext, planned: PreviousPlan, constants: Record
) -> tuple[complex, float]:
    model, scale = context.model, get_field_scale(context.model)
    proximity = 1 - compute_ramp(get_norm(context.position - context.ball), 0.2, 1.0)
    best, max_rating = 0j, 0.0
    for teammate in context.teammates:
        lead = scale_vector(
            normalize_vector(model.half_length - teammate), constants.pass_lead_m * scale
        )
        target = teammate + lead
        if constants.pass_least_m < get_norm(target - context.ball) / scale < constants.pass_most_m:
            rating = rate_pass(context, target, constants) * rate_safety(context, target)
            rating *= rate_shot(context, target, constants) * constants.pass_worth
            is_same_aim = (
                normalize_vector(target - context.ball) * planned.aim.conjugate()
            ).real > SAME_AIM
            if planned.kick != NO_INDEX and is_same_aim and rating > 0:
                rating += constants.same_pass * (0.1 + 0.7 * proximity)
            if rating > max_rating:
                best, max_rating = target, rating
    return best, max_rating


@jit_helper
def select_rated_action(
    match: Record, team: int, context: DecisionContext, agent: CompiledAgent, scratch: Record
) -> KickChoice:
    own = match.teams[team]
    planned = PreviousPlan(own.kick, scale_vector(own.aim, get_team_sign(team)))
    model, ball, constants = context.model, context.ball, get_rated_constants(agent)
    scale = get_field_scale(model)
    in_front = (context.opponent_unit * context.goal_unit.conjugate()).real > constants.duel_front
    if context.pressure < constants.duel_m * min(scale, 1.0) and in_front:
        return search_actions(context, agent, planned, 0.0, np.inf)

    depth = model.half_length - ball.real
    stride = scale_vector(context.goal_unit, min(constants.dribble_m * scale, 0.45 * depth))
    now = rate_shot(context, ball, constants) * context.may_score
    after_one = rate_shot(context, ball + stride, constants)
    dribbling = max(after_one, rate_shot(context, ball + 2 * stride, constants))
    dribbling *= constants.dribble_worth * context.may_score
    from_own_goal = get_norm(model.half_length + ball) / scale
    clearing = constants.clear_worth * (
        1 - compute_ramp(from_own_goal, 0.0, constants.clear_until_m)
    )

    is_confident = context.may_score and max(now, after_one) > constants.shoot_above
    if not is_confident:
        target, passing = find_best_pass(context, planned, constants)
        if passing > max(now, dribbling):
            candidate = find_kick_to_target(context, agent, planned, target, 0.0)
            if candidate.cost < np.inf:
                return candidate.choice
    if is_confident or now * constants.shot_worth > max(dribbling, clearing):
        gap = find_widest_gap(context, ball, constants.widening_m)
        to_line = min(depth / max(gap.middle.real, 1e-3), context.goal.distance + 2 * model.post_y)
        target = ball + scale_vector(gap.middle, to_line + 2 * model.ball_radius)
        target = complex(max(target.real, model.half_length), target.imag)
        tolerance = max(gap.angle / 2 - constants.trim, 0.0)
        return find_kick_to_target(context, agent, planned, target, tolerance).choice
    min_range, max_range = CLEARANCE_M if clearing > dribbling else (0.0, MAX_DRIBBLE_M)
    return search_actions(context, agent, planned, min_range * scale, max_range * scale)
