"""The robot's install layout. Every later version must be able to read it.

~/.tilekick/
    runtimes/NAME/      a Python and its libraries
    releases/NUMBER/    code, policy and settings; `previous` links to the preceding release
    current             links to the active release, which also starts at boot
    enabled             exists unless `tilekick stop` has stopped the controller
    logs/               the controller's logs and its printed output
"""

import os
from pathlib import Path
from typing import IO

HOME = Path.home() / ".tilekick"
RUNTIMES = HOME / "runtimes"
RELEASES = HOME / "releases"
CURRENT = HOME / "current"
ENABLED = HOME / "enabled"
LOGS = HOME / "logs"
OUTPUT_PATTERN = "output-*.txt"
POLICY_FILE = "deployed.policy"
SETTINGS_FILE = "settings.toml"
FIXED_SETTINGS = {"policy": POLICY_FILE, "log": "../../logs"}  # Relative to the release.
SOCKET = "supervisor.socket"  # Relative to HOME, as a Unix socket's path is limited to 107 bytes.
SUPERVISOR_VERSION = 2  # A deployment restarts a running supervisor of a lower version.


class AgentError(Exception):
    """A failure on the robot, whose message the host shows to the user."""


def resolve_release(link: Path = CURRENT) -> Path | None:
    """Return the release directory that the symlink `link` points to, if both exist."""
    release = RELEASES / link.readlink().name if link.is_symlink() else None
    return release if release and release.is_dir() else None


def build_controller_command(release: Path, *flags: str) -> list[str]:
    settings = release / SETTINGS_FILE
    return [str(release / "python"), "-m", "robot", "--settings", str(settings), *flags]


def try_lock(name: str) -> IO[bytes] | None:
    """Return a file that holds the lock until it is closed, or None if the lock is taken."""
    file = (HOME / f"{name}.lock").open("ab")
    try:
        os.lockf(file.fileno(), os.F_TLOCK, 0)
    except (BlockingIOError, PermissionError):
        file.close()
        return None
    return file
