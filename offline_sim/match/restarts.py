"""Restarts: the ball's position, the restriction on scoring, and the robots' starting positions."""

import math

from offline_sim.jit.decorators import Record, jit_helper
from offline_sim.jit.vectors import get_norm, scale_vector
from offline_sim.match.placement import clear_field, place_robot
from offline_sim.match.rng import sample_normal_pair
from offline_sim.match.state import (
    KICK_OFF,
    KICKING,
    NO_INDEX,
    OPEN_PLAY,
    PENALTY,
    REMOVED,
    WALKING,
    get_robot_count,
    get_team_sign,
    is_keeper,
)
from offline_sim.match.touches import count_robots_on_field
from strategy.rules import IndirectRule, get_restart_restriction

TAKER_DISTANCE_M = 0.35  # From the ball, at a kick-off or a penalty.
CIRCLE_CLEARANCE_M = 0.3
PLACEMENT_SD_M = 0.04
# The field players at a kick-off, from the nearest to the ball, as fractions of half the field.
KICK_OFF_POSITIONS = (
    -0.2 + 0j,
    -0.62 - 0.15j,
    -0.1 + 0.5j,
    -0.3 - 0.42j,
    -0.68 + 0.25j,
    -0.08 - 0.7j,
    -0.45 + 0j,
)


@jit_helper
def restart_play(match: Record, kind: int, team: int, position: complex) -> None:
    """Put the ball down for a set play of `team`. With OPEN_PLAY, it is free for both teams."""
    world = match.world
    match.ball, match.ball_velocity = position, 0j
    match.restart, match.restart_team, match.fouled_team = kind, team, NO_INDEX
    duration = world.kick_off_steps if kind == KICK_OFF else world.restart_steps
    duration = world.penalty_steps if kind == PENALTY else duration
    match.restart_until = match.step + (0 if kind == OPEN_PLAY else duration)
    match.progress_ball, match.progress_step = position, match.restart_until
    match.progress_gap = math.inf
    match.kicker = match.toucher = match.judged_toucher = match.leaving = NO_INDEX
    match.taken_set_play, match.is_foul_indirect = OPEN_PLAY, False
    match.behavior_update_at = match.step
    match.placement_count += 1
    for team_index in range(2):
        robot_count = count_robots_on_field(match, team_index)
        restriction = get_restart_restriction(world.indirect, kind, team_index == team, robot_count)
        match.teams[team_index].restriction = restriction.value
        match.teams[team_index].first_toucher = match.teams[team_index].kick = NO_INDEX
    for index in range(get_robot_count(match)):
        body = match.bodies[index]
        body.reaction_end = 0
        if body.state == KICKING:
            body.state, body.busy_until = WALKING, 0


@jit_helper
def start_kick_off(match: Record, team: int) -> None:
    """Place both teams in their halves. With NO_INDEX as `team`, the ball is free for both."""
    world = match.world
    restart_play(match, OPEN_PLAY if team == NO_INDEX else KICK_OFF, team, 0j)
    clear_field(match)
    min_distance = world.circle_radius + CIRCLE_CLEARANCE_M
    for index in range(get_robot_count(match)):
        body = match.bodies[index]
        rank = index - body.team * world.players - world.has_keeper
        if is_keeper(match, index):
            position = complex(0.3 * min(world.scale, 1.0) - world.half_length, 0)
        elif rank == 0:
            position = complex(-(TAKER_DISTANCE_M if body.team == team else min_distance), 0)
        else:
            fraction = KICK_OFF_POSITIONS[rank]
            position = complex(fraction.real * world.half_length, fraction.imag * world.half_width)
            position = scale_vector(position, max(min_distance / get_norm(position), 1.0))
        place_for_restart(match, body, scale_vector(position, get_team_sign(body.team)))


@jit_helper
def start_penalty(match: Record, team: int) -> None:
    """Place the taker behind the mark, the keeper on its line, and the rest behind the area."""
    world, sign = match.world, get_team_sign(team)
    restart_play(match, PENALTY, team, complex(sign * world.penalty_mark_x, 0))
    clear_field(match)
    has_taker = False
    waiting_x = min(world.half_length - world.area_depth, world.penalty_mark_x) - 0.5 * world.scale
    for index in range(get_robot_count(match)):
        body = match.bodies[index]
        rank = index % world.players
        if is_keeper(match, index):
            position = complex(world.half_length * (-0.93 if body.team == team else 1.0), 0)
        elif body.team == team and not has_taker and body.state != REMOVED:
            position, has_taker = complex(world.penalty_mark_x - TAKER_DISTANCE_M, 0), True
        else:
            y = (0.3 + 0.1 * rank) * world.half_width * (1 if (rank + body.team) % 2 else -1)
            position = complex(waiting_x - 0.3 * world.scale * (rank // 2), y)
        place_for_restart(match, body, scale_vector(position, sign))


@jit_helper
def is_in_penalty_area(world: Record, team: int, position: complex) -> bool:
    """Return whether `position` is in the penalty area that `team` defends."""
    is_deep = position.real * get_team_sign(team) < world.area_depth - world.half_length
    return is_deep and abs(position.imag) < world.area_half_width


@jit_helper
def avoid_penalty_area(match: Record, body: Record, target: complex) -> complex:
    """Return a defender's `target`, moved out of the area in which an HSL free kick is taken."""
    world, team = match.world, match.restart_team
    if world.indirect != IndirectRule.HSL or not is_in_penalty_area(world, team, match.ball):
        return target
    sign, edge_x = get_team_sign(team), world.area_depth - world.half_length + 2 * body.radius
    if is_in_penalty_area(world, team, body.position):
        return complex(sign * edge_x, body.position.imag)
    return complex(sign * max(target.real * sign, edge_x), target.imag)


@jit_helper
def place_for_restart(match: Record, body: Record, position: complex) -> None:
    if body.state != REMOVED:
        place_robot(match, body, position + sample_normal_pair(match, PLACEMENT_SD_M))
