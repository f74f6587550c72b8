"""Fits a profile's walk, carpet and opponents to logged matches, and measures the logged kicks."""

import dataclasses
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from bridge.log.format import EmptyLogError, Log
from offline_sim.calibration import ball_rolls, opponent_motion, robot_motion
from offline_sim.calibration.estimates import Estimate, bootstrap_estimate
from offline_sim.calibration.landing import Landing
from offline_sim.calibration.recording import Recording, read_recording
from offline_sim.calibration.roll_detection import Strike, find_strikes, measure_landings
from strategy.profile import Profile

BLOCK_S = 30.0  # Samples within one such block are resampled together.
MIN_BLOCK_COUNT = 8
MAX_RELATIVE_MARGIN = 0.35  # A wider interval says less than the profile's own value does.
MAX_TOUCH_M = 0.7  # A shorter roll is as likely an accidental touch in a duel as a kick.
TOP_SPEED_QUANTILE, TOP_SPEED_TOLERANCE = 0.9, 0.12

FORWARD, NEAR_BALL_PACE = "walk.forward_m_s", "walk.near_ball_pace"
DECELERATION = "ball.deceleration_m_s2"
RANGE_SCALE, REACTION = "opponent.kick_range_scale", "opponent.reaction_delay_seconds"
LINE_UP = "line-up time (s)"  # Reported only; the profile holds its parts.


def estimate_top_speed(speeds: np.ndarray) -> float:
    """Return the centre of the fastest cluster. A high quantile alone would add the noise."""
    speed = np.quantile(speeds, TOP_SPEED_QUANTILE, method="nearest")
    for _ in range(2):
        speed = np.median(speeds[np.abs(speeds - speed) <= TOP_SPEED_TOLERANCE * speed])
    return float(speed)


def get_median(values: np.ndarray) -> float:
    return float(np.median(values))


class Method(NamedTuple):
    sample_name: str
    compute_statistic: Callable[[np.ndarray], float]
    min_sample_count: int
    # The method's own 95 % margins, which cover its bias on simulated logs.
    relative_error: float
    absolute_error: float = 0.0


WALKS = Method("stretches of walking", estimate_top_speed, 20, 0.05)
TURNS = Method("turns", estimate_top_speed, 20, 0.05)
ORBITS = Method("steps round the ball", estimate_top_speed, 20, 0.1)
APPROACHES = Method("approaches", get_median, 10, 0.1)
STANCES = Method("kicks with a steady pose", get_median, 8, 0.0, 0.1)
LINE_UPS = Method("approaches", get_median, 10, 0.0, 0.1)
ROLLS = Method("free rolls", get_median, 10, 0.04)
OPPONENT_WALKS = Method("stretches of an opponent's walk", estimate_top_speed, 40, 0.1)
OPPONENT_KICKS = Method("opponents' kicks", opponent_motion.fit_range_scale, 40, 0.15)
RESPONSES = Method("long kicks", opponent_motion.fit_reaction_delay, 30, 0.0, 0.2)


class ParameterFit(NamedTuple):
    estimate: Estimate
    samples: str  # Such as "31 free rolls".


class LoggedMatch(NamedTuple):
    recording: Recording
    strikes: list[Strike]
    rolls: list[ball_rolls.Roll]


