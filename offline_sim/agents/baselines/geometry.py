"""Geometry that several opponents share. Their distances are for a 9 m field, and are scaled."""

import cmath

from offline_sim.jit.decorators import Record, jit_helper
from offline_sim.jit.vectors import get_squared_norm, scale_vector
from strategy.context import DecisionContext
from strategy.kick_model import estimate_kick_seconds
from strategy.model_parameters import ModelParameters
from strategy.profile import SPL_LENGTH_M


@jit_helper
def compute_ramp(value: float, low: float, high: float) -> float:
    return min(max((value - low) / (high - low), 0.0), 1.0)


@jit_helper
def get_field_scale(model: ModelParameters) -> float:
    return model.half_length * (2 / SPL_LENGTH_M)


@jit_helper
def get_boundary_distance(model: ModelParameters, point: complex) -> float:
    """Return how far the point is inside the nearest line; below 0, how far outside."""
    return min(model.half_length - abs(point.real), model.half_width - abs(point.imag))


@jit_helper
def crosses_goal_line(
    model: ModelParameters, start: complex, end: complex, half_width: float
) -> bool:
    """Say whether a path crosses either goal line within that far of its middle."""
    beyond = abs(end.real) - model.half_length
    if beyond <= 0:
        return False
    path = end - start
    return abs(end.imag - path.imag * beyond / abs(path.real)) < half_width


@jit_helper
def get_squared_path_distance(
    point: complex, start: complex, aim: complex, distance: float
) -> float:
    """Return the squared distance from a point to a path that runs that far along `aim`."""
    along = ((point - start) * aim.conjugate()).real
    return get_squared_norm(point - start - scale_vector(aim, min(max(along, 0.0), distance)))


@jit_helper
def estimate_aim_seconds(context: DecisionContext, kick: Record, aim: complex) -> float:
    """Estimate the time to line up and make a kick in any direction."""
    return estimate_kick_seconds(context, kick, cmath.phase(aim) - context.goal.bearing)
