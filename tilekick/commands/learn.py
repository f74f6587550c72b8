"""Run a controller that explores and learns from every simulator that connects and sends `score`.

Ctrl-C or SIGTERM writes the policy and a checkpoint, and the same command resumes. The learned
weights are written only once they have been compared with the start, and are not clearly worse.
"""

import argparse
import os
from pathlib import Path

from bridge.endpoints import DEFAULT_ENDPOINT
from tilekick.console import make_integer_parser


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--policy", metavar="START", default="spl", help="a built-in name or a file; default: spl"
    )
    parser.add_argument("--out", type=Path, required=True, metavar="FILE", help="the new policy")
    parser.add_argument(
        "--bind",
        metavar="ENDPOINT",
        default=DEFAULT_ENDPOINT,
        help="where simulators connect; default: %(default)s",
    )
    parser.add_argument(
        "--heuristic",
        metavar="STRATEGY",
        help="your own strategy, in any form that evaluate takes; it guides the early play",
    )
    parser.add_argument("--restart", action="store_true", help="discard the checkpoint of --out")
    parser.add_argument("--seed", type=make_integer_parser(0, 2**63), default=0, help="default: 0")


def run_command(arguments: argparse.Namespace) -> int:
    # Before NumPy loads: its threads would take the simulators' cores, for arrays this small.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    from offline_sim.online.router import LearningRouter
    from robot.main import generate_boot_id, run_controller
    from robot.settings import Settings
    from strategy.policy_io import compute_policy_id
    from tilekick.api.learn import Learner

    options = vars(arguments).copy()
    settings = Settings(bind=options.pop("bind"))
    with Learner(**options, show_progress=True) as learner:
        router = LearningRouter(learner.core, generate_boot_id(), learner.run_periodic_tasks)
        run_controller(settings, router)
    report = learner.report
    print(f"After {report.format_progress()}.\n{report.format_verdict()}")
    print(f"Wrote {arguments.out} ({compute_policy_id(learner.policy)}).")
    if (learned := learner.core.build_learned_policy()).training["curve"]:
        from offline_sim.visualization.curve import save_curve

        picture_path, csv_path = save_curve(learned, arguments.out)
        print(f"The learning curve is in {picture_path} and {csv_path}.")
    return 0
