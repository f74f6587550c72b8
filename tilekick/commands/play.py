"""Simulate a match in which a controller process chooses the home team's kicks, over ZeroMQ."""

import argparse
import json
import time
from collections.abc import Callable
from pathlib import Path

from deploy_scripts.options import add_ssh_option
from strategy.support.errors import UserError
from tilekick.console import make_integer_parser, print_notice, warn_if_compiling


def make_number_parser(maximum: float) -> Callable[[str], float]:
    def parse_number(text: str) -> float:
        if not 0 <= float(text) <= maximum:
            raise argparse.ArgumentTypeError(f"must be from 0 to {maximum:g}")
        return float(text)

    return parse_number


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--policy", help="default: spl; with --connect, only its profile is used")
    controller = parser.add_mutually_exclusive_group()
    controller.add_argument(
        "--connect", metavar="ENDPOINT", help="use a running controller instead of starting one"
    )
    controller.add_argument(
        "--robot", metavar="HOST", help="use the controller deployed there, through SSH"
    )
    add_ssh_option(parser)
    parser.add_argument(
        "--against", metavar="NAME", default="objective", help="any strategy; default: objective"
    )
    parser.add_argument(
        "--seconds",
        type=make_integer_parser(30, 3600),
        help="the match's length; default: the profile's",
    )
    parser.add_argument("--seed", type=make_integer_parser(0, 2**63), default=0, help="default: 0")
    parser.add_argument(
        "--delay",
        metavar="S",
        type=make_number_parser(2),
        default=0.0,
        help="seconds, in each direction",
    )
    parser.add_argument(
        "--drop",
        metavar="FRACTION",
        type=make_number_parser(1),
        default=0.0,
        help="of messages, such as 0.1",
    )
    parser.add_argument("--realtime", action="store_true", help="go no faster than the clock")
    parser.add_argument(
        "--log", metavar="DIRECTORY", help="where the new controller writes its log"
    )
    parser.add_argument(
        "--page", type=Path, metavar="FILE", help="write an HTML page that shows the match"
    )
    parser.add_argument("--json", action="store_true", help="print the summary as one object")


def run_command(arguments: argparse.Namespace) -> None:
    if arguments.robot is None:
        return play_match(arguments)
    from deploy_scripts.remote_sessions import open_controller_tunnel

    if arguments.policy or arguments.log:
        raise UserError("a robot has its own policy and log; see tilekick deploy and tilekick logs")
    with open_controller_tunnel(arguments.robot, arguments.ssh_config) as tunnel:
        arguments.connect, arguments.policy = tunnel
        play_match(arguments)


def play_match(arguments: argparse.Namespace) -> None:
    from offline_sim.match.live import Match
    from offline_sim.streaming.network import Network
    from offline_sim.streaming.runner import format_summary, play_over_bridge
    from offline_sim.streaming.team import StreamedTeam
    from offline_sim.visualization.viewer.match_recorder import MatchRecorder
    from offline_sim.visualization.viewer.page import check_page_path, save_page
    from strategy.policy_io import load_policy

    if arguments.connect and arguments.log:
        raise UserError("a running controller keeps its own log; give --log to tilekick serve")
    recorder = None
    if arguments.page:
        check_page_path(arguments.page)
        recorder = MatchRecorder(
            load_policy(arguments.policy or "spl"), arguments.against, arguments.realtime
        )
    warn_if_compiling("offline_sim.match.live")
    goals, start_time = (0, 0), 0.0

    def handle_step(match: Match, team: StreamedTeam) -> None:
        nonlocal goals, start_time
        if recorder:
            recorder.record_step(match, team)
        if match.goals != goals:
            goals, (minutes, seconds) = match.goals, divmod(int(match.seconds), 60)
            print_notice(f"{minutes:2}:{seconds:02}  goal, {goals[0]} : {goals[1]}")
        elif match.step and match.seconds % 120 < 0.05:
            print_notice(f"{match.seconds // 60:2.0f}:00  {goals[0]} : {goals[1]}")
        if arguments.realtime:
            start_time = start_time or time.monotonic()
            time.sleep(max(start_time + match.seconds - time.monotonic(), 0))

    summary = play_over_bridge(
        arguments.policy,
        connect=arguments.connect,
        against=arguments.against,
        seconds=arguments.seconds,
        seed=arguments.seed,
        network=Network(arguments.delay, arguments.drop),
        log=arguments.log,
        watch=handle_step,
        on_delivery=recorder.record_delivery if recorder else None,
    )
    print(
        json.dumps(summary._asdict())
        if arguments.json
        else format_summary(summary, arguments.against)
    )
    if recorder:
        save_page(recorder.build_recording(summary), arguments.page)
        print_notice(f"Wrote {arguments.page}; open it in a browser.")
    if summary.log_error and arguments.log:
        raise UserError(f"the log in {arguments.log} is incomplete: {summary.log_error}")
    if summary.log_error:
        print_notice(f"The controller's own log is incomplete: {summary.log_error}")
