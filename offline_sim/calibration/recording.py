"""Turns a controller's log into arrays of what the robot observed, with the kicks that it made."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple

import numpy as np

from bridge.log.format import Log
from bridge.log.replay import LogClock, read_steps
from bridge.messages import Message
from offline_sim.calibration.landing import KickSetting
from strategy.kick_variants import KickCommand, resolve_command
from strategy.profile import Field, Profile
from strategy.situation import Point, Situation

MAX_BALL_AGE_S = 0.3  # An older position is Localization's extrapolation.
MIN_CONFIDENCE = 0.5
MIN_FRAME_INTERVAL_S = 0.06  # Faster input is thinned, since its errors are correlated anyway.
MAX_FRAME_INTERVAL_S = 0.6
MAX_POSE_JUMP_M, MAX_WALK_SPEED_M_S = 0.12, 1.0
SIMULATED = "made in a simulated match"
UNKNOWN_SETTING = "of unknown strength or foot"


class KickEvent(NamedTuple):
    seconds: float  # When Actuation reported it, which may be long after the ball was struck.
    kick: str
    setting: KickSetting = KickSetting()


@dataclass(frozen=True)
class Recording:
    """Each array has a row per frame. Positions are complex numbers in the field frame."""

    path: Path
    field: Field  # The one that was played on, which need not be the one calibrated for.
    kicks: list[KickEvent]
    is_simulated: bool
    seconds: np.ndarray
    position: np.ndarray
    heading: np.ndarray  # Unwrapped.
    ball: np.ndarray
    teammates: np.ndarray  # [frame, robot], padded with NaN. Columns are not identities.
    opponents: np.ndarray

    @cached_property
    def ball_distance(self) -> np.ndarray:
        return np.abs(self.ball - self.position)

    @cached_property
    def robots(self) -> np.ndarray:
        return np.hstack([self.teammates, self.opponents])

    @cached_property
    def segment(self) -> np.ndarray:
        """A number that changes wherever frames are missing or the pose jumps."""
        intervals = np.diff(self.seconds)
        is_jump = np.abs(np.diff(self.position)) > MAX_POSE_JUMP_M + MAX_WALK_SPEED_M_S * intervals
        return np.r_[0, np.cumsum(is_jump | (intervals > MAX_FRAME_INTERVAL_S))]

    @cached_property
    def position_jitter(self) -> float:
        """The standard deviation of the position's frame-to-frame noise, on each axis."""
        second_differences = np.abs(np.diff(self.position, 2))
        # The median of a Rayleigh distribution is 1.18 sigma, and differencing multiplies by 2.45.
        return float(np.median(second_differences)) / 2.88 if len(second_differences) else 0.0

    def get_frames(self, start_s: float, end_s: float) -> np.ndarray:
        """Return the indices of the frames in this closed interval."""
        return np.arange(*np.searchsorted(self.seconds, (start_s - 1e-6, end_s + 1e-6)))

    def iterate_windows(self, duration_s: float) -> Iterator[np.ndarray]:
        """Yield the frame indices of disjoint windows, each within one segment."""
        keys = self.segment * 1e6 + self.seconds // duration_s
        for start, end in pairwise(np.flatnonzero(np.diff(keys, prepend=-1, append=-1))):
            if end - start >= 3 and self.seconds[end - 1] - self.seconds[start] > 0.6 * duration_s:
                yield np.arange(start, end)

    def is_inside_field(self, points: np.ndarray | complex) -> np.ndarray:
        is_within_length = np.abs(np.real(points)) < self.field.length_m / 2
        return is_within_length & (np.abs(np.imag(points)) < self.field.width_m / 2)


