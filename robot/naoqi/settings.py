"""The `[naoqi]` table of the controller's settings, and its command-line flags."""

import argparse
import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

from strategy.support.config import bounded_field
from strategy.support.errors import UserError

if TYPE_CHECKING:
    from strategy.profile import Field

DEFAULT_URL = "tcp://127.0.0.1:9559"
MAX_START_OFF_FIELD_M = 0.3


@dataclass(frozen=True)
class NaoqiSettings:
    url: str = DEFAULT_URL
    red_ball: bool = False
    start: tuple[float, float, float] = bounded_field(-360, 360, (-0.5, 0.0, 0.0))  # x, y, degrees
    get_up: bool = False
    rest_after_seconds: float = bounded_field(1, 3600, 90.0)  # Longer than a penalty lasts.
    obstacle_reflex: bool = True

    def __post_init__(self) -> None:
        match = re.fullmatch(r"tcp://[\w.-]+:(\d{1,5})", self.url, re.ASCII)
        if not match or not 0 < int(match[1]) < 2**16:
            raise UserError(f"naoqi.url must be like {DEFAULT_URL}, not {self.url!r:.60}")


def check_start(start: Sequence[float], field: "Field", name: str) -> None:
    """Raise UserError unless the start mark, the setting `name`, is on the field or beside it."""
    x, y, heading_deg = start
    is_on_field = (
        abs(x) <= field.length_m / 2 + MAX_START_OFF_FIELD_M
        and abs(y) <= field.width_m / 2 + MAX_START_OFF_FIELD_M
    )
    if not is_on_field:
        raise UserError(
            f"{name} ({x:g}, {y:g}) is off the field; it is in metres from the centre mark"
        )
    if not abs(heading_deg) <= 360:
        raise UserError(f"{name} has a heading of {heading_deg:g}; it must be -360 to 360 degrees")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """A flag whose dest is `naoqi.NAME` overrides that key of the `[naoqi]` table."""
    parser.add_argument(
        "--naoqi-url", dest="naoqi.url", metavar="URL", help=f"default: {DEFAULT_URL}"
    )
    parser.add_argument(
        "--red-ball",
        dest="naoqi.red_ball",
        action=argparse.BooleanOptionalAction,
        help="with no Localization or Vision: find a red ball, and go by odometry",
    )
    parser.add_argument(
        "--start",
        dest="naoqi.start",
        nargs=3,
        type=float,
        metavar=("X", "Y", "DEGREES"),
        help="the start mark for --red-ball (default: -0.5 0 0, facing the ball on the centre)",
    )
    parser.add_argument(
        "--get-up",
        dest="naoqi.get_up",
        action=argparse.BooleanOptionalAction,
        help="get up after a fall, while play is on (default: wait for a person)",
    )
    parser.add_argument(
        "--rest-after-seconds",
        dest="naoqi.rest_after_seconds",
        type=float,
        metavar="S",
        help="crouch and switch the motors off after this long without a motion (default: 90)",
    )
    parser.add_argument(
        "--obstacle-reflex",
        dest="naoqi.obstacle_reflex",
        action=argparse.BooleanOptionalAction,
        help="NAOqi stops a walk before an obstacle (default: on)",
    )
