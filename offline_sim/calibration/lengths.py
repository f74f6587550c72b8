"""Parses lengths and units as people write them in a spreadsheet."""

import re
import unicodedata

UNIT_SPELLINGS = {
    1.0: "m meter meters metre metres",
    0.1: "dm decimeter decimeters decimetre decimetres",
    0.01: "cm cms centimeter centimeters centimetre centimetres zentimeter",
    0.001: "mm millimeter millimeters millimetre millimetres",
    0.0254: 'in inch inches zoll "',
    0.3048: "ft foot feet '",
    0.9144: "yd yds yard yards",
}
METRES_PER_UNIT = {
    unit: metres for metres, spellings in UNIT_SPELLINGS.items() for unit in spellings.split()
}
UNIT_PATTERN = "|".join(sorted(METRES_PER_UNIT, key=len, reverse=True))
PLAIN_NUMBER = re.compile(r"[+-]?(\d+[.,]?\d*|[.,]\d+)(e[+-]?\d{1,2})?")
GROUPED_NUMBER = re.compile(r"([+-]?[1-9]\d?)([.,' ])(\d{3})(?:(?!\2)[.,](\d+))?")  # 1,234.5
NUMBER_WITH_UNIT = re.compile(rf"(.*[\d.,]) ?({UNIT_PATTERN})\.?")
FEET_AND_INCHES = re.compile(
    r"""([+-]?)(\d{1,2}) ?(?:'|ft\.?|feet|foot)[ -]?(\d\d?(?:[.,]\d+)?) ?(?:"|in\.?|inch|inches)?"""
)
TYPOGRAPHIC_CHARACTERS = {
    **dict.fromkeys(map(ord, "\N{MINUS SIGN}\N{EN DASH}\N{HYPHEN}"), "-"),
    **dict.fromkeys(map(ord, "\N{RIGHT SINGLE QUOTATION MARK}\N{PRIME}"), "'"),
    **dict.fromkeys(map(ord, "\N{RIGHT DOUBLE QUOTATION MARK}\N{LEFT DOUBLE QUOTATION MARK}"), '"'),
    **dict.fromkeys(map(ord, "\N{ZERO WIDTH SPACE}\N{ZERO WIDTH NO-BREAK SPACE}"), None),
}
# These are also ordinary words or punctuation, so in prose they are units only in some contexts.
AMBIGUOUS_UNITS = {"in", "foot", "'", '"'}
DECLARATION_WORDS = {
    "all", "and", "are", "coordinates", "data", "distance", "distances", "einheit", "everything",
    "given", "in", "is", "length", "lengths", "measured", "measurements", "note", "numbers",
    "positions", "unit", "units", "values", "x", "y",
}  # fmt: skip


def normalize_cell(cell: str) -> str:
    """Return a cell without the differences that its reader would not see."""
    if not cell.isascii():
        cell = unicodedata.normalize("NFKC", cell).translate(TYPOGRAPHIC_CHARACTERS)
    text = " ".join(cell.split())
    if len(text) > 1 and text[0] in "'\"":  # Quoting, or the apostrophe that marks text in Excel.
        text = text[1:].removesuffix(text[0]) or text
    return text.replace("''", '"')


def parse_unit(text: str) -> float | None:
    """Return the metres in the unit that the whole text names, as in `cm`, `(in ft)` or `in.`."""
    return METRES_PER_UNIT.get(text.lower().strip("()[] .").removeprefix("in "))


def format_unit(metres: float) -> str:
    return UNIT_SPELLINGS[metres].split()[0]


def split_unit(cell: str) -> tuple[str, float | None]:
    """Return a cell's number, still as text, and the metres in any unit written after it."""
    text = cell.lower()
    if match := FEET_AND_INCHES.fullmatch(text):
        inches = 12 * int(match[2]) + float(match[3].replace(",", "."))
        return f"{match[1]}{inches:f}", METRES_PER_UNIT["in"]
    if match := NUMBER_WITH_UNIT.fullmatch(text):
        return match[1], METRES_PER_UNIT[match[2]]
    return text, None


def parse_number_candidates(number: str) -> list[float]:
    """Return what the text may mean: nothing, one number, or (for 1,234) 1.234 and 1234."""
    candidates = []
    if PLAIN_NUMBER.fullmatch(number):
        candidates.append(float(number.replace(",", ".")))
    if grouped := GROUPED_NUMBER.fullmatch(number):
        candidates.append(float(f"{grouped[1]}{grouped[3]}.{grouped[4] or 0}"))
    return candidates


def parse_unit_declaration(text: str) -> float | None:
    """Return the unit of a line that says nothing else, such as `All distances in ft`."""
    words = re.findall(r"\w+", text.lower())
    units = {METRES_PER_UNIT.get(word) for word in words if word not in DECLARATION_WORDS}
    if not units and len(words) > 1 and words[-1] == "in":
        return METRES_PER_UNIT["in"]
    return units.pop() if len(units) == 1 else None


def find_units(text: str) -> list[tuple[float, bool]]:
    """Return each unit in free text, and whether it is part of a quantity, such as `8 mm pile`."""
    text, units = text.lower(), []
    for match in re.finditer(rf"(?<![^\W\d_])({UNIT_PATTERN})(?![^\W_]|['/])", text):
        before, after = text[max(match.start() - 20, 0) : match.start()], text[match.end() :][:20]
        is_quantity = bool(re.search(r"\d ?$", before))
        is_introduced = re.search(r"(\bin|\bunits?\W*|\beinheit\W*) $|[(\[:=] ?$", before)
        is_last = not re.match(r" ?\w", after)
        if match[1] in AMBIGUOUS_UNITS and not (is_last and (is_quantity or is_introduced)):
            continue
        if match[1] == "feet" and re.search(r"\b(its|his|her|the|both|own|between) $", before):
            continue
        if match[1] == "m" and not (is_quantity or is_introduced):  # Probably an initial.
            continue
        units.append((METRES_PER_UNIT[match[1]], is_quantity))
    return units
