"""Point estimates with 95 % confidence intervals."""

import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from scipy import special

SD_PER_MAD = 1.4826
TAILS = np.array([0.025, 0.975])
SCORING_ITERATIONS = 25
MAX_NOISE_FRACTION = 0.75  # Of a variance, that is attributed to the measurement.
BOOTSTRAP_RESAMPLES = 120


class Estimate(NamedTuple):
    """A value with its 95 % confidence interval."""

    value: float
    low: float
    high: float


def compute_robust_moments(values: np.ndarray) -> tuple[float, float]:
    """Return the median, and the standard deviation that the median absolute deviation implies."""
    median = float(np.median(values))
    return median, SD_PER_MAD * float(np.median(np.abs(values - median)))


def build_design(fractions: np.ndarray | None, count: int) -> np.ndarray:
    """Return the design matrix of a constant, or of a line's values at fractions 0 and 1."""
    return np.ones((count, 1)) if fractions is None else np.column_stack([1 - fractions, fractions])


def fit_gaussian(
    samples: np.ndarray,
    mean_design: np.ndarray,
    deviation_design: np.ndarray,
    min_deviation: float,
    noise_variance: float = 0.0,
) -> tuple[list[Estimate], list[Estimate]]:
    """Fit a mean and a standard deviation that are linear in their designs, by Fisher scoring.

    The intervals are Student's and chi-squared, and exact where both are constants. The
    measurements' own `noise_variance` is only roughly known, so the upper limit includes it.
    """
    degrees_of_freedom = len(samples) - mean_design.shape[1]
    correction = len(samples) / degrees_of_freedom
    deviations = np.full(deviation_design.shape[1], max(samples.std(), min_deviation))
    for _ in range(SCORING_ITERATIONS):
        weights = (deviation_design @ deviations) ** -2.0
        mean_covariance = np.linalg.inv(mean_design.T * weights @ mean_design)
        means = mean_covariance @ (mean_design.T * weights) @ samples
        excess = correction * weights * (samples - mean_design @ means) ** 2 - 1
        covariance = np.linalg.inv(2 * deviation_design.T * weights @ deviation_design)
        step = covariance @ deviation_design.T @ (excess * np.sqrt(weights))
        updated = np.maximum(deviations + np.maximum(step, -deviations / 2), min_deviation)
        if np.abs(updated / deviations - 1).max() < 1e-5:
            break
        deviations = updated
    margins = np.sqrt(mean_covariance.diagonal()) * special.stdtrit(degrees_of_freedom, TAILS[1])
    effective_degrees = deviations**2 / (2 * covariance.diagonal() * correction)
    noise_fraction = min(noise_variance / np.mean(1 / weights), MAX_NOISE_FRACTION)
    return (
        [Estimate(*row) for row in np.c_[means, means - margins, means + margins].tolist()],
        [
            estimate_deviation(deviation, max(degrees, 1.0), math.sqrt(1 - noise_fraction))
            for deviation, degrees in zip(deviations.tolist(), effective_degrees, strict=True)
        ],
    )


def estimate_deviation(deviation: float, degrees_of_freedom: float, shrinkage: float) -> Estimate:
    low, high = deviation * np.sqrt(degrees_of_freedom / special.chdtri(degrees_of_freedom, TAILS))
    return Estimate(shrinkage * deviation, float(shrinkage * low), float(high))


def estimate_proportion(failures: int, successes: int) -> Estimate:
    """Return the proportion of failures. The interval is Clopper and Pearson's."""
    low = special.betaincinv(failures, successes + 1, TAILS[0]) if failures else 0.0
    high = special.betaincinv(failures + 1, successes, TAILS[1])
    return Estimate(failures / (failures + successes), float(low), float(high))


def bootstrap_estimate(
    values: np.ndarray,
    blocks: np.ndarray,
    compute_statistic: Callable[[np.ndarray], float],
    relative_error: float,
    absolute_error: float = 0.0,
) -> Estimate:
    """Resample whole blocks of correlated values; `blocks` labels each value with its block.

    The two errors are the method's own 95 % margins, which more samples do not reduce.
    """
    groups = [values[blocks == block] for block in np.unique(blocks)]
    rng, value = np.random.default_rng(0), compute_statistic(values)
    resampled = [
        compute_statistic(np.concatenate([groups[index] for index in indices]))
        for indices in rng.integers(len(groups), size=(BOOTSTRAP_RESAMPLES, len(groups)))
    ]
    sampling_margin = np.std(resampled, ddof=1) * special.stdtrit(len(groups) - 1, TAILS[1])
    margin = math.hypot(sampling_margin, relative_error * value, absolute_error)
    return Estimate(value, max(value - margin, 0.0), value + margin)
