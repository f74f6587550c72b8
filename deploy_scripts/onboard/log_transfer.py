"""Sends the host the parts of the log files that its copies lack."""

import base64
import zlib
from collections.abc import Iterator
from typing import Any

from deploy_scripts.onboard.layout import LOGS
from deploy_scripts.onboard.manifest import compute_fingerprint

CHUNK_BYTES = 1 << 20


def read_missing_chunks(fingerprints: dict[str, list[int]]) -> Iterator[dict[str, Any]]:
    """Yield each file from the end of the host's copy, or whole if that copy is not a prefix."""
    for path in sorted(LOGS.glob("[!.]*")):
        try:
            content = path.read_bytes()
        except FileNotFoundError:  # Log rotation has just deleted it.
            continue
        except OSError as error:
            yield {"name": path.name, "skipped": error.strerror}
            continue
        fingerprint = fingerprints.get(path.name, compute_fingerprint(b""))
        copy_size = fingerprint[0]
        start = copy_size if compute_fingerprint(content[:copy_size]) == fingerprint else 0
        for offset in range(start, len(content), CHUNK_BYTES):
            chunk = zlib.compress(content[offset : offset + CHUNK_BYTES], 1)
            yield {"name": path.name, "offset": offset, "chunk": base64.b64encode(chunk).decode()}
