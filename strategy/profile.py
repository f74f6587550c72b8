"""A profile: the field, team, rules, body and kicks that a policy is trained for.

Defaults are the Standard Platform League's. Lengths left at 0 follow the size of the field.
"""

import dataclasses
import operator
import re
from dataclasses import dataclass
from typing import Any, Literal

from strategy.motion.gait import Gait
from strategy.motion.keyframes import BUILTIN_MOTIONS, Keyframes, check_keyframes
from strategy.support.config import bounded_field, documented_field
from strategy.support.errors import UserError, format_suggestion

MAX_PLAYERS = 7
MAX_KICKS = 32
ROBOT_RADIUS_M = 0.15
SPL_LENGTH_M = 9.0
WALK_SPEEDS = ("forward_m_s", "sideways_m_s", "backward_m_s", "turn_deg_s", "orbit_deg_s")


@dataclass(frozen=True)
class Field:
    length_m: float = bounded_field(1.5, 22, SPL_LENGTH_M, doc="Between the goal lines.")
    width_m: float = bounded_field(1, 14, 6.0, doc="Between the touchlines.")
    goal_width_m: float = bounded_field(0, 5, 0.0, doc="Between the posts' inner sides.")
    post_radius_m: float = bounded_field(0.005, 0.1, 0.05, doc="Half a post's thickness.")
    circle_diameter_m: float = bounded_field(0, 6, 0.0, doc="Of the centre circle.")
    penalty_area_m: tuple[float, float] = bounded_field(0, 14, (0.0, 0.0), doc="Depth and width.")
    penalty_mark_m: float = bounded_field(0, 6, 0.0, doc="From the goal line.")
    goal_area_m: tuple[float, float] = bounded_field(0, 14, (0.0, 0.0), doc="Depth and width.")

    def __post_init__(self) -> None:
        proportionate = {
            "goal_width_m": max(self.width_m / 4, min(0.8, self.width_m / 2)),
            "penalty_mark_m": round(max(1.3 * self.scale, 0.4), 3),
            "circle_diameter_m": self.width_m / 4,
            "penalty_area_m": (round(1.65 * self.scale, 3), round(self.width_m * 2 / 3, 3)),
            "goal_area_m": (round(0.6 * self.scale, 3), round(self.width_m * 2.2 / 6, 3)),
        }
        for name, value in proportionate.items():
            if getattr(self, name) in (0, (0, 0)):
                object.__setattr__(self, name, value)
        if self.width_m > self.length_m:
            raise UserError("field.width_m is more than field.length_m, which runs goal to goal")
        if not 0.3 <= self.goal_width_m <= self.width_m - 0.3:
            raise UserError(f"field.goal_width_m must be from 0.3 to {self.width_m - 0.3:g}")
        if self.penalty_mark_m > self.length_m / 2:
            raise UserError("field.penalty_mark_m is more than half of field.length_m")
        if self.circle_diameter_m > self.width_m:
            raise UserError("field.circle_diameter_m is more than field.width_m")
        for name in ("penalty_area_m", "goal_area_m"):
            depth, width = getattr(self, name)
            if depth > self.length_m / 2 or width > self.width_m:
                raise UserError(f"field.{name}, its depth and width, does not fit in one half")

    @property
    def scale(self) -> float:
        """What a distance chosen for the league's field is multiplied by on this one."""
        return self.length_m / SPL_LENGTH_M


@dataclass(frozen=True)
class Team:
    players: int = bounded_field(1, MAX_PLAYERS, 5, doc="Per team, the keeper included.")
    keeper: bool = documented_field(True, doc="A lone player never keeps goal.")
    possession_m: float = bounded_field(
        0.3, 25, 1.0, doc="The controller chooses a kick within this distance of the ball."
    )
    robot_radius_m: float = bounded_field(0.05, 0.5, ROBOT_RADIUS_M, doc="At the shoulders.")
    playable_ball_m_s: float = bounded_field(
        0, 20, 0.3, doc="A robot can stop and play a ball that is slower than this."
    )
    reaction_seconds: float = bounded_field(
        0, 5, 0.8, doc="The mean time that a robot takes to notice a long kick."
    )
    keeper_style: Literal["diving", "standing", "sweeper"] = documented_field(
        "diving", doc="diving, standing (it never dives) or sweeper (it comes far out)."
    )


