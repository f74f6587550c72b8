"""Releases on the robot's disk: unpacking, metadata, the `current` link and pruning."""

import compileall
import io
import json
import os
import shutil
import tarfile
import tomllib
from contextlib import suppress
from pathlib import Path
from py_compile import PycInvalidationMode
from typing import Any

from deploy_scripts.onboard.layout import (
    CURRENT,
    HOME,
    RELEASES,
    RUNTIMES,
    SETTINGS_FILE,
    AgentError,
    resolve_release,
)
from deploy_scripts.onboard.manifest import (
    BYTECODE_MANIFEST_FILE,
    build_bytecode_manifest,
    find_damaged_files,
)

MAX_RELEASE_COUNT = 5
RESERVED_BYTES = 5_000_000


def unpack_release(archive: bytes) -> Path:
    """Return the directory of a new, verified release. Nothing links to it yet."""
    RELEASES.mkdir(exist_ok=True)
    number = max((int(path.name) for path in list_releases()), default=0) + 1
    release = RELEASES / str(number)
    try:
        with tarfile.open(fileobj=io.BytesIO(archive)) as contents:
            check_free_space(sum(member.size for member in contents) + RESERVED_BYTES)
            contents.extractall(release, filter="data")
        if damaged := find_damaged_files(release):
            raise AgentError(f"{damaged[0]} has a wrong checksum after the upload")
        # The self-test reports a file that does not compile.
        compileall.compile_dir(release, quiet=2, invalidation_mode=PycInvalidationMode.CHECKED_HASH)
        write_bytecode_manifest(release)
        if previous := resolve_release():
            (release / "previous").symlink_to(f"../{previous.name}")
    except BaseException:
        remove_directory(release)
        raise
    return release


def list_releases() -> list[Path]:
    return [path for path in RELEASES.iterdir() if path.name.isdecimal()]


def write_bytecode_manifest(directory: Path) -> None:
    replace_file(directory / BYTECODE_MANIFEST_FILE, build_bytecode_manifest(directory))


def replace_file(path: Path, content: bytes) -> None:
    """Write atomically. The agent cannot import `strategy`, which belongs to a release."""
    temporary_path = path.with_suffix(f".{os.getpid()}")
    temporary_path.write_bytes(content)
    sync_path(temporary_path)
    temporary_path.replace(path)


def check_free_space(required_bytes: int) -> None:
    free_bytes = shutil.disk_usage(HOME).free
    if free_bytes < required_bytes:
        raise AgentError(
            f"not enough space: {free_bytes / 1e6:.1f} MB are free in the robot's home, and "
            f"{required_bytes / 1e6:.1f} MB are needed. Fetch the logs with `tilekick logs`, "
            "then delete ~/.tilekick/logs/* or other files there"
        )


def sync_path(path: Path) -> None:
    descriptor = os.open(path, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)


def sync_release(release: Path) -> None:
    for path in [*release.rglob("*"), release, RELEASES]:
        sync_path(path)


def set_current_release(release: Path | None) -> None:
    """Move the `current` link with one rename, which is atomic even across a power failure."""
    temporary_link = CURRENT.with_suffix(".new")
    temporary_link.unlink(missing_ok=True)
    if release is None:
        CURRENT.unlink(missing_ok=True)
    else:
        temporary_link.symlink_to(release.relative_to(HOME))
        temporary_link.replace(CURRENT)
    sync_path(HOME)


def get_release_history() -> list[Path]:
    """Return the current release and those that rollbacks would reach, newest first."""
    releases: list[Path] = []
    release = resolve_release()
    while release and len(releases) < MAX_RELEASE_COUNT:
        releases.append(release)
        release = resolve_release(release / "previous")
    return releases


def read_release_info(release: Path) -> dict[str, Any]:
    """Return a release's metadata and settings, with None for what cannot be read."""
    info: dict[str, Any] = {"release": int(release.name), "policy": None, "settings": None}
    with suppress(OSError, ValueError):
        metadata = json.loads((release / "release.json").read_bytes())
        info |= {key: metadata.get(key) for key in ("policy", "tilekick", "digest", "unfinished")}
    with suppress(OSError, ValueError):
        info["settings"] = tomllib.loads((release / SETTINGS_FILE).read_text("utf-8-sig"))
    return info


def get_runtime_directory(release: Path) -> Path:
    path = release / "runtime"
    return RUNTIMES / (path.read_text(errors="replace").strip() if path.exists() else "unknown")


def prune_releases() -> None:
    """Delete the releases that no rollback reaches, and the runtimes that only they used."""
    retained = get_release_history()
    retained += [get_runtime_directory(release) for release in retained]
    for path in [*list_releases(), *RUNTIMES.glob("[!.]*")]:
        if path not in retained:
            remove_directory(path)


def remove_directory(directory: Path) -> None:
    shutil.rmtree(directory, ignore_errors=True)
