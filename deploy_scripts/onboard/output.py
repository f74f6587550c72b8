"""Writes the controller's printed output to rotating, numbered files."""

import threading
import time
from contextlib import suppress
from pathlib import Path

from deploy_scripts.onboard.layout import LOGS, OUTPUT_PATTERN

MAX_FILE_BYTES = 1_000_000
MAX_FILE_COUNT = 4
write_lock = threading.Lock()


def append_output(text: str) -> None:
    """Append one timestamped line. On a full disk, drop it rather than block the controller."""
    with write_lock, suppress(OSError), rotate_files().open("a", encoding="utf-8") as file:
        file.write(f"{time.strftime('%Y-%m-%d %H:%M:%S')} {text}\n")


def rotate_files() -> Path:
    """Return the file to append to. When the newest is full, delete the oldest for a new one."""
    LOGS.mkdir(exist_ok=True)
    paths = sorted(LOGS.glob(OUTPUT_PATTERN.replace("*", "[0-9]" * 6)))
    if paths and paths[-1].stat().st_size < MAX_FILE_BYTES:
        return paths[-1]
    for path in paths[: 1 - MAX_FILE_COUNT]:
        path.unlink()
    number = int(paths[-1].stem[-6:]) + 1 if paths else 1
    return LOGS / OUTPUT_PATTERN.replace("*", f"{number:06}")
