"""Play the lab's one-robot game on a virtual NAO, or serve one for your own code.

The game runs the controller and the actuator that a robot runs, over real libqi. The virtual NAO
follows the NAOqi 2.8 manual, and has no dynamics: it cannot show that a kick keeps its balance.
"""

import argparse
import dataclasses
import json
import math
import signal
import tempfile
from pathlib import Path

from robot.naoqi.motions import get_kick, get_kick_motions
from robot.naoqi.settings import NaoqiSettings, check_start
from strategy.motion.keyframe_io import read_keyframes
from strategy.motion.playback import find_raised_foot
from strategy.policy import Policy
from strategy.policy_io import load_policy, save_policy
from strategy.support.errors import UserError
from tilekick.console import make_integer_parser, print_notice
from tilekick.nao.event_text import format_event
from tilekick.nao.lab_game import GameResult, GameSetup, play_lab_game
from tilekick.nao.server_console import serve_virtual_nao
from tilekick.nao.virtual_robot import Event
lazy from offline_sim.visualization.viewer.page import check_page_path, save_page
lazy from tilekick.nao.game_page import build_recording

GAME_SPEED, MAX_SPEED = 8, 20
NAOQI_PORT = 9559
MIN_BALL_DISTANCE_M = 0.16  # From the robot's start; a nearer ball would lie under its feet.
INTERRUPTED_STATUS = 130
RESULT_FORMAT = "Result: {ending}. Kicks: {kicks}. Moves: {moves}. Robot time: {seconds:.0f} s."


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--policy", default="naoqi", help="a built-in name or a file; default: naoqi"
    )
    parser.add_argument(
        "--motion",
        action="append",
        default=[],
        metavar="KICK=FILE",
        help="make that kick with a Choregraphe export or a Webots motion; may be repeated",
    )
    parser.add_argument(
        "--ball", nargs=2, type=float, default=(0.0, 0.0), metavar=("X", "Y"), help="default: 0 0"
    )
    parser.add_argument(
        "--start",
        nargs=3,
        type=float,
        default=NaoqiSettings().start,
        metavar=("X", "Y", "DEGREES"),
        help="the robot's start mark; default: -0.5 0 0",
    )
    parser.add_argument(
        "--speed",
        type=make_integer_parser(1, MAX_SPEED),
        metavar="N",
        help=f"a multiple of real time; default: {GAME_SPEED}, or 1 with --serve",
    )
    parser.add_argument(
        "--seed", type=make_integer_parser(0, 2**63), default=0, help="of its noise; default: 0"
    )
    parser.add_argument(
        "--page",
        type=Path,
        default=Path("virtual-nao.html"),
        metavar="FILE",
        help="the match page; default: %(default)s",
    )
    modes = parser.add_mutually_exclusive_group()
    modes.add_argument("--json", action="store_true", help="print the result as one JSON object")
    modes.add_argument("--serve", action="store_true", help="only serve NAOqi on loopback")
    parser.add_argument(
        "--port",
        type=make_integer_parser(0, 65535),
        metavar="N",
        help=f"with --serve; default: {NAOQI_PORT}, and 0 takes a free port",
    )


def run_command(arguments: argparse.Namespace) -> int:
    if arguments.serve and arguments.motion:
        raise UserError("--motion applies to the game, and --serve plays none")
    if arguments.port is not None and not arguments.serve:
        raise UserError("--port needs --serve")
    policy = replace_motions(load_policy(arguments.policy), arguments.motion)
    check_positions(policy, arguments.start, arguments.ball)
    previous_handler = signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        with tempfile.TemporaryDirectory(prefix="virtual-nao-") as directory:
            save_policy(policy, policy_path := Path(directory, "game.policy"))
            speed = arguments.speed or (1 if arguments.serve else GAME_SPEED)
            ball, start, logs = (
                tuple(arguments.ball),
                tuple(arguments.start),
                Path(directory, "logs"),
            )
            setup = GameSetup(policy_path, ball, start, speed, arguments.seed, logs)
            if arguments.serve:
                port = NAOQI_PORT if arguments.port is None else arguments.port
                serve_virtual_nao(setup, port, arguments.policy)
                return 0
            return play_game(setup, policy, arguments.page, arguments.json)
    finally:
        signal.signal(signal.SIGTERM, previous_handler)


def replace_motions(policy: Policy, assignments: list[str]) -> Policy:
    """The weights stay, so the policy still expects each kick's range and direction."""
    kicks = dict(policy.profile.kicks)
    for assignment in assignments:
        name, _, path = assignment.partition("=")
        if not path:
            raise UserError(
                f"--motion takes KICK=FILE, such as long=kick.py, not {assignment!r:.60}"
            )
        kick, keyframes = get_kick(policy.profile, name), read_keyframes(Path(path).expanduser())
        (x, y), side = kick.stance_m, find_raised_foot(keyframes)
        if side and kick.direction_deg == 0:  # Put the ball before the foot that kicks.
            y = math.copysign(y, 1 if side == "R" else -1)
        kicks[name] = dataclasses.replace(
            kick, motion=Path(path).name, keyframes=keyframes, stance_m=(x, y), foot=None
        )
    if not assignments:
        return policy
    profile = dataclasses.replace(policy.profile, kicks=kicks)
    return Policy(dataclasses.replace(policy.config, profile=profile), policy.weights)


def check_positions(policy: Policy, start: list[float], ball: list[float]) -> None:
    field, (x, y) = policy.profile.field, ball
    check_start(start, field, "--start")
    if not (abs(x) <= field.length_m / 2 and abs(y) <= field.width_m / 2):
        size = f"{field.length_m:g} x {field.width_m:g} m"
        raise UserError(f"--ball {x:g} {y:g} is off the {size} field, whose centre is 0 0")
    if math.dist(start[:2], ball) < MIN_BALL_DISTANCE_M:
        raise UserError(f"--ball {x:g} {y:g} is under the robot; move it, or --start")


def play_game(setup: GameSetup, policy: Policy, page_path: Path, is_json: bool) -> int:
    get_kick_motions(policy.profile)
    check_page_path(page_path)
    print_line = print_notice if is_json else lambda text: print(text, flush=True)

    def print_event(result: GameResult, event: Event) -> None:
        if text := format_event(event):
            print_line(f"{result.convert_time(event['at']):6.1f} s  {text}")

    print_line(f"A virtual NAO plays alone with a red ball, at {setup.speed:g} times real time.")
    result = play_lab_game(setup, print_event)
    assert setup.log_directory
    recording = build_recording(result, policy, setup.log_directory)
    has_page = bool(recording.frames and recording.intervals)
    if has_page:
        save_page(recording, page_path)
    summary = result.build_summary() | {"page": str(page_path) if has_page else None}
    if is_json:
        print(json.dumps(summary))
    else:
        print(RESULT_FORMAT.format_map(summary))
        if has_page:
            print(f"Open {page_path} in a browser to watch it.")
    return INTERRUPTED_STATUS if result.is_interrupted else 0
