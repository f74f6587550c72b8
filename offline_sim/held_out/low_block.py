"""A deep defence that blocks the ball and never traps it.

Supporters form a wall before their goal, with one left upfield, and drop into a wide stance in a
shot's path. The keeper advances along the shot's bisector, and its dive covers one side only.
"""

import math

from offline_sim.held_out.off_ball import is_supporter, rank_supporter, steer_to_target
from offline_sim.jit.decorators import Record, jit_helper
from offline_sim.jit.vectors import get_norm, normalize_vector, scale_vector
from offline_sim.match.ball import predict_stop_position
from offline_sim.match.locomotion import OFF_FIELD_POSITION, knock_down
from offline_sim.match.perception import has_noticed_kick
from offline_sim.match.placement import is_occupied
from offline_sim.match.rng import sample_normal_pair, sample_uniform
from offline_sim.match.state import WALKING, get_robot_count, get_team_sign, is_keeper
from offline_sim.match.team_behavior import observe_ball_stop

WALL_FRACTION = 0.65  # Of the way from the goal to the ball.
MAX_WALL_DEPTH = 0.8  # As a fraction of half the field's length.
WALL_SPACING_M = 1.5
KEEPER_ADVANCE = 0.1  # Of the ball's distance from the goal, within half the penalty area.
WIDE_STANCE_FACTOR = 1.6  # Of the contact radius.
WIDE_STANCE_STEPS = 20
BLOCK_WARNING_SECONDS = (0.5, 0.7)
BLOCK_PROBABILITY = 0.35  # Per step within that window: a rolling ball is hard to track.
MIN_BLOCK_SPEED_M_S = 0.4
DIVE_AIM_SD_M = 0.12
DIVE_SHIFT = 0.7  # The farthest jump, as a fraction of the dive's reach,
LYING_RADIUS = 0.8  # and the radius of the lying keeper.


@jit_helper
def start_low_block(match: Record, extra: Record) -> None:
    """Disable the nominal dive, whose reach this model takes over."""
    for team_index in range(2):
        extra.dive_reach[team_index] = match.teams[team_index].dive_reach
        match.teams[team_index].dive_reach = 0.0


@jit_helper
def direct_low_block_team(match: Record, team_index: int, stop: complex) -> None:
    world, sign = match.world, get_team_sign(team_index)
    own_goal = complex(-sign * world.half_length, 0)
    for index in range(team_index * world.players, (team_index + 1) * world.players):
        body = match.bodies[index]
        if body.state != WALKING or index == match.teams[team_index].striker:
            continue
        ball = observe_ball_stop(match, body, stop)
        if not is_supporter(match, index):
            target = get_bisector_position(world, own_goal, ball)
        else:
            rank, count = rank_supporter(match, index, own_goal)
            if rank == count - 1 and count > 1:
                x = min(ball.real * sign + 0.3 * world.half_length, 0.65 * world.half_length)
                y = math.copysign(0.3 * world.half_width, body.position.imag)
                target = complex(x * sign, y)
            else:
                target = get_wall_position(match, index, own_goal, ball)
        steer_to_target(match, index, target, ball)


@jit_helper
def get_bisector_position(world: Record, goal: complex, ball: complex) -> complex:
    left, right = goal + complex(0, world.post_y), goal - complex(0, world.post_y)
    left_distance, right_distance = get_norm(ball - left), get_norm(ball - right)
    foot = left + scale_vector(right - left, left_distance / (left_distance + right_distance))
    depth = min(KEEPER_ADVANCE * get_norm(ball - goal), 0.5 * world.area_depth)
    return scale_vector(foot + goal, 0.5) + scale_vector(normalize_vector(ball - foot), depth)


@jit_helper
def get_wall_position(match: Record, index: int, goal: complex, ball: complex) -> complex:
    """Return the robot's position in the wall. The robots keep their order across it."""
    world, body = match.world, match.bodies[index]
    direction, offset = normalize_vector(ball - goal), 0.0
    for other_index in range(body.team * world.players, (body.team + 1) * world.players):
        if other_index != index and is_supporter(match, other_index):
            rank, count = rank_supporter(match, other_index, goal)
            across = (body.position - match.bodies[other_index].position) * direction.conjugate()
            offset += math.copysign(0.5, across.imag) * (rank < count - 1)
    depth = min(WALL_FRACTION * get_norm(ball - goal), MAX_WALL_DEPTH * world.half_length)
    return goal + direction * complex(depth, offset * WALL_SPACING_M * world.scale)


@jit_helper
def block_shots(match: Record, extra: Record) -> None:
    """Let each robot that a fast ball is about to pass, toward its own goal, dive or crouch."""
    speed, direction = get_norm(match.ball_velocity), normalize_vector(match.ball_velocity)
    if speed < MIN_BLOCK_SPEED_M_S:
        return
    remaining = get_norm(predict_stop_position(match) - match.ball)
    for index in range(get_robot_count(match)):
        body = match.bodies[index]
        local = (body.position - match.ball) * direction.conjugate()
        if (
            BLOCK_WARNING_SECONDS[0] < local.real / speed < BLOCK_WARNING_SECONDS[1]
            and local.real < remaining
            and direction.real * get_team_sign(body.team) < 0
            and body.state == WALKING
            and abs(local.imag) > 0.6 * body.contact_radius
            and sample_uniform(match) < BLOCK_PROBABILITY
        ):
            reach, radius = extra.dive_reach[body.team], WIDE_STANCE_FACTOR * body.contact_radius
            if is_keeper(match, index) and reach > body.contact_radius:
                if abs(local.imag) < 2 * reach and local.real > reach:
                    dive_sideways(match, body, direction * -1j, local.imag, reach)
            elif abs(local.imag) < radius < local.real and has_noticed_kick(match, body):
                body.contact_radius = radius
                knock_down(match, body, WIDE_STANCE_STEPS)


@jit_helper
def dive_sideways(match: Record, body: Record, axis: complex, offset: float, reach: float) -> None:
    """Jump toward the ball's path, which passes at `offset` along `axis`, if there is room."""
    offset += sample_normal_pair(match, DIVE_AIM_SD_M).real
    start, body.position = body.position, OFF_FIELD_POSITION
    landing = start + scale_vector(axis, math.copysign(DIVE_SHIFT * reach, offset))
    body.position = start if is_occupied(match, body, landing) else landing
    body.contact_radius = max(LYING_RADIUS * reach, body.contact_radius)
    knock_down(match, body, match.world.get_up_steps)
