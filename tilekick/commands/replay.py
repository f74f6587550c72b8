"""Rerun a controller's logs, and check that every decision comes out the same.

Kicks that the team's own code reported are ranked by how much value they gave away. The exit status
is 1 if a file is damaged, or if this version wrote the log and fails to reproduce a decision by
more than a near-tie. What differs in a log from another version is listed, and is not a failure.
"""

import argparse
import os
from pathlib import Path

from tilekick.cli import INTERRUPTED
from tilekick.console import (
    make_integer_parser,
    print_notice,
    show_progress_bar,
    show_read_progress,
)

MIN_PROGRESS_PLANS = 1000  # Fewer are explained too quickly to need a progress bar.


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "logs", metavar="LOG", type=Path, nargs="+", help="a .tklog file, or a directory of them"
    )
    parser.add_argument("--policy", help="list where this policy would have decided otherwise")
    parser.add_argument(
        "--top",
        metavar="N",
        type=make_integer_parser(0, 10**9),
        default=20,
        help="rows in each list; default: 20",
    )
    parser.add_argument(
        "--page", type=Path, metavar="FILE", help="write an HTML page that shows the log"
    )
    parser.add_argument("--json", action="store_true", help="print one object, with every finding")
    parser.add_argument(
        "--cores",
        metavar="N",
        type=make_integer_parser(1, 1024),
        help="files to replay at once; default: one for each core",
    )


def run_command(arguments: argparse.Namespace) -> int:
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    from bridge.log.comparison import ReplayReport
    from offline_sim.analysis import replay_report, replay_runner
    from offline_sim.analysis.log_timeline import find_log_files
    from strategy.policy_io import load_policy

    if arguments.page:
        from offline_sim.visualization.viewer.page import check_page_path

        check_page_path(arguments.page)
    report = ReplayReport(load_policy(arguments.policy) if arguments.policy else None)
    paths = [path for source in arguments.logs for path in find_log_files(source) or [source]]
    try:
        with show_read_progress("Replaying", sum_file_sizes(paths)) as on_progress:
            damaged_paths = replay_runner.replay_files(report, paths, on_progress, arguments.cores)
    except KeyboardInterrupt:
        print_notice("Interrupted. The report covers only the part that was read.")
        damaged_paths = None
    if arguments.json:
        print(replay_report.format_report_json(report))
    else:
        print(replay_report.format_report_text(report, arguments.top, len(paths) > 1))
    if damaged_paths is None:
        return INTERRUPTED
    if arguments.page:
        write_page([path for path in paths if path not in damaged_paths], arguments.page)
    has_mismatch = any(finding.kind == "mismatch" for finding in report.findings)
    return int(has_mismatch or bool(damaged_paths))


def sum_file_sizes(paths: list[Path]) -> int:
    return sum(path.stat().st_size for path in paths)


def write_page(log_paths: list[Path], page_path: Path) -> None:
    from offline_sim.visualization.viewer.log_recorder import record_logs
    from offline_sim.visualization.viewer.page import save_page

    with show_read_progress("Reading for the page", sum_file_sizes(log_paths)) as on_progress:
        recording = record_logs(log_paths, on_progress)
    if len(recording.plans) < MIN_PROGRESS_PLANS:
        save_page(recording, page_path)
    else:
        with show_progress_bar("Explaining plans", len(recording.plans)) as on_progress:
            save_page(recording, page_path, on_progress)
    print_notice(f"Wrote {page_path}; open it in a browser.")
