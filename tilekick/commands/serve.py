"""Run the controller: localization, vision and game state in, kick commands out."""

import argparse
import sys
from importlib.util import find_spec

from robot import main
from robot.main import add_arguments
from robot.settings import parse_settings

__all__ = ["add_arguments", "run_command"]

USES_LOGGING = False  # It costs memory, so robot.main loads it only when needed.


def run_command(arguments: argparse.Namespace) -> None:
    needs_qi = not arguments.status and parse_settings(arguments).actuation == "naoqi"
    if needs_qi and not find_spec("qi"):
        from deploy_scripts.qi_runtime import exec_module

        exec_module("robot", sys.argv[2:])  # Replaces this process.
    main.run_command(arguments)
