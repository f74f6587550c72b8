"""Writes the log from a thread of its own, so that a slow or full disk never stalls the loop.

If records are lost, the file ends there. The next one opens with the planner's state at that time,
which is also how files rotate, so every file replays alone.
"""

import errno
import os
import threading
import time
from collections import deque
from collections.abc import Callable
from contextlib import suppress
from functools import cached_property, partial
from io import FileIO
from pathlib import Path
from typing import BinaryIO

import msgpack

from bridge.control.router import PeerRouter
from bridge.enums import HoldReason
from bridge.events import Event
from bridge.log.format import (
    DECISION_REVISION,
    IDLE_MARKER,
    SUFFIX,
    encode_header,
    encode_records,
    get_platform_id,
    list_log_files,
)
from bridge.log.retention import delete_one_file, prune_to_size, try_lock_file
from bridge.log.snapshot import take_snapshot
from bridge.messages import Message
from bridge.warning_log import log_warning
from strategy.policy import Policy
from strategy.policy_io import encode_policy
from strategy.support.errors import UserError

FLUSH_INTERVAL_S = 0.25
RETRY_INTERVAL_S = 1.0
FLUSH_THRESHOLD_BYTES = 64 * 1024  # A burst is written at once, so that the heap does not grow.
MAX_QUEUED_BYTES = 1024 * 1024  # About a minute of play.
MAX_FILE_BYTES = 16 * 1024 * 1024  # More than a half at 30 Hz.
MIN_FILE_COUNT = 8  # The cap is shared by at least this many, so that pruning takes little at once.
DISK_FULL_ERRORS = (errno.ENOSPC, errno.EDQUOT)
OK = "ok"
# Records count as play for this long after a decision that shows play. A file that begins in
# mid-match may then free disk space before it holds a decision of its own.
PLAY_TIMEOUT_S = 5.0
# A decision shows play if it is a kick, which has no reason, or one of these holds.
PLAY_REASONS = frozenset(
    {
        None,
        HoldReason.OPPONENT_SET_PLAY,
        HoldReason.SECOND_TOUCH,
        HoldReason.KICKING,
        HoldReason.NOT_IN_POSSESSION,
    }
)


class LogWriter:
    """`record_event` runs in the control loop. Only the writer thread touches the disk."""

    def __init__(
        self, directory: Path, max_bytes: int, policy: Policy, snapshot: Callable[[], Message]
    ) -> None:
        self.directory, self.snapshot = directory, snapshot
        self.state = OK  # Or why records are being lost.
        self.last_error: str | None = None  # It stays after the disk has recovered.
        if policy.weights.nbytes > max_bytes // 2:
            raise UserError(
                f"log_megabytes must be at least {policy.weights.nbytes * 2 // 10**6 + 1}, "
                "because each log file holds the policy"
            )
        create_log_directory(directory)
        self._files = LogFileSequence(directory, max_bytes, policy)
        # An item is a snapshot, which begins a file, or a record and whether it shows play.
        self._queue: deque[Message | tuple[bytes, bool]] = deque([snapshot()])
        # Each counter is written by one thread only.
        self._queued_bytes = self._dequeued_bytes = self._file_start_bytes = 0
        self._failure_count = self._handled_failure_count = 0
        self._has_overflowed = self._is_closing = False
        self._retry_time = self._play_end_time = 0.0
        self._reported_state = OK
        self._packer = msgpack.Packer()
        self._flush_due = threading.Event()
        self._thread = threading.Thread(target=self._run_writer_loop, name="log", daemon=True)
        self._thread.start()

    @property
    def waiting_bytes(self) -> int:
        return self._queued_bytes - self._dequeued_bytes

    def record_event(self, now: float, event: Event, decision: Message | None) -> None:
        """Queue an event that the planner has just handled."""
        waiting_bytes = self._queued_bytes - self._dequeued_bytes
        if self._has_overflowed or self._failure_count != self._handled_failure_count:
            if now >= self._retry_time and waiting_bytes < MAX_QUEUED_BYTES // 2:
                self._has_overflowed, self._handled_failure_count = False, self._failure_count
                self._retry_time = now + RETRY_INTERVAL_S
                self._begin_file()
        elif waiting_bytes > MAX_QUEUED_BYTES:
            self._has_overflowed = True
            self.state = self.last_error = "the disk is too slow"
        else:
            packed = self._packer.pack((now, vars(event), decision))
            self._queued_bytes += len(packed)
            if decision is not None and decision.get("reason") in PLAY_REASONS:
                self._play_end_time = now + PLAY_TIMEOUT_S
            self._queue.append((packed, now < self._play_end_time))
            if self._queued_bytes - self._file_start_bytes >= self._files.file_bytes:
                self._begin_file()
            if waiting_bytes > FLUSH_THRESHOLD_BYTES:
                self._flush_due.set()

    def close(self, timeout: float = 2.0) -> None:
        self._is_closing = True
        self._flush_due.set()
        self._thread.join(timeout)
        if self._thread.is_alive():
            self.state = self.last_error = "the disk is too slow"
            self._report_state()

    def _begin_file(self) -> None:
        self._file_start_bytes = self._queued_bytes
        self._queue.append(self.snapshot())

    def _run_writer_loop(self) -> None:
        is_closing = False
        while not is_closing:
            self._flush_due.wait(FLUSH_INTERVAL_S)
            self._flush_due.clear()
            is_closing = self._is_closing
            self._report_state()
            records: list[tuple[bytes, bool]] = []
            for _ in range(len(self._queue)):
                item = self._queue.popleft()
                if isinstance(item, tuple):
                    records.append(item)
                    continue
                self._write_records(records)
                self._files.begin_file(item)
                records = []
            self._write_records(records)
            self._report_state()
        self._files.end_file()

    def _write_records(self, records: list[tuple[bytes, bool]]) -> None:
        if not records:
            return
        packed = [content for content, _ in records]
        try:
            if self._files.append_records(packed, any(is_play for _, is_play in records)):
                self.state = self.state if self._has_overflowed else OK
        except OSError as error:
            self._files.end_file()
            self.state = self.last_error = error.strerror or str(error)
            self._failure_count += 1
        self._dequeued_bytes += sum(map(len, packed))

    def _report_state(self) -> None:
        if (state := self.state) != self._reported_state:
            self._reported_state = state
            if state == OK:
                log_warning(__name__, "The log in %s is being written again.", self.directory)
            else:
                log_warning(__name__, "The log in %s is losing records: %s.", self.directory, state)


