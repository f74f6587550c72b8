"""Fits keyframes to the robot's limits, or refuses them.

The NAOqi manual gives each joint's range and speed, but not what ALMotion does with a command
beyond them. So no such command is sent: a small excess is clipped or slowed here, and an excess
that would change the robot's balance is refused.
"""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from strategy.motion.joints import COUPLED_LIMITS, JOINTS, LEFT_LEG, LEG_JOINTS, STANDING_POSE
from strategy.motion.keyframes import (
    Keyframes,
    Track,
    check_keyframes,
    delay_keyframes,
    get_duration,
)
from strategy.motion.kinematics import compute_coupled_range, compute_free_foot, compute_sole_pose
from strategy.support.errors import UserError

# The thresholds are estimates. The legs' are tighter, because the legs carry the robot.
MAX_LEG_CLIP, MAX_UPPER_BODY_CLIP = 0.15, 0.7  # Radians.
MAX_LEG_SLOWDOWN = 2.0
REPORTED_CLIP = 0.035  # Poses recorded from the sensors exceed the limits by up to this.
LEAD_IN_SPEED = 1.0  # Radians per second, to a first key that cannot be reached in time.
RETURN_SPEED, MIN_RETURN_STAGE_S = 0.8, 1.0
STANDING_TOLERANCE = 0.1  # Radians, for each leg joint.
FOOT_DOWN_M = 0.02
MAX_HIP_OFFSET_M, MIN_HIP_HEIGHT_M = 0.12, 0.1  # From the support sole, while it bears the weight.
MAX_PLAYBACK_S = 20.0
SAMPLE_PERIOD_S = 0.02  # ALMotion's cycle.
BEZIER_SAMPLES = 16


class Playback(NamedTuple):
    keyframes: Keyframes
    adjustments: list[str]  # How they differ from the source, for the user.


def prepare_playback(keyframes: Keyframes) -> Playback:
    """Return keyframes that start from StandInit, keep to the limits and end on both feet."""
    check_keyframes(keyframes)
    playback = Playback(dict(keyframes), [])
    for name in keyframes:
        clip_to_range(playback, name)
    for name in COUPLED_LIMITS:
        clip_to_coupled_range(playback, name)
    add_lead_in(playback)
    limit_speed(playback)
    add_return_to_standing(playback)
    if side := find_unsupported_leg(playback.keyframes):
        playback.adjustments.append(
            f"it lifts the {side}Leg foot and leaves the other leg alone, "
            "so NAOqi's balancer shifts the weight first"
        )
    if (duration := get_duration(playback.keyframes)) > MAX_PLAYBACK_S:
        raise UserError(
            f"it takes {duration:.1f} s at the joints' speeds and with its return to standing; "
            f"the limit is {MAX_PLAYBACK_S:g} s"
        )
    return playback


def clip_to_range(playback: Playback, name: str) -> None:
    joint, track = JOINTS[name], playback.keyframes[name]
    times, angles = sample_curve(track)
    low, high = np.full_like(times, joint.min_angle), np.full_like(times, joint.max_angle)
    check_excess(playback, name, times, angles, low, high)
    clipped = np.clip(track.angles, joint.min_angle, joint.max_angle)
    playback.keyframes[name] = track = Track(track.times, tuple(clipped.tolist()), track.handles)
    _, angles = sample_curve(track)
    if angles.min() < joint.min_angle or angles.max() > joint.max_angle:
        # A Bézier curve stays between its keys if its handles are level.
        handles = tuple((before, 0.0, after, 0.0) for before, _, after, _ in track.handles)
        playback.keyframes[name] = Track(track.times, track.angles, handles)


def clip_to_coupled_range(playback: Playback, name: str) -> None:
    keyframes, limit = playback.keyframes, COUPLED_LIMITS[name]
    if name not in keyframes:
        return  # Its standing angle is in range at every angle of the driver.
    end = max(keyframes[joint].times[-1] for joint in (name, limit.driver) if joint in keyframes)
    times = np.linspace(0, end, int(np.ceil(end / (2 * SAMPLE_PERIOD_S))) + 1)[1:]
    if limit.driver in keyframes:  # The extremes are at the keys, so move a sample onto each.
        for time in (*keyframes[name].times, *keyframes[limit.driver].times):
            times[np.abs(times - time).argmin()] = time
    angles = interpolate_joint(keyframes, name, times)
    low, high = compute_coupled_range(limit, interpolate_joint(keyframes, limit.driver, times))
    if check_excess(playback, name, times, angles, low, high, limit.driver):
        clipped = tuple(np.clip(angles, low, high).tolist())
        handles = ((0.0, 0.0, 0.0, 0.0),) * len(times) if keyframes[name].handles else ()
        keyframes[name] = Track(tuple(times.tolist()), clipped, handles)


