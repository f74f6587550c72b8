"""A robot's system as bootstrap.sh reports it, and the runtime's requirements."""

import re
from dataclasses import dataclass

MIN_KERNEL_VERSION = (3, 2)  # Required by the runtime's glibc.
RUNTIME_MEGABYTES = 130  # Unpacked and compiled, with one release.
SERVE_HINT = "Run the controller on a PC instead, with `tilekick serve`"


@dataclass(frozen=True)
class SystemInfo:
    machine: str
    kernel: str
    free_kilobytes: int | None
    naoqi: bool
    robocup_mode: bool

    def get_incompatibility(self) -> str | None:
        """Accept i686: a 64-bit kernel may report that machine name to 32-bit programs."""
        if not re.fullmatch("x86_64|i.86", self.machine):
            return f"its processor is {self.machine}, and the runtime is for x86-64. {SERVE_HINT}"
        if tuple(map(int, re.findall(r"\d+", self.kernel)[:2])) < MIN_KERNEL_VERSION:
            return (
                f"this looks like a NAO V5 or older (Linux {self.kernel}, {self.machine}), "
                f"where the runtime cannot start. {SERVE_HINT}"
            )
        return None

    def get_space_error(self, required_megabytes: int) -> str | None:
        if self.free_kilobytes is None or self.free_kilobytes >= required_megabytes * 1024:
            return None
        return (
            f"not enough space: {self.free_kilobytes // 1024} MB are free in the robot's home, "
            f"and {required_megabytes} MB are needed. Delete files there; "
            "~/.tilekick/logs/* can go once `tilekick logs` has fetched them"
        )
