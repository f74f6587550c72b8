"""Reads measured kicks from a spreadsheet with the columns kick, x and y."""

import logging
import re
from collections.abc import Collection, Iterable, Iterator
from itertools import chain, islice
from pathlib import Path
from typing import NamedTuple

from offline_sim.calibration import table_io
from offline_sim.calibration.landing import Landing
from offline_sim.calibration.lengths import (
    UNIT_PATTERN,
    format_unit,
    normalize_cell,
    parse_number_candidates,
    parse_unit,
    parse_unit_declaration,
    split_unit,
)
from offline_sim.calibration.setting_columns import parse_setting
from offline_sim.calibration.table_io import Row
from offline_sim.calibration.unit_checks import Measurement, Remark, validate_units
from strategy.support.errors import UserError, format_suggestion
from strategy.support.files import read_limited

logger = logging.getLogger(__name__)

MAX_TITLE_ROWS = 50
MAX_CELL_LENGTH = 60
MAX_DISTANCE_M = 25.0
DELIMITERS = ",;\t| "
AXES = ("x", "y")
COLUMNS = ("kick", *AXES)
SUMMARY_LABEL = re.compile(r"(?i)(total|sum|mean|average|avg|median|sd|std|stdev|min|max)[.:]?")
TITLE_PATTERNS = {
    "kick": re.compile(r"kicks?(?:[ _-]?(?:name|type))?"),
    # An unknown unit is detected only in brackets, because x_start is another column.
    **{
        axis: re.compile(rf"{axis}(?:\W*[(\[](.*)[)\]]|[ _,/-]*(?:in )?({UNIT_PATTERN}))?")
        for axis in AXES
    },
    "unit": re.compile(r"units?|einheit"),
}


class Header(NamedTuple):
    cells: list[str]
    indices: dict[str, int]  # By the keys of TITLE_PATTERNS.
    units: dict[str, float]  # In metres, for each axis whose unit is declared.

    def get_cell(self, cells: list[str], column: str) -> str:
        index = self.indices.get(column, len(cells))
        return cells[index][:MAX_CELL_LENGTH] if index < len(cells) else ""


class MissingHeaderError(UserError):
    def __init__(self, row_number: int, missing: set[str]) -> None:
        self.is_incomplete = len(missing) == 1
        super().__init__(
            f"the header in row {row_number} has no column {min(missing)}"
            if self.is_incomplete
            else "no row names the columns kick, x and y"
        )


def read_spreadsheet(path: Path, kicks: Collection[str]) -> list[Landing]:
    content = read_limited(path, table_io.MAX_FILE_BYTES)
    remarks = [Remark("the file name", path.stem)]
    try:
        if table_io.is_workbook(content):
            tables = parse_workbook(content, kicks, remarks)
        else:
            text = table_io.decode_text(content)[0]
            tables = {"": parse_table(split_text(text), kicks, remarks)}
    except UserError as error:
        raise UserError(f"{path}: {error}") from None
    landings = [
        Landing(
            row.kick, row.position, f"{path}, {prefix}row {row.row_number}", setting=row.setting
        )
        for prefix, rows in tables.items()
        for row in rows
    ]
    if not landings:
        raise UserError(f"{path} has no rows under its header")
    if len(tables) > 1:
        counts = "; ".join(f"{prefix}{len(rows)} rows" for prefix, rows in tables.items())
        logger.info("%s: %s.", path, counts)
    return landings


def parse_workbook(
    content: bytes, kicks: Collection[str], remarks: list[Remark]
) -> dict[str, list[Measurement]]:
    """Return the measurements of each worksheet that has a header, by its prefix in messages."""
    tables, remarks = {}, list(remarks)
    for title, rows in table_io.read_workbook(content).items():
        prefix = f"sheet {title!r}, "
        try:
            find_header_index(rows)
        except MissingHeaderError as error:
            if error.is_incomplete:
                raise UserError(f"{prefix}{error}") from None
            if any(cell in kicks for _, cells in rows for cell in cells):
                logger.info("Skipped %swhere %s.", prefix, error)
            remarks += [Remark(f"{prefix}row {number}", " ".join(cells)) for number, cells in rows]
        else:
            tables[prefix] = rows, Remark("the sheet's name", title)
    if not tables:
        raise MissingHeaderError(0, set(COLUMNS))
    measurements = {}
    for prefix, (rows, name) in tables.items():
        try:
            measurements[prefix] = parse_table(rows, kicks, [*remarks, name])
        except UserError as error:
            raise UserError(f"{prefix}{error}") from None
    return measurements


