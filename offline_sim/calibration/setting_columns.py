"""Reads a spreadsheet's optional columns strength, steering and foot."""

import re
from collections.abc import Sequence
from functools import lru_cache

from offline_sim.calibration.landing import KickSetting
from offline_sim.calibration.lengths import parse_number_candidates

TITLE_PATTERN = re.compile(r"(?:kick |commanded )?(strength|power|steering|foot)\b[\W\d]*")
COLUMN_SYNONYMS = {"power": "strength"}
FOOT_PATTERN = re.compile(r"(l|left|r|right)( foot)?\.?")


@lru_cache(16)
def find_setting_columns(titles: tuple[str, ...]) -> dict[str, int]:
    matches = [TITLE_PATTERN.fullmatch(title.lower().replace("_", " ")) for title in titles]
    return {
        COLUMN_SYNONYMS.get(match[1], match[1]): index
        for index, match in enumerate(matches)
        if match
    }


def parse_setting(titles: Sequence[str], cells: Sequence[str]) -> KickSetting:
    """An unreadable cell gives None. That is an error later, if the kick needs the value."""
    values: dict = {}
    for column, index in find_setting_columns(tuple(titles)).items():
        cell = cells[index].lower() if index < len(cells) else ""
        if column != "foot":
            values[column] = parse_fraction(cell, "%" in titles[index] + cell)
        elif FOOT_PATTERN.fullmatch(cell):
            values[column] = "left" if cell.startswith("l") else "right"
    return KickSetting(**values)


def parse_fraction(cell: str, is_percentage: bool) -> float | None:
    for number in parse_number_candidates(cell.rstrip(" %")):
        if 0 <= (fraction := number / 100 if is_percentage else number) <= 1:
            return fraction
    return None
