"""Finds every roll of the ball from rest, and fits friction and the opponents' kick ranges."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from offline_sim.calibration.recording import (
    Recording,
    estimate_sight_error,
    get_median_position,
    get_nearest_distance,
    get_path_distance,
)

REST_S = 0.9
MAX_OBSERVER_DISTANCE_M = 3.0  # From the ball's start. Farther away, the kicker is uncertain.
MIN_DEPARTURE_M = 0.15
MAX_ROLL_S = 9.0
MAX_FRAME_GAP_S = 1.0
CLEARANCE_M = 0.3
POSE_JUMP_M = 0.12  # The added error of positions that are seen after the pose has jumped.
KICKER_DISTANCE_M = 0.4
MAX_MEAN_SQUARED_ERROR = 4.0  # In units of the sight error. A deflected roll has more.
MAX_RELATIVE_ERROR = 0.15
LAUNCH_OFFSETS_S = np.linspace(-0.9, 0.0, 46)  # Before the first frame in which it has left.
DURATIONS_S = np.geomspace(0.5, 14, 110)


class Roll(NamedTuple):
    """The frames from a rest until the ball stops, or comes near a robot or a line."""

    start_s: float  # Of the first frame in which the ball has left its rest.
    start: complex
    direction: complex  # A unit vector.
    direction_error: float  # Its standard error, in radians.
    is_by_opponent: bool
    seconds: np.ndarray  # From `start_s`.
    distances: np.ndarray  # Along the path.
    weights: np.ndarray  # Inverse variances.


def find_rolls(recording: Recording) -> Iterator[Roll]:
    seconds, ball = recording.seconds, recording.ball
    errors = np.asarray(estimate_sight_error(recording.ball_distance))
    thresholds = MIN_DEPARTURE_M + 2 * errors
    rest_starts = np.searchsorted(seconds, seconds - REST_S - 0.5)
    has_moved = np.abs(ball - ball[rest_starts]) > thresholds
    is_candidate = has_moved & (recording.ball_distance < MAX_OBSERVER_DISTANCE_M)
    next_s = -np.inf
    for frame in np.flatnonzero(is_candidate[:-2]).tolist():
        rest = recording.get_frames(seconds[frame] - REST_S - 0.5, seconds[frame] - 0.35)
        if seconds[frame] < next_s or len(rest) < 3:
            continue
        start = get_median_position(ball[rest])
        offsets = np.abs(ball[rest] - start) / errors[rest]
        is_at_rest = np.mean(offsets**2) < MAX_MEAN_SQUARED_ERROR
        if is_at_rest and (np.abs(ball - start)[frame : frame + 3] > thresholds[frame]).all():
            next_s = seconds[frame] + REST_S
            if roll := follow_roll(recording, rest, frame, start):
                yield roll


def follow_roll(recording: Recording, rest: np.ndarray, frame: int, start: complex) -> Roll | None:
    start_s = recording.seconds[frame]
    frames = recording.get_frames(start_s, start_s + MAX_ROLL_S)
    ball = recording.ball[frames]
    robots = np.column_stack([recording.robots[frames], recording.position[frames]])
    robots[np.abs(robots - start) < KICKER_DISTANCE_M] = np.nan  # The kicker is not in the way.
    previous = np.r_[start, ball[:-1]]
    clearance = np.minimum(
        get_path_distance(robots, previous, ball), get_nearest_distance(robots, ball)
    )
    has_gap = np.diff(recording.seconds[frames], prepend=start_s) > MAX_FRAME_GAP_S
    is_free = (clearance > CLEARANCE_M) & recording.is_inside_field(ball) & ~has_gap
    frames = frames[np.logical_and.accumulate(is_free)]
    if len(frames) < 3:
        return None
    frames = np.r_[recording.get_frames(start_s - REST_S, start_s - 0.01), frames]
    has_jumped = recording.segment[frames] != recording.segment[rest[-1]]
    errors = np.hypot(
        estimate_sight_error(recording.ball_distance[frames]), POSE_JUMP_M * has_jumped
    )
    weights = errors**-2.0
    offsets = recording.ball[frames] - start
    direction = np.exp(1j * np.angle(weights @ (offsets * np.abs(offsets))))
    along_path = offsets / direction
    if np.mean(weights * along_path.imag**2) > MAX_MEAN_SQUARED_ERROR:
        return None
    elapsed = recording.seconds[frames] - start_s
    is_by_opponent = is_opponent_kick(recording, rest, start, start_s)
    # The errors of successive frames are correlated, so the best frame sets the precision.
    direction_error = float(np.min(errors / np.maximum(np.abs(offsets), 1e-3)))
    return Roll(
        start_s,
        start,
        direction,
        direction_error,
        is_by_opponent,
        elapsed,
        along_path.real,
        weights,
    )


def is_opponent_kick(recording: Recording, rest: np.ndarray, ball: complex, now: float) -> bool:
    if any(-1.0 < event.seconds - now < 3.0 for event in recording.kicks):
        return False
    opponent_distance = np.quantile(
        np.minimum(get_nearest_distance(recording.opponents[rest], ball), 9), 0.3
    )
    teammate_distance = np.median(get_nearest_distance(recording.teammates[rest], ball))
    return bool(opponent_distance < min(KICKER_DISTANCE_M, teammate_distance))


class RollFit(NamedTuple):
    range_m: float
    deceleration: float
    launch_s: float  # From the roll's `start_s`.
    range_error: float  # Relative standard errors.
    deceleration_error: float


def fit_roll(roll: Roll, deceleration: float | None = None) -> RollFit | None:
    """Fit a constant deceleration, or only the launch if it is given. None if the fit is poor."""
    elapsed = np.maximum(roll.seconds - LAUNCH_OFFSETS_S[:, None], 0)[:, None, :]
    progress = 1 - np.maximum(1 - elapsed / DURATIONS_S[:, None], 0) ** 2  # [launch, duration, t]
    weighted = progress * roll.weights
    cross, square = weighted @ roll.distances, np.vecdot(weighted, progress)
    if deceleration is None:
        ranges = np.maximum(cross / square, 1e-3)
    else:
        ranges = np.broadcast_to(deceleration * DURATIONS_S**2 / 2, cross.shape)
    errors = roll.weights @ roll.distances**2 - 2 * ranges * cross + ranges**2 * square
    if errors.min() > MAX_MEAN_SQUARED_ERROR * len(roll.seconds):
        return None
    likelihood = np.exp((errors.min() - errors) / 2).ravel()
    logarithms = np.log([ranges.ravel(), (2 * ranges / DURATIONS_S**2).ravel()])
    means = np.average(logarithms, axis=1, weights=likelihood)
    variances = np.average((logarithms - means[:, None]) ** 2, axis=1, weights=likelihood)
    launch_s = np.average(LAUNCH_OFFSETS_S.repeat(len(DURATIONS_S)), weights=likelihood)
    range_m, deceleration = np.exp(means).tolist()
    return RollFit(range_m, deceleration, float(launch_s), *np.sqrt(variances).tolist())


def measure_decelerations(rolls: list[Roll]) -> Iterator[tuple[float, float]]:
    """Yield the time and the deceleration of each roll that determines it."""
    for roll in rolls:
        fit = fit_roll(roll)
        if fit and fit.deceleration_error < MAX_RELATIVE_ERROR:
            yield roll.start_s, fit.deceleration


def measure_opponent_ranges(
    rolls: list[Roll], deceleration: float, min_range_m: float
) -> Iterator[tuple[float, float]]:
    """Yield the time of each opponent's kick, and how far its ball would roll unhindered."""
    for roll in rolls:
        fit = fit_roll(roll, deceleration) if roll.is_by_opponent else None
        if fit and fit.range_error < MAX_RELATIVE_ERROR and fit.range_m > min_range_m:
            yield roll.start_s, fit.range_m