class WorldFit:
    """`fits` and `missing` (the reason for each) are indexed by dotted profile key."""

    def __init__(self) -> None:
        self.matches: list[LoggedMatch] = []
        self.skipped: Counter[str] = Counter()  # The kicks that cannot be measured, by reason.
        self.fits: dict[str, ParameterFit] = {}
        self.missing: dict[str, str] = {}

    def add_log(self, path: Path, include_simulated: bool) -> None:
        with suppress(EmptyLogError):
            if recording := read_recording(Log(path), include_simulated, self.skipped):
                self.add_recording(recording)

    def add_recording(self, recording: Recording) -> None:
        strikes = list(find_strikes(recording, self.skipped))
        self.matches.append(LoggedMatch(recording, strikes, list(ball_rolls.find_rolls(recording))))

    def fit_walk(self, base: Profile) -> None:
        for name, course in (("forward", 1), ("sideways", 1j), ("backward", -1)):
            measure = partial(robot_motion.measure_walk_speeds, course=course)
            self._fit_parameter(
                f"walk.{name}_m_s", WALKS, (measure(item.recording) for item in self.matches)
            )
        for key, method, measure_rates in (
            ("walk.turn_deg_s", TURNS, robot_motion.measure_turn_rates),
            ("walk.orbit_deg_s", ORBITS, robot_motion.measure_orbit_rates),
        ):
            self._fit_parameter(
                key, method, (measure_rates(item.recording) for item in self.matches)
            )
        forward_speed = self._get_value(FORWARD) or base.walk.forward_m_s
        self._fit_parameter(
            NEAR_BALL_PACE,
            APPROACHES,
            (robot_motion.measure_near_ball_speeds(*match[:2]) for match in self.matches),
            lambda speeds: np.minimum(speeds / forward_speed, 1.0),
        )

    def fit_line_up(self, base: Profile) -> None:
        self._fit_parameter(
            LINE_UP,
            LINE_UPS,
            (robot_motion.measure_line_up_seconds(*match[:2]) for match in self.matches),
        )
        for name in base.kicks:
            samples = (
                robot_motion.measure_standing_seconds(
                    recording, [strike for strike in strikes if strike.kick == name]
                )
                for recording, strikes, _ in self.matches
            )
            self._fit_parameter(f"kicks.{name}.seconds", STANCES, samples)

    def fit_friction(self) -> None:
        samples = (ball_rolls.measure_decelerations(match.rolls) for match in self.matches)
        self._fit_parameter(DECELERATION, ROLLS, samples)

    def measure_landings(self, base: Profile) -> list[Landing]:
        """Call `fit_friction` first. Rolls are extrapolated only by a measured deceleration."""
        if deceleration := self._get_value(DECELERATION):
            ball = dataclasses.replace(base.ball, deceleration_m_s2=deceleration)
            base = dataclasses.replace(base, ball=ball)
        return [
            landing
            for recording, strikes, rolls in self.matches
            for landing in measure_landings(
                recording, strikes, base, self.skipped, rolls if deceleration else ()
            )
        ]

    def fit_opponent(self, own_kicks: Sequence[tuple[float, float]]) -> None:
        """Call `fit_friction` first. `own_kicks` holds each range with its standard deviation."""
        self._fit_parameter(
            "opponent.speed_m_s",
            OPPONENT_WALKS,
            (opponent_motion.measure_opponent_speeds(match.recording) for match in self.matches),
        )
        deceleration = self._get_value(DECELERATION)
        if deceleration is None:
            self.missing |= dict.fromkeys((RANGE_SCALE, REACTION), "the deceleration is unknown")
            return
        min_range_m = min(MAX_TOUCH_M, max(own_kicks)[0] / 4)
        self._fit_parameter(
            RANGE_SCALE,
            OPPONENT_KICKS,
            (
                ball_rolls.measure_opponent_ranges(match.rolls, deceleration, min_range_m)
                for match in self.matches
            ),
            lambda ranges: opponent_motion.compute_range_densities(ranges, own_kicks, min_range_m),
        )
        responses = (
            opponent_motion.measure_responses(recording, rolls, deceleration)
            for recording, _, rolls in self.matches
        )
        self._fit_parameter(REACTION, RESPONSES, responses)

    def _get_value(self, key: str) -> float | None:
        return self.fits[key].estimate.value if key in self.fits else None

    def _fit_parameter(
        self,
        key: str,
        method: Method,
        samples_by_match: Iterable[Iterable[tuple[float, Any]]],
        transform: Callable[[np.ndarray], np.ndarray] = np.asarray,
    ) -> None:
        values, blocks = [], []
        for index, samples in enumerate(samples_by_match):
            for seconds, value in samples:
                values.append(value)
                blocks.append(complex(index, seconds // BLOCK_S))
        description = f"{len(values):,} {method.sample_name}"
        if len(values) < method.min_sample_count:
            self.missing[key] = f"{description}, of {method.min_sample_count} needed"
            return
        if len(set(blocks)) < MIN_BLOCK_COUNT:
            self.missing[key] = f"{description}, from under {MIN_BLOCK_COUNT * BLOCK_S:g} s of play"
            return
        estimate = bootstrap_estimate(
            transform(np.array(values)),
            np.array(blocks),
            method.compute_statistic,
            method.relative_error,
            method.absolute_error,
        )
        max_margin = max(MAX_RELATIVE_MARGIN * estimate.value, 2.5 * method.absolute_error)
        if estimate.high - estimate.value > max_margin:
            interval = f"{estimate.low:.2g} to {estimate.high:.2g}"
            self.missing[key] = f"{description}, which leave it anywhere from {interval}"
        else:
            self.fits[key] = ParameterFit(estimate, description)
