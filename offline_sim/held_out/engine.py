"""The one match loop of all held-out worlds. The switches in `extra` select its mechanisms."""

from offline_sim.held_out.duel import resolve_contacts, try_pinch
from offline_sim.held_out.gait import start_gait, walk_team
from offline_sim.held_out.low_block import block_shots, direct_low_block_team, start_low_block
from offline_sim.held_out.pressing import direct_pressing_team
from offline_sim.held_out.turf import apply_turf, sample_curl, start_turf
from offline_sim.held_out.vision import (
    set_search_delays,
    update_known_positions,
    write_known_positions,
)
from offline_sim.held_out.wear import apply_kick_wear, sample_kick_bias, update_heat
from offline_sim.jit.decorators import Record, jit_helper, jit_kernel
from offline_sim.match.ball import predict_stop_position, roll_ball
from offline_sim.match.engine import start_match, update_behavior
from offline_sim.match.interception import trap_ball
from offline_sim.match.locomotion import move_team
from offline_sim.match.perception import update_belief
from offline_sim.match.referee import handle_ball_out, handle_full_time
from offline_sim.match.state import KICKING, NO_INDEX, get_robot_count
from offline_sim.match.striker import align_striker, finish_kick, needs_decision


@jit_kernel
def advance_held_out_match(extra: Record, match: Record, until: int) -> int:
    """Play as `advance_match` does, with the mechanisms of the EXTRA_STATE record `extra`."""
    if match.placement_count == 0:
        start_match(match)
        start_mechanisms(match, extra)
    while match.step < min(until, match.world.match_steps):
        if match.step >= match.behavior_update_at:
            update_behavior(match)
            update_mechanisms(match, extra)
        team = find_deciding_team(match)
        if team != NO_INDEX:
            update_belief(match, match.teams[team].striker)
            if extra.narrow_view:
                write_known_positions(match, extra, match.teams[team].striker)
            return team
        step_robots(match, extra)
        match.step += 1
        if match.ball_velocity != 0:
            step_ball(match, extra)
        if match.step >= match.world.match_steps:
            handle_full_time(match)
    return NO_INDEX


@jit_helper
def start_mechanisms(match: Record, extra: Record) -> None:
    start_turf(match, extra)
    for index in range(get_robot_count(match)):
        start_gait(match, extra.robots[index])
        sample_kick_bias(match, extra.robots[index])
    if extra.low_block:
        start_low_block(match, extra)
    if extra.footsteps:  # `try_pinch` decides duels.
        match.world.duel_failure_probability = 0.0


@jit_helper
def update_mechanisms(match: Record, extra: Record) -> None:
    stop = predict_stop_position(match)
    for team_index in range(2):
        if extra.pressing:
            direct_pressing_team(match, team_index, stop)
        elif extra.low_block:
            direct_low_block_team(match, team_index, stop)
    if extra.narrow_view:
        update_known_positions(match, extra)
    if extra.wear:
        update_heat(match, extra)


@jit_helper
def find_deciding_team(match: Record) -> int:
    for turn in range(2):
        if needs_decision(match, turn ^ match.first):
            return turn ^ match.first
    return NO_INDEX


@jit_helper
def step_robots(match: Record, extra: Record) -> None:
    for turn in range(2):
        team_index = turn ^ match.first
        team = match.teams[team_index]
        if match.ball_velocity != 0 and not extra.low_block:
            trap_ball(match, team_index)
        if team.kick != NO_INDEX:
            if match.bodies[team.striker].state == KICKING:
                if match.step >= match.bodies[team.striker].busy_until:
                    strike_ball(match, extra, team_index)
            elif not extra.footsteps:
                align_striker(match, team_index)
        if extra.footsteps:
            walk_team(match, extra, team_index)
        else:
            move_team(match, team_index)
    if extra.footsteps:
        resolve_contacts(match, extra)


@jit_helper
def strike_ball(match: Record, extra: Record, team_index: int) -> None:
    if extra.footsteps and try_pinch(match, team_index):
        return
    kick_count = match.teams[team_index].kicks
    finish_kick(match, team_index)
    if match.teams[team_index].kicks == kick_count:
        return
    if extra.wear:
        apply_kick_wear(match, extra)
    if extra.turf:
        sample_curl(match, extra)
    if extra.narrow_view:
        set_search_delays(match)


@jit_helper
def step_ball(match: Record, extra: Record) -> None:
    if extra.low_block:
        block_shots(match, extra)
    previous_position = match.ball
    roll_ball(match)
    if extra.turf and match.ball_velocity != 0:
        apply_turf(match, extra)
    handle_ball_out(match, previous_position)
