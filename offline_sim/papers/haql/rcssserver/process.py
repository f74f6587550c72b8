"""Checks, starts and stops the user's rcssserver."""

import os
import re
import shutil
import socket
import subprocess
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import NamedTuple

from strategy.support.errors import UserError

MAJOR_VERSION = 19
HOST = "127.0.0.1"
INSTRUCTIONS_URL = "https://github.com/rcsoccersim/rcssserver"
VERSION_TIMEOUT_S = 30
EXIT_TIMEOUT_S = 2
UNUSED_SENSOR_PERIOD_MS = 30_000
# Physics and rules keep the server's defaults.
OPTIONS = {
    "synch_mode": "true",
    "coach_w_referee": "true",
    "half_time": -1,  # No time limit.
    "game_logging": "false",
    "text_logging": "false",
    # The state comes from the trainer, and the players' sensors cost most of the server's time.
    "sense_body_step": UNUSED_SENSOR_PERIOD_MS,
    "send_step": UNUSED_SENSOR_PERIOD_MS,
}
# The server runs forever without clients. This kills its process group when standard input closes,
# which also happens if tilekick itself is killed.
WATCHDOG_COMMAND = ("/bin/sh", "-c", "read line; kill -s KILL 0")


class ServerError(UserError):
    """The server cannot be started, or stopped responding."""


class Installation(NamedTuple):
    executable: Path  # Absolute.
    version: str


class Ports(NamedTuple):
    """The fields are the server's option names."""

    port: int
    coach_port: int
    olcoach_port: int


class Server(NamedTuple):
    process: subprocess.Popen[bytes]
    ports: Ports
    log_path: Path

    def read_log(self) -> str:
        return self.log_path.read_text(errors="replace")

    def describe_exit(self) -> str | None:
        """Return why the server exited, or None if it is still running."""
        try:
            status = self.process.wait(EXIT_TIMEOUT_S)
        except subprocess.TimeoutExpired:
            return None
        if status < 0:
            return f"rcssserver was killed by signal {-status}"
        log = self.read_log()
        if failure := re.search(r"Error initializing sockets: port=(\d+)\. (.*)", log):
            return f"rcssserver cannot bind UDP port {failure[1]}: {failure[2]}"
        return f"rcssserver exited with status {status}{format_error_line(log)}"


def format_error_line(output: str) -> str:
    """Return the end of a message: the last line that reports an error, or else the last line."""
    lines = output.strip().splitlines()
    errors = [line for line in lines if re.search(r"\berror\b", line, re.IGNORECASE)]
    return "".join(f": {line.strip()[:200]}" for line in (errors or lines)[-1:])


def build_environment(directory: str) -> dict[str, str]:
    """Keep the server from reading or writing the user's own configuration files."""
    return os.environ | {"HOME": directory, "RCSS_CONF_DIR": directory}


def find_server(path: str) -> Installation:
    """Check the server at `path`, or of that name on PATH."""
    if (found := shutil.which(os.path.expanduser(path))) is None:
        raise ServerError(
            f"--rcssserver {path} is not an executable file; build one from {INSTRUCTIONS_URL}"
        )
    executable = Path(found).absolute()
    try:
        with tempfile.TemporaryDirectory() as directory:
            result = subprocess.run(
                [executable, "help"],
                stdin=subprocess.DEVNULL,
                capture_output=True,
                errors="replace",
                cwd=directory,
                env=build_environment(directory),
                timeout=VERSION_TIMEOUT_S,
                check=False,
            )
    except (OSError, subprocess.TimeoutExpired) as error:
        raise ServerError(f"cannot run --rcssserver {path}: {error}") from error
    if not (banner := re.search(r"^rcssserver-((\d+)\.\S+)", result.stdout, re.MULTILINE)):
        raise ServerError(
            f"--rcssserver {path} printed no rcssserver version{format_error_line(result.stderr)}"
        )
    if int(banner[2]) != MAJOR_VERSION:
        raise ServerError(
            f"--rcssserver {path} is version {banner[1]}; version {MAJOR_VERSION} is required"
        )
    return Installation(executable, banner[1])


def find_free_ports() -> Ports:
    with ExitStack() as stack:
        sockets = [stack.enter_context(socket.socket(type=socket.SOCK_DGRAM)) for _ in range(3)]
        for reserved in sockets:
            reserved.bind((HOST, 0))
        return Ports(*(reserved.getsockname()[1] for reserved in sockets))


@contextmanager
def start_server(executable: Path) -> Iterator[Server]:
    """Run a server on free ports, in a temporary directory, until the context exits.

    The server has no option for its random seed, which it takes from the clock.
    """
    ports = find_free_ports()
    options = OPTIONS | ports._asdict()
    with ExitStack() as stack:
        directory = stack.enter_context(tempfile.TemporaryDirectory(prefix="tilekick-rcssserver-"))
        log_path = Path(directory, "output.log")
        watchdog = stack.enter_context(
            subprocess.Popen(WATCHDOG_COMMAND, stdin=subprocess.PIPE, process_group=0)
        )
        with log_path.open("wb") as log:
            process = subprocess.Popen(
                [executable, *(f"server::{name}={value}" for name, value in options.items())],
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
                cwd=directory,
                env=build_environment(directory),
                process_group=watchdog.pid,
            )
        stack.callback(process.wait)
        stack.callback(process.kill)
        yield Server(process, ports, log_path)