def check_excess(
    playback: Playback,
    name: str,
    times: np.ndarray,
    angles: np.ndarray,
    low: np.ndarray,
    high: np.ndarray,
    driver: str | None = None,
) -> bool:
    """Return whether `angles` need clipping. Raise UserError if they are too far out of range."""
    excess = np.maximum(low - angles, angles - high)
    worst = excess.argmax()
    condition = ""
    if driver:
        driver_angle = interpolate_joint(playback.keyframes, driver, times)[worst]
        condition = f"with {driver} at {driver_angle:.3f}, "
    description = (
        f"{name} reaches {angles[worst]:.3f} at {times[worst]:.2f} s; "
        f"{condition}its limits are {low[worst]:.4g} to {high[worst]:.4g} radians"
    )
    max_clip = MAX_LEG_CLIP if name in LEG_JOINTS else MAX_UPPER_BODY_CLIP
    if excess[worst] > max_clip and not name.endswith("Hand"):
        raise UserError(description)
    if excess[worst] > REPORTED_CLIP:
        playback.adjustments.append(f"{description}, so it is clipped")
    return bool(excess[worst] > 1e-6)


def add_lead_in(playback: Playback) -> None:
    """Delay the motion if a joint cannot reach its first key from StandInit in time."""
    keyframes = playback.keyframes
    distances = {name: abs(keyframes[name].angles[0] - STANDING_POSE[name]) for name in keyframes}
    late = [
        name
        for name, track in keyframes.items()
        if distances[name] > JOINTS[name].max_speed * track.times[0]
    ]
    if late:
        delay = max(distances[name] / LEAD_IN_SPEED - keyframes[name].times[0] for name in late)
        keyframes |= delay_keyframes(keyframes, delay)
        playback.adjustments.append(
            f"{late[0]} cannot reach its first key in time, so the start is {delay:.1f} s longer"
        )


def limit_speed(playback: Playback) -> None:
    """Stretch the intervals in which a joint is too fast, for all joints, so that poses stay."""
    keyframes = playback.keyframes
    timeline = np.unique([0.0, *(time for track in keyframes.values() for time in track.times)])
    slowdowns, worst_slowdown, description = np.ones(len(timeline) - 1), 1.0, ""
    for name, track in keyframes.items():
        max_speed = JOINTS[name].max_speed
        distances = np.abs(np.diff(track.angles, prepend=STANDING_POSE[name]))
        ratios = distances / np.diff(track.times, prepend=0) / max_speed
        segments = np.searchsorted(track.times, timeline[1:])
        slowdowns = np.maximum(slowdowns, np.append(ratios, 1)[segments])
        is_refused = name in LEG_JOINTS and ratios.max() > MAX_LEG_SLOWDOWN
        if is_refused or ratios.max() > worst_slowdown:
            worst_slowdown = ratios.max()
            description = (
                f"{name} needs {worst_slowdown * max_speed:.1f} rad/s to reach its key at "
                f"{track.times[ratios.argmax()]:g} s; its limit is {max_speed:g}"
            )
        if is_refused:
            raise UserError(description)
    if not description:
        return
    stretched = np.append(0, np.cumsum(np.diff(timeline) * slowdowns))
    for name, track in keyframes.items():
        times = np.interp(track.times, timeline, stretched)
        scales = (np.diff(times, prepend=0) / np.diff(track.times, prepend=0)).tolist()
        handles = tuple(
            (before * scale, angle_before, after * next_scale, angle_after)
            for (before, angle_before, after, angle_after), scale, next_scale in zip(
                track.handles, scales, [*scales[1:], 1.0], strict=False
            )
        )
        keyframes[name] = Track(tuple(times.tolist()), track.angles, handles)
    extra_s = stretched[-1] - timeline[-1]
    playback.adjustments.append(f"{description}, so the motion is slowed by {extra_s:.2f} s")


def add_return_to_standing(playback: Playback) -> None:
    """Lower a raised foot beside the other, and then move the weight back between the feet."""
    keyframes = playback.keyframes
    pose = STANDING_POSE | {name: track.angles[-1] for name, track in keyframes.items()}
    if max(abs(pose[name] - STANDING_POSE[name]) for name in LEG_JOINTS) <= STANDING_TOLERANCE:
        return
    free_side, (_, _, foot_height) = compute_free_foot(pose)
    support_side, is_foot_up = "L" if free_side == "R" else "R", abs(foot_height) > FOOT_DOWN_M
    ending = f"it ends at {get_duration(keyframes):.2f} s"
    if is_foot_up:
        ending += f" with the {free_side}Leg foot {abs(foot_height) * 100:.0f} cm up"
    if not is_supported_by(support_side, pose):
        if is_foot_up:
            raise UserError(f"{ending}, and its hips are not over the other foot; end on both feet")
        return  # It sits or lies, and only ALRobotPosture knows a safe path from there.
    if is_foot_up:
        append_pose(keyframes, align_free_leg(support_side, free_side, pose))
    append_pose(keyframes, STANDING_POSE)
    for name in ("LAnkleRoll", "RAnkleRoll"):
        clip_to_coupled_range(Playback(keyframes, []), name)
    playback.adjustments.append(f"{ending}, so a return to the standing pose is added")


