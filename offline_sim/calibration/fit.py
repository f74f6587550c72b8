"""Fits the simulator's model of a kick: a Gaussian range and direction, and a failure rate."""

import dataclasses
import math
from collections.abc import Collection, Sequence
from typing import NamedTuple

import numpy as np

from offline_sim.calibration.estimates import (
    SD_PER_MAD,
    Estimate,
    build_design,
    compute_robust_moments,
    estimate_proportion,
    fit_gaussian,
)
from offline_sim.calibration.landing import Landing
from strategy.profile import Kick
from strategy.support.errors import UserError

MIN_KICK_COUNT = 5
MIN_KICKS_PER_END, MIN_SETTING_SPAN = 4, 0.3  # To fit an adjustable value.
MIN_RANGE_M = 0.05
FAILURE_SDS = 3.0  # A failed kick stops this many standard deviations short of the median range.
FAILURE_FRACTIONS = (0.25, 0.5)  # That threshold is clipped to these fractions of the median.
OUTLIER_SDS = 6.0
# The robust trends are searched on these grids: high end over low end, and high end less low end.
RANGE_RATIOS, STEERING_SPANS = np.geomspace(1 / 40, 40, 200), np.linspace(-np.pi, np.pi, 181)
MAX_LOG_RESIDUAL, MAX_TREND_SAMPLES = 0.7, 1000
# Identical measurements come from rounding, so the deviations have lower bounds.
MIN_DIRECTION_SD_DEG, MIN_RELATIVE_RANGE_SD = 0.5, 0.01


class InsufficientDataError(UserError):
    pass


class KickFit(NamedTuple):
    good: np.ndarray  # Landing positions, as complex numbers.
    failed: np.ndarray
    outliers: np.ndarray  # Logged kicks far from all others, which the fit excludes.
    # By profile key: one estimate, or those of an adjustable value's low and high ends.
    estimates: dict[str, list[Estimate]]

    def apply_to(self, kick: Kick) -> Kick:
        values: dict = {
            key: ends[0].value if len(ends) == 1 else (ends[0].value, ends[1].value)
            for key, ends in self.estimates.items()
        }
        return dataclasses.replace(kick, **values)


def fit_kick(name: str, landings: Sequence[Landing], adjustable: Collection[str] = ()) -> KickFit:
    """`adjustable` names the settings, strength or steering, that each landing then holds."""
    positions = np.array([landing.position for landing in landings])
    settings = {
        key: np.array([getattr(landing.setting, key) for landing in landings]) for key in adjustable
    }
    validate_settings(name, landings, settings, np.abs(positions) >= MIN_RANGE_M)
    is_failed, is_outlier = classify_positions(remove_settings(positions, **settings))
    for index in np.flatnonzero(is_outlier).tolist():
        if not (landing := landings[index]).logged:
            raise UserError(
                f"{landing.source}: ({landing.position.real:g}, {landing.position.imag:g}) m is "
                f"nowhere near the other {name} kicks; correct it, or remove the row"
            )
    is_good = ~is_failed & ~is_outlier
    good = positions[is_good]
    if len(good) < MIN_KICK_COUNT:
        raise InsufficientDataError(
            f"{landings[0].source}: {name} has {len(good)} of {len(positions)} kicks that moved "
            f"the ball well; {MIN_KICK_COUNT} are needed, and 20 are better"
        )
    validate_settings(name, landings, settings, is_good)
    by_strength, by_steering, constant = (
        build_design(settings.get(key), len(positions))[is_good]
        for key in ("strength", "steering", "")
    )
    errors = np.array([(row.range_error, math.degrees(row.direction_error)) for row in landings])
    range_noise, direction_noise = np.mean(errors[is_good] ** 2, axis=0)
    min_range_sd = max(MIN_RELATIVE_RANGE_SD * np.abs(good).mean(), 0.001)
    estimates: dict[str, list[Estimate]] = {}
    estimates["direction_deg"], estimates["direction_sd_deg"] = fit_gaussian(
        get_directions_deg(good), by_steering, constant, MIN_DIRECTION_SD_DEG, direction_noise
    )
    estimates["range_m"], estimates["range_sd_m"] = fit_gaussian(
        np.abs(good), by_strength, by_strength, min_range_sd, range_noise
    )
    estimates["failure_rate"] = [estimate_proportion(int(is_failed.sum()), len(good))]
    validate_ends(name, landings[0].source, estimates)
    return KickFit(good, positions[is_failed], positions[is_outlier], estimates)


