"""Rerun the experiments of a paper, and write an HTML report with its CSV.

After Ctrl-C, the same command goes on where it stopped.
"""

import argparse
import logging
import shlex
from collections.abc import Hashable, Mapping
from concurrent.futures import Executor
from pathlib import Path
from typing import TYPE_CHECKING

from strategy.support.errors import UserError
from strategy.support.files import check_output_path, lock_output_path, write_atomically
from tilekick.console import (
    add_scheduler_argument,
    add_seed_and_cores_arguments,
    make_integer_parser,
    show_progress_bar,
)

if TYPE_CHECKING:
    from offline_sim.papers.haql.rcssserver.process import Installation
    from offline_sim.papers.report import Report
    from offline_sim.parallel.jobs import Arrays, Job, ResultStore

logger = logging.getLogger(__name__)

QUICK_RUN_COUNT = 2


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "paper",
        choices=("thesis", "haql"),
        help="Recabal's thesis of 2009, or Celiberto, Bianchi and Matsuura's HAQL",
    )
    parser.add_argument(
        "--out", type=Path, default="reproduced", metavar="DIRECTORY", help="default: %(default)s"
    )
    parser.add_argument(
        "--runs",
        type=make_integer_parser(2, 100),
        help="of each method; default: 4 (thesis), 10 (haql)",
    )
    parser.add_argument(
        "--longest",
        type=make_integer_parser(1100, 100_000),
        metavar="MATCHES",
        help="how long the thesis's last method trains; default: 10,000",
    )
    parser.add_argument(
        "--rcssserver",
        metavar="PATH",
        help="also run haql on this RoboCup 2D server, version 19, which you build yourself; "
        "its figures vary even with the same --seed",
    )
    parser.add_argument(
        "--out-of-range",
        choices=("fetches", "waits"),
        help="on the server, what a player does when it selects an action on a ball that is in its "
        "cell but out of range; default: fetches",
    )
    parser.add_argument(
        "--quick", action="store_true", help="a brief look, too short to conclude from"
    )
    add_seed_and_cores_arguments(parser)
    add_scheduler_argument(parser)


def run_command(arguments: argparse.Namespace) -> int:
    from offline_sim.papers.haql.rcssserver.process import find_server
    from offline_sim.papers.report import render_report
    from offline_sim.parallel.executors import open_executor

    check_arguments(arguments)
    arguments.runs = arguments.runs or (QUICK_RUN_COUNT if arguments.quick else None)
    server = None if arguments.rcssserver is None else find_server(arguments.rcssserver)
    html_path, csv_path = get_output_path(arguments, ".html"), get_output_path(arguments, ".csv")
    with open_executor(arguments.cores, arguments.scheduler) as executor:
        arguments.out.mkdir(parents=True, exist_ok=True)
        check_output_path(csv_path)
        with lock_output_path(html_path):
            logger.info("Starting. The first time, a minute or so goes to compiling.")
            if arguments.paper == "thesis":
                report = reproduce_thesis(arguments, executor)
            else:
                report = reproduce_haql(arguments, executor, server)
            write_atomically(csv_path, report.csv.encode())
            page = render_report(report, format_command(arguments), arguments.quick)
            write_atomically(html_path, page.encode())
            open_result_store(arguments).delete_results()
    findings = [] if arguments.quick else report.findings
    print(*findings, f"Wrote {html_path} and {csv_path}.", sep="\n\n")
    return 0


def check_arguments(arguments: argparse.Namespace) -> None:
    if arguments.longest and arguments.paper != "thesis":
        raise UserError("--longest is for the thesis; haql plays the paper's 100 episodes")
    if arguments.rcssserver is None:
        if arguments.out_of_range:
            raise UserError("--out-of-range needs --rcssserver; the simulator runs both choices")
    elif arguments.paper != "haql":
        raise UserError("--rcssserver is for haql; the thesis did not use that server")
    elif arguments.scheduler:
        raise UserError("--rcssserver runs on this machine, and cannot be used with --scheduler")
    if arguments.out.exists() and not arguments.out.is_dir():
        raise UserError(f"--out must be a directory, and {arguments.out} is a file")


