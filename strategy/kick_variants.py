"""Kick variants: a profile's kick with one foot, one strength and one direction from the body.

A fixed kick has one variant. An adjustable kick has one for each of a set of strengths and
directions, and a mirrored kick has each of those twice.
"""

import math
from collections.abc import Sequence
from typing import NamedTuple

from strategy.profile import Kick, Profile, get_bounds

RANGE_LEVEL_RATIO = 1.45  # At most, between successive levels, unless that needs too many.
MAX_RANGE_LEVELS = 8
DIRECTION_STEP_DEG = 23.0  # At most, between the directions of an adjustable kick.
MAX_DIRECTION_STEPS = 4
OTHER_FOOT = {"left": "right", "right": "left"}


class KickCommand(NamedTuple):
    """A kick to make. The optional fields matter only to an adjustable or mirrored kick."""

    kick: str
    direction: float  # Of the ball, in radians in the team's field frame.
    range: float | None = None  # In metres. The default is the longest.
    foot: str | None = None  # The default is the foot that the profile describes.
    heading: float | None = None  # Of the body. The default needs the least steering.


class KickVariant(NamedTuple):
    name: str
    kick_index: int  # In the profile.
    strength: float  # From 0 at the low end of `range_m` to 1 at the high end.
    steering: float  # Likewise for `direction_deg`.
    is_mirrored: bool
    foot: str | None  # None if the profile does not say.
    direction_deg: float
    direction_sd_deg: float
    range_m: float
    range_sd_m: float
    seconds: float
    stance_m: tuple[float, float]
    failure_rate: float


def build_variant(
    profile: Profile,
    name: str,
    strength: float = 1.0,
    steering: float = 0.0,
    is_mirrored: bool = False,
) -> KickVariant:
    kick, sign = profile.kicks[name], -1 if is_mirrored else 1
    foot = get_foot(kick)
    return KickVariant(
        name=name,
        kick_index=list(profile.kicks).index(name),
        strength=strength,
        steering=steering,
        is_mirrored=is_mirrored,
        foot=OTHER_FOOT[foot] if foot and is_mirrored else foot,
        direction_deg=sign * interpolate_value(kick.direction_deg, steering),
        direction_sd_deg=kick.direction_sd_deg,
        range_m=interpolate_value(kick.range_m, strength),
        range_sd_m=interpolate_value(kick.range_sd_m, strength),
        seconds=kick.seconds,
        stance_m=(kick.stance_m[0], sign * kick.stance_m[1]),
        failure_rate=kick.failure_rate,
    )


def resolve_command(profile: Profile, command: KickCommand) -> KickVariant:
    """Return the variant that comes nearest to the command, within the kick's limits."""
    kick = profile.kicks[command.kick]
    is_mirrored = kick.mirror and command.foot not in (None, get_foot(kick))
    strength = 1.0 if command.range is None else get_fraction(kick.range_m, command.range)
    offset = 0.0 if command.heading is None else command.direction - command.heading
    offset_deg = math.degrees(math.remainder(offset, math.tau)) * (-1 if is_mirrored else 1)
    steering = get_fraction(kick.direction_deg, offset_deg)
    return build_variant(profile, command.kick, strength, steering, is_mirrored)


def list_variants(profile: Profile) -> list[KickVariant]:
    """Return the variants that an agent chooses from, kick by kick."""
    levels, variants = list_range_levels(profile), []
    for name, kick in profile.kicks.items():
        first, last = (find_level(levels, bound) for bound in get_bounds(kick.range_m))
        # A kick's weakest and strongest levels are its own limits.
        strengths = [get_fraction(kick.range_m, level) for level in levels[first + 1 : last]]
        strengths = [0.0, *strengths, 1.0] if last > first else [1.0]
        low, high = get_bounds(kick.direction_deg)
        steps = min(math.ceil((high - low) / DIRECTION_STEP_DEG), MAX_DIRECTION_STEPS)
        variants += [
            build_variant(profile, name, strength, step / max(steps, 1), is_mirrored)
            for is_mirrored in ((False, True) if kick.mirror else (False,))
            for step in range(steps + 1)
            for strength in strengths
        ]
    return variants


def list_range_levels(profile: Profile) -> list[float]:
    """Return a geometric series from the shortest range of any kick to the longest."""
    bounds = [bound for kick in profile.kicks.values() for bound in get_bounds(kick.range_m)]
    low, ratio = min(bounds), max(bounds) / min(bounds)
    steps = min(math.ceil(math.log(ratio, RANGE_LEVEL_RATIO)), MAX_RANGE_LEVELS - 1)
    return [low * ratio ** (step / max(steps, 1)) for step in range(steps + 1)]


def find_level(levels: Sequence[float], range_m: float) -> int:
    return min(range(len(levels)), key=lambda index: abs(math.log(levels[index] / range_m)))


def get_foot(kick: Kick) -> str | None:
    """A mirrored kick that names no foot uses the one on the ball's side of its stance."""
    if kick.foot or not kick.mirror:
        return kick.foot
    return "left" if kick.stance_m[1] < 0 else "right"


def interpolate_value(value: float | tuple[float, float], fraction: float) -> float:
    low, high = get_bounds(value)
    return low + fraction * (high - low)


def get_fraction(value: float | tuple[float, float], target: float) -> float:
    low, high = get_bounds(value)
    return min(max((target - low) / (high - low), 0.0), 1.0) if high > low else 0.0
