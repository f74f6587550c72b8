"""Say what is wrong with robots, and what to do. It changes nothing and moves nothing."""

import argparse

from deploy_scripts.diagnostics import diagnose_robot
from deploy_scripts.inventory import select_robots
from deploy_scripts.options import add_robot_options
from deploy_scripts.parallel import run_on_robots
from deploy_scripts.summary import print_summary


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_robot_options(parser)


def run_command(arguments: argparse.Namespace) -> int:
    results = run_on_robots(
        select_robots(arguments.hosts),
        lambda ssh, robot, _: diagnose_robot(ssh, robot.host),
        arguments.ssh_config,
    )
    exit_status = print_summary(
        results, lambda findings: [f"{level:8} {text}" for level, text in findings]
    )
    levels = {finding.level for result in results for finding in result.value or ()}
    return exit_status or int("problem" in levels)
