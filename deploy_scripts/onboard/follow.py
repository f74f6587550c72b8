"""Streams the controller's output and decisions as JSON lines, until standard input closes."""

import json
import math
import os
import select
import sys
import tomllib
from contextlib import suppress
from pathlib import Path
from typing import Any

from bridge.client import Client
from bridge.endpoints import DEFAULT_ENDPOINT, get_connect_endpoint
from deploy_scripts.onboard.layout import HOME, LOGS, OUTPUT_PATTERN, SETTINGS_FILE

INITIAL_LINE_COUNT = 10


class OutputReader:
    """Reads the rotating output files incrementally, starting with the newest."""

    def __init__(self) -> None:
        self.offsets = {path: path.stat().st_size for path in list_output_files()[:-1]}

    def read_new_lines(self) -> list[str]:
        lines = []
        for path in list_output_files():
            with suppress(FileNotFoundError), path.open("rb") as file:  # Rotation deletes files.
                file.seek(self.offsets.get(path, 0))
                lines += file.read().decode(errors="replace").splitlines()
                self.offsets[path] = file.tell()
        return lines


def list_output_files() -> list[Path]:
    return sorted(LOGS.glob(OUTPUT_PATTERN))


def format_decision(decision: dict[str, Any]) -> str:
    if decision["action"] == "hold":
        return f"hold: {decision['reason']}"
    x, y = decision["target"]
    return (
        f"{decision['intent']}: {decision['kick']} at {math.degrees(decision['direction']):.0f}° "
        f"to ({x:.2f}, {y:.2f}), value {decision['value']:+.3f}"
    )


def send_lines(*lines: str) -> None:
    for line in lines:
        print(json.dumps({"line": line}))


def main() -> None:
    settings = tomllib.loads(Path(SETTINGS_FILE).read_text("utf-8-sig"))
    os.chdir(HOME)  # The controller's working directory, for a relative ipc:// path.
    endpoint = get_connect_endpoint(settings.get("bind", DEFAULT_ENDPOINT))
    reader, last_plan = OutputReader(), None
    send_lines(*reader.read_new_lines()[-INITIAL_LINE_COUNT:])
    with Client(endpoint, "monitor") as client:
        while not select.select([sys.stdin], [], [], 0)[0]:
            message = client.receive(0.2) or {}
            send_lines(*reader.read_new_lines())
            plan = message.get("id", message.get("reason"))
            if message.get("type") == "decision" and plan != last_plan:
                last_plan = plan
                send_lines(format_decision(message))


if __name__ == "__main__":
    main()