def find_unsupported_leg(keyframes: Keyframes) -> str | None:
    """Return "L" or "R" if the motion lifts that foot with no keys for the other leg."""
    sides = {name[0] for name in keyframes if name in LEG_JOINTS and "HipYawPitch" not in name}
    return side if len(sides) == 1 and (side := find_raised_foot(keyframes)) in sides else None


def find_raised_foot(keyframes: Keyframes) -> str | None:
    """Return "L" or "R" for the foot that the motion lifts highest, or None if both stay down."""
    times = np.unique([time for track in keyframes.values() for time in track.times])
    angles = np.array([interpolate_joint(keyframes, name, times) for name in LEG_JOINTS]).T
    feet = (compute_free_foot(dict(zip(LEG_JOINTS, row, strict=True))) for row in angles)
    height, side = max((position[2], side) for side, position in feet)
    return side if height > FOOT_DOWN_M else None


def is_supported_by(side: str, pose: Mapping[str, float]) -> bool:
    position, orientation = compute_sole_pose(side, pose)
    x, y, z = orientation.T @ -position
    return bool(np.hypot(x, y) <= MAX_HIP_OFFSET_M and z >= MIN_HIP_HEIGHT_M)


def align_free_leg(support: str, free: str, pose: Mapping[str, float]) -> dict[str, float]:
    """Return `pose` with the free leg parallel to the support leg."""
    angles = dict(pose)
    for name in LEFT_LEG:
        if name != "HipYawPitch":
            joint = JOINTS[free + name]
            angles[free + name] = min(max(pose[support + name], joint.min_angle), joint.max_angle)
    low, high = compute_coupled_range(
        COUPLED_LIMITS[f"{free}AnkleRoll"], pose[f"{support}AnklePitch"]
    )
    angles[f"{free}AnkleRoll"] = float(np.clip(angles[f"{free}AnkleRoll"], low, high))
    return angles


def append_pose(keyframes: Keyframes, pose: Mapping[str, float]) -> None:
    """Extend the tracks with a slow move to `pose`, which starts when the last track ends."""
    start, is_bezier = get_duration(keyframes), any(track.handles for track in keyframes.values())
    last = STANDING_POSE | {name: track.angles[-1] for name, track in keyframes.items()}
    distance = max(abs(pose[name] - last[name]) for name in JOINTS)
    duration = max(distance / RETURN_SPEED, MIN_RETURN_STAGE_S)
    for name in (name for name in JOINTS if pose[name] != last[name]):
        track = keyframes.get(name, Track((), ()))
        keys = [(start + duration, pose[name])]
        if not track.times or track.times[-1] < start:
            keys.insert(0, (start, last[name]))
        times, angles = zip(*keys, strict=True)
        handles = list(track.handles)
        if is_bezier:
            if handles:
                handles[-1] = (*handles[-1][:2], 0.0, 0.0)
            handles += [(0.0, 0.0, 0.0, 0.0)] * (len(keys) - 1) + [(-duration / 3, 0.0, 0.0, 0.0)]
        keyframes[name] = Track(track.times + times, track.angles + angles, tuple(handles))


def interpolate_joint(keyframes: Keyframes, name: str, times: np.ndarray) -> np.ndarray:
    """Return the joint's angles at `times`, in a motion that starts from StandInit."""
    if name not in keyframes:
        return np.full_like(times, STANDING_POSE[name])
    curve_times, angles = sample_curve(keyframes[name])
    return np.interp(times, np.append(0, curve_times), np.append(STANDING_POSE[name], angles))


def sample_curve(track: Track) -> tuple[np.ndarray, np.ndarray]:
    """Return times and angles along a track: its keys, and points on its Bézier segments."""
    keys = np.array([track.times, track.angles], dtype=float).T
    if not track.handles:
        return keys[:, 0], keys[:, 1]
    handles = np.array(track.handles)
    controls = [keys[:-1], (keys + handles[:, 2:])[:-1], (keys + handles[:, :2])[1:], keys[1:]]
    t = np.linspace(0, 1, BEZIER_SAMPLES, endpoint=False)
    weights = [(1 - t) ** 3, 3 * (1 - t) ** 2 * t, 3 * (1 - t) * t**2, t**3]
    points = np.vstack([*np.einsum("cs,cka->ksa", weights, controls), keys[-1:]])
    return np.maximum.accumulate(points[:, 0]), points[:, 1]
