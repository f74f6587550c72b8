"""The loop of a match. It runs until a team needs a decision, and then returns."""

from offline_sim.jit.decorators import Record, jit_helper, jit_kernel
from offline_sim.jit.vectors import get_norm
from offline_sim.match.ball import roll_ball
from offline_sim.match.interception import trap_ball
from offline_sim.match.locomotion import apply_fall, find_neighbours, move_team
from offline_sim.match.perception import ERROR_CORRELATION, update_belief, update_localization_error
from offline_sim.match.referee import handle_ball_out, handle_full_time, update_referee
from offline_sim.match.restarts import start_kick_off
from offline_sim.match.rng import sample_index, sample_uniform
from offline_sim.match.state import (
    BEHAVIOR_PERIOD_STEPS,
    DOWN,
    KICKING,
    NO_INDEX,
    WALKING,
    get_robot_count,
    get_standing_contact_radius,
)
from offline_sim.match.striker import align_striker, finish_kick, needs_decision
from offline_sim.match.team_behavior import update_team_targets
from strategy.profile import MAX_PLAYERS


@jit_kernel
def advance_match(match: Record, until: int) -> int:
    """Play until a team needs a decision, and return it, with its belief in `match.belief`.

    Return NO_INDEX on reaching the step `until`, or the end of the match.
    """
    if match.placement_count == 0:
        start_match(match)
    while match.step < min(until, match.world.match_steps):
        if match.step >= match.behavior_update_at:
            update_behavior(match)
        for turn in range(2):
            team = turn ^ match.first
            if needs_decision(match, team):
                update_belief(match, match.teams[team].striker)
                return team
        step_match(match)
        if match.step >= match.world.match_steps:
            handle_full_time(match)
    return NO_INDEX


@jit_helper
def start_match(match: Record) -> None:
    for index in range(get_robot_count(match)):
        body = match.bodies[index]
        team = match.teams[body.team]
        body.radius = match.world.body_radius
        body.speed_scale, body.sideways_scale = team.speed_scale, team.sideways_scale
        update_localization_error(match, body, 0.0)
    start_kick_off(match, sample_index(match, 2))


@jit_helper
def update_behavior(match: Record) -> None:
    """Do the work that is needed only once per behaviour period."""
    update_referee(match)
    update_robot_states(match)
    match.first = sample_index(match, 2)
    for team in range(2):
        update_team_targets(match, team)
    find_neighbours(match)
    match.behavior_update_at = match.step + BEHAVIOR_PERIOD_STEPS


@jit_helper
def update_robot_states(match: Record) -> None:
    """Let fallen robots get up, localization errors drift, and walking robots fall."""
    for index in range(get_robot_count(match)):
        body = match.bodies[index]
        if body.state == DOWN and match.step >= body.busy_until:
            body.state, body.contact_radius = WALKING, get_standing_contact_radius(match.world)
    # One robot is sampled per period, at a rate that does not depend on the team's size.
    index = sample_index(match, 2 * MAX_PLAYERS)
    body = match.bodies[index]
    if index < get_robot_count(match) and body.state == WALKING:
        update_localization_error(match, body, ERROR_CORRELATION)
        distance = get_norm(body.stride) * BEHAVIOR_PERIOD_STEPS * 2 * MAX_PLAYERS
        if sample_uniform(match) < distance * match.world.falls_per_m:
            apply_fall(match, body)


@jit_helper
def step_match(match: Record) -> None:
    for turn in range(2):
        team_index = turn ^ match.first
        team = match.teams[team_index]
        if match.ball_velocity != 0:
            trap_ball(match, team_index)
        if team.kick != NO_INDEX:
            striker = match.bodies[team.striker]
            if striker.state != KICKING:
                align_striker(match, team_index)
            elif match.step >= striker.busy_until:
                finish_kick(match, team_index)
        move_team(match, team_index)
    match.step += 1
    if match.ball_velocity != 0:
        previous_position = match.ball
        roll_ball(match)
        handle_ball_out(match, previous_position)
