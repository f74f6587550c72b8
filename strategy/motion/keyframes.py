"""A kick's motion as timed joint angles."""

from dataclasses import dataclass
from itertools import pairwise

from strategy.motion.joints import JOINTS
from strategy.support.config import bounded_field
from strategy.support.errors import UserError

BUILTIN_MOTIONS = ("dribble", "forward_soft", "forward_strong", "side_left", "side_right")
MAX_KEYFRAME_SECONDS = 15.0  # A stop has to wait for a kick to finish.
MAX_KEYS = 500
LEAD_IN_S = 1.0  # Before a key at time 0, which a robot has to move to.


@dataclass(frozen=True)
class Track:
    """One joint's keys. A Bézier key's handles are time and angle offsets before, then after."""

    times: tuple[float, ...] = bounded_field(0, MAX_KEYFRAME_SECONDS)
    angles: tuple[float, ...] = bounded_field(-400, 400)
    handles: tuple[tuple[float, float, float, float], ...] = bounded_field(-400, 400, ())


Keyframes = dict[str, Track]


def get_duration(keyframes: Keyframes) -> float:
    return max(track.times[-1] for track in keyframes.values())


def delay_keyframes(keyframes: Keyframes, delay_s: float) -> Keyframes:
    return {
        name: Track(tuple(time + delay_s for time in track.times), track.angles, track.handles)
        for name, track in keyframes.items()
    }


def mirror_keyframes(keyframes: Keyframes) -> Keyframes:
    """Return the same motion for the other side of the body."""
    mirrored = {}
    for name, track in keyframes.items():
        if name.endswith(("Roll", "Yaw")):
            handles = tuple((a, -b, c, -d) for a, b, c, d in track.handles)
            track = Track(track.times, tuple(-angle for angle in track.angles), handles)
        is_paired = name[0] in "LR" and not name.endswith("HipYawPitch")  # The hips share a motor.
        mirrored[{"L": "R", "R": "L"}[name[0]] + name[1:] if is_paired else name] = track
    return mirrored


def check_keyframes(keyframes: Keyframes) -> None:
    """Check the structure. `playback.prepare_playback` applies the robot's limits."""
    if not keyframes:
        raise UserError("there are no keyframes")
    for name, track in keyframes.items():
        if name not in JOINTS:
            from difflib import get_close_matches

            nearest = get_close_matches(name[:40], JOINTS, n=1, cutoff=0)[0]
            raise UserError(f"a NAO has no joint {name!r:.40}; did you mean {nearest}?")
        key_count = len(track.times)
        if not 1 <= key_count <= MAX_KEYS:
            raise UserError(f"{name} must have 1 to {MAX_KEYS} keys, not {key_count}")
        if len(track.angles) != key_count or len(track.handles) not in (0, key_count):
            raise UserError(f"{name} has {key_count} times but {len(track.angles)} keys")
        for previous, time in pairwise((0, *track.times)):
            if time > MAX_KEYFRAME_SECONDS:
                raise UserError(
                    f"{name} has a key at {time:g} s; the limit is {MAX_KEYFRAME_SECONDS:g} s"
                )
            if time <= previous:
                raise UserError(
                    f"{name}'s times must start after 0 and rise, "
                    f"but {time:g} s follows {previous:g} s"
                )
    if len({bool(track.handles) for track in keyframes.values()}) > 1:
        raise UserError("some joints have Bézier keys and others plain ones")
