"""Put a policy on robots over SSH, and start it. A robot holds still until it is told to play.

The policy and the settings that are not given stay as they are on each robot.
"""

import argparse
import logging
import tomllib
from dataclasses import replace
from functools import cache, partial
from pathlib import Path
from typing import Any

from deploy_scripts.bundle.release import PolicyArtifact
from deploy_scripts.bundle.runtime import get_runtime_archive, get_runtime_path
from deploy_scripts.install import DEFAULT_POLICY, DeploymentSpec, deploy_to_robot
from deploy_scripts.inventory import FIXED_LOG_MESSAGE, Robot, check_distinct_robots, select_robots
from deploy_scripts.options import add_robot_options
from deploy_scripts.parallel import run_on_robots
from deploy_scripts.summary import format_short_status, print_summary
from robot.settings import Settings, add_settings_arguments, build_settings_table
from strategy.policy_io import load_policy
from strategy.support.config import merge_tables, parse_dataclass
from strategy.support.errors import UserError

logger = logging.getLogger(__name__)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_robot_options(parser, nargs="*")
    parser.add_argument(
        "--prepare", action="store_true", help="build the runtime now, to deploy offline later"
    )
    parser.add_argument(
        "--fresh-settings",
        action="store_true",
        help="drop the settings that a robot has; its policy stays",
    )
    parser.add_argument(
        "--set",
        action="append",
        default=[],
        metavar="KEY=VALUE",
        help="any setting, as in TOML, such as game_controller=false",
    )
    settings = parser.add_argument_group("the controller's settings")
    settings.conflict_handler = "resolve"
    add_settings_arguments(settings)  # type: ignore[arg-type]
    settings.add_argument("--log", help=argparse.SUPPRESS)
    settings.add_argument(
        "--policy",
        help=f"a built-in name or a file (default: the robot's; {DEFAULT_POLICY} if it has none)",
    )


def run_command(arguments: argparse.Namespace) -> int:
    if not arguments.hosts and not arguments.prepare:
        raise UserError("name a robot, such as nao@10.0.0.5, or a team file")
    robots = select_robots(arguments.hosts)
    specs = build_deployment_specs(robots, arguments)
    if arguments.prepare:
        size = len(get_runtime_archive(logger.info))
        print(f"The runtime is ready ({size / 1e6:.0f} MB): {get_runtime_path()}")
    if not robots:
        return 0
    results = run_on_robots(
        robots,
        lambda ssh, robot, on_progress: deploy_to_robot(
            ssh, robot.host, specs[robot.name], on_progress
        ),
        arguments.ssh_config,
    )
    return print_summary(results, format_short_status)


def build_deployment_specs(
    robots: list[Robot], arguments: argparse.Namespace
) -> dict[str, DeploymentSpec]:
    """Validate everything that can be validated before any connection is made."""
    overrides = build_settings_table(arguments, map(parse_assignment, arguments.set))
    policy_override = overrides.pop("policy", None)
    if "log" in overrides:
        raise UserError(FIXED_LOG_MESSAGE)
    if overrides.get("player") and len(robots) > 1:
        raise UserError("several robots cannot share a player number; use a team file")
    robots = [replace(robot, settings=merge_tables(robot.settings, overrides)) for robot in robots]
    check_distinct_robots(robots)  # Again, as --team may have put two teams' players in one.
    load_artifact = cache(load_policy_artifact)
    validate_settings = partial(parse_dataclass, Settings)
    specs = {}
    for robot in robots:
        try:
            # The robot may already have the numbers that `game_controller` requires.
            validate_settings({"team": 1, "player": 1} | robot.settings)
        except UserError as error:
            raise UserError(f"settings for {robot.name}: {error}") from None
        name = robot.policy if policy_override is None else policy_override
        policy = None if name is None else load_artifact(str(name))
        keep_settings = not arguments.fresh_settings
        specs[robot.name] = DeploymentSpec(policy, robot.settings, keep_settings, validate_settings)
    return specs


def load_policy_artifact(name: str) -> PolicyArtifact:
    """Accept an unfinished policy only if its file name shows that the user knows."""
    artifact, path = PolicyArtifact.from_policy(load_policy(name)), Path(name)
    if artifact.unfinished and "unfinished" not in path.name:
        raise UserError(
            f"{name} is unfinished: {artifact.unfinished}. Train it to the end, or rename it to "
            f"{path.stem}.unfinished{path.suffix} to deploy it as it is"
        )
    return artifact


def parse_assignment(text: str) -> tuple[str, Any]:
    name, separator, value = (part.strip() for part in text.partition("="))
    if not (name and separator):
        raise UserError(f"--set takes KEY=VALUE, not {text!r:.40}")
    try:
        return name, tomllib.loads(f"value = {value}")["value"]
    except tomllib.TOMLDecodeError:
        return name, value  # A string whose quotes the shell has removed.
