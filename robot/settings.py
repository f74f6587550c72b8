"""The controller's settings: a TOML file, and flags that override it."""

import argparse
import re
from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from bridge.endpoints import DEFAULT_ENDPOINT
from robot.actuators.registry import ACTUATION_NAMES, NO_ACTUATION
from robot.naoqi.settings import NaoqiSettings
from robot.naoqi.settings import add_arguments as add_naoqi_arguments
from strategy.support.config import bounded_field, parse_dataclass, require_table
from strategy.support.errors import UserError
from strategy.support.files import list_builtin_names

OCTET_PATTERN = r"(25[0-5]|2[0-4]\d|1\d\d|[1-9]?\d)"
SOURCE_PATTERN = rf"{OCTET_PATTERN}(\.{OCTET_PATTERN}){{3}}(:[1-9]\d{{0,4}})?"


@dataclass(frozen=True)
class Settings:
    policy: str = "spl"
    bind: str = DEFAULT_ENDPOINT
    log: str | None = None
    log_megabytes: int = bounded_field(1, 1_000_000, 256)
    team: int = bounded_field(0, 254, 0)
    player: int = bounded_field(0, 20, 0)
    game_controller: bool = False
    game_controller_address: str = "0.0.0.0"  # Its packets are broadcast.
    game_controller_source: str | None = None
    game_controller_port: int = bounded_field(1, 65535, 3838)
    game_controller_reply_port: int = bounded_field(1, 65535, 3939)
    actuation: str = NO_ACTUATION
    naoqi: NaoqiSettings = field(default_factory=NaoqiSettings)

    def __post_init__(self) -> None:
        if self.actuation not in ACTUATION_NAMES:
            names = ", ".join(ACTUATION_NAMES)
            raise UserError(f"actuation must be one of {names}, not {self.actuation!r:.40}")
        if self.game_controller and not (self.team and self.player):
            raise UserError("game_controller needs the team and player numbers")
        source = self.game_controller_source
        if source is not None and not re.fullmatch(SOURCE_PATTERN, source, re.ASCII):
            raise UserError(
                f"game_controller_source must be an IPv4 address like 10.0.0.1, not {source!r:.60}"
            )


def add_settings_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--settings", metavar="FILE", type=Path, help="TOML, with these flags' names as keys"
    )
    parser.add_argument("--policy", help="a built-in name or a file (default: spl)")
    parser.add_argument(
        "--bind", metavar="ENDPOINT", help=f"where peers connect (default: {DEFAULT_ENDPOINT})"
    )
    parser.add_argument(
        "--log", metavar="DIRECTORY", help="keep inputs and decisions there, for replay"
    )
    parser.add_argument(
        "--log-megabytes", metavar="N", type=int, help="delete older logs past this (default: 256)"
    )
    parser.add_argument(
        "--game-controller",
        action="store_const",
        const=True,
        help="obey the league's GameController",
    )
    parser.add_argument(
        "--game-controller-source",
        metavar="ADDRESS",
        help="obey only the GameController at this IPv4 address",
    )
    parser.add_argument(
        "--team", metavar="N", type=int, help="the team's number, for GameController"
    )
    parser.add_argument(
        "--player", metavar="N", type=int, help="this robot's number, for GameController"
    )
    parser.add_argument(
        "--actuation", choices=ACTUATION_NAMES, help="naoqi moves the robot (default: none)"
    )
    # A flag whose dest is `naoqi.NAME` overrides that key of the `[naoqi]` table.
    add_naoqi_arguments(parser)


def parse_settings(arguments: argparse.Namespace) -> Settings:
    table = build_settings_table(arguments)
    try:
        return parse_dataclass(Settings, table)
    except UserError as error:
        raise UserError(f"{arguments.settings or 'settings'}: {error}") from None


def build_settings_table(
    arguments: argparse.Namespace, overrides: Iterable[tuple[str, Any]] = ()
) -> dict[str, Any]:
    """Return the file's table, merged by dotted name with the flags and then `overrides`."""
    table = read_settings(arguments.settings) if arguments.settings else {}
    flags = [
        (name, value)
        for name, value in vars(arguments).items()
        if value is not None and name.partition(".")[0] in Settings.__dataclass_fields__
    ]
    for name, value in (*flags, *overrides):
        key, _, inner_key = name.partition(".")
        table[key] = (
            {**require_table(table.get(key, {}), key), inner_key: value} if inner_key else value
        )
    return table


def read_settings(path: Path) -> dict[str, Any]:
    """Return the file's table, with its paths taken from where the file is."""
    from strategy.profile_io import read_toml

    table = read_toml(path)
    for key in ("policy", "log"):
        value = table.get(key)
        if isinstance(value, str) and not (
            key == "policy" and value in list_builtin_names(".policy")
        ):
            table[key] = str(path.absolute().parent / Path(value).expanduser())
    return table
