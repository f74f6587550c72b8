"""The log file, and its reader.

"TILEKLOG"  format version (little-endian uint32), then blocks: length, CRC32, MessagePack.
The first block is the header: the policy, and the planner's state before the first record.
Each later block is an array of records: `[time, input, decision or nil]`. A file that ends
with an empty array holds no play, and is deleted before any file that does.
"""

import os
import platform
import struct
import zlib
from collections.abc import Iterator
from pathlib import Path
from types import NoneType
from typing import BinaryIO, NamedTuple

import msgpack
import numpy as np

from bridge.messages import (
    PEER_MESSAGE_CLASSES,
    Message,
    MessageError,
    MessageValidator,
    unpack_value,
)
from strategy import policy_io
from strategy.support.errors import UserError

MAGIC = b"TILEKLOG"
VERSION = 1
# Raise this in each release that decides differently on the same input, with the same policy.
DECISION_REVISION = 2
SUFFIX = ".tklog"
FILE_HEADER = struct.Struct("<8sI")
BLOCK_HEADER = struct.Struct("<II")
MAX_BLOCK_BYTES = policy_io.MAX_POLICY_BYTES + 1024 * 1024


class EmptyLogError(UserError):
    """The power was cut, or the process killed, just as the file was begun."""


class Record(NamedTuple):
    now: float  # The controller's monotonic clock.
    message: Message
    decision: Message | None


def encode_block(content: bytes) -> bytes:
    return BLOCK_HEADER.pack(len(content), zlib.crc32(content)) + content


def encode_records(packed_records: list[bytes]) -> bytes:
    array_header = msgpack.Packer().pack_array_header(len(packed_records))
    return encode_block(b"".join([array_header, *packed_records]))


IDLE_MARKER = encode_records([])


def encode_header(header: Message) -> bytes:
    return FILE_HEADER.pack(MAGIC, VERSION) + encode_block(msgpack.packb(header))


def get_platform_id() -> str:
    """Name what decides the last bits of floating-point results."""
    return f"{platform.node()} {platform.machine()} NumPy {np.__version__}"


def list_log_files(directory: Path) -> list[Path]:
    """Return the files that a controller wrote in a directory, oldest first."""
    numbered = [path for path in directory.glob(f"*{SUFFIX}") if path.stem.isdecimal()]
    return sorted(numbered, key=lambda path: int(path.stem))


class Log:
    """One file. `records` reads it as it goes, and stops at the first block that is not whole."""

    def __init__(self, path: str | os.PathLike[str]) -> None:
        self.path = Path(path)
        self._position: tuple[int, Record] | None = None  # The last record that was yielded.
        self.size = self.path.stat().st_size
        with self.path.open("rb") as file:
            head = file.read(FILE_HEADER.size)
            if not (MAGIC.startswith(head[: len(MAGIC)]) or is_zero_filled(head, file)):
                raise UserError(f"{path} is not a tilekick log")
            if len(head) == FILE_HEADER.size and (version := FILE_HEADER.unpack(head)[1]) > VERSION:
                raise UserError(
                    f"{path} is newer than this tilekick (format {version}, not {VERSION}); upgrade"
                )
            content = read_block(file)
            self._start = self.bytes_read = file.tell()
        if not content and self._start >= self.size:
            raise EmptyLogError(f"{path} is cut short before its first record")
        try:
            self.header: Message = unpack_value(content or b"")
            self.policy = policy_io.decode_policy(self.header.pop("policy"), f"{path}'s policy")
        except (ValueError, TypeError, KeyError, AttributeError):
            raise UserError(f"{path} is damaged: its header is incomplete") from None

    @property
    def records(self) -> Iterator[Record]:
        with self.path.open("rb") as file:
            self.bytes_read, record_count = file.seek(self._start), 0
            while content := read_block(file):
                self.bytes_read = file.tell()
                records = self._decode_block(content)
                for self._position in enumerate(records, record_count):
                    yield self._position[1]
                record_count += len(records)

    @property
    def is_from_other_version(self) -> bool:
        return bool(self.header.get("revision", 1) != DECISION_REVISION)

    @property
    def lost_bytes(self) -> int:
        """Once the records have been read: how much of the file's end was not whole."""
        return max(self.size - self.bytes_read, 0)

    def describe_error(self, error: Exception) -> str:
        """Name the field and the value that caused `error` in the last record that was yielded."""
        if self._position is None:
            return f"its header is invalid ({type(error).__name__}: {error!s:.120})"
        index, (_, message, decision) = self._position
        if message_class := PEER_MESSAGE_CLASSES.get(str(message["type"])):
            fields = {key: value for key, value in message.items() if key != "late"}
            try:
                MessageValidator(self.policy.profile).parse_map(fields, message_class)
            except MessageError as cause:
                return f"in record {index} ({message['type']}), {cause}"
        return (
            f"record {index} raises {type(error).__name__} ({error!s:.60}); "
            f"its input is {message!r:.120} and its decision is {decision!r:.120}"
        )

    def _decode_block(self, content: bytes) -> list[Record]:
        try:
            records = [
                Record(float(now), message, decision)
                for now, message, decision in unpack_value(content)
            ]
            if all(
                message.get("type") and type(decision) in (dict, NoneType)
                for _, message, decision in records
            ):
                return records
        except (ValueError, TypeError, AttributeError):
            pass
        raise UserError(
            f"{self.path} is damaged: the block that ends at byte {self.bytes_read:,} is not an "
            "array of [time, input, decision]"
        )


def read_log(path: str | os.PathLike[str]) -> Log:
    if not os.path.isfile(path):
        raise UserError(f"{path} is not a file; name one of the log's {SUFFIX} files")
    return Log(path)


def is_zero_filled(head: bytes, rest: BinaryIO) -> bool:
    """After a power cut, some file systems keep a file's length and fill it with zeros."""
    return not (head.strip(b"\0") or rest.read(MAX_BLOCK_BYTES).strip(b"\0"))


def read_block(file: BinaryIO) -> bytes | None:
    head = file.read(BLOCK_HEADER.size)
    if len(head) < BLOCK_HEADER.size:
        return None
    length, checksum = BLOCK_HEADER.unpack(head)
    content = file.read(length) if length <= MAX_BLOCK_BYTES else b""
    return content if len(content) == length and zlib.crc32(content) == checksum else None
