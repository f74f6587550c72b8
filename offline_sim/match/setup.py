"""Creates match records from a profile."""

import cmath
import math
from collections.abc import Mapping, Sequence

import numpy as np

from offline_sim.match import state
from offline_sim.match.mechanisms import TEAM_MECHANISMS, WORLD_MECHANISMS, Mechanism
from offline_sim.match.state import AWAY, HOME, MATCH, NO_INDEX, STEP_SECONDS
from strategy.kick_variants import build_variant
from strategy.model_parameters import get_model_parameters
from strategy.profile import Profile, get_opponent_profile
from strategy.rules import get_goal_kick_position, get_indirect_rule, get_penalty_seconds


def generate_match_seeds(seed: int, purpose: str, first: int, count: int) -> np.ndarray:
    """Return the seeds of `count` matches from index `first`. Purposes never share a seed."""
    stream = np.random.PCG64([seed, *purpose.encode()])
    return stream.advance(first).random_raw(count)


def create_matches(profile: Profile, seeds: Sequence[int] | np.ndarray) -> np.ndarray:
    """Return matches in the profile's nominal world. The away team is its `[opponent]`."""
    matches = np.repeat(create_initial_match(profile), len(seeds))
    matches["rng_state"] = seeds
    return matches


def apply_tie_break_rule(matches: np.ndarray, profile: Profile) -> None:
    """Have a shoot-out follow a draw, if the profile says so."""
    matches["world"]["has_shoot_out"] = profile.rules.tie_break == "shoot_out"


def convert_to_steps(seconds: float) -> int:
    return round(seconds / STEP_SECONDS)


def set_fields(records: np.ndarray, **values: object) -> None:
    for name, value in values.items():
        records[name] = value


def set_mechanisms(records: np.ndarray, table: Mapping[str, Mechanism], profile: Profile) -> None:
    for name, mechanism in table.items():
        records[name] = mechanism.nominal * mechanism.scale(profile)


def create_initial_match(profile: Profile) -> np.ndarray:
    match = np.zeros(1, MATCH)
    model, players = get_model_parameters(profile), profile.team.players
    set_sim_parameters(match["world"], profile)
    match["fouled_team"] = NO_INDEX

    teams, opponent = match["teams"], get_opponent_profile(profile)
    set_fields(teams, striker=NO_INDEX, kick=NO_INDEX, range_scale=1)
    set_mechanisms(teams[:, HOME], TEAM_MECHANISMS, profile)
    set_mechanisms(teams[:, AWAY], TEAM_MECHANISMS, opponent)
    teams["speed_scale"][:, AWAY] *= opponent.walk.forward_m_s / profile.walk.forward_m_s
    teams["range_scale"][:, AWAY] = profile.opponent.kick_range_scale

    bodies = match["bodies"][0]
    set_fields(bodies, facing=1, spin=1, heading_error=1, contact_step=-1)
    set_fields(bodies, radius=profile.team.robot_radius_m, speed_scale=1, sideways_scale=1)
    bodies["team"][players:] = AWAY
    set_fields(
        bodies[2 * players :][: state.POSTS],
        position=[
            complex(x * model.half_length, y * model.post_y) for x in (1, -1) for y in (1, -1)
        ],
        radius=profile.field.post_radius_m,
        contact_radius=model.post_reach,
        state=state.POST,
    )
    return match


def set_sim_parameters(world: np.ndarray, profile: Profile) -> None:
    field, rules, walk, noise = profile.field, profile.rules, profile.walk, profile.noise
    model = get_model_parameters(profile)
    set_mechanisms(world, WORLD_MECHANISMS, profile)
    set_fields(
        world,
        half_length=model.half_length,
        half_width=model.half_width,
        post_y=model.post_y,
        circle_radius=field.circle_diameter_m / 2,
        area_depth=field.penalty_area_m[0],
        area_half_width=field.penalty_area_m[1] / 2,
        penalty_mark_x=model.half_length - field.penalty_mark_m,
        goal_kick_position=get_goal_kick_position(profile),
        scale=field.scale,
        ball_radius=model.ball_radius,
        deceleration=model.deceleration,
        forward_stride=walk.forward_m_s * STEP_SECONDS,
        sideways_stride=walk.sideways_m_s * STEP_SECONDS,
        backward_stride=walk.backward_m_s * STEP_SECONDS,
        turn_per_step=model.turn_speed * STEP_SECONDS,
        orbit_per_step=model.orbit_speed * STEP_SECONDS,
        falls_per_m=walk.falls_per_m,
        position_sd=noise.position_m,
        heading_sd=math.radians(noise.heading_deg),
        sight_sd=noise.sight_fraction,
        missed_per_m=noise.missed_per_m,
        restart_distance=min(rules.restart_distance_m, field.width_m / 4),
        players=profile.team.players,
        has_keeper=profile.team.keeper and profile.team.players > 1,
        indirect=get_indirect_rule(profile),
        get_up_steps=convert_to_steps(walk.get_up_seconds),
        match_steps=convert_to_steps(rules.match_seconds),
        kick_off_steps=convert_to_steps(rules.kick_off_seconds),
        restart_steps=convert_to_steps(rules.restart_seconds),
        penalty_steps=convert_to_steps(get_penalty_seconds(profile)),
        stall_steps=convert_to_steps(rules.stall_seconds),
        removal_steps=convert_to_steps(rules.removal_seconds),
    )
    for index, name in enumerate(profile.kicks):
        kick, high = build_variant(profile, name, 0, 0), build_variant(profile, name, 1, 1)
        distance, bearing = cmath.polar(complex(*kick.stance_m))
        set_fields(
            world["kicks"][:, index],
            unit=cmath.rect(1, math.radians(kick.direction_deg)),
            stance_unit=cmath.rect(1, bearing),
            stance_distance=distance,
            angle_sd=math.radians(kick.direction_sd_deg),
            range=kick.range_m,
            range_sd=kick.range_sd_m,
            failure_rate=kick.failure_rate,
            steps=convert_to_steps(kick.seconds),
            range_span=high.range_m - kick.range_m,
            range_sd_span=high.range_sd_m - kick.range_sd_m,
            angle_span=math.radians(high.direction_deg - kick.direction_deg),
        )
