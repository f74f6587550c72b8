"""Command-line options that every command for robots shares."""

import argparse
from pathlib import Path


def add_ssh_option(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--ssh-config", type=Path, metavar="FILE", help="use this in place of ~/.ssh/config"
    )


def add_robot_options(parser: argparse.ArgumentParser, nargs: str = "+") -> None:
    parser.add_argument(
        "hosts",
        nargs=nargs,
        metavar="HOST",
        help="a name as ssh takes it, such as nao@10.0.0.5; or a team file, TEAM.toml, "
        "alone or followed by the names of some of its robots",
    )
    add_ssh_option(parser)