def validate_settings(
    name: str, landings: Sequence[Landing], settings: dict[str, np.ndarray], is_used: np.ndarray
) -> None:
    for key, fractions in settings.items():
        ordered = np.sort(fractions[is_used])
        count = MIN_KICKS_PER_END
        if len(ordered) < 2 * count or ordered[-count] - ordered[count - 1] < MIN_SETTING_SPAN:
            raise InsufficientDataError(
                f"{landings[0].source}: {name} is adjustable, so it needs {count} good kicks at a "
                f"low {key} and {count} at one that is {MIN_SETTING_SPAN:g} higher or more"
            )


def validate_ends(name: str, source: str, estimates: dict[str, list[Estimate]]) -> None:
    """Refuse a trend with the wrong sign, and keep an extrapolated low end within the limits."""
    for key, setting in (("range_m", "strength"), ("direction_deg", "steering")):
        low, high = estimates[key][0].value, estimates[key][-1].value
        if low > high:
            raise InsufficientDataError(
                f"{source}: the {key} of {name} falls from {low:.3g} at {setting} 0 to {high:.3g} "
                f"at {setting} 1; it must rise"
            )
    ranges, deviations = estimates["range_m"], estimates["range_sd_m"]
    ranges[0] = ranges[0]._replace(value=max(ranges[0].value, MIN_RANGE_M))
    deviations[0] = deviations[0]._replace(value=min(deviations[0].value, ranges[0].value))


def get_directions_deg(positions: np.ndarray) -> np.ndarray:
    """Return the directions without a wrap-around, and with their mean within ±180°."""
    circular_mean = np.angle(np.exp(1j * np.angle(positions)).sum())
    directions = np.degrees(circular_mean + np.angle(positions * np.exp(-1j * circular_mean)))
    return directions - 360 * round(directions.mean() / 360)


def remove_settings(
    positions: np.ndarray, strength: np.ndarray | None = None, steering: np.ndarray | None = None
) -> np.ndarray:
    """Return the positions as if every kick had had the same setting, by robust trends."""
    rows = np.flatnonzero(np.abs(positions) >= MIN_RANGE_M)
    rows = rows[:: 1 + len(rows) // MAX_TREND_SAMPLES]
    if strength is not None:
        shapes = 1 + (RANGE_RATIOS[:, None] - 1) * strength[rows]
        logarithms = np.log(np.abs(positions[rows]) / shapes)
        residuals = np.abs(logarithms - np.median(logarithms, axis=1, keepdims=True))
        ratio = RANGE_RATIOS[np.minimum(residuals, MAX_LOG_RESIDUAL).sum(axis=1).argmin()]
        positions = positions * max(ratio, 1) / (1 + (ratio - 1) * strength)
    if steering is not None:
        angles = np.angle(positions[rows]) - STEERING_SPANS[:, None] * steering[rows]
        span = STEERING_SPANS[np.abs(np.exp(1j * angles).sum(axis=1)).argmax()]
        positions = positions * np.exp(-1j * span * steering)
    return positions


def classify_positions(positions: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return the masks of the failed kicks and of the outliers."""
    is_failed = find_failed_kicks(np.abs(positions))
    is_outlier = np.zeros(len(positions), bool)
    if np.count_nonzero(~is_failed) < MIN_KICK_COUNT:
        return is_failed, is_outlier
    is_outlier[~is_failed] = find_outliers(positions[~is_failed])
    # A short roll in the wrong direction is a failed kick, not a typing error.
    median_range = np.median(np.abs(positions[~is_failed]))
    is_short = np.abs(positions) < FAILURE_FRACTIONS[1] * median_range
    return is_failed | (is_outlier & is_short), is_outlier & ~is_short


def find_failed_kicks(distances: np.ndarray) -> np.ndarray:
    """Return a mask of the kicks that hardly moved the ball."""
    moved = np.sort(distances[distances >= MIN_RANGE_M])
    if not len(moved):
        return np.ones(len(distances), bool)
    # The reference is a high quantile: failures may be the majority, and the maximum a typo.
    reference = moved[max(min(int(0.85 * len(moved)), len(moved) - 2), 0)]
    median, deviation = compute_robust_moments(moved[moved > 0.25 * reference])
    low, high = FAILURE_FRACTIONS
    return distances < np.clip(median - FAILURE_SDS * deviation, low * median, high * median)


def find_outliers(positions: np.ndarray) -> np.ndarray:
    """Return a mask of the positions that only a misplaced decimal point or sign explains."""
    distances = np.abs(positions)
    median, deviation = compute_robust_moments(distances)
    is_too_far = distances > max(median + OUTLIER_SDS * deviation, 3 * median)
    centre = complex(np.median(positions.real), np.median(positions.imag))
    angle_errors = np.abs(np.angle(positions * centre.conjugate()))
    max_angle_error = max(OUTLIER_SDS * SD_PER_MAD * np.median(angle_errors), math.pi / 2)
    return is_too_far | (angle_errors > max_angle_error)
