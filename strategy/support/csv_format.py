"""Formats CSV that a spreadsheet opens with every string as text."""

import csv
import io
from collections.abc import Iterable, Sequence

FORMULA_PREFIXES = ("=", "+", "-", "@", "\t", "\r", "\n")


def format_csv(
    header: Iterable[str], rows: Iterable[Sequence[object]], delimiter: str = ","
) -> str:
    """Pass numbers as numbers: a string that a spreadsheet would evaluate gets a leading `'`."""
    text = io.StringIO()
    writer = csv.writer(text, delimiter=delimiter)
    writer.writerows([escape_formula(cell) for cell in row] for row in (header, *rows))
    return text.getvalue()


def escape_formula(cell: object) -> object:
    is_formula = isinstance(cell, str) and cell.lstrip(" ").startswith(FORMULA_PREFIXES)
    return f"'{cell}" if is_formula else cell
