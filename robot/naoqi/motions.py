"""The motion behind each kick of a profile. Lengths are in the robot frame."""

import math
from typing import NamedTuple

from strategy.kick_variants import KickVariant, get_foot
from strategy.motion.keyframes import BUILTIN_MOTIONS, Keyframes, mirror_keyframes
from strategy.motion.playback import find_unsupported_leg, prepare_playback
from strategy.profile import Kick, Profile, get_bounds
from strategy.support.errors import UserError, format_suggestion

STANCE_TOLERANCE_M = 0.04  # Of a profile from a built-in motion, to allow for another ball.
DIRECTION_TOLERANCE_DEG = 45
MIN_RANGE_FRACTION = 0.3  # Of a swing at strength 0. At strength 1 it is the built-in motion.
OTHER_LEG = {"LLeg": "RLeg", "RLeg": "LLeg"}
FEET = {"LLeg": "left", "RLeg": "right"}


class Waypoint(NamedTuple):
    """The free foot's pose at `time_s`, relative to where it stood."""

    time_s: float
    x: float = 0.0
    y: float = 0.0
    z: float = 0.0
    roll: float = 0.0
    pitch: float = 0.0


class Swing(NamedTuple):
    """One leg follows a path while NAOqi's whole body balancer stands on the other."""

    leg: str
    # It ends on the ground, so NAOqi lowers the foot even if this process dies.
    path: tuple[Waypoint, ...]
    strike_index: int  # Of the waypoint at which the stroke through the ball ends.

    def mirror(self) -> "Swing":
        path = tuple(point._replace(y=-point.y, roll=-point.roll) for point in self.path)
        return self._replace(leg=OTHER_LEG[self.leg], path=path)

    def scale_strength(self, strength: float) -> "Swing":
        """Slow the stroke. The range goes with its speed squared, so is linear in `strength`."""
        range_fraction = MIN_RANGE_FRACTION + (1 - MIN_RANGE_FRACTION) * strength
        before, after = self.path[: self.strike_index], self.path[self.strike_index :]
        delay_s = (after[0].time_s - before[-1].time_s) * (range_fraction**-0.5 - 1)
        delayed = (point._replace(time_s=point.time_s + delay_s) for point in after)
        return self._replace(path=(*before, *delayed))


class Dribble(NamedTuple):
    """A short walk through the ball."""

    distance_m: float


class KeyframeMotion(NamedTuple):
    keyframes: Keyframes
    free_leg: str | None  # If set, NAOqi's balancer stands on the other leg meanwhile.

    def mirror(self) -> "KeyframeMotion":
        free_leg = self.free_leg and OTHER_LEG[self.free_leg]
        return KeyframeMotion(mirror_keyframes(self.keyframes), free_leg)


Motion = Swing | Dribble | KeyframeMotion


class BuiltinKick(NamedTuple):
    motion: Swing | Dribble
    direction_deg: float
    stance_m: tuple[float, float]

    def mirror(self) -> "BuiltinKick":
        motion = self.motion.mirror() if isinstance(self.motion, Swing) else self.motion
        return BuiltinKick(motion, -self.direction_deg, (self.stance_m[0], -self.stance_m[1]))


def build_forward_swing(back_m: float, ahead_m: float, strike_s: float) -> Swing:
    """The foot rolls and points down behind the hip, where the ankle's roll range is narrow."""
    strike_end_s = 1.2 + strike_s
    path = (
        Waypoint(0.5, z=0.03, roll=-0.2),
        Waypoint(1.2, x=-back_m, z=0.04, roll=-0.3, pitch=0.2),
        Waypoint(strike_end_s, x=ahead_m, z=0.03),
        Waypoint(strike_end_s + 0.8, z=0.025, roll=-0.2),
        Waypoint(strike_end_s + 1.4),
    )
    return Swing("RLeg", path, strike_index=2)


# The speed of the manual's sample, almotion_wbKick.py: 10 cm in 0.7 s.
SAMPLE_SWING = build_forward_swing(0.05, 0.05, 0.7)
# The right foot goes round the outside of the ball, and sweeps it to the left with its inner edge.
# It rolls outward meanwhile, since a flat foot so far out is past the ankle's limit.
SIDE_SWEEP = (
    Waypoint(0.5, z=0.03, roll=-0.2),
    Waypoint(1.1, y=-0.055, z=0.035, roll=-0.3),
    Waypoint(1.8, x=0.09, y=-0.055, z=0.035, roll=-0.3),
    Waypoint(2.03, x=0.09, y=0.015, z=0.03),
    Waypoint(2.8, z=0.025, roll=-0.2),
    Waypoint(3.4),
)
SIDE_LEFT = BuiltinKick(Swing("RLeg", SIDE_SWEEP, strike_index=3), 90, (-0.175, -0.015))
BUILTIN_KICKS = {
    "dribble": BuiltinKick(Dribble(0.12), 0, (-0.18, 0.05)),
    "forward_soft": BuiltinKick(build_forward_swing(0.04, 0.08, 0.32), 0, (-0.175, 0.05)),
    "forward_strong": BuiltinKick(build_forward_swing(0.06, 0.09, 0.28), 0, (-0.175, 0.05)),
    "side_left": SIDE_LEFT,
    "side_right": SIDE_LEFT.mirror(),
}


