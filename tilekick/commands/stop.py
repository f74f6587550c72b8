"""Stop the controller on robots. It stays stopped, even after a reboot, until started."""

import argparse

from deploy_scripts.options import add_robot_options
from deploy_scripts.summary import ask_each, brief, print_summary


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_robot_options(parser)


def run_command(arguments: argparse.Namespace) -> int:
    return print_summary(ask_each(arguments, "stop"), brief)
