"""What a policy takes and gives, in metres, radians and seconds.

Field frame: origin on the centre mark, +x toward the opponents' goal, +y to the left, angles
counter-clockwise. Robot frame: +x ahead, +y to the left.
"""

from collections.abc import Collection, Sequence
from typing import NamedTuple

from strategy.kick_variants import KickCommand

Point = Sequence[float]
SET_PLAYS = ("kick_off", "kick_in", "corner", "goal_kick", "free_kick", "penalty")


class Situation(NamedTuple):
    """What one robot believes, in the field frame. Whoever reads it from outside checks it."""

    pose: Sequence[float]  # x, y, heading
    ball: Point
    teammates: Sequence[Point] = ()
    opponents: Sequence[Point] = ()
    ball_velocity: Point | None = None
    kicks: Collection[str] | None = None  # Those allowed now: at least one, or None for all.
    may_score: bool = True
    set_play: str | None = None
    ball_confidence: float = 1.0
    pose_confidence: float = 1.0


class Decision(NamedTuple):
    kick: str
    heading: float  # Where the body must face.
    direction: float  # Where the ball should go.
    target: tuple[float, float]  # Where it should stop.
    stance: tuple[float, float, float]  # The move that lines up: x, y and turn, robot frame.
    intent: str  # shot, pass, dribble or clear
    value: float  # The discounted probability that we score next, less that of the opponents.
    range: float = 0.0  # How far the ball should roll.
    foot: str | None = None  # left or right, if the profile says.
    receiver: int | None = None  # Of a pass: an index into the situation's teammates.
    goal_probability: float = 0.0  # Of this kick, if every robot stands still.
    seconds: float = 0.0  # Until the kick is made.

    def to_command(self) -> KickCommand:
        return KickCommand(self.kick, self.direction, self.range or None, self.foot, self.heading)
