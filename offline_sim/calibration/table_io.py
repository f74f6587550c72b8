"""Turns delimited text and Excel workbooks into rows of normalized cells."""

import csv
import io
import re
import warnings
import zipfile
from collections.abc import Iterator
from typing import Any

import chardet

from offline_sim.calibration.lengths import (
    normalize_cell,
    parse_number_candidates,
    parse_unit,
    split_unit,
)
from strategy.support.errors import UserError

MAX_FILE_BYTES = 8 * 1024 * 1024
MAX_UNZIPPED_BYTES = 32 * 1024 * 1024
MAX_WORKSHEET_CELLS = 2_000_000
ZIP_SIGNATURE, XLS_SIGNATURE = b"PK\x03\x04", b"\xd0\xcf\x11\xe0"
# What spreadsheets and editors write. Among all encodings, short files match exotic ones too.
ENCODINGS = ("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "cp1252")
SUPPORTED_FORMATS = "save it as .xlsx without a password, or as CSV"

type Row = tuple[int, list[str]]  # Numbered from 1, as a spreadsheet shows it.


def is_workbook(content: bytes) -> bool:
    return content.startswith((ZIP_SIGNATURE, XLS_SIGNATURE))


def decode_text(content: bytes) -> tuple[str, str]:
    """Return the text and the name of its encoding."""
    encoding = chardet.detect(content, max_bytes=MAX_FILE_BYTES, include_encodings=ENCODINGS)[
        "encoding"
    ]
    if encoding is None:
        raise UserError(f"it is not a text file; {SUPPORTED_FORMATS}")
    # Only three columns are read, so a remark in another encoding does no harm.
    return content.decode(encoding, errors="replace"), encoding


def iterate_text_rows(text: str, delimiter: str) -> Iterator[Row]:
    lines = io.StringIO(text, newline=None)
    reader = csv.reader(lines, delimiter=delimiter, skipinitialspace=True, strict=False)
    row_number = 0
    try:
        for row_number, cells in enumerate(reader, 1):
            if any("\n" in cell and contains_data_row(cell, delimiter) for cell in cells):
                raise UserError(
                    f"row {row_number} opens a quote that includes the rows below it; close it"
                )
            yield row_number, [normalize_cell(cell) for cell in cells]
    except csv.Error as error:
        raise UserError(f"row {row_number + 1}: {error}") from None


def contains_data_row(cell: str, delimiter: str) -> bool:
    """Distinguish an unclosed quote from a note of several lines."""
    for line in cell.split("\n")[1:]:
        parts = [split_unit(normalize_cell(part))[0] for part in line.split(delimiter)]
        if len(parts) >= 3 and sum(bool(parse_number_candidates(part)) for part in parts) >= 2:
            return True
    return False


def read_workbook(content: bytes) -> dict[str, list[Row]]:
    """Return the rows of each visible worksheet, by its title."""
    import openpyxl

    try:
        with zipfile.ZipFile(io.BytesIO(content)) as archive:
            if sum(member.file_size for member in archive.infolist()) > MAX_UNZIPPED_BYTES:
                raise UserError(f"unzipped, it is over the limit of {MAX_UNZIPPED_BYTES >> 20} MB")
        with warnings.catch_warnings(action="ignore"):  # About styles and extensions.
            workbook = openpyxl.load_workbook(io.BytesIO(content), data_only=True)
    except UserError:
        raise
    except Exception as error:  # openpyxl passes on whatever its ZIP and XML parsers raise.
        raise UserError(f"it is not a readable .xlsx workbook; {SUPPORTED_FORMATS}") from error
    return {
        worksheet.title: read_worksheet(worksheet)
        for worksheet in workbook.worksheets
        if worksheet.sheet_state == "visible"
    }


def read_worksheet(worksheet: Any) -> list[Row]:
    if worksheet.max_row * worksheet.max_column > MAX_WORKSHEET_CELLS:
        raise UserError(
            f"sheet {worksheet.title!r} spans {worksheet.dimensions}, "
            f"which is over the limit of {MAX_WORKSHEET_CELLS:,} cells"
        )
    rows = [[format_cell(cell) for cell in row] for row in worksheet.iter_rows()]
    for merged in worksheet.merged_cells.ranges:  # Such as a kick's name beside all its rows.
        value, column_index = rows[merged.min_row - 1][merged.min_col - 1], merged.min_col - 1
        if not parse_number_candidates(split_unit(value)[0]):  # A length is measured only once.
            for cells in rows[merged.min_row : merged.max_row]:
                cells[column_index] = value
    for cells, row in zip(rows, worksheet.iter_rows(), strict=True):
        notes = " ".join(cell.comment.text for cell in row if cell.comment)
        cells.append(normalize_cell(notes))  # One more column, so that units in them are found.
    return list(enumerate(rows, 1))


def format_cell(cell: Any) -> str:
    """Return a cell as text, with any unit that its number format displays."""
    if type(cell.value) not in (int, float):
        return "" if cell.value is None else normalize_cell(str(cell.value))
    literals = re.findall(r'"([^"]*)"|\\(.)|(\')', cell.number_format.partition(";")[0])
    suffix = normalize_cell("".join(map("".join, literals)))
    # Six decimals, because three could be mistaken for a group of thousands.
    number = f"{cell.value:f}" if isinstance(cell.value, float) else str(cell.value)
    return f"{number} {suffix}" if parse_unit(suffix) else number