def read_recording(log: Log, include_simulated: bool, skipped: Counter[str]) -> Recording | None:
    """Return None if no frame is usable. `skipped` counts the excluded kicks by reason."""
    clock, is_ball_visible, is_simulated = LogClock(), True, False
    plans: dict[int, Message] = {}
    finished_ids: set[int] = set()
    frames: list[tuple[float, Situation]] = []
    kicks = []
    for record, situation, _ in read_steps(log):
        seconds, message, decision = clock.read(record), record.message, record.decision
        if decision and "id" in decision:
            plans[decision["id"]] = decision
        is_simulated |= bool(message.get("simulated")) and include_simulated
        is_excluded = message.get("simulated") and not include_simulated
        match message["type"]:
            case "result" if message["id"] not in finished_ids:
                finished_ids.add(message["id"])
                plan = plans.get(message["id"], {})
                kick = message.get("kick") or plan.get("kick")
                if message["outcome"] == "kicked" and is_excluded:
                    skipped[SIMULATED] += 1
                elif message["outcome"] == "kicked" and kick:
                    setting = read_setting(log.policy.profile, kick, plan, message)
                    if setting is None:
                        skipped[UNKNOWN_SETTING] += 1
                    else:
                        kicks.append(KickEvent(seconds, kick, setting))
            case "vision" if not is_excluded:
                ball_age = message["ball_age"]
                is_ball_visible = ball_age is not None and ball_age <= MAX_BALL_AGE_S
            case "localization" if situation and is_ball_visible and not is_excluded:
                is_due = not frames or seconds - frames[-1][0] >= MIN_FRAME_INTERVAL_S
                confidence = min(situation.pose_confidence, situation.ball_confidence)
                if is_due and confidence >= MIN_CONFIDENCE:
                    frames.append((seconds, situation))
    if not frames:
        return None
    times, situations = zip(*frames, strict=True)
    x, y, heading = np.array([situation.pose for situation in situations]).T
    return Recording(
        Path(log.path),
        log.policy.profile.field,
        kicks,
        is_simulated,
        np.array(times),
        x + 1j * y,
        np.unwrap(heading),
        np.array([complex(*situation.ball) for situation in situations]),
        pad_positions([situation.teammates for situation in situations]),
        pad_positions([situation.opponents for situation in situations]),
    )


def read_setting(profile: Profile, name: str, plan: Message, result: Message) -> KickSetting | None:
    """Return how the kick was made, by the result or else the plan; None if neither says."""
    kick = profile.kicks.get(name)
    if kick is None or not kick.has_variants:
        return KickSetting()
    is_planned = plan.get("kick") == name
    range_m, foot = (
        result.get(key) or (plan[key] if is_planned else None) for key in ("range", "foot")
    )
    has_strength, has_steering = (
        isinstance(value, tuple) for value in (kick.range_m, kick.direction_deg)
    )
    if (
        (has_strength and not range_m)
        or (kick.mirror and not foot)
        or (has_steering and not is_planned)
    ):
        return None
    command = KickCommand(name, plan.get("direction", 0.0), range_m, foot, plan.get("heading"))
    variant = resolve_command(profile, command)
    return KickSetting(
        variant.strength if has_strength else None,
        variant.steering if has_steering else None,
        variant.foot,
    )


def pad_positions(frames: Sequence[Sequence[Point]]) -> np.ndarray:
    positions = np.full((len(frames), max(1, *map(len, frames))), np.nan, complex)
    for row, points in zip(positions, frames, strict=True):
        row[: len(points)] = [complex(x, y) for x, y in points]
    return positions


def get_median_position(points: np.ndarray) -> complex:
    return complex(np.median(points.real), np.median(points.imag))


def get_nearest_distance(robots: np.ndarray, points: np.ndarray | complex) -> np.ndarray:
    """Return, for each frame, the distance from its point to its nearest robot, or infinity."""
    return np.fmin.reduce(np.abs(robots - np.reshape(points, (-1, 1))), axis=1, initial=np.inf)


def get_path_distance(robots: np.ndarray, start: np.ndarray, end: np.ndarray) -> np.ndarray:
    """Return each frame's distance from a line segment to the nearest robot not behind it."""
    path, offsets = (end - start)[:, None], robots - start[:, None]
    fraction = (offsets * path.conjugate()).real / np.maximum(np.abs(path) ** 2, 1e-9)
    distances = np.where(fraction >= 0, np.abs(offsets - np.minimum(fraction, 1) * path), np.nan)
    return np.fmin.reduce(distances, axis=1, initial=np.inf)


def estimate_sight_error(distance: np.ndarray | float) -> np.ndarray | float:
    """Return the assumed standard deviation of an observed position, for weights and gates."""
    return 0.01 + 0.04 * distance
