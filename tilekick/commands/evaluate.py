"""Measure goals for and against, per ten minutes, with 95 % confidence intervals.

A strategy is a policy (built-in or a file), an opponent's name, a module:function or
file.py:function, or the endpoint of anything that answers `decide`. By default it also plays in
the held-out worlds, in which no policy was trained, and the worst result comes first.
"""

import argparse
import json
import sys
from contextlib import redirect_stdout

from tilekick.console import (
    add_scheduler_argument,
    add_seed_and_cores_arguments,
    make_integer_parser,
    warn_if_compiling,
)

API_OPTIONS = "matches seed profile worlds harsh league compare cores scheduler"


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("policy", nargs="?", default="spl", help="any strategy; default: spl")
    parser.add_argument(
        "--against", action="append", metavar="NAME", help="any strategy; default: each opponent"
    )
    parser.add_argument(
        "--matches",
        type=make_integer_parser(2, 1_000_000),
        default=400,
        help="per pairing and world; default: 400",
    )
    parser.add_argument("--profile", help="the field, teams and kicks; default: the policy's own")
    parser.add_argument(
        "--world",
        action="append",
        dest="worlds",
        metavar="NAME",
        help="nominal, held-out, one held-out world, or robosoc2d; "
        "default: nominal, and a quarter as many matches in each held-out world",
    )
    parser.add_argument(
        "--harsh",
        action="store_true",
        help="unknown to both teams, kicks are 20%% shorter, spreads 50%% wider and noise doubled",
    )
    mode = parser.add_mutually_exclusive_group()
    mode.add_argument("--league", action="store_true", help="let the opponents meet each other too")
    mode.add_argument(
        "--compare", metavar="OTHER", help="say whether it differs from this strategy"
    )
    parser.add_argument("--json", action="store_true", help="print a list, an object per pairing")
    add_seed_and_cores_arguments(parser)
    add_scheduler_argument(parser)


def run_command(arguments: argparse.Namespace) -> int:
    from offline_sim.agents.registry import OPPONENTS
    from offline_sim.evaluation import tables
    from tilekick.api.evaluate import evaluate

    if arguments.scheduler is None:
        warn_if_compiling()
    with redirect_stdout(sys.stderr):  # What a user's strategy prints is no part of the result.
        evaluation = evaluate(
            arguments.policy,
            arguments.against or OPPONENTS,
            show_progress=True,
            **{name: getattr(arguments, name) for name in API_OPTIONS.split()},
        )
    if arguments.json:
        print(json.dumps(tables.build_json_rows(evaluation.worlds), indent=2))
    else:
        print(f"In the profile {evaluation.profile.name}{', made harsh' * arguments.harsh}:")
        tables.print_results(evaluation.worlds, arguments.league)
    return 0
