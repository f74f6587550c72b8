"""Log files as one sequence of entries, on the clock that the viewer and `explain --at` share."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from bridge.log.format import MAGIC, SUFFIX, EmptyLogError, Log
from bridge.log.replay import LogClock, read_steps
from bridge.messages import Message
from strategy.policy import Policy
from strategy.situation import Situation
from strategy.support.errors import UserError


class TimelineEntry(NamedTuple):
    seconds: float  # Since the first record of the first file.
    policy: Policy
    message: Message
    situation: Situation | None  # What the controller made of a `localization` or `decide`.
    decision: Message | None  # As logged.


def find_log_files(path: Path) -> list[Path]:
    """Return the logs in a directory, or the file if it is a log, or else an empty list."""
    if path.is_dir():
        if logs := sorted(path.rglob(f"*{SUFFIX}")):
            return logs
        raise UserError(f"{path} holds no {SUFFIX} files")
    if not path.is_file():  # A pipe can be read only once.
        return []
    with path.open("rb") as file:
        return [path] if path.suffix == SUFFIX or file.read(len(MAGIC)) == MAGIC else []


def read_entries(log: Log, start: float) -> Iterator[TimelineEntry]:
    """Yield one file's entries, the first of them at `start` seconds."""
    clock = LogClock()
    for step in read_steps(log):
        record = step.record
        seconds = start + clock.read(record)
        yield TimelineEntry(seconds, log.policy, record.message, step.situation, record.decision)


def open_logs(paths: Sequence[Path]) -> Iterator[Log]:
    """Skip a file that a power failure left without records, unless it is the only one."""
    for path in paths:
        try:
            yield Log(path)
        except EmptyLogError:
            if len(paths) == 1:
                raise


def read_timeline(paths: Sequence[Path]) -> Iterator[TimelineEntry]:
    """Yield the entries of `paths`. Each file's clock starts where the previous file's ended."""
    end = 0.0
    for log in open_logs(paths):
        for entry in read_entries(log, end):
            end = entry.seconds
            yield entry
