"""Fetch robots' logs, for `tilekick replay`; or follow their output and decisions."""

import argparse
import logging
import math
import sys
from pathlib import Path
from typing import NoReturn

from deploy_scripts.inventory import Robot, select_robots
from deploy_scripts.log_sync import (
    FetchReport,
    check_distinct_directories,
    fetch_logs,
    get_directory_name,
)
from deploy_scripts.options import add_robot_options
from deploy_scripts.parallel import run_on_robots
from deploy_scripts.remote import run_module
from deploy_scripts.ssh.client import SshClient
from deploy_scripts.summary import print_summary
from strategy.support.errors import UserError

logger = logging.getLogger(__name__)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_robot_options(parser)
    mode = parser.add_mutually_exclusive_group()
    mode.add_argument(
        "--out",
        type=Path,
        default=Path("logs"),
        metavar="DIRECTORY",
        help="where to keep a subdirectory for each robot (default: logs)",
    )
    mode.add_argument(
        "-f", "--follow", action="store_true", help="print output and plans as they come"
    )


def run_command(arguments: argparse.Namespace) -> int:
    robots = select_robots(arguments.hosts)
    if arguments.follow:
        run_on_robots(robots, follow_robot, arguments.ssh_config, live_progress=False)
        return 1  # Every connection has failed; otherwise only Ctrl-C ends it.
    check_distinct_directories(robot.name for robot in robots)
    results = run_on_robots(
        robots,
        lambda ssh, robot, on_progress: fetch_logs(
            ssh, robot.host, arguments.out / get_directory_name(robot.name), on_progress
        ),
        arguments.ssh_config,
    )
    return print_summary(results, format_fetch_report)


def format_fetch_report(report: FetchReport) -> list[str]:
    if file_count := len(report.updated_files):
        files = "1 file" if file_count == 1 else f"{file_count} files"
        kilobytes = math.ceil(report.byte_count / 1000)
        headline = f"fetched {kilobytes:,} KB into {files} in {report.directory}"
    else:
        headline = f"nothing new for {report.directory}"
    return [
        headline,
        *(
            f"the robot has a different {path.name}; your older copy is now {path}"
            for path in report.archived_files
        ),
        *(f"NOT FETCHED: {name!r}: {reason}" for name, reason in report.skipped_files.items()),
    ]


def follow_robot(ssh: SshClient, robot: Robot, _: object) -> NoReturn:
    try:
        with run_module(ssh, robot.host, "deploy_scripts.onboard.follow") as channel:
            while True:
                sys.stdout.write(f"{robot.name}: {channel.receive(math.inf)['line']}\n")
                sys.stdout.flush()
    except UserError as error:
        if not ssh.closed:
            logger.error("%s: FAILED: %s", robot.name, error)
        raise
