"""The `tilekick` command. Only the subcommand that was asked for is imported."""

import argparse
import io
import os
import sys
from importlib import import_module
from types import ModuleType

from strategy.support.errors import UserError
from tilekick import __version__

COMMANDS = {
    "demo": "train a policy, measure it, and play a match over the bridge",
    "profile": "start a profile for your own field and kicks",
    "kick": "have a deployed robot kick, and note where the ball stopped",
    "calibrate": "fit a profile's kicks to measurements",
    "train": "learn a policy in the simulator",
    "learn": "learn a policy in your own simulator, over the protocol",
    "evaluate": "measure goals for and against, with confidence intervals",
    "tune": "search for better learning and tiling settings",
    "explain": "draw why a policy chooses what it does",
    "decide": "answer situations given as JSON Lines",
    "serve": "run the controller",
    "play": "simulate a match whose decisions go over the bridge",
    "replay": "rerun a controller's log",
    "deploy": "put a policy on robots over SSH",
    "status": "show what robots are running",
    "start": "start the controller on robots",
    "stop": "stop the controller on robots",
    "logs": "fetch or follow robots' logs",
    "rollback": "return robots to their previous release",
    "doctor": "say what is wrong with robots, and what to do",
    "rest": "crouch robots and switch their motors off",
    "check-nao": "run the first-day checks on a deployed robot, and write a report",
    "virtual-nao": "play the one-robot game on a virtual NAO, or serve one",
    "reproduce": "rerun the experiments of the two papers behind tilekick",
}
INTERRUPTED = 130  # What a shell reports after Ctrl-C.


def main(argv: list[str] | None = None) -> int:
    argv = sys.argv[1:] if argv is None else argv
    if not argv or argv[0] not in COMMANDS:
        build_main_parser().parse_args(argv or ["--help"])
    name = argv[0]
    if isinstance(sys.stdout, io.TextIOWrapper) and sys.stdout.errors == "strict":
        sys.stdout.reconfigure(errors="backslashreplace")  # For names outside the locale.
    try:
        command = import_command(name)
        parser = argparse.ArgumentParser(
            f"tilekick {name}", description=command.__doc__, formatter_class=create_help_formatter
        )
        command.add_arguments(parser)
        arguments = parser.parse_args(argv[1:])
        if not getattr(command, "USES_LOGGING", True):  # The import would slow its start.
            return command.run_command(arguments) or 0
        from tilekick.log_output import log_to_stderr

        with log_to_stderr():
            return command.run_command(arguments) or 0
    except BrokenPipeError:
        # The reader has left, as `head` does; Python would complain again when it flushes.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 1
    except OSError as error:
        cause = f"{error.filename}: {error.strerror}" if error.filename else str(error)
    except UserError as error:
        cause = str(error)
    except KeyboardInterrupt:
        return INTERRUPTED
    print(f"tilekick {name}: {cause}", file=sys.stderr)
    return 1


def import_command(name: str) -> ModuleType:
    return import_module(f"tilekick.commands.{name.replace('-', '_')}")


def create_help_formatter(prog: str) -> argparse.HelpFormatter:
    """argparse would ask shutil for the width, whose import costs the controller 0.5 MB."""
    columns = os.get_terminal_size().columns if os.isatty(1) else 0
    return argparse.HelpFormatter(prog, width=(columns or 80) - 2)


def build_main_parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        "tilekick", description="Learn which kick a NAO should make, and pick it on the robot."
    )
    parser.add_argument("--version", action="version", version=f"tilekick {__version__}")
    subparsers = parser.add_subparsers(title="commands", metavar="COMMAND", required=True)
    for name, summary in COMMANDS.items():
        subparsers.add_parser(name, help=summary, add_help=False)
    return parser
