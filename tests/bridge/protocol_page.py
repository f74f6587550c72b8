"""Reads the tables of docs/protocol.md, so that tests can compare them with the code."""

import re
from pathlib import Path

PROTOCOL_PAGE = Path(__file__).parents[2] / "docs" / "protocol.md"


def read_documented_keys(heading):
    """Map each name in the first column of the table under `heading` to its second column."""
    section = PROTOCOL_PAGE.read_text().split(f"# {heading}\n")[1].split("\n#")[0]
    rows = [line.split("|") for line in section.splitlines() if line.startswith("| `")]
    return {name: row[2].strip() for row in rows for name in re.findall(r"`(\w+)`", row[1])}
