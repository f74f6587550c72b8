"""The policy file.

"TILEKICK"  format version  length of the body  CRC32 of the body      (little-endian uint32)
body: zlib of one line of JSON, then float32 weights

The JSON holds the `PolicyConfig` under the key `design`, and the metadata under `training`.
"""

import dataclasses
import json
import os
import struct
import zlib

import numpy as np

from strategy.policy import Policy, PolicyConfig
from strategy.support.config import parse_dataclass, require_table
from strategy.support.errors import UserError
from strategy.support.files import read_limited, resolve_path, write_atomically

MAGIC = b"TILEKICK"
VERSION = 2  # Version 1 has the same layout, and fewer profile keys and features.
HEADER = struct.Struct("<8sIII")
MAX_POLICY_BYTES = (
    17 * 1024 * 1024
)  # The most weights that a tiling may have, and their description.
MAX_WEIGHT = 1e6


def load_policy(name: str | os.PathLike[str] = "spl") -> Policy:
    """Return the built-in policy of that name, or the one in that file."""
    path = resolve_path(name, ".policy")
    return decode_policy(read_limited(path, MAX_POLICY_BYTES), str(path))


def save_policy(policy: Policy, path: str | os.PathLike[str]) -> None:
    write_atomically(path, encode_policy(policy))


def compute_policy_id(policy: Policy) -> str:
    """Return a short name, such as spl-5d1f03aa, that changes when the policy's content does."""
    body = serialize_body(policy)
    if content := policy.source_files.get(zlib.crc32(body)):
        body = zlib.decompress(content[HEADER.size :])
    return f"{policy.profile.name}-{zlib.crc32(body):08x}"


def serialize_body(policy: Policy) -> bytes:
    # Parsing first normalizes the values, so that 6 and 6.0 are written alike.
    config = dataclasses.asdict(parse_dataclass(PolicyConfig, dataclasses.asdict(policy.config)))
    header = json.dumps({"design": config, "training": policy.training})
    return header.encode() + b"\n" + policy.weights.astype("<f4").tobytes()


def encode_policy(policy: Policy) -> bytes:
    """An unchanged policy keeps the bytes that it was read from, and so its version and its id."""
    body = serialize_body(policy)
    if content := policy.source_files.get(zlib.crc32(body)):
        return content
    body = zlib.compress(body)
    return HEADER.pack(MAGIC, VERSION, len(body), zlib.crc32(body)) + body


def decode_policy(content: bytes, source: str = "the policy") -> Policy:
    if not content.startswith(MAGIC):
        raise UserError(f"{source} is not a tilekick policy")
    if len(content) < HEADER.size:
        raise UserError(f"{source} is damaged: it is truncated")
    _, version, length, checksum = HEADER.unpack_from(content)
    body = content[HEADER.size :]
    if version > VERSION:
        raise UserError(
            f"{source} is newer than this tilekick (format {version}, not {VERSION}); upgrade"
        )
    if len(body) < length:
        raise UserError(f"{source} is damaged: it is truncated")
    if version < 1 or len(body) > length or zlib.crc32(body) != checksum:
        raise UserError(f"{source} is damaged: its checksum is wrong")
    try:
        policy = parse_body(body)
    except (UserError, ValueError, RecursionError, zlib.error) as error:
        raise UserError(f"{source} is damaged: {error}") from None
    policy.source_files[zlib.crc32(serialize_body(policy))] = content
    return policy


def parse_body(body: bytes) -> Policy:
    decompressor = zlib.decompressobj()
    content = decompressor.decompress(body, MAX_POLICY_BYTES)
    if not decompressor.eof:
        raise UserError(f"its body is incomplete, or over {MAX_POLICY_BYTES:,} bytes")
    line, _, packed = content.partition(b"\n")
    header = require_table(json.loads(line), "its header")
    config = parse_dataclass(PolicyConfig, header.get("design"), "design")
    weights = np.frombuffer(packed, "<f4")
    if len(weights) != config.tiling.size or not (np.abs(weights) <= MAX_WEIGHT).all():
        raise UserError(f"its tiling needs {config.tiling.size:,} finite weights")
    return Policy(config, weights, require_table(header.get("training"), "training"))