class LogFileSequence:
    """The numbered files of one controller, in a directory that others may share."""

    def __init__(self, directory: Path, max_bytes: int, policy: Policy) -> None:
        self.directory, self.max_bytes, self.policy = directory, max_bytes, policy
        self.file_bytes = min(MAX_FILE_BYTES, max_bytes // MIN_FILE_COUNT)
        self._file: BinaryIO | None = None
        self._snapshot: Message | None = None  # For the header of a file that is not yet open.
        self._number = 0
        self._has_play = False
        # Play is deleted again only once the room that was freed has gone to this log.
        self._unused_freed_bytes = 0

    def begin_file(self, snapshot: Message) -> None:
        """The file is created with its first record."""
        self.end_file()
        self._snapshot, self._has_play = snapshot, False

    def end_file(self) -> None:
        if self._file:
            with suppress(OSError):
                self._file.close()
        self._file = self._snapshot = None

    def append_records(self, records: list[bytes], has_play: bool) -> bool:
        """Return False if the file that the records belong to has ended."""
        self._has_play |= has_play
        if self._snapshot is not None:
            self._open_file(self._snapshot)
        if self._file is None:
            return False
        self._write_all(
            self._file, encode_records(records) + (b"" if self._has_play else IDLE_MARKER)
        )
        os.fsync(self._file.fileno())
        return True

    @cached_property
    def _encoded_policy(self) -> bytes:
        return encode_policy(self.policy)

    def _open_file(self, snapshot: Message) -> None:
        self.directory.mkdir(parents=True, exist_ok=True)
        header = encode_header(
            {
                "policy": self._encoded_policy,
                "state": snapshot,
                "machine": get_platform_id(),
                "wall_time": time.time(),
                "revision": DECISION_REVISION,
            }
        )
        # Before pruning, so that the number of a deleted file is not used again.
        numbers = [int(path.stem) for path in list_log_files(self.directory)]
        number = max([self._number, *numbers]) + 1
        prune_to_size(self.directory, self.max_bytes - len(header) - self.file_bytes * 17 // 16)
        while self._file is None:
            path = self.directory / f"{number:06d}{SUFFIX}"
            try:
                self._file = self._retry_when_full(partial(FileIO, path, "x"))
            except FileExistsError:
                number += 1
        try:
            while not try_lock_file(self._file):  # Another controller is checking for the lock.
                time.sleep(0.001)
            self._write_all(self._file, header)
        except OSError:
            self.end_file()
            path.unlink()
            raise
        self._snapshot, self._number = None, number
        with suppress(OSError):  # Windows cannot open a directory, and need not.
            descriptor = os.open(self.directory, os.O_RDONLY)
            try:
                os.fsync(descriptor)
            finally:
                os.close(descriptor)

    def _write_all(self, file: BinaryIO, content: bytes) -> None:
        remaining = memoryview(content)
        while remaining:
            remaining = remaining[self._retry_when_full(partial(file.write, remaining)) :]
        self._unused_freed_bytes -= len(content)

    def _retry_when_full[T](self, operation: Callable[[], T]) -> T:
        while True:
            try:
                return operation()
            except OSError as error:
                if error.errno not in DISK_FULL_ERRORS:
                    raise
                may_delete_play = self._has_play and self._unused_freed_bytes <= 0
                if (deleted := delete_one_file(self.directory, may_delete_play)) is None:
                    raise
                if deleted.has_play:
                    self._unused_freed_bytes = deleted.size // 2
                    log_warning(__name__, "The disk is full, so %s was deleted.", deleted.path)


def create_log_directory(directory: Path) -> None:
    try:
        directory.mkdir(parents=True, exist_ok=True)
        if not os.access(directory, os.W_OK | os.X_OK):
            raise PermissionError(errno.EACCES, "it is read-only")
    except OSError as error:
        if error.errno not in DISK_FULL_ERRORS:  # A full disk must not stop play.
            raise UserError(f"cannot keep logs in {directory}: {error.strerror}") from None


def attach_log_writer(router: PeerRouter, directory: Path, max_bytes: int) -> LogWriter:
    """Log every event that `router` handles from now on."""
    writer = LogWriter(directory, max_bytes, router.policy, lambda: take_snapshot(router.planner))
    router.recorder = writer.record_event
    return writer
