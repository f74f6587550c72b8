"""Run the first-day checks on a deployed robot, from harmless to bold, and write a report.

The robot does not move unless you add --move. The checks stop at the first failure, and say what to
do about it.
"""

import argparse
import time
from pathlib import Path

from deploy_scripts.options import add_ssh_option
from strategy.support.errors import UserError
from strategy.support.files import check_output_path, write_atomically
from tilekick.nao.check_report import (
    CheckResult,
    CheckStatus,
    format_report,
    format_result,
    run_check,
)
from tilekick.nao.check_session import CheckSession
from tilekick.nao.checks import CHECKS
from tilekick.nao.prompts import wait_for_confirmation
from tilekick.nao.targets import DeployedTarget, Target, VirtualTarget

VIRTUAL_SPEED = 10


def add_arguments(parser: argparse.ArgumentParser) -> None:
    targets = parser.add_mutually_exclusive_group(required=True)
    targets.add_argument(
        "host", nargs="?", metavar="HOST", help="a name as ssh takes it, such as nao@10.0.0.5"
    )
    targets.add_argument("--virtual", action="store_true", help="check a virtual NAO instead")
    parser.add_argument(
        "--move", action="store_true", help="also stand, walk and kick; Enter confirms each motion"
    )
    parser.add_argument("--yes", action="store_true", help="with --move: confirm every motion")
    parser.add_argument(
        "--report", type=Path, metavar="FILE", help="default: check-nao-DATE-TIME.txt"
    )
    add_ssh_option(parser)


def run_command(arguments: argparse.Namespace) -> int:
    if arguments.yes and not arguments.move:
        raise UserError("--yes needs --move")
    report_path = arguments.report or Path(time.strftime("check-nao-%Y%m%d-%H%M%S.txt"))
    check_output_path(report_path)
    target: Target = (
        VirtualTarget(VIRTUAL_SPEED)
        if arguments.virtual
        else DeployedTarget(arguments.host, arguments.ssh_config)
    )
    results: list[CheckResult] = []
    try:
        with target, CheckSession(target) as session:
            run_checks(session, results, arguments.move, not arguments.yes)
    finally:
        write_atomically(report_path, format_report(target.name, results).encode())
        print(f"The report, with each NAOqi call, is in {report_path}.")
    return int(any(result.status is CheckStatus.FAILED for result in results))


def run_checks(
    session: CheckSession, results: list[CheckResult], may_move: bool, needs_confirmation: bool
) -> None:
    """Append to `results`, so that the report survives an interruption."""
    has_warned = False
    for check in CHECKS:
        if check.motion and not may_move:
            print("Nothing has moved. To go on to standing, walking and kicking, add --move.")
            return
        if check.motion and not has_warned:
            has_warned = True
            print("Put the robot on its feet, with a metre clear all round and no ball.")
            print("Keep a hand near it. The chest button stops it.")
        if check.motion and needs_confirmation:
            try:
                wait_for_confirmation(f"The robot will {check.motion}. Enter goes on, q ends: ")
            except EOFError:
                results.append(CheckResult(check, CheckStatus.SKIPPED, "it was not confirmed"))
                print()
                return
        results.append(result := run_check(check, session))
        print(*format_result(result), sep="\n", flush=True)
        if result.status is CheckStatus.FAILED:
            return
