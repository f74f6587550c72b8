"""Learn a policy in the simulator. After Ctrl-C, the same command resumes."""

import argparse
import time
from pathlib import Path

from tilekick.console import TRAINING_MATCHES, add_seed_and_cores_arguments, make_integer_parser


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--profile", help="a built-in name or a file; default: that of --from, or else spl"
    )
    parser.add_argument(
        "--from", dest="start", metavar="POLICY", help="continue from this policy's weights"
    )
    parser.add_argument(
        "--against",
        action="append",
        default=[],
        metavar="STRATEGY",
        help="anything that evaluate takes; these play half of the matches, the league the rest",
    )
    parser.add_argument(
        "--matches",
        type=make_integer_parser(1, 100_000_000),
        default=TRAINING_MATCHES,
        help="default: %(default)s, about a minute on two cores",
    )
    parser.add_argument("--out", type=Path, required=True, metavar="FILE", help="the policy")
    parser.add_argument("--settings", type=Path, metavar="FILE", help="learning settings, in TOML")
    parser.add_argument("--restart", action="store_true", help="discard an unfinished training")
    add_seed_and_cores_arguments(parser)


def run_command(arguments: argparse.Namespace) -> int:
    from strategy.policy_io import compute_policy_id
    from tilekick.api.train import train

    started = time.monotonic()
    policy = train(**vars(arguments), show_progress=True)
    seconds = time.monotonic() - started
    print(
        f"Wrote {arguments.out} ({compute_policy_id(policy)}): "
        f"{arguments.matches:,} matches in {seconds:.0f} s."
    )

    from offline_sim.visualization.curve import save_curve

    picture_path, csv_path = save_curve(policy, arguments.out)
    print(f"Its learning curve is in {picture_path} and {csv_path}.")
    return 0
