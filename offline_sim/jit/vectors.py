"""Two-dimensional vectors as complex numbers, in forms that compile to few instructions."""

import math

from offline_sim.jit.decorators import jit_helper


@jit_helper
def get_squared_norm(vector: complex) -> float:
    return vector.real * vector.real + vector.imag * vector.imag


@jit_helper
def get_norm(vector: complex) -> float:
    """Return `abs(vector)`, without its overflow protection."""
    return math.sqrt(get_squared_norm(vector))


@jit_helper
def scale_vector(vector: complex, factor: float) -> complex:
    """Return `vector * factor`, without converting `factor` to a complex number."""
    return complex(vector.real * factor, vector.imag * factor)


@jit_helper
def normalize_vector(vector: complex) -> complex:
    """Return the unit vector, or +x for a zero vector."""
    norm = get_norm(vector)
    return scale_vector(vector, 1 / norm) if norm > 1e-9 else 1 + 0j
