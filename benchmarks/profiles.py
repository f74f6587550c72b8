"""Whether unusual profiles train to a winning policy with the default settings.

    python benchmarks/profiles.py [NAME...] [--matches N] [--tests N] [--cores N]

Each is trained as `tilekick train` does, and then meets every opponent on new seeds. The opponents
have the same field and kicks, and know them.
"""

import argparse
import tempfile
import time
from pathlib import Path

from offline_sim.agents.registry import OPPONENTS
from offline_sim.evaluation.tables import format_with_margin
from strategy.profile_io import load_profile
from tilekick import evaluate, train
from tilekick.console import TRAINING_MATCHES


def format_kick(name, degrees, metres, seconds=0.5):
    return (
        f"[kicks.{name}]\ndirection_deg = {degrees}\ndirection_sd_deg = {7 + abs(degrees) / 25}\n"
        f"range_m = {metres}\nrange_sd_m = {metres / 4}\nseconds = {seconds}\n"
    )


def format_field(length, width):
    return f'extends = "spl"\n[field]\nlength_m = {length}\nwidth_m = {width}\n'


PROFILES = {
    # No kick goes straight, and the only one to the right is weak.
    "lopsided": format_kick("hook", 25, 4.0, 1.5)
    + format_kick("push", 12, 1.2)
    + format_kick("side", 80, 1.6)
    + format_kick("poke", -50, 0.4),
    "single": format_kick("forward", 0, 2.7),
    "twenty": "".join(
        format_kick(f"kick_{degrees + 90}_{index}", degrees, metres, 0.4 + metres / 5)
        for degrees in (-90, -45, 0, 45, 90)
        for index, metres in enumerate((0.6, 1.3, 2.6, 5.0))
    ),
    "2x1.5": format_field(2, 1.5) + "[team]\nplayers = 2\n",
    "2x1.5-five": format_field(2, 1.5),
    "14x9": format_field(14, 9),
}


def train_policy(profile, arguments):
    return train(profile, matches=arguments.matches, seed=arguments.seed, cores=arguments.cores)


def add_options(parser):
    parser.add_argument("--matches", type=int, default=TRAINING_MATCHES, help="to train on")
    parser.add_argument("--tests", type=int, default=400, help="matches against each opponent")
    parser.add_argument("--seed", type=int, default=2027)
    parser.add_argument("--cores", type=int, help="default: all")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", metavar="NAME", help=", ".join(PROFILES))
    add_options(parser)
    arguments = parser.parse_args()
    print("Goal difference per ten minutes, with 95 % intervals:\n")
    print(f"| Profile | {' | '.join(OPPONENTS)} | Training, CPU |")
    with tempfile.TemporaryDirectory() as directory:
        for name in arguments.names or PROFILES:
            path = Path(directory) / f"{name}.toml"
            path.write_text(PROFILES[name])
            profile, started = load_profile(path), time.process_time()
            policy = train_policy(profile, arguments)
            seconds = time.process_time() - started
            options = {"matches": arguments.tests, "seed": arguments.seed, "cores": arguments.cores}
            scores = evaluate(policy, OPPONENTS, worlds="nominal", **options).scores
            differences = [
                format_with_margin(score.difference, score.difference_interval) for score in scores
            ]
            print(f"| {name} | {' | '.join(differences)} | {seconds:.0f} s |", flush=True)


if __name__ == "__main__":
    main()
