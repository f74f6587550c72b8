"""Search for learning and tiling settings that beat the starting ones, for `train --settings`.

After Ctrl-C, the same command resumes where it stopped; with more --trials, it searches further.
It costs as much as --trials plus twice --repeats runs of `train`, and a quarter more.
"""

import argparse
import logging
from pathlib import Path
from typing import TYPE_CHECKING

from strategy.support.errors import require_extra
from tilekick.console import (
    TRAINING_MATCHES,
    add_scheduler_argument,
    add_seed_and_cores_arguments,
    make_integer_parser,
    show_progress_bar,
    warn_if_compiling,
)

if TYPE_CHECKING:
    from offline_sim.tuning.search import ConfirmationResult, Search

logger = logging.getLogger(__name__)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--profile", default="spl", help="a built-in name or a file; default: spl")
    parser.add_argument("--out", type=Path, required=True, metavar="FILE", help="settings, in TOML")
    parser.add_argument(
        "--settings", type=Path, metavar="FILE", help="where to start; default: train's defaults"
    )
    parser.add_argument(
        "--vary",
        action="append",
        metavar="NAME",
        help="learning, tiling, axes, groups, or one setting; default: learning and tiling",
    )
    for flag, minimum, maximum, default, description in (
        ("--trials", 2, 5000, 40, "settings to try, the starting ones included"),
        ("--matches", 1, 100_000_000, TRAINING_MATCHES, "per training"),
        ("--batch", 1, 256, 8, "trials at a time, and so the most workers that train"),
        ("--repeats", 2, 100, 5, "fresh trainings of the winner and of the start, to confirm it"),
    ):
        parse, text = make_integer_parser(minimum, maximum), f"{description}; default: {default}"
        parser.add_argument(flag, type=parse, default=default, metavar="N", help=text)
    parser.add_argument("--restart", action="store_true", help="discard an earlier search")
    add_seed_and_cores_arguments(parser)
    add_scheduler_argument(parser)


def run_command(arguments: argparse.Namespace) -> int:
    require_extra("tune", "optuna")
    from offline_sim.tuning.reports import check_settings_path
    from strategy.support.files import lock_output_path

    with lock_output_path(arguments.out):
        check_settings_path(arguments.out)
        search, result = run_search(arguments)
        write_result(search, result, arguments.out)
    return 0


def run_search(arguments: argparse.Namespace) -> tuple[Search, ConfirmationResult]:
    from offline_sim.parallel.executors import open_executor
    from offline_sim.training.config import TrainingConfig, load_training_config
    from offline_sim.tuning.reports import save_trials
    from offline_sim.tuning.search import Search, SearchConfig
    from offline_sim.tuning.space import DEFAULT_FAMILIES
    from strategy.profile_io import load_profile

    start = load_training_config(arguments.settings) if arguments.settings else TrainingConfig()
    vary, matches = tuple(arguments.vary or DEFAULT_FAMILIES), arguments.matches
    profile = load_profile(arguments.profile)
    config = SearchConfig(profile, start, vary, matches, arguments.batch, arguments.seed)
    directory = arguments.out.with_name(f"{arguments.out.name}.search")

    with open_executor(arguments.cores, arguments.scheduler) as executor:
        if arguments.scheduler is None:
            warn_if_compiling()
        search = Search(config, directory, arguments.restart)
        if search.record.trials:
            logger.info("Resuming with %d trials scored.", len(search.get_trial_scores()))
        # Trials that were started are never dropped, so fewer --trials cannot change the winner.
        trial_count = max(arguments.trials, len(search.record.trials))
        total_matches = (trial_count + 2 * arguments.repeats) * matches
        try:
            with show_progress_bar("Tuning", total_matches) as on_progress:
                search.run_trials(trial_count, executor, on_progress)
                return search, search.confirm_best_trial(arguments.repeats, executor, on_progress)
        except KeyboardInterrupt:
            logger.info("Stopped. The search is in %s; repeat the command to resume.", directory)
            raise
        finally:
            save_trials(search)


def write_result(search: Search, result: ConfirmationResult, out: Path) -> None:
    from offline_sim.tuning.reports import format_confirmation, format_differences, save_settings

    start, best = search.config.settings, search.get_settings(result.trial)
    summary = format_confirmation(result, search.config.matches)
    print(summary, *format_differences(start, best), sep="\n    ")
    if result.is_confirmed:
        save_settings(best, summary, out)
        print(f"Wrote its settings to {out}, for tilekick train --settings.")
    else:
        save_settings(start, f"These are the starting settings. {summary}", out)
        best_path = search.directory / "best.toml"
        print(f"Wrote the starting settings to {out}. The trial's are in {best_path}.")
