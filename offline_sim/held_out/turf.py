"""Artificial turf. Its resistance varies with speed, direction and position, and the ball curls."""

import cmath
import math

from offline_sim.jit.decorators import Record, jit_helper
from offline_sim.jit.vectors import get_norm, normalize_vector, scale_vector
from offline_sim.match.rng import sample_normal_pair, sample_uniform
from offline_sim.match.state import STEP_SECONDS

# Accelerations are fractions of the profile's deceleration.
VISCOUS_SHARE = 0.35  # Of the resistance, at the speed from which the ball rolls REFERENCE_ROLL_M.
REFERENCE_ROLL_M = 1.2
GRAIN_RESISTANCE = 0.15
PATCH_RESISTANCE = 0.2
PATCH_WAVELENGTH_M = 2.5
SLOPE_SD = 0.04
CURL_SD = 0.1  # The ball's centre of mass is off-centre.
MAX_TURN_PER_STEP = 0.15


@jit_helper
def start_turf(match: Record, extra: Record) -> None:
    extra.grain = cmath.rect(1.0, math.tau * sample_uniform(match))
    extra.slope = sample_normal_pair(match, SLOPE_SD)
    extra.patch_offset = sample_normal_pair(match, 10 * PATCH_WAVELENGTH_M)


@jit_helper
def sample_curl(match: Record, extra: Record) -> None:
    extra.curl = sample_normal_pair(match, CURL_SD).real


@jit_helper
def apply_turf(match: Record, extra: Record) -> None:
    """Correct the velocity of a ball that has rolled one step at constant deceleration."""
    speed, deceleration = get_norm(match.ball_velocity), match.world.deceleration
    direction = normalize_vector(match.ball_velocity)
    phase = scale_vector(match.ball + extra.patch_offset, math.tau / PATCH_WAVELENGTH_M)
    slope = extra.slope * direction.conjugate()
    reference_speed = math.sqrt(2 * deceleration * REFERENCE_ROLL_M * match.world.scale)
    excess_resistance = (
        VISCOUS_SHARE * (speed / reference_speed - 1)
        - GRAIN_RESISTANCE * (extra.grain * direction.conjugate()).real
        + PATCH_RESISTANCE * math.sin(phase.real) * math.sin(phase.imag)
        - slope.real
    )
    speed_step = deceleration * STEP_SECONDS
    turn = (extra.curl + slope.imag) * speed_step / speed
    turn = min(max(turn, -MAX_TURN_PER_STEP), MAX_TURN_PER_STEP)
    speed = max(speed - max(excess_resistance, -0.8) * speed_step, 0.0)
    match.ball_velocity = direction * cmath.rect(speed, turn)
