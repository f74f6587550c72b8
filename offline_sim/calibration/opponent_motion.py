"""Measures the opponents' speed, their reaction to a kick, and the length of their own kicks."""

from collections.abc import Iterator, Sequence

import numpy as np
from scipy import special

from offline_sim.calibration.ball_rolls import Roll, fit_roll
from offline_sim.calibration.recording import Recording, estimate_sight_error
from offline_sim.calibration.robot_motion import (
    FREE_WALK_DISTANCE_M,
    MIN_SPEED_M_S,
    Samples,
    fit_velocity,
)

OPPONENT_WINDOW_S = 3.0
MAX_OPPONENT_DISTANCE_M = 3.0
LONG_KICK_M = 1.8  # On a 9 m field. A shorter kick may surprise nobody.
KICKER_CLEARANCE_M = 0.6
RESPONSE_EDGES_S = np.arange(-1.0, 4.01, 0.25)  # Of the time bins, from the launch.
CANDIDATE_DELAYS_S = np.arange(0.0, 3.0, 0.02)
STEERING_LATENCY_S = 0.25  # The mean wait for a behaviour update, which the simulator adds itself.
CANDIDATE_SCALES = np.geomspace(0.2, 5, 110)
RANGE_MEASUREMENT_ERROR = 0.1
MIN_LONGEST_KICK_WEIGHT = 0.05
STRAY_DENSITY = 0.01  # Of log ranges that fit no kick.
EM_ITERATIONS = 15


def track_opponent(
    recording: Recording, frames: np.ndarray, start: complex
) -> tuple[np.ndarray, np.ndarray]:
    """Follow the opponent at `start` by nearest neighbour. Return its frames and positions."""
    tracked_frames, positions, estimate = [], [], start
    last_s = recording.seconds[frames[0]]
    for frame in frames.tolist():
        candidates, now = recording.opponents[frame], recording.seconds[frame]
        distances = np.nan_to_num(np.abs(candidates - estimate), nan=np.inf)
        error = estimate_sight_error(abs(estimate - recording.position[frame]))
        if distances.min() < 0.15 + 3 * error + 0.4 * min(abs(now - last_s), 0.5):
            tracked_frames.append(frame)
            positions.append(candidates[distances.argmin()])
            estimate, last_s = (estimate + positions[-1]) / 2, now
    return np.array(tracked_frames, int), np.array(positions)


def measure_opponent_speeds(recording: Recording) -> Samples:
    for window in recording.iterate_windows(OPPONENT_WINDOW_S):
        opponents = recording.opponents[window[0]]
        is_near = np.abs(opponents - recording.position[window[0]]) < MAX_OPPONENT_DISTANCE_M
        for start in opponents[is_near]:
            frames, positions = track_opponent(recording, window, start)
            if len(frames) < max(0.7 * len(window), 6):
                continue
            speed = abs(fit_velocity(recording.seconds[frames], positions))
            is_free = np.abs(positions - recording.ball[frames]).min() > FREE_WALK_DISTANCE_M
            if is_free and speed > 2 * MIN_SPEED_M_S:
                yield recording.seconds[frames[0]], speed


def measure_responses(
    recording: Recording, rolls: list[Roll], deceleration: float
) -> Iterator[tuple[float, np.ndarray]]:
    """Yield, for each long kick, how far nearby opponents moved in its direction in each time bin.

    Row 0 holds their summed displacement, and row 1 the seconds for which they were tracked.
    """
    for roll in rolls:
        fit = fit_roll(roll, deceleration)
        if fit is None or fit.range_m < LONG_KICK_M * recording.field.scale:
            continue
        launch_s = roll.start_s + fit.launch_s
        window = recording.get_frames(*(launch_s + RESPONSE_EDGES_S[[0, -1]]))
        response, opponents = (
            np.zeros((2, len(RESPONSE_EDGES_S) - 1)),
            recording.opponents[window[0]],
        )
        distances = np.abs(opponents - roll.start)
        is_near = (distances > KICKER_CLEARANCE_M) & (distances < MAX_OPPONENT_DISTANCE_M)
        for start in opponents[is_near]:
            frames, positions = track_opponent(recording, window, start)
            seconds = recording.seconds[frames] - launch_s
            is_continuous = np.diff(recording.segment[frames]) == 0
            for row, values in zip(
                response, ((positions / roll.direction).real, seconds), strict=True
            ):
                total = np.r_[0, np.cumsum(np.diff(values) * is_continuous)]
                row += np.diff(np.interp(RESPONSE_EDGES_S, seconds, total))
        if response.any():
            yield launch_s, response


def fit_reaction_delay(responses: np.ndarray) -> float:
    """Return the midpoint of the rise in the opponents' mean velocity toward the new ball."""
    displacements, durations = responses.sum(axis=0)
    centres = (RESPONSE_EDGES_S[1:] + RESPONSE_EDGES_S[:-1]) / 2
    delays = CANDIDATE_DELAYS_S[:, None]
    # Each robot's delay is taken as uniform, from half to one and a half times the mean.
    widths = np.hypot(delays, 2 * STEERING_LATENCY_S)
    ramps = np.clip(0.5 + (centres - delays - STEERING_LATENCY_S) / widths, 0, 1)
    ramps -= np.average(ramps, axis=1, weights=durations + 1e-9, keepdims=True)
    correlations = ramps @ displacements / np.sqrt(ramps**2 @ durations + 1e-9)
    return float(CANDIDATE_DELAYS_S[correlations.argmax()])


def compute_range_densities(
    ranges: np.ndarray, own_kicks: Sequence[tuple[float, float]], min_range_m: float
) -> np.ndarray:
    """Return the density of each log range, as [range, scale, kick], with the longest kick last.

    `own_kicks` holds the mean and the standard deviation of each of our kicks' ranges. The
    densities are truncated at `min_range_m`, below which no range was kept.
    """
    means, deviations = np.array(sorted(set(own_kicks))).T
    ratios = ranges[:, None, None] / (CANDIDATE_SCALES[:, None] * means)
    spreads = np.hypot(deviations / means, RANGE_MEASUREMENT_ERROR)
    normal = np.exp(-(((ratios - 1) / spreads) ** 2) / 2) / (spreads * np.sqrt(2 * np.pi))
    cutoffs = min_range_m / (CANDIDATE_SCALES[:, None] * means)
    observable = np.maximum(special.ndtr((1 - cutoffs) / spreads), 0.05)
    return (ratios * normal / observable + STRAY_DENSITY).astype(np.float32)


def fit_range_scale(densities: np.ndarray) -> float:
    """Return the likeliest factor on our kicks, however often they choose each.

    The longest kick must take part. Otherwise our short kicks, enlarged, would explain theirs too.
    """
    by_scale = np.ascontiguousarray(densities.transpose(1, 0, 2))
    by_scale = (1 - MIN_LONGEST_KICK_WEIGHT) * by_scale + MIN_LONGEST_KICK_WEIGHT * by_scale[
        ..., -1:
    ]
    scale_count, range_count, kick_count = by_scale.shape
    weights = np.full((scale_count, kick_count, 1), 1 / kick_count, np.float32)
    for _ in range(EM_ITERATIONS):
        weights *= by_scale.mT @ (1 / (by_scale @ weights)) / range_count
    return float(CANDIDATE_SCALES[np.log(by_scale @ weights).sum(axis=(1, 2)).argmax()])
