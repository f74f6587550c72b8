"""Handles the host's requests, one JSON line each. It imports only the standard library."""

import base64
import json
import os
import sys
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path
from typing import Any

from deploy_scripts.onboard.activation import (
    activate_release,
    lock_installation,
    upgrade_supervisor,
)
from deploy_scripts.onboard.autostart import enable_autostart, get_boot_method
from deploy_scripts.onboard.health import get_controller_status, run_json_program, run_self_test
from deploy_scripts.onboard.layout import (
    ENABLED,
    HOME,
    POLICY_FILE,
    SETTINGS_FILE,
    AgentError,
    resolve_release,
)
from deploy_scripts.onboard.log_transfer import read_missing_chunks
from deploy_scripts.onboard.manifest import find_damaged_files
from deploy_scripts.onboard.releases import (
    get_release_history,
    get_runtime_directory,
    prune_releases,
    read_release_info,
    remove_directory,
    set_current_release,
    sync_release,
    unpack_release,
    write_bytecode_manifest,
)
from deploy_scripts.onboard.supervisor_client import disable_supervisor, get_supervisor_state

Response = dict[str, Any]


def send_event(**event: Any) -> None:
    """Ignore write errors, so that a change is completed or undone even without the host."""
    line = json.dumps(event).encode() + b"\n"
    with suppress(OSError):
        while line:
            line = line[os.write(1, line) :]


def require_current_release() -> Path:
    release = resolve_release()
    if release is None:
        raise AgentError("nothing is deployed there; run `tilekick deploy`")
    return release


def get_installed_release() -> Response:
    if release := resolve_release():
        return read_release_info(release)
    return {"release": None, "policy": None, "settings": {}}


def get_status(controller: Response | None = None) -> Response:
    """Pass `controller`, the controller's own status, if it has just been queried."""
    release, supervisor = require_current_release(), get_supervisor_state() or {}
    if controller is None and supervisor.get("pid"):
        release = release.with_name(supervisor["release"])  # Differs from `current` in a trial.
        controller = get_controller_status(release, supervisor["pid"])
    return read_release_info(release) | {
        "running": controller is not None,
        "stopped": not ENABLED.exists(),
        "supervised": bool(supervisor),
        "crashes": supervisor.get("crashes", 0),
        "last_crash": supervisor.get("last_crash"),
        "earlier_releases": [int(earlier.name) for earlier in get_release_history()[1:]],
        "starts_at_boot": get_boot_method(),
        "controller": controller,
    }


def install_release(archive: str, digest: str, expected_release: int | None) -> Response:
    """`expected_release` is the release whose settings and policy the host has carried over."""
    with lock_installation():
        before = get_installed_release()
        if before["release"] != expected_release:
            raise AgentError("another deploy has just changed this robot; try again")
        if before.get("digest") == digest and not find_damaged_files(require_current_release()):
            return ensure_running() | {"before": before}
        send_event(step="verifying the release")
        release = unpack_release(base64.b64decode(archive))
        try:
            send_event(step="running the self-test")
            with ThreadPoolExecutor(1) as executor:  # fsync is slow on flash memory.
                sync_future = executor.submit(sync_release, release)
                run_self_test(release)
                sync_future.result()
            send_event(step="switching, and checking health")
            controller = activate_release(release)
        except (AgentError, OSError):
            remove_directory(release)
            raise
        with suppress(OSError):  # The release is running; `starts_at_boot` shows the result.
            enable_autostart()
        controller = upgrade_supervisor(release) or controller
        prune_releases()
        return get_status(controller) | {"before": before}


def ensure_running() -> Response:
    status = get_status()
    return status if status["running"] else get_status(activate_release(require_current_release()))


def start_controller() -> Response:
    with lock_installation():
        return ensure_running()


def stop_controller() -> Response:
    with lock_installation(wait=True):
        disable_supervisor()
        return get_status()


def roll_back_release() -> Response:
    with lock_installation():
        release, before = require_current_release(), get_installed_release()
        previous = resolve_release(release / "previous")
        if previous is None:
            raise AgentError(f"there is no release before {release.name} to return to")
        send_event(step="running the self-test")
        run_self_test(previous)
        if not ENABLED.exists():
            set_current_release(previous)
            return get_status() | {"before": before}
        send_event(step="switching, and checking health")
        return get_status(activate_release(previous)) | {"before": before}


def verify_runtime(just_unpacked: bool) -> Response:
    if just_unpacked:
        write_bytecode_manifest(Path(sys.prefix))
    return {"damaged": find_damaged_files(Path(sys.prefix))}


def collect_diagnostics() -> Response:
    release = require_current_release()
    damaged = find_damaged_files(get_runtime_directory(release)) + find_damaged_files(release)
    damaged = [name for name in damaged if name != SETTINGS_FILE]  # Users may edit the settings.
    url = (read_release_info(release)["settings"] or {}).get("naoqi", {}).get("url")
    command = [str(release / "python"), "-m", "robot.naoqi.probe"]
    try:
        probe = run_json_program([*command, url] if url else command)
    except AgentError as error:
        probe = {"naoqi": False, "error": str(error)}
    return get_status() | {"damaged": damaged, "probe": probe}


def send_logs(fingerprints: dict[str, list[int]]) -> Response:
    for event in read_missing_chunks(fingerprints):
        send_event(**event)
    return {}


def read_policy() -> Response:
    """Return the policy file that the controller loads; edited settings may name another one."""
    release = require_current_release()
    name = (read_release_info(release)["settings"] or {}).get("policy", POLICY_FILE)
    path = release / Path(str(name)).expanduser()
    return {"policy": base64.b64encode(path.read_bytes()).decode()}


def exec_module(module: str, arguments: list[str]) -> Response:
    os.chdir(require_current_release())
    send_event(result={})
    os.execv("./python", ["./python", "-u", "-m", module, *arguments])


HANDLERS: dict[str, Callable[..., Response]] = {
    "installed": get_installed_release,
    "status": get_status,
    "install": install_release,
    "start": start_controller,
    "stop": stop_controller,
    "rollback": roll_back_release,
    "verify_runtime": verify_runtime,
    "diagnostics": collect_diagnostics,
    "logs": send_logs,
    "policy": read_policy,
    "run": exec_module,
}


def main() -> None:
    os.chdir(HOME)
    send_event(runtime=Path(sys.prefix).name)
    for line in sys.stdin.buffer:
        if not line.endswith(b"\n"):
            return  # The connection closed in the middle of a request.
        parameters = json.loads(line)
        try:
            send_event(result=HANDLERS[parameters.pop("request")](**parameters))
        except (AgentError, OSError) as error:
            send_event(error=str(error))
