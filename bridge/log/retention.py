"""Chooses which log files to delete: idle ones first, then the oldest, and never an open one."""

import os
import sys
from contextlib import suppress
from pathlib import Path
from typing import BinaryIO, NamedTuple

from bridge.log.format import IDLE_MARKER, list_log_files


class StoredFile(NamedTuple):
    has_play: bool
    number: int
    path: Path
    size: int
    is_open: bool  # Some controller is writing it.


def try_lock_file(file: BinaryIO) -> bool:
    """Lock a file until it is closed. Return False if another open file holds the lock."""
    if sys.platform != "win32":  # Windows refuses to delete an open file anyway.
        import fcntl

        try:
            fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except OSError as error:  # Some network file systems have no locks.
            return not isinstance(error, BlockingIOError)
    return True


def list_stored_files(directory: Path) -> list[StoredFile]:
    """Return the directory's log files in the order in which they are deleted."""
    files = []
    for path in list_log_files(directory):
        with suppress(OSError), path.open("rb") as file:  # Another controller may delete it.
            size = file.seek(0, os.SEEK_END)
            file.seek(max(size - len(IDLE_MARKER), 0))
            has_play = file.read() != IDLE_MARKER
            is_open = size == 0 or not try_lock_file(file)  # Its writer is about to lock it.
            files.append(StoredFile(has_play, int(path.stem), path, size, is_open))
    return sorted(files)


def prune_to_size(directory: Path, max_bytes: int) -> None:
    files = list_stored_files(directory)
    excess_bytes = sum(file.size for file in files) - max_bytes
    for file in files:
        if excess_bytes > 0 and not file.is_open and delete_file(file):
            excess_bytes -= file.size


def delete_one_file(directory: Path, may_delete_play: bool) -> StoredFile | None:
    """Free room on a full disk. Return the file that was deleted, if any."""
    for file in list_stored_files(directory):
        if not file.is_open and (may_delete_play or not file.has_play) and delete_file(file):
            return file
    return None


def delete_file(file: StoredFile) -> bool:
    with suppress(PermissionError):
        file.path.unlink(missing_ok=True)
        return True
    return False
