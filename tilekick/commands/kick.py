"""Have a deployed robot make one kick again and again, and note where the ball stopped.

The robot needs no perception: you place the ball, and confirm each kick. `tilekick calibrate` reads
the file.
"""

import argparse
import dataclasses
from contextlib import suppress
from pathlib import Path
from typing import Any

from deploy_scripts.options import add_ssh_option
from deploy_scripts.remote_sessions import open_kick_session
from deploy_scripts.ssh.client import SshClient
from offline_sim.calibration.entry import check_appendable
from robot.naoqi.motions import get_kick
from strategy.motion.keyframes import MAX_KEYFRAME_SECONDS, get_duration
from strategy.motion.playback import find_unsupported_leg, prepare_playback
from strategy.profile import Kick
from strategy.profile_io import load_profile
from strategy.support.errors import UserError
from tilekick.console import make_integer_parser
from tilekick.nao.kick_session import KickSession
from tilekick.nao.motion_client import MotionClient


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("host", metavar="HOST", help="a name as ssh takes it, such as nao@10.0.0.5")
    parser.add_argument("name", metavar="NAME", help="a kick of the profile")
    parser.add_argument(
        "--times", type=make_integer_parser(1, 1000), default=10, metavar="N", help="default: 10"
    )
    parser.add_argument(
        "--out", type=Path, default=Path("kicks.csv"), metavar="FILE", help="default: kicks.csv"
    )
    parser.add_argument(
        "--profile", metavar="P", help="take the kick from this one, not the deployed policy's"
    )
    parser.add_argument(
        "--strength",
        type=parse_strength,
        action="append",
        default=[],
        metavar="S",
        help="of an adjustable kick, from 0 to 1; repeat it to alternate; default: 0, 0.5 and 1",
    )
    parser.add_argument(
        "--foot", choices=("left", "right"), help="of a mirrored kick; default: the profile's"
    )
    add_ssh_option(parser)


def parse_strength(text: str) -> float:
    with suppress(ValueError):
        if 0 <= (strength := float(text)) <= 1:
            return strength
    raise argparse.ArgumentTypeError(f"must be a number from 0 to 1, not {text!r:.40}")


def run_command(arguments: argparse.Namespace) -> None:
    check_appendable(arguments.out, arguments.name)
    request: dict[str, Any] = {"kick": arguments.name, "foot": arguments.foot}
    newer_feature = "--foot" if arguments.foot else None
    if arguments.profile:
        profile = load_profile(arguments.profile)
        kick = get_kick(profile, arguments.name)
        if kick.keyframes:
            keyframes = prepare_playback(kick.keyframes).keyframes
            if find_unsupported_leg(keyframes) or get_duration(keyframes) > MAX_KEYFRAME_SECONDS:
                newer_feature = f"the adjustments to {kick.motion}"
            else:  # The first release plays keyframes as they come, so adjust them here.
                kick = dataclasses.replace(kick, keyframes=keyframes)
        request["profile"] = {"name": profile.name, "kicks": {arguments.name: encode_kick(kick)}}
        request["gait"] = dataclasses.asdict(profile.gait)
    with SshClient(arguments.ssh_config) as ssh, open_kick_session(ssh, arguments.host) as channel:
        client = MotionClient(channel, request)
        if newer_feature and "actions" not in client.welcome:
            raise UserError(f"the robot's release is too old for {newer_feature}; deploy again")
        session = KickSession(client, arguments.name, arguments.out, arguments.strength)
        session.measure_kicks(arguments.times)
    print("When every kick is measured, `tilekick calibrate` fits a profile to the file.")


def encode_kick(kick: Kick) -> dict[str, Any]:
    """Return only the keys that are set, because an older release refuses newer keys."""
    fields = dataclasses.asdict(kick).items()
    return {key: value for key, value in fields if value is not None and value is not False}
