"""Places the ball or a robot on the field, clear of every other body."""

import cmath
import math

from offline_sim.jit.decorators import Record, jit_helper
from offline_sim.jit.vectors import get_squared_norm, normalize_vector, scale_vector
from offline_sim.match.locomotion import OFF_FIELD_POSITION, stop_robot
from offline_sim.match.state import (
    POSTS,
    WALKING,
    get_robot_count,
    get_standing_contact_radius,
    get_team_sign,
)

SEARCH_STEP_M = 0.05
MAX_ATTEMPTS = 2000
GOLDEN_ROTATION = cmath.rect(1, math.pi * (3 - math.sqrt(5)))


@jit_helper
def find_free_ball_position(match: Record, position: complex) -> complex:
    """Return `position`, or the first point toward the halfway line that no body covers.

    If bodies cover all of those, the search continues along lines ever nearer the field's axis.
    """
    shift, index, attempts = -math.copysign(SEARCH_STEP_M, position.real), 0, 0
    while index < get_robot_count(match) + POSTS and attempts < MAX_ATTEMPTS:
        body = match.bodies[index]
        index += 1
        if get_squared_norm(body.position - position) < (body.contact_radius + SEARCH_STEP_M) ** 2:
            position, index, attempts = position + shift, 0, attempts + 1
            if abs(position.real) > match.world.half_length:
                position, shift = complex(position.real - shift, -0.9 * position.imag), -shift
    return position


@jit_helper
def is_occupied(match: Record, body: Record, position: complex) -> bool:
    for index in range(get_robot_count(match) + POSTS):
        other = match.bodies[index]
        if get_squared_norm(other.position - position) < (other.radius + body.radius) ** 2:
            return True
    return get_squared_norm(position - match.ball) < body.contact_radius**2


@jit_helper
def clear_field(match: Record) -> None:
    for index in range(get_robot_count(match)):
        match.bodies[index].position = OFF_FIELD_POSITION


@jit_helper
def place_robot(match: Record, body: Record, position: complex) -> None:
    """Stand the robot at `position`, or at the nearest free point on a spiral from it."""
    body.position = OFF_FIELD_POSITION
    body.contact_radius = get_standing_contact_radius(match.world)
    offset, attempts = complex(-SEARCH_STEP_M * get_team_sign(body.team), 0), 0
    while is_occupied(match, body, position + scale_vector(offset, math.sqrt(attempts))):
        offset, attempts = offset * GOLDEN_ROTATION, attempts + 1
    body.position = position + scale_vector(offset, math.sqrt(attempts))
    body.facing = normalize_vector(match.ball - body.position)
    body.state, body.busy_until = WALKING, 0
    stop_robot(body)
    match.placement_count += 1
    match.behavior_update_at = match.step