def split_text(text: str) -> list[Row]:
    """Split with the first delimiter that yields a header."""
    errors = []
    for delimiter in DELIMITERS:
        rows = table_io.iterate_text_rows(text, delimiter)
        first_rows = list(islice(rows, MAX_TITLE_ROWS))
        try:
            find_header_index(first_rows)
        except MissingHeaderError as error:
            errors.append(error)
        else:
            return list(chain(first_rows, rows))
    raise max(errors, key=lambda error: error.is_incomplete)


def find_header_index(rows: list[Row]) -> int:
    """Return the index of the first row that has all three titles."""
    closest = 0, set(COLUMNS)
    for index, (row_number, cells) in enumerate(rows[:MAX_TITLE_ROWS]):
        missing = find_missing_columns(cells)
        if not missing:
            return index
        if len(missing) < len(closest[1]):
            closest = row_number, missing
    raise MissingHeaderError(*closest)


def find_missing_columns(cells: list[str]) -> set[str]:
    return set(COLUMNS) - {column for column, _, _ in find_column_titles(cells)}


def find_column_titles(cells: list[str]) -> Iterator[tuple[str, int, str]]:
    """Yield the column name, index and unit text of each cell that is a known title."""
    for index, cell in enumerate(cells):
        for column, pattern in TITLE_PATTERNS.items() if len(cell) <= MAX_CELL_LENGTH else ():
            if match := pattern.fullmatch(cell.lower().strip("#:* ")):
                yield column, index, match[match.lastindex].strip() if match.lastindex else ""


def parse_header(cells: list[str], default_unit: float | None = None) -> Header:
    header = Header(cells, {}, {})
    for column, index, unit_text in find_column_titles(cells):
        if column in header.indices:
            raise UserError(f"two columns are called {column}")
        header.indices[column] = index
        if unit := parse_unit(unit_text):
            header.units[column] = unit
        elif unit_text:
            raise UserError(f"column {column} is in {unit_text!r}; use m, cm, mm, in or ft")
    if len(header.units) == 1 and set(header.units.values()) != {default_unit or 1.0}:
        declared, undeclared = AXES if "x" in header.units else reversed(AXES)
        raise UserError(
            f"column {declared} names its unit and column {undeclared} does not; name both"
        )
    if default_unit:
        return header._replace(units=dict.fromkeys(AXES, default_unit) | header.units)
    return header


def parse_table(
    rows: list[Row], kicks: Collection[str], remarks: Iterable[Remark] = ()
) -> list[Measurement]:
    """`remarks` is text from outside the rows that may name a unit."""
    header_index, remarks = find_header_index(rows), list(remarks)
    titles = [Remark(f"row {number}", " ".join(cells)) for number, cells in rows[:header_index]]
    default_unit = next(filter(None, (parse_unit_declaration(row.text) for row in titles)), None)
    header = parse_header(rows[header_index][1], default_unit)
    remarks += titles
    measurements = []
    for row_number, cells in rows[header_index:]:
        location = f"row {row_number}"
        kick, x, y = (header.get_cell(cells, column) for column in COLUMNS)
        try:
            if kick not in kicks and not find_missing_columns(cells):  # Also of a joined file.
                header = parse_header(cells, default_unit)
                remarks += get_remarks(location, cells, header, is_title=True)
            elif (x_unit := parse_unit(x)) and (y_unit := parse_unit(y)):
                header = header._replace(units={"x": x_unit, "y": y_unit})
            elif is_comment(cells, header, kicks):
                remarks.append(Remark(location, " ".join(cells)))
            else:
                measurements.append(parse_measurement(row_number, cells, header, kicks))
                remarks += get_remarks(location, cells, header)
        except UserError as error:
            raise UserError(f"{location}: {error}") from None
    validate_numbering(rows, measurements)
    validate_units(measurements, remarks)
    return measurements


def get_remarks(
    location: str, cells: list[str], header: Header, is_title: bool = False
) -> Iterator[Remark]:
    """Yield the cells of the other columns."""
    for index, cell in enumerate(cells):
        if cell and index not in header.indices.values():
            yield Remark(location, cell, is_column_title=is_title)


