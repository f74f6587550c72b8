"""How robots walk, turn and collide."""

import math

from offline_sim.jit.decorators import Record, jit_helper
from offline_sim.jit.vectors import get_norm, get_squared_norm, normalize_vector, scale_vector
from offline_sim.match.rng import sample_uniform
from offline_sim.match.state import (
    BEHAVIOR_PERIOD_STEPS,
    DOWN,
    KICKING,
    NO_INDEX,
    POSTS,
    REMOVED,
    get_robot_count,
)

FACE_TRAVEL_M = 0.5  # A robot farther than this from its target faces its direction of travel.
FOUL_NEAR_BALL_M = 0.5  # Pushing this near the ball also gives a free kick.
REMOVAL_INCREMENT_STEPS = 100  # For each earlier removal in the team.
OFF_FIELD_POSITION = 100j


@jit_helper
def approximate_rotation(angle: float) -> complex:
    """Return a rotation by very nearly that small angle, without trigonometry."""
    quarter = angle * angle / 4
    return scale_vector(complex(1 - quarter, angle), 1 / (1 + quarter))


@jit_helper
def turn_toward(current: complex, target: complex, max_angle: float, steps: int) -> complex:
    """Return the rotation per step that brings `current` to `target`, by the shorter way."""
    error = target * current.conjugate()
    angle = error.imag if error.real > 0 else math.copysign(2 - abs(error.imag), error.imag)
    return approximate_rotation(min(max(angle / steps, -max_angle), max_angle))


@jit_helper
def steer_robot(world: Record, body: Record, target: complex, facing: complex, steps: int) -> None:
    """Set a robot's stride and spin for the next `steps`, toward a position and a direction."""
    path = target - body.position
    local = path * body.facing.conjugate()
    forward_steps = local.real / (world.forward_stride if local.real > 0 else world.backward_stride)
    sideways_steps = local.imag / (world.sideways_stride * body.sideways_scale)
    required_steps = get_norm(complex(forward_steps, sideways_steps)) / body.speed_scale
    body.stride = scale_vector(path, 1 / max(required_steps, steps))
    if get_squared_norm(path) > FACE_TRAVEL_M**2:
        facing = normalize_vector(path)
    max_turn = min(world.turn_per_step * body.speed_scale, 2.0)
    body.spin = turn_toward(body.facing, facing, max_turn, steps)


@jit_helper
def stop_robot(body: Record) -> None:
    body.stride = 0j
    body.spin = 1 + 0j


@jit_helper
def knock_down(match: Record, body: Record, steps: int) -> None:
    stop_robot(body)
    body.state = DOWN
    body.busy_until = match.step + steps


@jit_helper
def apply_fall(match: Record, body: Record) -> None:
    if body.state <= KICKING:
        match.teams[body.team].falls += 1
        knock_down(match, body, match.world.get_up_steps)


@jit_helper
def remove_robot(match: Record, body: Record, steps: int) -> None:
    stop_robot(body)
    body.state, body.busy_until, body.position = REMOVED, match.step + steps, OFF_FIELD_POSITION
    match.placement_count += 1


@jit_helper
def penalize_robot(match: Record, body: Record) -> None:
    team, steps = match.teams[body.team], match.world.removal_steps
    remove_robot(match, body, steps + REMOVAL_INCREMENT_STEPS * team.removals * (steps > 0))
    team.removals += 1


@jit_helper
def penalize_pushing(match: Record, body: Record, victim: Record) -> None:
    if get_norm(body.position - match.ball) < FOUL_NEAR_BALL_M * max(match.world.scale, 1.0):
        match.fouled_team, match.foul_position = victim.team, victim.position
        match.behavior_update_at = match.step
    penalize_robot(match, body)


@jit_helper
def find_neighbours(match: Record) -> None:
    """Mark the pairs of bodies that could collide before the next behaviour update."""
    robot_count, world = get_robot_count(match), match.world
    home, away = match.teams[0], match.teams[1]
    sideways_stride = world.sideways_stride * max(home.sideways_scale, away.sideways_scale)
    max_stride = max(world.forward_stride, sideways_stride, world.backward_stride)
    max_stride *= max(home.speed_scale, away.speed_scale)
    max_distance = 2 * (match.bodies[0].radius + BEHAVIOR_PERIOD_STEPS * max_stride)
    for index in range(robot_count):
        match.bodies[index].neighbours = 0
    for index in range(robot_count):
        body = match.bodies[index]
        is_near_goal_line = abs(body.position.real) > world.half_length - max_distance
        for other in range(index + 1, robot_count + POSTS * is_near_goal_line):
            if get_squared_norm(match.bodies[other].position - body.position) < max_distance**2:
                body.neighbours |= 1 << other
                match.bodies[other].neighbours |= 1 << index


@jit_helper
def would_collide(body: Record, stride: complex, centre: complex, distance: float) -> bool:
    """Return whether the stride ends within `distance` of `centre`, and nearer than it began."""
    after = get_squared_norm(body.position + stride - centre)
    return after < distance * distance and after < get_squared_norm(body.position - centre)


@jit_helper
def deflect_stride(world: Record, body: Record, stride: complex, centre: complex) -> complex:
    """Return a shorter stride along the tangent of the obstacle at `centre`."""
    tangent = normalize_vector(centre - body.position) * 1j
    along = (stride * tangent.conjugate()).real
    return scale_vector(tangent, math.copysign(world.sidestep_fraction * get_norm(stride), along))


@jit_helper
def find_obstacle(match: Record, body: Record, stride: complex) -> int:
    """Return the index of a body that this stride would walk into, or NO_INDEX."""
    index, bits = 0, body.neighbours
    while bits:
        other = match.bodies[index]
        if bits & 1 and would_collide(body, stride, other.position, body.radius + other.radius):
            return index
        index, bits = index + 1, bits >> 1
    return NO_INDEX


@jit_helper
def resolve_contact(match: Record, body: Record, other: Record) -> None:
    """`body` has walked into `other`. Either may fall, or `body` may be removed for pushing."""
    world, sample = match.world, sample_uniform(match)
    body.contact_step = match.step
    if sample < world.contact_fall_probability:
        apply_fall(match, body)
    elif sample < 2 * world.contact_fall_probability:
        apply_fall(match, other)
    elif other.state > KICKING or other.team == body.team:
        return
    elif 1 - sample < world.pushing_probability:
        penalize_pushing(match, body, other)


@jit_helper
def move_with_avoidance(match: Record, body: Record) -> None:
    """Take a stride among obstacles: round the first one, or not at all if that is blocked too."""
    stride = body.stride
    if would_collide(body, stride, match.ball, body.contact_radius):
        stride = deflect_stride(match.world, body, stride, match.ball)
    obstacle = find_obstacle(match, body, stride)
    if obstacle == NO_INDEX:
        body.position += stride
        return
    stride = deflect_stride(match.world, body, stride, match.bodies[obstacle].position)
    hits_ball = would_collide(body, stride, match.ball, body.contact_radius)
    if not hits_ball and find_obstacle(match, body, stride) == NO_INDEX:
        body.position += stride
    resolve_contact(match, body, match.bodies[obstacle])


@jit_helper
def move_team(match: Record, team: int) -> None:
    for index in range(team * match.world.players, (team + 1) * match.world.players):
        body = match.bodies[index]
        body.facing *= body.spin
        position = body.position + body.stride
        if body.neighbours or get_squared_norm(position - match.ball) < body.contact_radius**2:
            move_with_avoidance(match, body)
        else:
            body.position = position