@dataclass(frozen=True)
class Opponent:
    """How the other team differs from ours. A key that is left out is the same as ours."""

    speed_m_s: float | None = bounded_field(
        0.02, 3, None, doc="Their top speed ahead. It scales their whole walk."
    )
    kick_range_scale: float = bounded_field(
        0.2, 5, 1.0, doc="Their kicks roll this many times as far as ours."
    )
    reaction_delay_seconds: float | None = bounded_field(
        0, 5, None, doc="Their mean time to notice a long kick."
    )


@dataclass(frozen=True)
class Rules:
    indirect: Literal["none", "kick_off", "two_touch", "hsl"] = documented_field(
        "kick_off", doc="The rule book: none, kick_off (2019), two_touch (2025) or hsl (2026)."
    )
    match_seconds: float = bounded_field(30, 3600, 600.0, doc="Of one simulated match.")
    kick_off_seconds: float = bounded_field(
        0, 300, 10.0, doc="Defenders wait outside the circle for at most this long."
    )
    restart_seconds: float = bounded_field(
        0, 300, 30.0, doc="Opponents keep away from a set play for at most this long."
    )
    restart_distance_m: float = bounded_field(
        0, 3, 0.75, doc="How far opponents keep away from a set play."
    )
    stall_seconds: float = bounded_field(
        5, 600, 30.0, doc="With no progress for this long, the referee restarts play."
    )
    removal_seconds: float = bounded_field(0, 300, 45.0, doc="A team's first penalty.")
    tie_break: Literal["none", "shoot_out"] = documented_field(
        "none", doc="What settles a drawn match: none or shoot_out."
    )


@dataclass(frozen=True)
class Ball:
    radius_m: float = bounded_field(0.02, 0.12, 0.05, doc="Of the ball.")
    deceleration_m_s2: float = bounded_field(
        0.02, 3, 0.30, doc="On your carpet: 2 x the length of a roll / its seconds squared."
    )


@dataclass(frozen=True)
class Walk:
    forward_m_s: float = bounded_field(0.02, 2, 0.25, doc="Top speed ahead.")
    sideways_m_s: float = bounded_field(0.01, 2, 0.21, doc="Top speed to the side.")
    backward_m_s: float = bounded_field(0.01, 2, 0.15, doc="Top speed backward.")
    turn_deg_s: float = bounded_field(5, 2000, 105.0, doc="Turning on the spot.")
    orbit_deg_s: float = bounded_field(3, 2000, 57.0, doc="Stepping round the ball.")
    falls_per_m: float = bounded_field(0, 0.5, 0.02, doc="Falls per metre walked without contact.")
    get_up_seconds: float = bounded_field(0.5, 60, 4.0, doc="After a fall.")
    near_ball_pace: float = bounded_field(
        0.1,
        1,
        0.45,
        doc="The fraction of its speed that a robot keeps in its last steps to the ball.",
    )


@dataclass(frozen=True)
class Noise:
    position_m: float = bounded_field(
        0, 1, 0.06, doc="Standard deviation of Localization's position."
    )
    heading_deg: float = bounded_field(
        0, 45, 3.5, doc="Standard deviation of Localization's heading."
    )
    sight_fraction: float = bounded_field(
        0, 0.5, 0.04, doc="The error in what is seen, as a fraction of its distance."
    )
    missed_per_m: float = bounded_field(
        0, 0.5, 0.05, doc="The probability of missing an opponent, per metre of distance."
    )


@dataclass(frozen=True)
class Kick:
    direction_deg: float | tuple[float, float] = bounded_field(
        -180, 180, doc="Of the ball's path from the body; positive is to the left."
    )
    direction_sd_deg: float = bounded_field(0.1, 45, doc="Standard deviation of the direction.")
    range_m: float | tuple[float, float] = bounded_field(
        0.05, 20, doc="How far the ball rolls unhindered."
    )
    range_sd_m: float | tuple[float, float] = bounded_field(
        0.001, 10, doc="Standard deviation of the range."
    )
    seconds: float = bounded_field(0.1, 30, doc="From standing in place to striking the ball.")
    stance_m: tuple[float, float] = bounded_field(
        -0.5,
        0.5,
        (-0.18, 0.0),
        doc="Where the robot stands, from the ball: ahead, and to the left.",
    )
    failure_rate: float = bounded_field(
        0, 0.9, 0.0, doc="The fraction of attempts that hardly move the ball."
    )
    motion: str | None = documented_field(
        None, doc="For NAOqi: a built-in motion, or a keyframe file beside this one."
    )
    keyframes: Keyframes | None = None  # That file's content, so that a policy carries it.
    mirror: bool = documented_field(False, doc="Adds the same kick for the other foot.")
    foot: Literal["left", "right"] | None = documented_field(
        None, doc="The foot that these numbers describe."
    )

    @property
    def has_variants(self) -> bool:
        """Whether the kick is adjustable or mirrored."""
        return self.mirror or any(
            isinstance(value, tuple) for value in (self.range_m, self.direction_deg)
        )