def is_comment(cells: list[str], header: Header, kicks: Collection[str]) -> bool:
    """Include summary rows. A leading `#` beside a whole measurement is a label, as in `#3`."""
    kick, x, y = (header.get_cell(cells, column) for column in COLUMNS)
    if not (x + y).strip("-: "):
        return not find_similar_names(kick, kicks)
    if SUMMARY_LABEL.fullmatch(kick or cells[0]) and not find_similar_names(kick, kicks):
        return True
    if not cells[0].startswith("#"):
        return False
    if 0 in map(header.indices.get, COLUMNS):
        return True
    has_numbers = any(parse_number_candidates(split_unit(cell)[0]) for cell in (x, y))
    return not (has_numbers or find_similar_names(kick, kicks))


def validate_numbering(rows: list[Row], measurements: list[Measurement]) -> None:
    """Refuse a measurement whose leading `#` may be meant to comment it out."""
    labels = {row.row_number: rows[row.row_number - 1][1][0] for row in measurements}
    plain_labels = {label for label in labels.values() if not label.startswith("#")}
    has_plain_numbers = any(label.isdecimal() for label in plain_labels)
    for row_number, label in labels.items():
        if not (plain_labels and label.startswith("#")):
            continue
        if has_plain_numbers or not label.lstrip("# ").isdecimal():
            raise UserError(
                f"row {row_number}: {label[:MAX_CELL_LENGTH]!r} may be a label or the start of a "
                "comment; remove the # to count this kick, or else remove the row"
            )


def parse_measurement(
    row_number: int, cells: list[str], header: Header, kicks: Collection[str]
) -> Measurement:
    if any(cells[len(header.cells) :]):
        raise UserError("there are more cells than in the header; is a comma a decimal?")
    kick = resolve_kick_name(header.get_cell(cells, "kick"), kicks)
    unit_cell = header.get_cell(cells, "unit")
    row_unit = parse_unit(unit_cell)
    if unit_cell and not row_unit and not header.units:
        raise UserError(f"the unit is {unit_cell!r}; use m, cm, mm, in or ft")
    coordinates, units, is_explicit = [], set(), bool(row_unit)
    for axis in AXES:
        cell = header.get_cell(cells, axis)
        number, cell_unit = split_unit(cell)
        other_unit = cell_unit or header.units.get(axis)
        if row_unit and other_unit and row_unit != other_unit:
            raise UserError(
                f"{axis} is in {format_unit(other_unit)}, but the column unit says {unit_cell}"
            )
        unit = row_unit or other_unit
        coordinates.append(parse_coordinate(axis, cell, number, unit or 1.0))
        is_explicit |= bool(cell_unit)
        if coordinates[-1]:
            units.add(unit)
    position, setting = complex(*coordinates), parse_setting(header.cells, cells)
    return Measurement(row_number, kick, position, frozenset(units), is_explicit, setting)


def resolve_kick_name(cell: str, kicks: Collection[str]) -> str:
    if not cell:
        raise UserError("the kick's name is missing")
    names = find_similar_names(cell, kicks)
    if len(names) != 1:
        suggestion = format_suggestion(cell, kicks)
        raise UserError(f"the profile has no kick {cell!r}; {suggestion} (a new one needs --add)")
    return names[0]


def find_similar_names(cell: str, kicks: Collection[str]) -> list[str]:
    if cell in kicks:
        return [cell]
    return [kick for kick in kicks if normalize_name(kick) == normalize_name(cell)]


def normalize_name(name: str) -> str:
    return re.sub(r"[ _-]", "", normalize_cell(name).casefold())


def parse_coordinate(axis: str, cell: str, number: str, unit: float) -> float:
    """Return metres. `number` is the cell without its unit."""
    if not cell:
        raise UserError(f"{axis} is empty; for a kick that missed the ball, write 0 in x and y")
    values = parse_number_candidates(number)
    if not values or len(cell) == MAX_CELL_LENGTH:
        raise UserError(f"{axis} must be a number, not {cell!r}")
    if len(values) == 2 and abs(values[1] * unit) <= MAX_DISTANCE_M:
        raise UserError(
            f"{axis} is {cell}, which may be {values[0]:g} or {values[1]:g} {format_unit(unit)}; "
            "write it without a thousands separator, and with fewer than three decimals"
        )
    if abs(metres := values[0] * unit) > MAX_DISTANCE_M:
        raise UserError(
            f"{axis} is {metres:g} m, farther than any kick; "
            f"if the column is in another unit, name it in the header, as in {axis} (cm)"
        )
    return metres
