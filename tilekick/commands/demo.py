"""Train a policy from nothing, measure it, and play a match with it over the bridge.

Each run writes into a new directory inside ./tilekick-demo.
"""

import argparse
import itertools
import time
from pathlib import Path
from typing import TYPE_CHECKING

from strategy.support.errors import UserError
from tilekick.console import add_seed_and_cores_arguments, make_integer_parser

if TYPE_CHECKING:
    from offline_sim.evaluation.statistics import Score
    from strategy.policy import Policy

OPPONENT = "objective"
TRAINING_MATCHES = 6000
TEST_MATCHES = 400


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--out",
        type=Path,
        default="tilekick-demo",
        metavar="DIRECTORY",
        help="default: %(default)s",
    )
    parser.add_argument("--profile", default="spl", help="a built-in name or a file; default: spl")
    parser.add_argument(
        "--matches",
        type=make_integer_parser(1, 100_000_000),
        default=TRAINING_MATCHES,
        help="to train on; default: %(default)s",
    )
    add_seed_and_cores_arguments(parser)


def run_command(arguments: argparse.Namespace) -> int:
    from strategy.profile_io import load_profile

    start_time, profile = time.monotonic(), load_profile(arguments.profile)
    directory = create_run_directory(arguments.out)
    path, page = directory / "demo.policy", directory / "match.html"
    print_line(f"1. Training from nothing, on {arguments.matches:,} simulated matches")

    from offline_sim.visualization.curve import save_curve
    from tilekick.api.train import train

    seed, cores = arguments.seed, arguments.cores
    policy = train(
        profile, matches=arguments.matches, seed=seed, out=path, cores=cores, show_progress=True
    )
    print_line(f"Wrote {path}, and its learning curve {save_curve(policy, path)[0]}.")
    print_line(f"\n2. Playing new matches against `{OPPONENT}`")
    evaluate_policy(policy, seed, cores)
    print_line(
        "\n3. Playing one match in which a controller process chooses the kicks, over ZeroMQ"
    )
    play_match(policy, path, seed, page)
    print_line(
        f"\nDone in {time.monotonic() - start_time:.0f} s. To watch that match, open this page:"
    )
    print_line(str(page.resolve()))
    return 0


def print_line(text: str) -> None:
    print(text, flush=True)


def create_run_directory(parent: Path) -> Path:
    if parent.exists() and not parent.is_dir():
        raise UserError(f"{parent} is a file; choose a directory with --out")
    directories = (parent / f"run-{number}" for number in itertools.count(1))
    while True:
        try:
            (directory := next(directories)).mkdir(parents=True)
        except FileExistsError:
            if not parent.is_dir():  # A dangling symbolic link.
                raise
        else:
            return directory


def evaluate_policy(policy: Policy, seed: int, cores: int | None) -> None:
    """Print the result in the nominal world, and in the held-out world where it is worst."""
    from offline_sim.evaluation.evaluator import rank_worlds
    from tilekick.api.evaluate import evaluate

    nominal, *held_out = evaluate(
        policy, OPPONENT, matches=TEST_MATCHES, seed=seed, cores=cores, show_progress=True
    ).worlds
    print_line("Goals are per ten minutes, with 95 % intervals.")
    print_line(f"In the nominal world, which it trained in, {format_score(nominal.scores[0])}")
    if held_out:
        name, score = rank_worlds(held_out, 0)[0]
        description = next(world.description for world in held_out if world.name == name)
        print_line(
            f"In the worst of {len(held_out)} worlds that it never trained in, {name} "
            f"({description}), {format_score(score)}"
        )


def format_score(score: Score) -> str:
    from offline_sim.evaluation.tables import format_ratio, format_with_margin

    low, high = score.difference_interval
    verdict = "beats" if low > 0 else "loses to" if high < 0 else "cannot be told from"
    return (
        f"it {verdict} `{OPPONENT}`:\n"
        f"  won {score.won}, drew {score.drawn}, lost {score.lost}; goals "
        f"{format_with_margin(score.goals_for, score.goals_for_interval)} for, "
        f"{format_with_margin(score.goals_against, score.goals_against_interval)} against; "
        f"ratio {format_ratio(score)}"
    )


def play_match(policy: Policy, path: Path, seed: int, page: Path) -> None:
    from offline_sim.streaming.runner import format_summary, play_over_bridge
    from offline_sim.visualization.viewer.match_recorder import MatchRecorder
    from offline_sim.visualization.viewer.page import save_page

    recorder, log = MatchRecorder(policy, OPPONENT), path.with_name("log")
    summary = play_over_bridge(path, against=OPPONENT, seed=seed, log=log, **recorder.callbacks)
    print_line(format_summary(summary, OPPONENT))
    save_page(recorder.build_recording(summary), page)
