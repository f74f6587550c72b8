"""Measures how the robot walks and lines up. Each function yields (time, value) samples."""

import math
from collections.abc import Iterator

import numpy as np

from offline_sim.calibration.recording import (
    Recording,
    get_median_position,
)
from offline_sim.calibration.roll_detection import Strike

type Samples = Iterator[tuple[float, float]]

WALK_WINDOW_S, TURN_WINDOW_S = 1.5, 0.5
WINDOW_S_PER_JITTER_M = 150.0  # A noisy position needs a longer window.
MIN_SPEED_M_S, MIN_TURN_DEG_S = 0.03, 8.0
FREE_WALK_DISTANCE_M = 0.5  # Nearer to the ball, a robot slows down.
MAX_COURSE_ERROR = math.radians(20)
ORBIT_DISTANCE_M = 0.26
STANDING_TOLERANCE_M, STANDING_TOLERANCE = 0.015, math.radians(3)
NEAR_BALL_BAND_M = (0.26, 0.39)  # From the ball: outside the stance, inside the slowdown.


def fit_velocity(seconds: np.ndarray, values: np.ndarray) -> complex:
    centred = seconds - seconds.mean()
    return centred @ values / (centred @ centred)


def measure_walk_speeds(recording: Recording, course: complex) -> Samples:
    """`course` is the direction of travel in the robot frame; left and right count alike."""
    duration_s = WALK_WINDOW_S if course == 1 else TURN_WINDOW_S
    duration_s = max(duration_s, WINDOW_S_PER_JITTER_M * recording.position_jitter)
    for frames in recording.iterate_windows(duration_s):
        if recording.ball_distance[frames].min() > FREE_WALK_DISTANCE_M:
            yield from measure_course_speed(recording, frames, course)


def measure_course_speed(recording: Recording, frames: np.ndarray, course: complex) -> Samples:
    """Yield the speed over these frames, if the robot walked on that course."""
    steps = np.diff(recording.position[frames]) * np.exp(-1j * recording.heading[frames[1:]])
    velocity = fit_velocity(recording.seconds[frames], np.r_[0, np.cumsum(steps)])
    error = abs(np.angle(complex(velocity.real, abs(velocity.imag)) / course))
    if abs(velocity) > MIN_SPEED_M_S and error < MAX_COURSE_ERROR:
        yield recording.seconds[frames[0]], abs(velocity)


def measure_turn_rates(recording: Recording) -> Samples:
    for frames in recording.iterate_windows(TURN_WINDOW_S):
        rate = abs(fit_velocity(recording.seconds[frames], np.degrees(recording.heading[frames])))
        if rate > MIN_TURN_DEG_S:
            yield recording.seconds[frames[0]], rate


def measure_orbit_rates(recording: Recording) -> Samples:
    """Yield the rate of stepping round a ball at rest."""
    for frames in recording.iterate_windows(2 * TURN_WINDOW_S):
        seconds, ball = recording.seconds[frames], recording.ball[frames]
        is_near = recording.ball_distance[frames].max() < ORBIT_DISTANCE_M
        if is_near and abs(fit_velocity(seconds, ball)) < 2 * MIN_SPEED_M_S:
            bearings = np.unwrap(np.angle(recording.position[frames] - get_median_position(ball)))
            if (rate := abs(fit_velocity(seconds, np.degrees(bearings)))) > MIN_TURN_DEG_S:
                yield seconds[0], rate


def get_approach_frames(recording: Recording, strike: Strike) -> np.ndarray:
    """Return the unbroken run of frames up to a strike, latest first."""
    strike_s = recording.seconds[strike.frame]
    frames = recording.get_frames(strike_s - 30, strike_s)[::-1]
    return frames[recording.segment[frames] == recording.segment[strike.frame]]


def measure_line_up_seconds(recording: Recording, strikes: list[Strike]) -> Samples:
    """Yield the time from coming within FREE_WALK_DISTANCE_M of a resting ball to striking it."""
    for strike in strikes:
        frames = get_approach_frames(recording, strike)
        is_far = np.abs(recording.position[frames] - strike.ball) > FREE_WALK_DISTANCE_M
        arrival = frames[is_far.argmax()]
        if is_far.any() and abs(recording.ball[arrival] - strike.ball) < 0.15:
            arrival_s = recording.seconds[arrival]
            yield arrival_s, recording.seconds[frames[0]] - arrival_s


def measure_near_ball_speeds(recording: Recording, strikes: list[Strike]) -> Samples:
    """Yield the speed of each straight approach through NEAR_BALL_BAND_M."""
    for strike in strikes:
        frames = get_approach_frames(recording, strike)
        distances = np.abs(recording.position[frames] - strike.ball)
        is_inside = np.logical_and.accumulate(distances < NEAR_BALL_BAND_M[1])
        frames = frames[is_inside & (distances > NEAR_BALL_BAND_M[0])][::-1]
        if not is_inside.all() and len(frames) >= 3:
            yield from measure_course_speed(recording, frames, 1)


def measure_standing_seconds(recording: Recording, strikes: list[Strike]) -> Samples:
    """Yield how long the robot stood in its stance before each strike.

    Its arrival is extrapolated from the last times at one and at two tolerances from that stance.
    """
    for strike in strikes if recording.position_jitter < STANDING_TOLERANCE_M / 3 else ():
        frames = get_approach_frames(recording, strike)
        positions, headings = recording.position[frames], recording.heading[frames]
        offsets = np.maximum(
            np.abs(positions - get_median_position(positions[:3])) / STANDING_TOLERANCE_M,
            np.abs(headings - np.median(headings[:3])) / STANDING_TOLERANCE,
        )
        if offsets.max() > 2:
            elapsed = recording.seconds[frames[0]] - recording.seconds[frames]
            near_s, far_s = (find_crossing(elapsed, offsets, level) for level in (1, 2))
            yield recording.seconds[frames[0]], max(2 * near_s - far_s, 0.0)


def find_crossing(seconds: np.ndarray, values: np.ndarray, level: float) -> float:
    """Return the interpolated time at which the values first exceed a level."""
    end = int(np.argmax(values > level)) + 1
    return float(np.interp(level, values[:end][-2:], seconds[:end][-2:]))
