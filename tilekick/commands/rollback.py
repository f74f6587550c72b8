"""Return robots to their previous release: its code, its policy and its settings."""

import argparse

from deploy_scripts.inventory import select_robots
from deploy_scripts.options import add_robot_options
from deploy_scripts.parallel import send_request_to_robots
from deploy_scripts.summary import format_short_status, print_summary


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_robot_options(parser)


def run_command(arguments: argparse.Namespace) -> int:
    results = send_request_to_robots(
        select_robots(arguments.hosts), "rollback", arguments.ssh_config
    )
    return print_summary(results, format_short_status)
