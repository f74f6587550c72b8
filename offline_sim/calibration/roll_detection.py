"""Measures the robot's own kicks in a recording, where the ball rolled freely and stopped."""

import cmath
import math
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from offline_sim.calibration.ball_rolls import POSE_JUMP_M, Roll, fit_roll
from offline_sim.calibration.landing import KickSetting, Landing
from offline_sim.calibration.recording import (
    Recording,
    estimate_sight_error,
    get_median_position,
    get_nearest_distance,
    get_path_distance,
)
from strategy.kick_variants import KickVariant, build_variant, get_foot
from strategy.profile import Profile

MAX_REPORT_DELAY_S = 20.0  # A motion may end, and be reported, long after it struck the ball.
ROLL_TIMEOUT_S = 12.0
WINDOW_S = 0.8  # The ball's position, at either end of the roll, is the median over this long.
MIN_ROLL_S = 1.5
AT_FOOT_M = 0.45
AT_REST_M = 0.04
DEPARTURE_M = 0.1  # A ball this much farther from the robot than before has been struck.
CLEARANCE_M = 0.3  # A robot nearer than this to the ball's path may have touched it.
CLEARANCE_SDS = 1.5

NOT_SEEN, NO_ROOM, OBSTRUCTED = "not seen to stop", "no room to roll", "met a robot or a line"
UNKNOWN_KICK = "not in the profile"


class Strike(NamedTuple):
    kick: str
    setting: KickSetting
    frame: int  # The last one with the ball at the robot's foot.
    ball: complex
    end_s: float  # Later frames belong to the next kick, or are too late.


class Stop(NamedTuple):
    offset: complex  # From the ball's start, in the field frame.
    range_error: float
    direction_error: float


def find_strikes(recording: Recording, skipped: Counter[str]) -> Iterator[Strike]:
    seconds, distances = recording.seconds, recording.ball_distance
    times = [-math.inf, *(event.seconds for event in recording.kicks), math.inf]
    for previous_s, (now, kick, setting), next_s in zip(
        times, recording.kicks, times[2:], strict=False
    ):
        frames = recording.get_frames(max(previous_s + 0.01, now - MAX_REPORT_DELAY_S), now)
        frames = frames[distances[frames] < AT_FOOT_M]
        if not len(frames):
            skipped[NOT_SEEN] += 1
            continue
        stance_m = np.median(
            distances[frames[seconds[frames] > seconds[frames[-1]] - 2 * WINDOW_S]]
        )
        frames = frames[distances[frames] <= stance_m + DEPARTURE_M]
        standing = frames[seconds[frames] >= seconds[frames[-1]] - WINDOW_S]
        ball = get_median_position(recording.ball[standing])
        # A sideways kick rolls past the feet, while the robot already turns after it.
        offsets = np.abs(recording.ball[standing] - ball)
        frame = int(standing[offsets <= max(AT_REST_M, offsets.min())][-1])
        yield Strike(kick, setting, frame, ball, min(next_s, now + ROLL_TIMEOUT_S))


def measure_landings(
    recording: Recording,
    strikes: list[Strike],
    profile: Profile,
    skipped: Counter[str],
    rolls: Sequence[Roll] = (),
) -> Iterator[Landing]:
    """With `rolls`, a roll that is cut short is extrapolated by the profile's deceleration."""
    deceleration = profile.ball.deceleration_m_s2
    for strike in strikes:
        if strike.kick not in profile.kicks:
            skipped[UNKNOWN_KICK] += 1
            continue
        kick = get_expected_variant(profile, strike)
        required_m = kick.range_m + CLEARANCE_SDS * kick.range_sd_m
        if not has_clear_path(
            recording, strike, kick, min(required_m, 1.0) if rolls else required_m
        ):
            skipped[NO_ROOM] += 1
            continue
        stop = find_stop(recording, strike, deceleration)
        if isinstance(stop, str):
            stop = extrapolate_stop(recording, strike, rolls, deceleration) or stop
        if isinstance(stop, str):
            skipped[stop] += 1
        else:
            position = stop.offset / cmath.rect(1, recording.heading[strike.frame])
            source = str(recording.path.parent)
            yield Landing(strike.kick, position, source, True, *stop[1:], strike.setting)


def get_expected_variant(profile: Profile, strike: Strike) -> KickVariant:
    (strength, steering, foot), kick = strike.setting, profile.kicks[strike.kick]
    is_mirrored = kick.mirror and foot not in (None, get_foot(kick))
    strength = 1.0 if strength is None else strength
    return build_variant(profile, strike.kick, strength, steering or 0.0, is_mirrored)


def has_clear_path(recording: Recording, strike: Strike, kick: KickVariant, length: float) -> bool:
    """Test the expected path. Selecting by the actual path would favour short kicks."""
    direction = recording.heading[strike.frame] + math.radians(kick.direction_deg)
    end = strike.ball + cmath.rect(length, direction)
    robots = recording.robots[[strike.frame]]
    clearance = get_path_distance(robots, np.array([strike.ball]), np.array([end]))
    return bool(recording.is_inside_field(end) and clearance[0] >= CLEARANCE_M)


def extrapolate_stop(
    recording: Recording, strike: Strike, rolls: Sequence[Roll], deceleration: float
) -> Stop | None:
    for roll in rolls:
        if abs(roll.start_s - recording.seconds[strike.frame]) < WINDOW_S:
            fit = fit_roll(roll, deceleration)
            if fit is not None:
                # A range goes with the square of the speed, whose error is like the direction's.
                range_error = fit.range_m * max(fit.range_error, 2 * roll.direction_error)
                return Stop(fit.range_m * roll.direction, range_error, roll.direction_error)
    return None


def find_stop(recording: Recording, strike: Strike, deceleration: float) -> Stop | str:
    """Return where the ball stopped, or the reason why that is not known."""
    strike_s = recording.seconds[strike.frame]
    frames = recording.get_frames(strike_s, strike.end_s)[1:]
    seconds, ball = recording.seconds[frames], recording.ball[frames]
    robots = np.column_stack([recording.robots[frames], recording.position[frames]])
    has_jumped = recording.segment[frames] != recording.segment[strike.frame]
    robots[~has_jumped, -1] = np.nan  # After a jump, a simulated log has another observer.
    is_near_robot = get_nearest_distance(robots, ball) < CLEARANCE_M
    is_obstructed = is_near_robot & (np.abs(ball - strike.ball) > CLEARANCE_M)
    for last, first in enumerate(np.searchsorted(seconds, seconds - WINDOW_S - 1e-6)):
        window = ball[first : last + 1]
        stop, half = get_median_position(window), len(window) // 2
        if is_obstructed[last] or not recording.is_inside_field(stop):
            return OBSTRUCTED
        # A ball that is still rolling is always farther away than one that stops just then.
        distance = abs(stop - strike.ball)
        roll_s = max(math.sqrt(2 * distance / deceleration), MIN_ROLL_S)
        if len(window) >= 3 and seconds[first + half] - strike_s >= roll_s:
            drift = abs(get_median_position(window[:half]) - get_median_position(window[half:]))
            if drift < 0.03 + 0.03 * distance:
                sight_error = estimate_sight_error(abs(stop - recording.position[frames[last]]))
                error = math.hypot(sight_error / len(window) ** 0.5, POSE_JUMP_M * has_jumped[last])
                return Stop(stop - strike.ball, error, error / max(distance, AT_FOOT_M))
    return NOT_SEEN
