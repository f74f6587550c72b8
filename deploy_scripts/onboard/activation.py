"""Makes a release the current one, or leaves the robot with its previous release."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from deploy_scripts.onboard.health import wait_until_healthy
from deploy_scripts.onboard.layout import (
    ENABLED,
    SUPERVISOR_VERSION,
    AgentError,
    resolve_release,
    try_lock,
)
from deploy_scripts.onboard.releases import set_current_release
from deploy_scripts.onboard.supervisor_client import (
    disable_supervisor,
    get_supervisor_state,
    open_request,
    start_supervisor,
    stop_supervisor,
    wait_until,
)

BUSY_MESSAGE = "another deploy or command is changing this robot; try again in a moment"


@contextmanager
def lock_installation(wait: bool = False) -> Iterator[None]:
    lock = wait_until(lambda: try_lock("change"), BUSY_MESSAGE) if wait else try_lock("change")
    if lock is None:
        raise AgentError(BUSY_MESSAGE)
    with lock:
        yield


def activate_release(release: Path) -> dict[str, Any]:
    """Run a release, and return its controller's status."""
    return replace_running_release(release) if get_supervisor_state() else start_release(release)


def replace_running_release(release: Path) -> dict[str, Any]:
    """The trial ends with this connection, so the old release also returns if the agent dies."""
    previous = resolve_release()
    try:
        with open_request(do="try", release=release.name):
            status = wait_until_healthy(release)
            set_current_release(release)
            return status
    except (AgentError, OSError) as error:
        if previous is None or previous == release:
            raise AgentError(str(error)) from None
        raise AgentError(f"{error}. {describe_rollback(previous)}") from None


def describe_rollback(previous: Path) -> str:
    try:
        wait_until_healthy(previous, min_uptime_s=0)
    except AgentError as error:
        return f"Release {previous.name} was restored, but also fails: {error}"
    return f"Release {previous.name} is running again"


def start_release(release: Path) -> dict[str, Any]:
    """The supervisor runs from the current release, so here the link must move first."""
    previous, was_enabled = resolve_release(), ENABLED.exists()
    set_current_release(release)
    try:
        start_supervisor()
        return wait_until_healthy(release)
    except (AgentError, OSError):
        set_current_release(previous)
        disable_supervisor()
        if was_enabled:
            ENABLED.touch()
        raise


def upgrade_supervisor(release: Path) -> dict[str, Any] | None:
    """Restart an outdated supervisor from `release`, which is current and has proved healthy.

    Return the new controller's status, or None if the supervisor was up to date.
    """
    state = get_supervisor_state()
    if state is None or state.get("version", 1) >= SUPERVISOR_VERSION:
        return None
    stop_supervisor()
    start_supervisor()
    return wait_until_healthy(release)
