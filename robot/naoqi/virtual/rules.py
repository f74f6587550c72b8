"""What the NAOqi manual forbids. Each violation is recorded, and most are refused as well."""

import math
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np

from robot.naoqi.virtual.body import Body
from strategy.motion.joints import COUPLED_LIMITS, JOINTS, LEFT_LEG, STANDING_POSE
from strategy.motion.kinematics import (
    FOOT_HEIGHT_M,
    THIGH_M,
    TIBIA_M,
    compute_coupled_range,
    compute_sole_pose,
)

STANDING_LEG_M = -compute_sole_pose("L", STANDING_POSE)[0][2] - FOOT_HEIGHT_M
CROUCH_M = 0.025  # How far the balancer lowers the hips, for the free foot's reach (assumed).
HIP_SHIFT_M = 0.05  # How far the hips move to be over one foot.
COUPLING_TOLERANCE = 0.035  # Between keys, since the shape of NAOqi's splines is not documented.
RECORDED_CALLS = ("stopMove", "wbEnable", "wbFootState", "wbEnableEffectorOptimization")

type Tracks = Mapping[str, tuple[Sequence[float], Sequence[float]]]  # Times and angles, by joint.


class ViolationError(Exception):
    """The call breaks a rule of the manual."""


class Service:
    def __init__(self, body: Body) -> None:
        self._body = body


def require(condition: Any, rule: str) -> None:
    if not condition:
        raise ViolationError(rule)


def matches_type(value: Any, expected: Any) -> bool:
    """`expected` is a type, a tuple of the allowed values, or a list of one such description."""
    if isinstance(expected, list):
        return isinstance(value, list) and all(matches_type(item, expected[0]) for item in value)
    if isinstance(expected, tuple):
        return value in expected
    if expected is float:
        return type(value) in (int, float) and math.isfinite(value)
    return isinstance(value, expected)


def naoqi_method(*types: Any, optional: int = 0, moves: bool = False) -> Callable[..., Any]:
    """Declare a method's argument types, how many are optional, and whether it moves the robot."""

    def decorate(method: Callable[..., Any]) -> Callable[..., Any]:
        name = method.__name__

        def call_checked(service: Service, *arguments: Any) -> Any:
            body = service._body
            try:
                has_count = len(types) - optional <= len(arguments) <= len(types)
                has_types = all(map(matches_type, arguments, types))
                require(has_count and has_types, f"there is no such signature: {arguments!r:.200}")
                if moves or name in RECORDED_CALLS:
                    body.record("motion" if moves else "call", name=name, arguments=arguments)
                return method(service, body, *arguments)
            except ViolationError as violation:
                body.record("violation", name=name, rule=str(violation))
                raise RuntimeError(f"{name}: {violation}") from None

        call_checked.__name__ = name
        return call_checked

    return decorate


def require_joint_limits(tracks: Tracks, start: Mapping[str, float]) -> None:
    """Check range and speed, and the ranges that depend on another joint, from the pose `start`."""
    for name, (times, angles) in tracks.items():
        require(name in JOINTS, f"there is no joint {name}")
        joint = JOINTS[name]
        require(len(times) == len(angles) > 0, f"{name} needs as many times as angles")
        require((np.diff(times, prepend=0) > 0).all(), "times must be above 0, and rise")
        require(
            joint.min_angle - 1e-6 <= min(angles) and max(angles) <= joint.max_angle + 1e-6,
            f"{name} would pass its limits: {min(angles):.3f} to {max(angles):.3f}",
        )
        speed = np.abs(np.diff(angles) / np.diff(times)).max(initial=0)
        require(speed <= joint.max_speed + 1e-3, f"{name} would need {speed:.1f} rad/s")
    all_times = np.unique([time for times, _ in tracks.values() for time in times])
    pose = interpolate_tracks(tracks, start, all_times)
    for name, limit in COUPLED_LIMITS.items():
        if name in tracks or limit.driver in tracks:
            low, high = compute_coupled_range(limit, pose[limit.driver])
            excess = np.maximum(low - pose[name], pose[name] - high)
            require(
                excess.max() <= COUPLING_TOLERANCE,
                f"{name} would be {excess.max():.2f} rad past its limit for the angle of "
                f"{limit.driver}, at {all_times[excess.argmax()]:.2f} s",
            )


def interpolate_tracks(tracks: Tracks, start: Mapping[str, float], time: Any) -> dict[str, Any]:
    return dict(start) | {
        name: np.interp(time, [0, *times], [start[name], *angles])
        for name, (times, angles) in tracks.items()
    }


def require_reachable(leg: str, times: Sequence[float], offsets: Sequence[Sequence[float]]) -> None:
    """Solve the free leg for a path of x, y, z, roll and pitch, from where its foot stood."""
    x, y, z, roll, pitch = np.array(offsets).T
    y = y + (HIP_SHIFT_M if leg == "LLeg" else -HIP_SHIFT_M)
    drop = STANDING_LEG_M - CROUCH_M - z
    length = np.sqrt(x**2 + y**2 + drop**2)
    require(length.max() < THIGH_M + TIBIA_M, "the foot cannot reach so far")
    knee = math.pi - np.arccos((THIGH_M**2 + TIBIA_M**2 - length**2) / (2 * THIGH_M * TIBIA_M))
    hip_roll = np.arctan2(y, drop)
    hip_pitch = -np.arcsin(x / length) - np.arcsin(TIBIA_M * np.sin(knee) / length)
    solution = (0 * x, hip_roll, hip_pitch, knee, pitch - hip_pitch - knee, roll - hip_roll)
    tracks = {leg[0] + name: (times, row) for name, row in zip(LEFT_LEG, solution, strict=True)}
    require_joint_limits(tracks, STANDING_POSE)
