"""Keeps copies of a robot's logs on the host. A fetch appends to them, and never loses data."""

import base64
import itertools
import re
import zlib
from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from deploy_scripts.agent_client import ProgressCallback, connect_agent
from deploy_scripts.onboard.manifest import compute_fingerprint
from deploy_scripts.ssh.client import SshClient
from strategy.support.errors import UserError
from strategy.support.files import lock_output_path

PORTABLE_FILE_NAME = re.compile(r"\w[\w.-]*", re.ASCII)


@dataclass
class FetchReport:
    directory: Path
    byte_count: int = 0
    updated_files: set[str] = field(default_factory=set)
    archived_files: list[Path] = field(default_factory=list)
    skipped_files: dict[str, str] = field(default_factory=dict)  # The reason, by name.


def get_directory_name(robot_name: str) -> str:
    """Return one path component that is valid on every host's file system."""
    return re.sub(r"[^\w.@-]+|^\.", "_", robot_name)


def check_distinct_directories(robot_names: Iterable[str]) -> None:
    """Compare without case, as the file systems of macOS and Windows do."""
    owners: dict[str, str] = {}
    for name in robot_names:
        directory_name = get_directory_name(name)
        if (owner := owners.setdefault(directory_name.casefold(), name)) != name:
            raise UserError(
                f"{owner} and {name} would share the log directory {directory_name}; "
                "fetch them separately, with a different --out"
            )


def fetch_logs(
    ssh: SshClient, host: str, directory: Path, on_progress: ProgressCallback
) -> FetchReport:
    with connect_agent(ssh, host) as agent:
        directory.mkdir(parents=True, exist_ok=True)
        with lock_output_path(directory / "logs"):
            events = agent.stream_events("logs", fingerprints=compute_fingerprints(directory))
            return store_chunks(events, directory, on_progress)


def compute_fingerprints(directory: Path) -> dict[str, list[int]]:
    paths = filter(Path.is_file, directory.glob("[!.]*"))
    return {path.name: compute_fingerprint(path.read_bytes()) for path in paths}


def store_chunks(
    events: Iterable[dict[str, Any]], directory: Path, on_progress: ProgressCallback
) -> FetchReport:
    """An interrupted copy is a prefix of the log, so it replays and the next fetch resumes it."""
    report = FetchReport(directory)
    for event in events:
        if (name := event.get("name")) is None:
            continue
        if "skipped" in event or not PORTABLE_FILE_NAME.fullmatch(name):
            report.skipped_files[name] = event.get("skipped", "its name is not portable")
            continue
        on_progress(f"fetching {name}")
        path, offset = directory / name, event["offset"]
        chunk = zlib.decompress(base64.b64decode(event["chunk"]))
        if offset == 0 and path.exists() and path.stat().st_size:
            report.archived_files.append(archive_copy(path))
        with path.open("r+b" if offset else "wb") as file:
            file.seek(offset)
            file.write(chunk)
        report.updated_files.add(name)
        report.byte_count += len(chunk)
    return report


def archive_copy(path: Path) -> Path:
    """Move a copy away, as the robot has a different log of that name, such as after a reflash."""
    candidates = (path.parent / f"earlier-{number}" / path.name for number in itertools.count(1))
    destination = next(candidate for candidate in candidates if not candidate.exists())
    destination.parent.mkdir(exist_ok=True)
    return path.rename(destination)
