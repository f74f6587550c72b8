"""Parses a landing position as people type it, and appends it to a CSV file for `calibrate`."""

import cmath
import math
import os
import re
from contextlib import suppress
from itertools import product
from pathlib import Path

from offline_sim.calibration import spreadsheet, table_io
from offline_sim.calibration.landing import KickSetting
from offline_sim.calibration.lengths import METRES_PER_UNIT, UNIT_PATTERN, normalize_cell
from offline_sim.calibration.setting_columns import find_setting_columns
from strategy.support.errors import UserError
from strategy.support.files import check_output_path, read_limited

LENGTH = rf"([-+]?(?:\d+(?:[.,]\d+)?|\.\d+)) ?({UNIT_PATTERN}|)"
LENGTH_PAIR = re.compile(rf"{LENGTH}(?:[,;]? | ?[,;] | ?;){LENGTH}")


def parse_position(text: str, likely_m: float) -> complex:
    """Return metres ahead and to the left. Beyond `likely_m`, the unit must be written."""
    text = normalize_cell(text).lower()
    # In 1.2,0.3 and 1,-2 the comma cannot be a decimal separator; in 1,2 it may.
    match = LENGTH_PAIR.fullmatch(text) or LENGTH_PAIR.fullmatch(
        text.replace(",", " ") if re.search(r"\.|[a-z],|,[-+]", text) else ""
    )
    if not match:
        raise UserError("type two numbers with a space between, such as 0.85 -0.1")
    x_text, x_unit, y_text, y_unit = match.groups()
    x, y = (float(number.replace(",", ".")) for number in (x_text, y_text))
    if x and y and bool(x_unit) != bool(y_unit):
        raise UserError("give both numbers a unit, such as 85cm -10cm, or neither, for metres")
    position = complex(x * METRES_PER_UNIT[x_unit or "m"], y * METRES_PER_UNIT[y_unit or "m"])
    if not abs(position) <= (spreadsheet.MAX_DISTANCE_M if x_unit or y_unit else likely_m):
        raise UserError(f"that is {abs(position):.3g} m away; write the unit, such as 85cm -10cm")
    return position


def append_row(
    path: Path, kick: str, position: complex, strength: float | None = None, foot: str | None = None
) -> None:
    """Write one row to disk, in the file's own style. Earlier rows are never rewritten."""
    content = encode_appended_row(path, kick, position, KickSetting(strength, foot=foot))
    with path.open("ab", buffering=0) as file:
        size = file.tell()
        if file.write(content) != len(content):
            file.truncate(size)  # A truncated number would be read as a complete one.
            raise UserError(f"cannot write {path}: the disk is full")
        os.fsync(file.fileno())


def check_appendable(
    path: Path, kick: str, strength: float | None = None, foot: str | None = None
) -> None:
    """Raise before the first kick what `append_row` would raise after it."""
    check_output_path(path)
    encode_appended_row(path, kick, 1.5 - 0.25j, KickSetting(strength, foot=foot))


def encode_appended_row(path: Path, kick: str, position: complex, setting: KickSetting) -> bytes:
    content = read_limited(path, table_io.MAX_FILE_BYTES) if path.exists() else b""
    try:
        if table_io.is_workbook(content) or path.suffix == ".xlsx":
            raise UserError("rows can be appended only to a CSV file")
        text, encoding = table_io.decode_text(content)
        newline = (re.findall(r"\r\n?|\n", text) or ["\n"])[-1]
        prefix = newline if text and not text.endswith(newline) else ""
        if header := format_header(text, setting):
            prefix += header + newline
        appended = prefix + format_row(text + prefix, kick, position, setting) + newline
        # Without the byte order mark that some encodings put first.
        encoded = appended.encode(encoding, "replace").removeprefix("".encode(encoding))
        if table_io.decode_text(content + encoded)[0] != text + appended:
            raise UserError(f"the row cannot be written in its encoding, {encoding}")
    except UserError as error:
        raise UserError(f"{path}: {error}; correct it, or name another file with --out") from None
    return encoded


def find_last_header(rows: list[table_io.Row]) -> spreadsheet.Header:
    titles = (cells for _, cells in reversed(rows) if not spreadsheet.find_missing_columns(cells))
    return spreadsheet.parse_header(next(titles))


def format_header(text: str, setting: KickSetting) -> str:
    """Return a header row, if the text has none yet with all the columns that the row needs."""
    columns = [column for column, value in setting._asdict().items() if value is not None]
    if not text.strip():
        return ",".join([*spreadsheet.COLUMNS, *columns])
    rows = spreadsheet.split_text(text)
    titles = find_last_header(rows).cells
    if missing := [name for name in columns if name not in find_setting_columns(tuple(titles))]:
        for delimiter in spreadsheet.DELIMITERS:
            header = delimiter.join([*titles, *missing])
            if spreadsheet.split_text(f"{text}\n{header}")[-1][1] == [*titles, *missing]:
                return header
        raise UserError(f"it has no column {missing[0]}")
    return ""


def format_row(text: str, kick: str, position: complex, setting: KickSetting) -> str:
    """Return the simplest row that, at the end of the text, is read back as this measurement."""
    rows = spreadsheet.split_text(text)
    header, body = find_last_header(rows), rows[spreadsheet.find_header_index(rows) + 1 :]
    kicks = {kick} | {
        cell
        for _, cells in body
        if spreadsheet.find_missing_columns(cells) and any(map(str.isdigit, "".join(cells[1:])))
        for cell in cells
        if cell
    }
    row_count = len(spreadsheet.parse_table(rows, kicks))
    has_decimal_comma = any(re.fullmatch(r"-?\d+,\d+", cell) for cell in kicks)
    # Other rows may declare another unit than the header; one written in the cell always holds.
    for with_unit, delimiter in product((False, True), spreadsheet.DELIMITERS):
        cells = [""] * len(header.cells)
        cells[header.indices["kick"]] = kick
        for column, index in find_setting_columns(tuple(header.cells)).items():
            if isinstance(value := getattr(setting, column), str):
                cells[index] = value
            elif value is not None:  # A percentage needs no decimal separator.
                cells[index] = f"{100 * value:g}%"
        for axis, metres in (("x", position.real), ("y", position.imag)):
            unit = 1.0 if with_unit else header.units.get(axis, 1.0)
            number = f"{round(metres / unit, round(4 + math.log10(unit))) + 0:g}"
            if has_decimal_comma and delimiter != ",":
                number = number.replace(".", ",")
            cells[header.indices[axis]] = number + "m" * with_unit
        row = delimiter.join(cells)
        with suppress(UserError):
            for added in spreadsheet.parse_table(spreadsheet.split_text(text + row), kicks)[
                row_count:
            ]:
                if added.kick == kick and cmath.isclose(added.position, position, abs_tol=1e-3):
                    return row
    raise UserError("a row added to it would not be read back")
