"""Off-ball play without a formation. It depends on which team is nearer to the ball.

Without the ball, a second robot closes it down and the others cut the passing lanes. With it,
they climb a potential field toward open space. The rearmost robot always stays behind the ball.
"""

import math

from offline_sim.held_out.off_ball import is_supporter, rank_supporter, steer_to_target
from offline_sim.jit.decorators import Record, jit_helper
from offline_sim.jit.vectors import get_norm, get_squared_norm, normalize_vector, scale_vector
from offline_sim.match.state import NO_INDEX, OPEN_PLAY, get_robot_count, get_team_sign
from offline_sim.match.team_behavior import observe_ball_stop

# Lengths scale with the field.
PRESSING_DISTANCE_M = 0.6
SUPPORT_OFFSET_M = 1.5 + 0j  # From the ball, toward the opponents' goal.
REPULSION_M = 1.1
LANE_FRACTION = 0.6  # Of the way from the ball to the receiver.
SWEEPER_FRACTION = 0.55  # Of the way from the ball to our goal.


@jit_helper
def direct_pressing_team(match: Record, team_index: int, stop: complex) -> None:
    world = match.world
    own_goal = complex(-get_team_sign(team_index) * world.half_length, 0)
    is_attacking = has_possession(match, team_index, stop)
    for index in range(team_index * world.players, (team_index + 1) * world.players):
        if not is_supporter(match, index):
            continue
        ball = observe_ball_stop(match, match.bodies[index], stop)
        rank, count = rank_supporter(match, index, own_goal)
        if rank == 0 and count > 1:
            target = ball + scale_vector(own_goal - ball, SWEEPER_FRACTION)
            target += complex(0, math.copysign(0.3 * world.scale, -ball.imag))
        elif is_attacking:
            target = find_open_space(match, index, ball)
        elif rank == min(1, count - 1):
            distance = PRESSING_DISTANCE_M * world.scale
            target = ball + scale_vector(normalize_vector(own_goal - ball), distance)
        else:
            target = find_passing_lane(match, index, ball)
        steer_to_target(match, index, target, ball)


@jit_helper
def has_possession(match: Record, team_index: int, ball: complex) -> bool:
    if match.restart != OPEN_PLAY:
        return match.restart_team == team_index
    ours, theirs = match.teams[team_index].striker, match.teams[1 - team_index].striker
    if ours == NO_INDEX or theirs == NO_INDEX:
        return ours != NO_INDEX
    distance = get_norm(match.bodies[ours].position - ball)
    return distance < get_norm(match.bodies[theirs].position - ball)


@jit_helper
def find_open_space(match: Record, index: int, ball: complex) -> complex:
    """Return a point ahead of the ball, pushed away from every robot and from the shot's line."""
    world, body = match.world, match.bodies[index]
    sign, repulsion = get_team_sign(body.team), REPULSION_M * world.scale
    anchor = ball + scale_vector(SUPPORT_OFFSET_M, sign * world.scale)
    x = sign * min(anchor.real * sign, 0.7 * world.half_length)
    y = 0.5 * anchor.imag
    target = complex(x, y + math.copysign(0.8 * repulsion, body.position.imag - y))
    for other_index in range(get_robot_count(match)):
        offset = body.position - match.bodies[other_index].position
        weight = max(1 - get_norm(offset) / (1.5 * repulsion), 0.0) * (other_index != index)
        target += scale_vector(normalize_vector(offset), weight * repulsion)
    return target


@jit_helper
def find_passing_lane(match: Record, index: int, ball: complex) -> complex:
    """Return the nearest point that lies between the ball and an opposing supporter."""
    body, players = match.bodies[index], match.world.players
    target, min_squared_distance = scale_vector(ball, 0.5), math.inf
    for other_index in range((1 - body.team) * players, (2 - body.team) * players):
        point = ball + scale_vector(match.bodies[other_index].position - ball, LANE_FRACTION)
        squared_distance = get_squared_norm(point - body.position)
        if is_supporter(match, other_index) and squared_distance < min_squared_distance:
            target, min_squared_distance = point, squared_distance
    return target