@dataclass(frozen=True)
class Profile:
    name: str
    kicks: dict[str, Kick]
    field: Field = Field()
    team: Team = Team()
    rules: Rules = Rules()
    ball: Ball = Ball()
    walk: Walk = Walk()
    noise: Noise = Noise()
    opponent: Opponent = Opponent()
    gait: Gait = Gait()

    @property
    def has_variants(self) -> bool:
        return any(kick.has_variants for kick in self.kicks.values())

    def __post_init__(self) -> None:
        if not 1 <= len(self.kicks) <= MAX_KICKS:
            raise UserError(f"a profile has 1 to {MAX_KICKS} kicks, not {len(self.kicks)}")
        for name, kick in self.kicks.items():
            if not re.fullmatch(r"\w[\w-]{0,39}", name):
                raise UserError(f"the kick name {name!r:.50} must be 1 to 40 letters, digits or _")
            check_adjustable_values(name, kick)
            if abs(complex(*kick.stance_m)) < 0.1:
                raise UserError(f"kicks.{name}.stance_m puts the robot on top of the ball")
            try:
                check_motion(kick)
            except UserError as error:
                raise UserError(f"kicks.{name}.motion: {error}") from None


def get_opponent_profile(profile: Profile) -> Profile:
    """Return the profile as the other team would write it, with their walk, kicks and reaction."""
    opponent, walk, team = profile.opponent, profile.walk, profile.team
    if opponent == Opponent():
        return profile
    speed_scale = (opponent.speed_m_s or walk.forward_m_s) / walk.forward_m_s
    speeds: dict[str, Any] = {
        name: value * speed_scale for name, value in vars(walk).items() if name in WALK_SPEEDS
    }
    if opponent.reaction_delay_seconds is not None:
        team = dataclasses.replace(team, reaction_seconds=opponent.reaction_delay_seconds)
    kicks = {
        name: scale_kick(kick, opponent.kick_range_scale) for name, kick in profile.kicks.items()
    }
    return dataclasses.replace(
        profile,
        kicks=kicks,
        walk=dataclasses.replace(walk, **speeds),
        team=team,
        opponent=Opponent(),
    )


def scale_kick(kick: Kick, factor: float) -> Kick:
    range_m, range_sd_m = scale_value(kick.range_m, factor), scale_value(kick.range_sd_m, factor)
    return dataclasses.replace(kick, range_m=range_m, range_sd_m=range_sd_m)


def scale_value(value: float | tuple[float, float], factor: float) -> float | tuple[float, float]:
    return (value[0] * factor, value[1] * factor) if isinstance(value, tuple) else value * factor


def get_bounds(value: float | tuple[float, float]) -> tuple[float, float]:
    """Return the low and high ends of an adjustable value, or a fixed value twice."""
    return value if isinstance(value, tuple) else (value, value)


def check_adjustable_values(name: str, kick: Kick) -> None:
    for key in ("range_m", "direction_deg"):
        low, high = get_bounds(getattr(kick, key))
        if low > high:
            raise UserError(f"kicks.{name}.{key} must be [low, high], not [{low:g}, {high:g}]")
    if isinstance(kick.range_sd_m, tuple) and not isinstance(kick.range_m, tuple):
        raise UserError(f"kicks.{name}.range_sd_m is [low, high], so its range_m must be too")
    if any(map(operator.gt, get_bounds(kick.range_sd_m), get_bounds(kick.range_m))):
        raise UserError(f"kicks.{name}.range_sd_m is more than its range_m")


def check_motion(kick: Kick) -> None:
    if kick.keyframes is not None:
        check_keyframes(kick.keyframes)
    elif kick.motion is not None and kick.motion not in BUILTIN_MOTIONS:
        hint = format_suggestion(kick.motion, BUILTIN_MOTIONS)
        raise UserError(f"{kick.motion!r:.60} is neither a file nor built in; {hint}")
