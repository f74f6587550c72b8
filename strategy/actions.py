"""The actions of a policy: each variant of each kick, in each of a set of directions."""

from collections.abc import Sequence
from enum import IntEnum
from typing import NamedTuple

import numpy as np

from strategy.array_math import NORMAL_STEPS, PerAction
from strategy.kick_variants import (
    DIRECTION_STEP_DEG,
    KickVariant,
    find_level,
    list_range_levels,
    list_variants,
)
from strategy.model_parameters import get_model_parameters
from strategy.profile import Profile

# From the goal's bearing, and densest there. Each kick is also offered from the present heading.
DIRECTIONS_DEG = (0, 6, -6, 14, -14, 26, -26, 42, -42, 62, -62, 86, -86, 115, -115, 150, -150)
UNIFORM_HALF_WIDTH = 3**0.5  # Of a uniform distribution, in standard deviations.
MAX_SOFT_RANGE_M = 1.0


class AimReference(IntEnum):
    """What an action's angle is measured from."""

    GOAL = 0
    HEADING = 1
    LEFT_GAP = 2  # Beside the keeper.
    RIGHT_GAP = 3
    FIRST_TEAMMATE = 4
    SECOND_TEAMMATE = 5


class ActionTable(NamedTuple):
    """A column per field. Angles are in radians, and a `unit` is a complex number of length 1."""

    kick: PerAction  # The index in the profile.
    variant: PerAction  # The index in `list_variants`.
    group: PerAction  # Actions of one group send the ball alike. See `preselection`.
    reference: PerAction  # An `AimReference`.
    angle: PerAction
    unit: PerAction
    kick_angle: PerAction  # Of the ball's path, from the body.
    stance_offset: PerAction  # From the ball to the stance, in the frame of the ball's path.
    stance_angle: PerAction
    stance_unit: PerAction
    angle_sd: PerAction
    range: PerAction
    range_sd: PerAction
    is_hard: PerAction  # 1 if the range is over MAX_SOFT_RANGE_M.
    seconds: PerAction  # To make the kick, failed attempts included.
    seconds_per_orbit: PerAction  # Per radian stepped round the ball,
    seconds_per_turn: PerAction  # and per radian turned in place.
    # The spreads in the forms that are cheapest to use, with NORMAL_STEPS to a deviation:
    steps_per_angle: PerAction
    steps_per_range: PerAction
    side_variance: PerAction  # Of the ball's stop position, across its path.
    excess_variance: PerAction  # The variance along the path, less `side_variance`.
    total_variance: PerAction
    # The spreads as uniform distributions of the same variance:
    half_width_per_m: PerAction  # Per metre rolled.
    range_density: PerAction  # The probability density of the range.
    max_blocked_range: PerAction  # A robot farther from the ball is never hit.


def build_action_table(
    profile: Profile,
    directions_deg: Sequence[float] = DIRECTIONS_DEG,
    spread: float = 1.0,
    target_aims: bool = False,
) -> ActionTable:
    """Return every action, variant by variant. `spread` scales the kicks' standard deviations."""
    kicks = list_variants(profile)
    targets = list(AimReference)[2:] if target_aims else []
    references = [*[AimReference.GOAL] * len(directions_deg), *targets, AimReference.HEADING]
    angles = np.radians([*directions_deg, *[0] * len(targets), 0])

    def build_column(values: Sequence[float | complex]) -> np.ndarray:
        return np.repeat(values, len(references))

    kick_angle = np.radians(build_column([kick.direction_deg for kick in kicks]))
    reference = np.tile(references, len(kicks))
    angle = np.tile(angles, len(kicks)) + (reference == AimReference.HEADING) * kick_angle
    angle_sd = spread * np.radians(build_column([kick.direction_sd_deg for kick in kicks]))
    range_m = build_column([float(kick.range_m) for kick in kicks])
    range_sd = spread * build_column([kick.range_sd_m for kick in kicks])
    stance = build_column([complex(*kick.stance_m) for kick in kicks])
    stance_angle = np.angle(stance) - kick_angle
    side_variance = (range_m**2 + range_sd**2) * (angle_sd / NORMAL_STEPS) ** 2
    along_variance = (range_sd / NORMAL_STEPS) ** 2
    blocking_radius = get_model_parameters(profile).blocking_radius
    return ActionTable(
        kick=build_column([kick.kick_index for kick in kicks]),
        variant=build_column(range(len(kicks))),
        group=assign_groups(profile, kicks, len(references)),
        reference=reference,
        angle=angle,
        unit=np.exp(1j * angle),
        kick_angle=kick_angle,
        stance_offset=stance * np.exp(-1j * kick_angle),
        stance_angle=stance_angle,
        stance_unit=np.exp(1j * stance_angle),
        angle_sd=angle_sd,
        range=range_m,
        range_sd=range_sd,
        is_hard=1.0 * (range_m > MAX_SOFT_RANGE_M),
        seconds=build_column([kick.seconds / (1 - kick.failure_rate) for kick in kicks]),
        seconds_per_orbit=np.full_like(angle, np.degrees(1) / profile.walk.orbit_deg_s),
        seconds_per_turn=np.full_like(angle, np.degrees(1) / profile.walk.turn_deg_s),
        steps_per_angle=NORMAL_STEPS / angle_sd,
        steps_per_range=NORMAL_STEPS / range_sd,
        side_variance=side_variance,
        excess_variance=along_variance - side_variance,
        total_variance=along_variance + side_variance,
        half_width_per_m=UNIFORM_HALF_WIDTH * angle_sd,
        range_density=1 / (2 * UNIFORM_HALF_WIDTH * range_sd),
        max_blocked_range=range_m + UNIFORM_HALF_WIDTH * range_sd + blocking_radius,
    )


def assign_groups(profile: Profile, variants: Sequence[KickVariant], aim_count: int) -> np.ndarray:
    """Number each action's group. A kick that is neither adjustable nor mirrored shares none."""
    levels = list_range_levels(profile)
    groups: dict[tuple[str, int, int, int], int] = {}
    numbers = []
    for variant in variants:
        owner = "" if profile.kicks[variant.name].has_variants else variant.name
        level = find_level(levels, variant.range_m)
        for aim in range(aim_count):
            # From the present heading, the ball's direction depends on the variant's own.
            sector = round(variant.direction_deg / DIRECTION_STEP_DEG) * (aim == aim_count - 1)
            numbers.append(groups.setdefault((owner, level, aim, sector), len(groups)))
    return np.array(numbers)
