"""The figures by which simulated play is compared with real matches."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from offline_sim.match.state import STEP_SECONDS

POSSESSION_DISTANCE_M = 0.5
MIN_KICK_M = 0.3  # The real figures come from video, in which shorter touches were missed.


class MatchSamples(NamedTuple):
    """The measurements of one match."""

    goals_per_20_minutes: float  # Of both teams.
    kick_lengths: np.ndarray  # Until the ball stops, leaves the field or is kicked again.
    kick_intervals: np.ndarray  # Seconds, either team.
    pressures: np.ndarray  # From the ball to the nearest opponent of a robot on it, each step.


class RealismMetrics(NamedTuple):
    goals_per_20_minutes: float
    short_kick_m: float  # The 10th percentile,
    median_kick_m: float
    long_kick_m: float  # and the 90th.
    median_seconds_between_kicks: float
    pressed_within_half_m: float  # Fractions of the time in possession.
    pressed_within_1_m: float


# The league's results of 2019, and three clips of that year from RoboCup-SPL/Datasets.
REAL_MATCH_METRICS = RealismMetrics(4.9, 0.36, 1.06, 2.45, 8.7, 0.44, 0.77)


def detect_kicks(frames: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Return each kick's step, its length and its team, however short it is."""
    ball, speed = frames["ball"], np.abs(frames["ball_velocity"])
    # Video cannot tell a kick from a stumble, so whatever speeds the ball up counts as one.
    rolling, kicked = speed > 0, np.diff(speed, append=0) > 0
    starts = np.flatnonzero(kicked)
    stops = np.flatnonzero(np.append(~rolling[1:] | kicked[1:], True))
    lengths = np.abs(ball[stops[stops.searchsorted(starts, "right")]] - ball[starts])
    return starts, lengths, frames["toucher"][starts] // frames["world"]["players"][0]


def measure_match(frames: np.ndarray) -> MatchSamples:
    ball, (starts, lengths, _) = frames["ball"], detect_kicks(frames)
    robots = frames["bodies"][:, : 2 * frames["world"]["players"][0]]
    to_ball = np.abs(robots["position"] - ball[:, None]).reshape(len(frames), 2, -1).min(axis=2)
    return MatchSamples(
        frames["teams"]["goals"][-1].sum() * 1200 / ((len(frames) - 1) * STEP_SECONDS),
        lengths[lengths >= MIN_KICK_M],
        np.diff(starts[lengths >= MIN_KICK_M]) * STEP_SECONDS,
        to_ball.max(axis=1)[to_ball.min(axis=1) < POSSESSION_DISTANCE_M],
    )


def aggregate_metrics(matches: Sequence[MatchSamples]) -> RealismMetrics:
    goals, *samples = zip(*matches, strict=True)
    lengths, intervals, pressures = map(np.concatenate, samples)
    short, median, long = np.percentile(lengths, [10, 50, 90]).tolist()
    return RealismMetrics(
        float(np.mean(goals)),
        short,
        median,
        long,
        float(np.median(intervals)),
        float(np.mean(pressures < 0.5)),
        float(np.mean(pressures < 1)),
    )
