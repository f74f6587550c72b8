"""Explain why a policy chooses a kick, or why a controller held, in text and in a picture.

Give the situation with --ball and the options after it, as JSON with the keys of `decide`, or as a
time in a log. Positions are in metres from the centre mark; +x is toward the opponents' goal.
"""

import argparse
import itertools
import math
from pathlib import Path
from typing import TYPE_CHECKING, Any

from offline_sim.analysis.timestamps import parse_time
from strategy.situation import SET_PLAYS
from strategy.support.errors import UserError
from tilekick.console import make_integer_parser, print_notice

if TYPE_CHECKING:
    from offline_sim.analysis.explanation_input import ExplanationInput

DEFAULT_BALL_DISTANCE_M = 0.25  # Without --pose, the robot stands this far behind the ball.


def parse_time_argument(text: str) -> float:
    try:
        return parse_time(text)
    except ValueError:
        raise argparse.ArgumentTypeError(f"must be like 95.5 or 1:35.5, not {text!r}") from None


def add_arguments(parser: argparse.ArgumentParser) -> None:
    point: dict[str, Any] = {"nargs": 2, "type": float, "metavar": ("X", "Y")}
    parser.add_argument(
        "source", nargs="?", help="JSON, a file of it (- is standard input), or a log or directory"
    )
    parser.add_argument(
        "--line", type=make_integer_parser(1, 10**9), metavar="N", help="of a file of JSON Lines"
    )
    parser.add_argument(
        "--at",
        type=parse_time_argument,
        metavar="TIME",
        help="of a log: 95.5 or 1:35.5; default: the last plan",
    )
    parser.add_argument("--ball", **point)
    parser.add_argument(
        "--pose",
        nargs=3,
        type=float,
        metavar=("X", "Y", "HEADING_DEG"),
        help="default: just behind the ball",
    )
    parser.add_argument("--teammate", action="append", help="one for each", **point)
    parser.add_argument("--opponent", action="append", help="one for each, the keeper too", **point)
    parser.add_argument("--set-play", choices=SET_PLAYS, help="ours; default: open play")
    parser.add_argument("--indirect", action="store_true", help="a goal would not count")
    parser.add_argument(
        "--policy", help="a built-in name or a file; default: the log's own, or spl"
    )
    view = parser.add_mutually_exclusive_group()
    view.add_argument("--groups", action="store_true", help="show what each group of tiles adds")
    view.add_argument("--map", action="store_true", help="value and kick, wherever the ball is")
    view.add_argument(
        "--vary",
        metavar="NAME",
        help="value against x, y, heading, opponent, confidence, or a feature of the policy",
    )
    output = parser.add_mutually_exclusive_group()
    output.add_argument(
        "--out", type=Path, metavar="FILE", help=".png, .svg or .pdf; default: a new explain-N.png"
    )
    output.add_argument("--no-picture", action="store_true", help="only print the reasons")


def run_command(arguments: argparse.Namespace) -> int:
    from offline_sim.analysis.explanation_text import format_explanation

    if arguments.no_picture and (arguments.map or arguments.vary):
        raise UserError("--map and --vary are pictures; leave out --no-picture")
    policy, explanation, introduction = read_input(arguments)
    if explanation is None:
        print(introduction)
        if not arguments.no_picture:
            print_notice("No picture was written: the log holds no situation up to that time.")
        return 0
    text = f"{introduction} {format_explanation(explanation, arguments.groups)}".lstrip()
    if arguments.no_picture:
        print(text)
        return 0

    from offline_sim.visualization import decision_plot, maps, style, sweeps

    output_path = arguments.out or find_unused_path()
    style.check_picture_path(output_path)
    if arguments.map:
        figure = maps.draw_maps(policy, explanation.situation)
    elif arguments.vary:
        figure = sweeps.draw_sweep(policy, explanation, arguments.vary)
    else:
        print(text)
        figure = decision_plot.draw_explanation(explanation, arguments.groups)
    style.save_figure(figure, output_path)
    print(f"Wrote {output_path}.")
    return 0


def find_unused_path() -> Path:
    paths = (Path(f"explain-{number}.png") for number in itertools.count(1))
    return next(path for path in paths if not path.exists(follow_symlinks=False))


def read_input(arguments: argparse.Namespace) -> ExplanationInput:
    from offline_sim.analysis import explanation_input
    from offline_sim.analysis.explanation import explain_decision
    from offline_sim.analysis.log_timeline import find_log_files
    from strategy.policy_io import load_policy
    from strategy.support.files import list_builtin_names

    source, fields = arguments.source, get_situation_fields(arguments)
    is_builtin = source in list_builtin_names(".policy") and not Path(source).exists()
    if source and (is_builtin or source.endswith(".policy")):
        raise UserError(f"name the policy with --policy {source}")
    if source and fields:
        raise UserError("give the situation either as a source or with --ball, not both")
    is_path = source and source != "-" and source.lstrip()[:1] != "{"
    if is_path and arguments.at is not None and not Path(source).exists():
        raise UserError(f"{source} does not exist")
    logs = find_log_files(Path(source)) if source and source.lstrip()[:1] != "{" else []
    if (arguments.at is not None and not logs) or (arguments.line and (logs or not source)):
        raise UserError("--at goes with a log, and --line with a file of JSON Lines")
    if logs:
        other_policy = load_policy(arguments.policy) if arguments.policy else None
        return explanation_input.read_log_input(logs, arguments.at, other_policy)

    policy = load_policy(arguments.policy or "spl")
    if source:
        situation = explanation_input.read_situation(source, arguments.line, policy)
    elif "ball" not in fields and ("pose" in fields or not (arguments.map or arguments.vary)):
        raise UserError("say where the ball is, as in --ball 2.5 1, or give JSON or a log")
    else:
        x, y = fields.setdefault("ball", (0.0, 0.0))
        # Validate the user's values first, so that no error names the default pose.
        explanation_input.parse_situation({"pose": (0.0, 0.0, 0.0), **fields}, policy)
        default_pose = x - DEFAULT_BALL_DISTANCE_M, y, 0.0
        situation = explanation_input.parse_situation({"pose": default_pose, **fields}, policy)
    return explanation_input.ExplanationInput(policy, explain_decision(policy, situation))


def get_situation_fields(arguments: argparse.Namespace) -> dict[str, Any]:
    pose = arguments.pose
    fields = {
        "ball": arguments.ball,
        "pose": pose and (*pose[:2], math.radians(pose[2])),
        "teammates": arguments.teammate,
        "opponents": arguments.opponent,
        "set_play": arguments.set_play,
        "may_score": False if arguments.indirect else None,
    }
    return {key: value for key, value in fields.items() if value is not None}
