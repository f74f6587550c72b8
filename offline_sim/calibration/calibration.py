"""Fits every measured kick of a profile, and refuses likely errors of unit or axis."""

import cmath
import dataclasses
import math
import statistics
from collections import defaultdict
from collections.abc import Callable, Sequence
from typing import NamedTuple

from offline_sim.calibration.fit import MIN_RANGE_M, InsufficientDataError, KickFit, fit_kick
from offline_sim.calibration.landing import Landing
from strategy.kick_variants import get_foot, interpolate_value
from strategy.profile import Kick, Profile, get_bounds
from strategy.support.errors import UserError

# Measured range over the profile's. A stock NAO kicks a fifth as far as a league team's.
MIN_RANGE_RATIO, MAX_RANGE_RATIO = 1 / 25, 7.0
MIN_AXIS_ERROR_DEG, MAX_CORRECTED_ERROR_DEG = 60.0, 30.0
AXIS_CORRECTIONS: dict[str, Callable[[complex], complex]] = {
    "y seems to be measured to the right": lambda position: position.conjugate(),
    "x and y seem to be swapped": lambda position: 1j * position.conjugate(),
    "x seems to be measured to the right, and y ahead": lambda position: -1j * position,
}


class Calibration(NamedTuple):
    base: Profile
    fits: dict[str, KickFit]
    insufficient_counts: dict[str, int]  # Of the logged kicks that are too few to fit.

    def build_kick(self, name: str) -> Kick:
        """A new kick takes its other parameters from the existing kick that lands nearest."""
        fit = self.fits[name]
        nearest = min(
            self.base.kicks.values(), key=lambda kick: abs(get_mean_landing(kick) - fit.good.mean())
        )
        template = dataclasses.replace(
            nearest, motion=None, keyframes=None, mirror=False, foot=None
        )
        return fit.apply_to(self.base.kicks.get(name, template))

    def list_ranges(self) -> list[tuple[float, float]]:
        """Return ranges of each kick after calibration, with their standard deviations."""
        kicks = self.base.kicks | {name: self.build_kick(name) for name in self.fits}
        return [
            (
                interpolate_value(kick.range_m, strength),
                interpolate_value(kick.range_sd_m, strength),
            )
            for kick in kicks.values()
            for strength in (0, 0.5, 1)
        ]


def calibrate_kicks(base: Profile, landings: Sequence[Landing]) -> Calibration:
    by_kick = defaultdict(list)
    for landing in landings:
        by_kick[landing.kick].append(undo_mirroring(base.kicks.get(landing.kick), landing))
    validate_scale(base, by_kick)
    fits, insufficient_counts = {}, {}
    for name in dict.fromkeys([*(name for name in base.kicks if name in by_kick), *by_kick]):
        try:
            adjustable = find_adjustable_settings(name, base.kicks.get(name), by_kick[name])
            fits[name] = fit_kick(name, by_kick[name], adjustable)
        except InsufficientDataError:
            if not all(landing.logged for landing in by_kick[name]):
                raise
            insufficient_counts[name] = len(by_kick[name])
    validate_axes(base, fits)
    return Calibration(base, fits, insufficient_counts)


def undo_mirroring(kick: Kick | None, landing: Landing) -> Landing:
    """Return the landing as the foot that the profile describes would have made it."""
    if kick is None or not kick.mirror or landing.setting.foot == get_foot(kick):
        return landing
    if landing.setting.foot is None and landing.logged:  # Its controller had only the one foot.
        return landing
    if landing.setting.foot is None:
        raise UserError(
            f"{landing.source}: {landing.kick} is mirrored, so each of its rows needs left or "
            "right in a column foot"
        )
    return landing._replace(position=landing.position.conjugate())


def find_adjustable_settings(name: str, kick: Kick | None, landings: list[Landing]) -> list[str]:
    """Return the settings to fit. A new kick has those that vary."""
    adjustable = []
    for setting, key in (("strength", "range_m"), ("steering", "direction_deg")):
        values = {getattr(landing.setting, setting) for landing in landings} - {None}
        if isinstance(getattr(kick, key), tuple) if kick else len(values) > 1:
            adjustable.append(setting)
            for landing in landings:
                if getattr(landing.setting, setting) is None:
                    raise InsufficientDataError(
                        f"{landing.source}: the {key} of {name} is adjustable, so each of its rows "
                        f"needs a number from 0 to 1, or a percentage, in a column {setting}"
                    )
        elif len(values) > 1:
            raise InsufficientDataError(
                f"{landings[0].source}: {name} has a {setting} from {min(values):g} to "
                f"{max(values):g} here, and a fixed {key} in the profile; first write "
                f"{key} = [low, high] there, or remove the column {setting}"
            )
    return adjustable


def get_mean_landing(kick: Kick) -> complex:
    direction = math.radians(interpolate_value(kick.direction_deg, 0.5))
    return cmath.rect(interpolate_value(kick.range_m, 0.5), direction)


def validate_scale(base: Profile, by_kick: dict[str, list[Landing]]) -> None:
    for name, landings in by_kick.items():
        ranges = [abs(row.position) for row in landings if row.position and not row.logged]
        if name not in base.kicks or not ranges:
            continue
        # The upper quartile, since many of the kicks may have failed.
        measured = statistics.quantiles(ranges * 2, n=4, method="inclusive")[-1]
        expected = get_bounds(base.kicks[name].range_m)[1]
        if measured < MIN_RANGE_M or not MIN_RANGE_RATIO < measured / expected < MAX_RANGE_RATIO:
            raise UserError(
                f"{landings[0].source}: {name} goes about {measured:.3g} m here, and {expected:g} "
                f"m in the profile {base.name}. Check the unit of the columns x and y, and name it "
                "as in x (cm); if it is right, first correct range_m in the profile"
            )


def validate_axes(base: Profile, fits: dict[str, KickFit]) -> None:
    pairs = {
        name: (complex(fit.good.mean()), get_mean_landing(base.kicks[name]))
        for name, fit in fits.items()
        if name in base.kicks
    }

    def find_largest_error(correct: Callable[[complex], complex]) -> tuple[float, str]:
        return max(
            (math.degrees(abs(cmath.phase(correct(measured) * expected.conjugate()))), name)
            for name, (measured, expected) in pairs.items()
        )

    if not pairs:
        return
    error_deg, name = find_largest_error(complex)
    if error_deg < MIN_AXIS_ERROR_DEG:
        return
    for cause, correct in AXIS_CORRECTIONS.items():
        if find_largest_error(correct)[0] < MAX_CORRECTED_ERROR_DEG:
            measured_deg, expected_deg = (math.degrees(cmath.phase(mean)) for mean in pairs[name])
            raise UserError(
                f"{name} goes at {measured_deg:.0f}° here, and at "
                f"{expected_deg:.0f}° in the profile: {cause}. Column x is ahead "
                "and y to the left; if they are right, first correct direction_deg in the profile"
            )
