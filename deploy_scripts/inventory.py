"""Selects the robots of a command: hosts from the command line, or the entries of a team file."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from difflib import get_close_matches
from pathlib import Path
from typing import Any

from deploy_scripts.ssh.client import check_host_name
from strategy.support.config import merge_tables, parse_value, require_table
from strategy.support.errors import UserError, format_suggestion
from strategy.support.files import list_builtin_names
lazy from strategy.profile_io import read_toml

MAX_ROBOT_COUNT = 64
FIXED_LOG_MESSAGE = "log cannot be set: a robot's logs are in ~/.tilekick/logs"


@dataclass(frozen=True)
class Robot:
    name: str
    host: str
    policy: str | None = None
    settings: dict[str, Any] = field(default_factory=dict)


def select_robots(arguments: Sequence[str]) -> list[Robot]:
    """`arguments` are hosts; or one team file, alone or with the names of some of its robots."""
    team_files = [argument for argument in arguments if argument.lower().endswith(".toml")]
    names = list(dict.fromkeys(argument for argument in arguments if argument not in team_files))
    if len(team_files) > 1:
        raise UserError(f"name one team file at a time, not {' and '.join(team_files)}")
    if team_files:
        path = Path(team_files[0])
        team = {robot.name: robot for robot in read_team_file(path)}
        for name in names:
            if name not in team:
                raise UserError(f"{path} has no robot {name}; {format_suggestion(name, team)}")
        robots = [team[name] for name in names or team]
    elif policy := next((name for name in names if name.endswith(".policy")), None):
        raise UserError(f"{policy} is not a robot; `tilekick deploy` takes --policy {policy}")
    else:
        robots = [Robot(name, name) for name in names]
    if len(robots) > MAX_ROBOT_COUNT:
        raise UserError(f"one command takes at most {MAX_ROBOT_COUNT} robots, not {len(robots)}")
    for robot in robots:
        check_host_name(robot.host)
    return robots


def read_team_file(path: Path) -> list[Robot]:
    defaults = read_toml(path)
    try:
        tables = defaults.pop("robots", None)
        if not tables or not isinstance(tables, dict):
            raise UserError("it needs a table for each robot, such as [robots.nao1]")
        if "host" in defaults:
            raise UserError("host belongs in a robot's own table")
        robots = [parse_robot(name, table, defaults, path.parent) for name, table in tables.items()]
        check_distinct_robots(robots)
    except UserError as error:
        raise UserError(f"{path}: {error}") from None
    return robots


def parse_robot(name: str, table: Any, defaults: dict[str, Any], base_directory: Path) -> Robot:
    prefix = f"robots.{name}"
    require_table(table, prefix)
    if name.isdecimal() and "host" not in table:  # TOML reads [robots.10.0.0.5] as nested tables.
        raise UserError(f'{prefix} needs a host; an address as a name needs quotes: "10.0.0.5"')
    for key in table:
        if key != "host" and get_close_matches(key.lower().removesuffix("name"), ["host"]):
            raise UserError(f"unknown key {prefix}.{key}; did you mean host?")
    settings = merge_tables(defaults, table)
    if "log" in settings:
        raise UserError(FIXED_LOG_MESSAGE)
    host = parse_value(str, settings.pop("host", name), f"{prefix}.host", None)
    policy = parse_value(str | None, settings.pop("policy", None), "policy", None)
    if policy is not None and policy not in list_builtin_names(".policy"):
        policy = str(base_directory.absolute() / Path(policy).expanduser())
    return Robot(name, host, policy, settings)


def check_distinct_robots(robots: Sequence[Robot]) -> None:
    """Refuse two entries with the same host, or with the same team and player numbers."""
    owners: dict[str, str] = {}
    for robot in robots:
        keys = [robot.host]
        if player := robot.settings.get("player"):
            team = robot.settings.get("team")
            keys.append(f"player {player}" + (f" of team {team}" if team else ""))
        for key in keys:
            if owners.setdefault(key, robot.name) != robot.name:
                raise UserError(f"{owners[key]} and {robot.name} are both {key}")
