"""Starts a controller as a process of its own, for programs on the host."""

import os
import subprocess
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import NamedTuple

from strategy.support.errors import UserError

# -P: a `robot` package in the working directory must not shadow ours.
DEFAULT_LAUNCHER = (sys.executable, "-P", "-m", "robot")


class ControllerProcess(NamedTuple):
    endpoint: str
    process: subprocess.Popen[str]


@contextmanager
def start_controller_process(
    *flags: str | os.PathLike[str], launcher: Sequence[str] = DEFAULT_LAUNCHER
) -> Iterator[ControllerProcess]:
    """Take the flags of `tilekick serve`; without `--bind`, use a free port on this machine."""
    command = [*launcher, "--bind", "tcp://127.0.0.1:*", *flags]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
        try:
            assert process.stdout
            words = process.stdout.readline().split()
            if words[:2] != ["listening", "on"]:
                raise UserError("the controller did not start")
            yield ControllerProcess(words[2], process)
        finally:
            process.terminate()
            try:
                process.wait(30)
            except subprocess.TimeoutExpired:
                process.kill()
