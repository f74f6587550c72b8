"""The ball: kicked, rolling against friction, and bouncing off robots and posts."""

import cmath
import math

from offline_sim.jit.decorators import Record, jit_helper
from offline_sim.jit.vectors import get_norm, get_squared_norm, normalize_vector, scale_vector
from offline_sim.match.locomotion import approximate_rotation
from offline_sim.match.rng import sample_normal_pair, sample_uniform
from offline_sim.match.state import NO_INDEX, POST, POSTS, STEP_SECONDS, get_robot_count

FAILED_KICK_RANGE = 0.1  # The most that a failed kick rolls, as a fraction of its range.
MIN_ROLLING_SPEED = 0.01


@jit_helper
def launch_ball(match: Record, kick: Record, facing: complex) -> None:
    noise = sample_normal_pair(match, 1.0)
    distance = max(kick.range + kick.range_sd * noise.real, 0.0)
    if sample_uniform(match) < kick.failure_rate:
        distance = FAILED_KICK_RANGE * kick.range * sample_uniform(match)
    speed = math.sqrt(2 * match.world.deceleration * distance)
    match.ball_velocity = facing * kick.unit * cmath.rect(speed, kick.angle_sd * noise.imag)


@jit_helper
def predict_stop_position(match: Record) -> complex:
    speed = get_norm(match.ball_velocity)
    return match.ball + scale_vector(match.ball_velocity, speed / (2 * match.world.deceleration))


@jit_helper
def roll_ball(match: Record) -> None:
    """Move the ball by one step, or as far as the first body in its path."""
    speed, deceleration = get_norm(match.ball_velocity), match.world.deceleration
    direction = scale_vector(match.ball_velocity, 1 / speed)
    next_speed = max(speed - deceleration * STEP_SECONDS, 0.0)
    travel = (speed * speed - next_speed * next_speed) / (2 * deceleration)

    hit_index = leaving = NO_INDEX
    for index in range(get_robot_count(match) + POSTS):
        body = match.bodies[index]
        local = (body.position - match.ball) * direction.conjugate()
        if abs(local.imag) < body.contact_radius and local.real > 0:
            contact_distance = local.real - math.sqrt(body.contact_radius**2 - local.imag**2)
            if index == match.leaving:  # A kick across or behind the body goes round its feet.
                leaving = index
            elif contact_distance < travel:
                hit_index, travel = index, max(contact_distance, 0.0)

    match.ball += scale_vector(direction, travel)
    match.ball_velocity = scale_vector(direction, next_speed)
    match.leaving = leaving if next_speed > 0 else NO_INDEX
    if hit_index != NO_INDEX:
        bounce_ball(match, hit_index)


@jit_helper
def bounce_ball(match: Record, index: int) -> None:
    world, body = match.world, match.bodies[index]
    outward = normalize_vector(match.ball - body.position)
    normal, restitution = outward, world.post_restitution
    if body.state != POST:
        normal *= approximate_rotation(sample_normal_pair(match, world.foot_roughness).real)
        restitution = world.robot_restitution
        match.toucher = index
    local = match.ball_velocity * normal.conjugate()
    rebound = complex(abs(local.real) * restitution, local.imag * world.tangential_restitution)
    # Whatever the surface's tilt, the ball does not continue into the body.
    local = rebound * normal * outward.conjugate()
    match.ball_velocity = complex(max(local.real, 1e-3), local.imag) * outward
    match.leaving = NO_INDEX
    if get_squared_norm(match.ball_velocity) < MIN_ROLLING_SPEED**2:
        match.ball_velocity = 0j
