"""The sizes and checksums of a runtime's or a release's files, which detect corruption."""

import json
import zlib
from pathlib import Path

MANIFEST_FILE = "manifest.json"
BYTECODE_MANIFEST_FILE = "compiled.json"  # Lists the .pyc files, which the robot compiles.
VERSION = 1


def compute_fingerprint(content: bytes) -> list[int]:
    return [len(content), zlib.crc32(content)]


def build_manifest(files: dict[str, bytes]) -> bytes:
    entries = {name: compute_fingerprint(content) for name, content in sorted(files.items())}
    return json.dumps({"version": VERSION, "files": entries}).encode()


def build_bytecode_manifest(directory: Path) -> bytes:
    paths = directory.rglob("*.pyc")
    files = {path.relative_to(directory).as_posix(): path.read_bytes() for path in paths}
    return build_manifest(files)


def find_damaged_files(directory: Path) -> list[str]:
    """Return the names of the files that are missing or differ from the manifests."""
    manifests = [MANIFEST_FILE]
    if (directory / BYTECODE_MANIFEST_FILE).exists():
        manifests.append(BYTECODE_MANIFEST_FILE)
    entries: dict[str, list[int]] = {}
    for manifest in manifests:
        try:
            entries |= json.loads((directory / manifest).read_bytes())["files"]
        except (OSError, ValueError, KeyError):
            return [manifest]
    return [name for name in entries if not has_fingerprint(directory / name, entries[name])]


def has_fingerprint(path: Path, expected: list[int]) -> bool:
    try:
        return compute_fingerprint(path.read_bytes()) == expected
    except OSError:
        return False
