"""Show what robots are running: release, policy, uptime, decision times and last input."""

import argparse
import json

from deploy_scripts.inventory import select_robots
from deploy_scripts.options import add_robot_options
from deploy_scripts.parallel import send_request_to_robots
from deploy_scripts.summary import format_full_status, print_summary


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_robot_options(parser)
    parser.add_argument("--json", action="store_true", help="print a list of one object per robot")


def run_command(arguments: argparse.Namespace) -> int:
    results = send_request_to_robots(select_robots(arguments.hosts), "status", arguments.ssh_config)
    if not arguments.json:
        return print_summary(results, format_full_status)
    statuses = [
        {"name": result.robot.name, "host": result.robot.host}
        | (result.value or {"running": False, "policy": None, "error": result.error})
        for result in results
    ]
    print(json.dumps(statuses, indent=2))
    return int(any("error" in status for status in statuses))
