"""A checksum of the simulator's sources, which tells two checkouts of one version apart."""

import zlib
from functools import cache
from pathlib import Path

ROOT = Path(__file__).parent.parent
SOURCE_PATTERNS = ("strategy/**/*.py", "strategy/builtin/*.toml", "offline_sim/**/*.py")


@cache
def compute_source_checksum(root: Path = ROOT) -> str:
    """Return the CRC32 of every source file that a simulated result can depend on.

    Line endings are normalized, so that a Windows host matches a Linux cluster.
    """
    paths = [path for pattern in SOURCE_PATTERNS for path in root.glob(pattern)]
    checksum = 0
    for path in sorted(paths, key=Path.as_posix):
        checksum = zlib.crc32(path.read_text("utf-8").encode(), checksum)
    return f"{checksum:08x}"
