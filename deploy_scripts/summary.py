"""Formats robots' statuses as text. A status may come from a release of any version."""

import json
from collections.abc import Callable, Iterator, Sequence
from typing import Any

from deploy_scripts.onboard.layout import FIXED_SETTINGS
from deploy_scripts.parallel import RobotResult

type Status = dict[str, Any]

NO_AUTOSTART_MESSAGE = "It will not start at boot; `tilekick doctor` says what to do"


def print_summary[Value](
    results: Sequence[RobotResult[Value]], format_lines: Callable[[Value], list[str]]
) -> int:
    """Print a paragraph for each robot, and return the command's exit status."""
    width = max(len(result.robot.name) for result in results) + 2
    for result in results:
        lines = [f"FAILED: {result.error}"] if result.value is None else format_lines(result.value)
        print(result.robot.name.ljust(width) + f"\n{'':{width}}".join(lines))
    failed = [result.robot.name for result in results if result.value is None]
    if failed and len(results) > 1:
        print(f"{len(failed)} of {len(results)} robots failed: {', '.join(failed)}")
    return 1 if failed else 0


def format_run_state(status: Status) -> str:
    if status["running"]:
        return "running"
    if status["stopped"]:
        return "stopped"
    if status["crashes"]:
        return "CRASHING"
    return "NOT ANSWERING" if status["supervised"] else "NOT RUNNING"


def format_short_status(status: Status) -> list[str]:
    # Files that were edited on the robot can make the running policy differ from the deployed one.
    policy = (status["controller"] or status)["policy"]
    lines = [f"{format_run_state(status)}: release {status['release']}, policy {policy}"]
    before = status.get("before", {})
    if before.get("release") == status["release"]:
        lines[0] += " (unchanged)"
    elif status.get("policy_kept"):
        lines[0] += " (kept)"
    elif before.get("policy") not in (None, policy):
        lines[0] += f" (in place of {before['policy']})"
    if unfinished := status.get("unfinished"):
        lines.append(f"the policy is UNFINISHED: {unfinished}")
    settings = list(format_settings(status["settings"] or {}))
    if status["settings"] is None:
        lines.append("settings: unreadable")
    elif settings:
        lines.append(f"settings: {' '.join(settings)}")
    old_settings = format_settings(before.get("settings") or {})
    if replaced := [setting for setting in old_settings if setting not in settings]:
        lines.append(f"no longer set: {' '.join(replaced)}")
    if not (status["starts_at_boot"] or status["stopped"]):
        lines.append(NO_AUTOSTART_MESSAGE)
    return lines


def format_settings(settings: dict[str, Any], prefix: str = "") -> Iterator[str]:
    """Yield KEY=VALUE with dotted keys, except for the values that every release has."""
    for key, value in settings.items():
        if isinstance(value, dict):
            yield from format_settings(value, f"{prefix}{key}.")
        elif (prefix + key, value) not in FIXED_SETTINGS.items():
            yield f"{prefix}{key}={json.dumps(value, ensure_ascii=False)}"


def format_full_status(status: Status) -> list[str]:
    headline, *lines = format_short_status(status)
    if controller := status["controller"]:
        headline += f", up {format_duration(controller['uptime'])}"
        lines = format_controller_status(controller) + lines
    if status["crashes"]:
        lines.append(f"crashes: {status['crashes']}; the last: {status['last_crash']}")
    return [headline, *lines]


def format_controller_status(controller: Status) -> list[str]:
    state, input_age = controller["state"], controller["last_input"]
    activity = "playing" if state == "kick" else f"holding ({state})"
    if input_age is None:
        activity += ", no input yet"
    else:
        activity += f", last input {format_duration(input_age)} ago"
    metrics = f"{controller['decisions']:,} decisions"
    if latency := controller["decision_ms"]:
        metrics += f", median {latency['median']:.2f} ms, p99 {latency['p99']:.2f} ms"
    lines = [activity, f"{metrics}; {controller['memory_mb']:.0f} MB of memory"]
    if senders := controller.get("game_controllers"):
        lines.append(f"GameController: {', '.join(map(format_game_controller, senders))}")
    if controller["log"] != "ok":
        lines.append(f"log: {controller['log']}")
    elif log_error := controller.get("log_error"):
        lines.append(f"log: some records were lost earlier: {log_error}")
    if detail := controller["detail"]:
        lines.append(format_actuator_detail(detail))
    return lines


def format_actuator_detail(detail: Status) -> str:
    if "naoqi" not in detail:
        return f"actuator: {' '.join(format_settings(detail))}"
    parts = [f"{detail['kicks']} kicks"]
    if detail["battery"] is not None:
        parts.append(f"battery {detail['battery']}%")
    if detail["halted"]:
        parts.append(f"standing still: {detail['halted']}")
    return f"NAOqi: {', '.join(parts)}"


def format_game_controller(sender: Status) -> str:
    state = "playing" if sender["playing"] else "not playing"
    return f"{sender['address']} ({'ignored' if sender['ignored'] else state})"


def format_duration(seconds: float) -> str:
    if seconds < 120:
        return f"{seconds:.1f} s" if seconds < 10 else f"{seconds:.0f} s"
    hours, minutes = divmod(round(seconds / 60), 60)
    return f"{hours} h {minutes} min" if hours else f"{minutes} min"
