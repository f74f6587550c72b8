"""Forward kinematics of the NAO's legs, and joint ranges that depend on another joint."""

import math
from collections.abc import Mapping

import numpy as np
from numpy.typing import ArrayLike

from strategy.motion.joints import LEFT_LEG, CoupledLimit

HIP_OFFSET_Y_M = 0.05
THIGH_M = 0.1
TIBIA_M = 0.1029
FOOT_HEIGHT_M = 0.0452
X_AXIS, Y_AXIS, Z_AXIS = (1, 0, 0), (0, 1, 0), (0, 0, 1)


def build_rotation(axis: tuple[float, float, float], angle: float) -> np.ndarray:
    x, y, z = axis
    cross = np.array([(0, -z, y), (z, 0, -x), (-y, x, 0)])
    return np.eye(3) + math.sin(angle) * cross + (1 - math.cos(angle)) * cross @ cross


def build_orientation(roll: float, pitch: float, yaw: float) -> np.ndarray:
    """Return the rotation matrix of a NAOqi Position6D."""
    about_z, about_y = build_rotation(Z_AXIS, yaw), build_rotation(Y_AXIS, pitch)
    return about_z @ about_y @ build_rotation(X_AXIS, roll)


def compute_sole_pose(side: str, angles: Mapping[str, float]) -> tuple[np.ndarray, np.ndarray]:
    """Return the position and orientation of the "L" or "R" sole, from between the hips."""
    sign = 1 if side == "L" else -1
    hip_axis = (0, 0.5**0.5, -sign * 0.5**0.5)
    axes = (hip_axis, X_AXIS, Y_AXIS, Y_AXIS, Y_AXIS, X_AXIS)
    lengths = (0, 0, THIGH_M, TIBIA_M, 0, FOOT_HEIGHT_M)
    position, orientation = np.array([0, sign * HIP_OFFSET_Y_M, 0]), np.eye(3)
    for name, axis, length in zip(LEFT_LEG, axes, lengths, strict=True):
        # One motor turns both hips, and the left one's command has priority.
        angle = angles[("L" if axis is hip_axis else side) + name]
        orientation = orientation @ build_rotation(axis, angle)
        position = position - length * orientation[:, 2]
    return position, orientation


def compute_free_foot(angles: Mapping[str, float]) -> tuple[str, np.ndarray]:
    """Return the side of the higher foot, and its sole's position in the other sole's frame."""
    left, right = compute_sole_pose("L", angles), compute_sole_pose("R", angles)
    side, free, support = ("R", right, left) if right[0][2] > left[0][2] else ("L", left, right)
    return side, support[1].T @ (free[0] - support[0])


def compute_coupled_range(
    limit: CoupledLimit, driver_angles: ArrayLike
) -> tuple[np.ndarray, np.ndarray]:
    """Return the minimum and maximum angles at each of `driver_angles`."""
    angles, (drivers, minima, maxima) = np.asarray(driver_angles), np.array(limit.rows).T
    return np.interp(angles, drivers, minima), np.interp(angles, drivers, maxima)
