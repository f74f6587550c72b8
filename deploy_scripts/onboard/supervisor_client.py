"""Starts and stops the supervisor, and sends it requests over its Unix socket."""

import json
import socket
import subprocess
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

from deploy_scripts.onboard.autostart import (
    SUPERVISOR_MODULE,
    UNIT_FILE,
    enable_autostart,
    run_systemctl,
)
from deploy_scripts.onboard.layout import CURRENT, ENABLED, SOCKET, AgentError, try_lock
from deploy_scripts.onboard.releases import sync_path

TIMEOUT_S = 60  # Above the supervisor's timeout for stopping a controller.


@contextmanager
def open_request(**message: Any) -> Iterator[dict[str, Any]]:
    """Yield the supervisor's response, and stay connected until the block ends."""
    with socket.socket(socket.AF_UNIX) as connection:
        connection.settimeout(TIMEOUT_S)
        connection.connect(SOCKET)
        connection.sendall(json.dumps(message).encode() + b"\n")
        with connection.makefile("rb") as responses:
            response = responses.readline()
        if not response:
            raise ConnectionResetError("the supervisor has exited")
        yield json.loads(response)


def get_supervisor_state() -> dict[str, Any] | None:
    """Return the supervisor's release, controller pid and crashes; None if it is not running."""
    try:
        with open_request(do="state") as response:
            return response
    except (FileNotFoundError, ConnectionError):
        return None


def start_supervisor() -> None:
    ENABLED.touch()
    sync_path(ENABLED.parent)
    if enable_autostart() == "systemd":
        result = run_systemctl("restart", UNIT_FILE.name)
        if result.returncode:
            raise AgentError(f"systemd cannot start {UNIT_FILE.name}: {result.stderr.strip()}")
    else:
        subprocess.Popen(
            [CURRENT / "python", "-m", SUPERVISOR_MODULE],
            stdin=subprocess.DEVNULL,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
            start_new_session=True,
        )
    wait_until(get_supervisor_state, f"the supervisor did not start within {TIMEOUT_S} s")


def disable_supervisor() -> None:
    """Stop the supervisor and its controller, and keep them from starting at boot."""
    ENABLED.unlink(missing_ok=True)
    sync_path(ENABLED.parent)
    stop_supervisor()


def stop_supervisor() -> None:
    if get_supervisor_state():
        with open_request(do="stop"):
            pass
    wait_until(has_supervisor_exited, f"the controller did not stop within {TIMEOUT_S} s")


def has_supervisor_exited() -> bool:
    if lock := try_lock("supervisor"):
        lock.close()
    return lock is not None


def wait_until(condition: Callable[[], Any], timeout_message: str) -> Any:
    """Poll `condition` until it returns a true value, and return that value."""
    deadline = time.monotonic() + TIMEOUT_S
    while not (result := condition()):
        if time.monotonic() > deadline:
            raise AgentError(timeout_message)
        time.sleep(0.02)
    return result
