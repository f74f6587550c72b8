"""Worn robots: each kicks with its own bias, weakens as it heats up, mishits and overbalances."""

import cmath
import math

from offline_sim.jit.decorators import Record, jit_helper
from offline_sim.jit.vectors import get_norm, get_squared_norm, scale_vector
from offline_sim.match.locomotion import apply_fall
from offline_sim.match.rng import sample_normal_pair, sample_uniform
from offline_sim.match.state import BEHAVIOR_PERIOD_STEPS, STEP_SECONDS, get_robot_count

DIRECTION_BIAS_SD = math.radians(4)
SPEED_BIAS_SD = 0.06
HEAT_TIME_CONSTANT_S = 200.0
HOT_WALK_LOSS = 0.15  # The fractions of its walking speed and of its kicks' range
HOT_RANGE_LOSS = 0.15  # that a robot loses at a heat of 1.
MISHIT_PROBABILITY = 0.1
MISHIT_ANGLE = (math.radians(15), math.radians(45))
MISHIT_SPEED_FRACTION = 0.7
OVERBALANCE_PROBABILITY = 0.15  # After a kick of half the field's length. It falls with the range.


@jit_helper
def sample_kick_bias(match: Record, robot: Record) -> None:
    noise = sample_normal_pair(match, 1.0)
    robot.kick_bias = cmath.rect(1 + SPEED_BIAS_SD * noise.real, DIRECTION_BIAS_SD * noise.imag)


@jit_helper
def update_heat(match: Record, extra: Record) -> None:
    """Move each robot's heat toward its current effort, for one behaviour period."""
    rate = BEHAVIOR_PERIOD_STEPS * STEP_SECONDS / HEAT_TIME_CONSTANT_S
    for index in range(get_robot_count(match)):
        body, robot = match.bodies[index], extra.robots[index]
        effort = min(get_norm(body.stride) / match.world.forward_stride, 1.0)
        robot.heat += rate * (effort - robot.heat)
        body.speed_scale = match.teams[body.team].speed_scale * (1 - HOT_WALK_LOSS * robot.heat)


@jit_helper
def apply_kick_wear(match: Record, extra: Record) -> None:
    """Change the kick that has just left the foot of `match.kicker`."""
    world, robot = match.world, extra.robots[match.kicker]
    distance = get_squared_norm(match.ball_velocity) / (2 * world.deceleration)
    if sample_uniform(match) < OVERBALANCE_PROBABILITY * min(distance / world.half_length, 1) ** 2:
        apply_fall(match, match.bodies[match.kicker])
    factor = scale_vector(robot.kick_bias, math.sqrt(1 - HOT_RANGE_LOSS * robot.heat))
    if sample_uniform(match) < MISHIT_PROBABILITY:
        angle = MISHIT_ANGLE[0] + (MISHIT_ANGLE[1] - MISHIT_ANGLE[0]) * sample_uniform(match)
        angle = math.copysign(angle, sample_uniform(match) - 0.5)
        factor *= cmath.rect(MISHIT_SPEED_FRACTION, angle)
    match.ball_velocity *= factor