def reproduce_thesis(arguments: argparse.Namespace, executor: Executor) -> Report:
    from offline_sim.papers.thesis import experiments
    from offline_sim.papers.thesis.report import build_report
    from offline_sim.papers.thesis.results import Results
    from strategy.policy_io import save_policy

    policy_path = get_output_path(arguments, "-polar.policy")
    check_output_path(policy_path)
    scale = experiments.Scale(
        arguments.runs or experiments.RUN_COUNT,
        arguments.longest or experiments.LONGEST_MATCHES,
        experiments.QUICK_DIVISOR if arguments.quick else 1,
    )
    jobs = experiments.build_jobs(scale, arguments.seed)
    results = Results(scale, run_experiment(jobs, "Matches", arguments, executor))
    save_policy(results.build_policy(), policy_path)
    logger.info("What the thesis's last method learned is in %s.", policy_path)
    return build_report(results)


def reproduce_haql(
    arguments: argparse.Namespace, executor: Executor, server: Installation | None
) -> Report:
    from offline_sim.papers.haql import experiments
    from offline_sim.papers.haql.rcssserver.process import ServerError
    from offline_sim.papers.haql.report import build_report
    from offline_sim.papers.haql.results import Results

    run_count = arguments.runs or experiments.RUN_COUNT
    episode_count = (
        experiments.QUICK_EPISODE_COUNT if arguments.quick else experiments.EPISODE_COUNT
    )
    settings, server_results = (run_count, episode_count, arguments.seed), None
    if server:
        fetches = arguments.out_of_range != "waits"
        jobs = experiments.build_server_jobs(server.executable, fetches, *settings)
        try:
            job_results = run_experiment(jobs, "Episodes on the server", arguments, executor)
        except ServerError as error:
            raise UserError(f"{error}; finished runs are kept, so repeat the command") from error
        server_results = Results(run_count, job_results, f"rcssserver {server.version}")
    jobs = experiments.build_simulator_jobs(*settings)
    simulator_results = Results(run_count, run_experiment(jobs, "Episodes", arguments, executor))
    return build_report(simulator_results, server_results)


def run_experiment[Key: Hashable](
    jobs: Mapping[Key, Job[Arrays]], label: str, arguments: argparse.Namespace, executor: Executor
) -> dict[Key, Arrays]:
    from offline_sim.parallel.jobs import run_jobs

    with show_progress_bar(label, sum(job.cost for job in jobs.values())) as on_progress:
        return run_jobs(
            jobs,
            executor,
            store=open_result_store(arguments),
            on_progress=on_progress,
            # HAQL's jobs are in order of their run, so that an interruption leaves complete runs.
            longest_first=arguments.paper == "thesis",
        )


def open_result_store(arguments: argparse.Namespace) -> ResultStore:
    from offline_sim.parallel.jobs import ResultStore

    return ResultStore(get_output_path(arguments, ".unfinished"))


def get_output_path(arguments: argparse.Namespace, suffix: str) -> Path:
    """Each kind of run has its own name, so that a short one never replaces a long one's files."""
    qualifiers = {
        "rcssserver": arguments.rcssserver,
        "waits": arguments.out_of_range == "waits",
        "quick": arguments.quick,
    }
    words = [arguments.paper, *(word for word, applies in qualifiers.items() if applies)]
    return arguments.out / f"{'-'.join(words)}{suffix}"


def format_command(arguments: argparse.Namespace) -> str:
    """Return the command line, with only the options that the results depend on."""
    words = ["tilekick", "reproduce", arguments.paper, *["--quick"] * arguments.quick]
    for name in ("runs", "longest", "seed", "rcssserver", "out_of_range"):
        if value := getattr(arguments, name):
            words += [f"--{name.replace('_', '-')}", str(value)]
    return shlex.join(words)
