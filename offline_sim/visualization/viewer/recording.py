"""What a match page shows: a controller's history, and the positions of the ball and robots."""

import math
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import NamedTuple

from offline_sim.analysis.history import History
from strategy.profile import Profile
from strategy.situation import Point


class RobotPose(NamedTuple):
    team: int  # 0 is ours.
    x: float
    y: float
    heading: float | None = None
    body_state: int = 0  # As in offline_sim.match.state: standing, kicking, fallen or removed.


class Frame(NamedTuple):
    """Positions are whole centimetres and headings whole degrees, to keep the page small."""

    seconds: float
    ball: tuple[int, int] | None
    robots: list[tuple[int, int, int, int | None, int]]  # The fields of RobotPose.
    controlled_index: int | None  # Of the robot that the controller serves.


@dataclass(kw_only=True)
class Recording(History):
    profile: Profile
    teams: tuple[str, str]  # Ours, theirs.
    is_ground_truth: bool  # The frames are a simulator's state, not a robot's beliefs.
    frames: list[Frame] = field(default_factory=list)
    # The time and the goals, ours and theirs, at a shoot-out's start and after each of its goals.
    shoot_out_scores: list[tuple[float, tuple[int, int]]] = field(default_factory=list)


def build_frame(
    seconds: float, ball: Point | None, robots: Iterable[RobotPose], controlled_index: int | None
) -> Frame:
    """Take metres and radians in the field frame."""
    rows = [
        (team, round(100 * x), round(100 * y), heading and round(math.degrees(heading)), state)
        for team, x, y, heading, state in robots
    ]
    position = None if ball is None else (round(100 * ball[0]), round(100 * ball[1]))
    return Frame(round(seconds, 2), position, rows, controlled_index)  # type: ignore[arg-type]