def get_kick(profile: Profile, name: str) -> Kick:
    if name not in profile.kicks:
        hint = format_suggestion(name, profile.kicks)
        raise UserError(f"profile {profile.name} has no kick {name!r:.40}; {hint}")
    return profile.kicks[name]


def get_kick_motions(profile: Profile) -> dict[str, Motion]:
    """Return each kick's motion. Raise UserError if the robot cannot make one of them."""
    check_motions_exist(profile, list(profile.kicks))
    return {name: get_kick_motion(profile, name) for name in profile.kicks}


def check_motions_exist(profile: Profile, names: list[str]) -> None:
    kicks = profile.kicks
    if missing := [name for name in names if not (kicks[name].motion or kicks[name].keyframes)]:
        raise UserError(
            f"NAOqi has no motion for {', '.join(missing)} in profile {profile.name}; "
            f"use the naoqi policy, or give each kick a motion: {', '.join(BUILTIN_MOTIONS)} "
            "or a keyframe file"
        )


def get_kick_motion(profile: Profile, name: str) -> Motion:
    """Return the motion at full strength, with the foot that the profile describes."""
    check_motions_exist(profile, [name])
    kick = profile.kicks[name]
    try:
        if is_adjustable(kick.direction_deg):
            raise UserError("direction_deg must be one value, because NAOqi's motions do not steer")
        motion = get_keyframe_motion(kick.keyframes) if kick.keyframes else get_builtin_motion(kick)
        if is_adjustable(kick.range_m) and not isinstance(motion, Swing):
            raise UserError(
                f"range_m must be one value, because {kick.motion or 'its motion'} has one "
                "strength; only the built-in swings vary"
            )
    except UserError as error:
        raise UserError(f"kicks.{name}.{error}") from None
    return motion


def get_keyframe_motion(keyframes: Keyframes) -> KeyframeMotion:
    try:
        keyframes = prepare_playback(keyframes).keyframes
    except UserError as error:
        raise UserError(f"motion: {error}") from None
    side = find_unsupported_leg(keyframes)
    return KeyframeMotion(keyframes, side and f"{side}Leg")


def get_builtin_motion(kick: Kick) -> Swing | Dribble:
    """The message of a UserError starts with the name of the kick's key that is wrong."""
    builtin, (direction_deg, _) = BUILTIN_KICKS[str(kick.motion)], get_bounds(kick.direction_deg)
    if builtin.direction_deg == 0 and kick.stance_m[1] < 0:
        builtin = builtin.mirror()  # The ball is before the left foot.
    if abs(direction_deg - builtin.direction_deg) > DIRECTION_TOLERANCE_DEG:
        raise UserError(
            f"direction_deg is {direction_deg:g}, "
            f"but {kick.motion} sends the ball at about {builtin.direction_deg:g}"
        )
    if math.dist(kick.stance_m, builtin.stance_m) > STANCE_TOLERANCE_M:
        raise UserError(
            f"stance_m is {list(kick.stance_m)}, from which {kick.motion} would miss the ball; "
            f"it needs about {list(builtin.stance_m)}"
        )
    motion = builtin.motion
    if isinstance(motion, Swing) and get_foot(kick) not in (None, FEET[motion.leg]):
        raise UserError(f'foot must be "{FEET[motion.leg]}", which {kick.motion} uses from there')
    return motion


def is_adjustable(value: float | tuple[float, float]) -> bool:
    low, high = get_bounds(value)
    return high > low


def adapt_motion(motion: Motion, kick: Kick, variant: KickVariant) -> Motion:
    """Return the motion of `get_kick_motion` with the variant's strength and foot."""
    if isinstance(motion, Dribble):
        return motion  # The stance alone decides which foot meets the ball.
    if isinstance(motion, Swing) and is_adjustable(kick.range_m):
        motion = motion.scale_strength(variant.strength)
    return motion.mirror() if variant.is_mirrored else motion
