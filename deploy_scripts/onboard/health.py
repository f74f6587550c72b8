"""Health checks of a release: its self-test before it runs, and its status once it does."""

import json
import subprocess
import time
from pathlib import Path
from typing import Any

from deploy_scripts.onboard.layout import AgentError, build_controller_command
from deploy_scripts.onboard.supervisor_client import get_supervisor_state, wait_until

PROGRAM_TIMEOUT_S = 60
START_TIMEOUT_S = 30
MIN_UPTIME_S = 1.0  # How long a new controller must keep running after its first response.


def run_json_program(command: list[str]) -> dict[str, Any]:
    """Run a program of a release, and return the last JSON object that it prints."""
    try:
        result = subprocess.run(
            command,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            errors="replace",
            timeout=PROGRAM_TIMEOUT_S,
        )
    except subprocess.TimeoutExpired:
        raise AgentError(f"timed out after {PROGRAM_TIMEOUT_S} s") from None
    except OSError as error:
        raise AgentError(f"cannot run {command[0]}: {error.strerror}") from None
    json_lines = [line for line in result.stdout.splitlines() if line.startswith("{")]
    if result.returncode or not json_lines:
        last_stderr_line = result.stderr.strip().rpartition("\n")[2]
        raise AgentError(last_stderr_line or f"exit status {result.returncode}")
    return dict(json.loads(json_lines[-1]))


def run_self_test(release: Path) -> None:
    """Load everything and make decisions, without binding a port or moving a joint."""
    try:
        run_json_program([str(release / "python"), "-m", "deploy_scripts.onboard.self_test"])
    except AgentError as error:
        raise AgentError(f"the self-test failed: {error}") from None


def get_controller_status(release: Path, pid: int | None) -> dict[str, Any] | None:
    """Return the status only if process `pid` sent it, as another may have bound the port."""
    try:
        status = run_json_program(build_controller_command(release, "--status"))
    except AgentError:
        return None
    return status if status["pid"] == pid else None


def wait_until_healthy(release: Path, min_uptime_s: float = MIN_UPTIME_S) -> dict[str, Any]:
    """Return the status of the release's controller, once it responds and keeps running."""
    wait_until(
        lambda: (get_supervisor_state() or {}).get("release") == release.name,
        f"the supervisor did not start release {release.name}",
    )
    deadline = time.monotonic() + START_TIMEOUT_S
    while not (status := get_controller_status(release, require_controller_pid())):
        if time.monotonic() > deadline:
            raise AgentError(f"the controller did not answer within {START_TIMEOUT_S} s")
    time.sleep(min_uptime_s)
    require_controller_pid()
    return status


def require_controller_pid() -> int:
    """Return the controller's pid; AgentError if it has crashed or the supervisor has exited."""
    state = get_supervisor_state()
    if state is None:
        raise AgentError("the supervisor has exited")
    if state["crashes"]:
        raise AgentError(f"the controller exited: {state['last_crash']}")
    return int(state["pid"])
