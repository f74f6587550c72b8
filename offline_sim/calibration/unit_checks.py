"""Refuses a spreadsheet whose numbers may be in another unit than the one they were read in."""

from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy import special

from offline_sim.calibration.fit import find_failed_kicks
from offline_sim.calibration.landing import KickSetting
from offline_sim.calibration.lengths import (
    find_units,
    format_unit,
    parse_unit,
    parse_unit_declaration,
)
from strategy.support.errors import UserError

MAX_ROWS_SHOWN = 12
MAX_SMALL_UNIT_M = 0.03  # A length in metres, read in such a unit, looks like a failed kick.
FAILED_MATCH_PROBABILITY = 0.2  # That a real failure, read in metres, looks like a good kick.
SIGNIFICANCE_LEVEL = 0.002


class Measurement(NamedTuple):
    row_number: int
    kick: str
    position: complex  # Metres.
    units: frozenset[float | None]  # Of its nonzero coordinates; None if metres were assumed.
    has_explicit_unit: bool  # In the row itself.
    setting: KickSetting


class Remark(NamedTuple):
    """Text outside the columns kick, x and y."""

    location: str
    text: str
    is_column_title: bool = False


def validate_units(measurements: Sequence[Measurement], remarks: Sequence[Remark]) -> None:
    units = {unit for row in measurements for unit in row.units}
    # Under the header of a joined file, a small unit is no evidence against metres elsewhere.
    others = {
        unit
        for row in measurements
        for unit in row.units
        if unit and unit != 1.0 and (row.has_explicit_unit or unit > MAX_SMALL_UNIT_M)
    }
    if None in units and others:
        row_number = next(row.row_number for row in measurements if None in row.units)
        raise UserError(
            f"row {row_number} has a number with no unit, and other numbers are in "
            f"{format_unit(min(others))}; name the unit in the header, as in x (m)"
        )
    for remark in {remark[1:]: remark for remark in reversed(remarks)}.values() if units else ():
        validate_remark(remark, units)
    by_kick_and_unit: dict[tuple[str, float | None], list[Measurement]] = defaultdict(list)
    for row in measurements:
        if len(row.units) == 1 and not row.has_explicit_unit:
            by_kick_and_unit[row.kick, next(iter(row.units))].append(row)
    for (_, unit), rows in by_kick_and_unit.items():
        if unit and unit < MAX_SMALL_UNIT_M:
            validate_small_values(rows, unit)


def validate_remark(remark: Remark, used_units: set[float | None]) -> None:
    """Where x and y declare their unit, `8 mm pile` and `height (m)` describe something else."""
    mentions = find_units(remark.text)
    declared = parse_unit(remark.text) or parse_unit_declaration(remark.text)
    if declared and remark.text.lower() not in ("foot", '"', "'"):  # A column title; ditto marks.
        mentions.append((declared, False))
    for unit, is_quantity in mentions:
        if unit in {used or 1.0 for used in used_units}:
            continue
        name = format_unit(unit)
        context = f"{remark.location} names the unit {name} ({remark.text.strip()[:50]!r})"
        if None in used_units:
            raise UserError(
                f"{context}, and the header names none; write x ({name}) and y ({name}) there, "
                "or x (m) and y (m)"
            )
        if not is_quantity and not remark.is_column_title:
            used = format_unit(min(filter(None, used_units)))
            raise UserError(f"{context}, but x and y are in {used}; correct one of them")


def validate_small_values(rows: Sequence[Measurement], unit: float) -> None:
    """Refuse apparent failures that are good kicks in metres, in a column of a smaller unit."""
    positions = np.array([row.position for row in rows])
    is_failed = find_failed_kicks(np.abs(positions))
    if is_failed.all():
        return  # The comparison with the profile's range reports that.
    good, values = positions[~is_failed], positions / unit
    # A short kick in metres may lie outside the range of the good ones.
    is_match = is_failed & (np.abs(values) < 2 * np.abs(good).max())
    is_likely_match = is_match & (np.abs(values - good.mean()) < 0.6 * abs(good.mean()))
    decimal_counts = np.array([count_decimals(value) for value in values])
    is_too_precise = is_match & (decimal_counts > decimal_counts[~is_failed].max())
    p_value = special.bdtrc(is_likely_match.sum() - 1, is_failed.sum(), FAILED_MATCH_PROBABILITY)
    if p_value < SIGNIFICANCE_LEVEL or (is_too_precise & is_likely_match).any():
        indices = np.flatnonzero(is_likely_match | is_too_precise)
        numbers = ", ".join(str(rows[index].row_number) for index in indices[:MAX_ROWS_SHOWN])
        example, name = values[indices[0]].real, format_unit(unit)
        raise UserError(
            f"row{'s' * (len(indices) > 1)} {numbers}{', ...' * (len(indices) > MAX_ROWS_SHOWN)}: "
            f"the header says {name}, but the values look like metres; convert them, "
            f"or write the unit in each cell, as in {example:g} m or {example:g} {name}"
        )


def count_decimals(value: complex) -> int:
    return max(len(f"{part:f}".rstrip("0").partition(".")[2]) for part in (value.real, value.imag))
