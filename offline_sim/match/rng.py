"""Each match's own random number generator, so that a seed gives one match on any thread."""

from statistics import NormalDist

import numpy as np

from offline_sim.jit.decorators import Record, jit_helper

QUANTILE_BITS = 12
QUANTILES = np.array(
    [NormalDist().inv_cdf((row + 0.5) / 2**QUANTILE_BITS) for row in range(2**QUANTILE_BITS)]
)
QUANTILE_MASK = np.uint64(2**QUANTILE_BITS - 1)


@jit_helper
def next_uint64(match: Record) -> np.uint64:
    """Return 64 random bits (SplitMix64)."""
    match.rng_state += np.uint64(0x9E3779B97F4A7C15)
    bits = match.rng_state
    bits = (bits ^ (bits >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    bits = (bits ^ (bits >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return bits ^ (bits >> np.uint64(31))


@jit_helper
def sample_uniform(match: Record) -> float:
    return float(np.int64(next_uint64(match) >> np.uint64(11))) * 2.0**-53


@jit_helper
def sample_index(match: Record, count: int) -> int:
    return int(sample_uniform(match) * count)


@jit_helper
def sample_normal_pair(match: Record, deviation: float) -> complex:
    """Return two independent Gaussian numbers, as the parts of a complex one."""
    bits = next_uint64(match)
    first, second = bits & QUANTILE_MASK, (bits >> np.uint64(32)) & QUANTILE_MASK
    return complex(QUANTILES[first] * deviation, QUANTILES[second] * deviation)
