"""Arithmetic that runs on arrays of actions in NumPy, and on one action at a time when compiled.

The simulator compiles the functions marked `@jit_compatible`. They branch only on what is the same
for every action. The unmarked functions here hide a lookup or a reduction over robots, and have a
scalar overload in `offline_sim.jit.overloads`. A position is a complex number, x + yj.
"""

import math
from collections.abc import Callable
from typing import Any

import numpy as np

PerAction = Any  # A value per action: an array in NumPy, a scalar when compiled.
RobotPositions = Any  # Positions: a list of complex numbers in Python, an array when compiled.

JIT_COMPATIBLE_FUNCTIONS: list[Callable[..., Any]] = []
JIT_SUBSCRIBERS: list[Callable[[Any], None]] = []
ABSENT_POSITION = -1000 + 0j  # The placeholder in an empty team, too far away to matter.
TAU = 2 * math.pi


def as_array_constant(number: complex) -> Any:
    """Return a constant that NumPy need not convert at every use. Compiled code sees a scalar."""
    return np.array(number)


ZERO, ONE, FULL_TURN, TURNS_PER_RADIAN = (
    as_array_constant(0.0),
    as_array_constant(1.0),
    as_array_constant(TAU),
    as_array_constant(1 / TAU),
)

NORMAL_STEPS = 256  # Per standard deviation: a relative error of 1 % at the own-goal limit.
NORMAL_TABLE = np.array(
    [math.erfc(-step / NORMAL_STEPS / math.sqrt(2)) / 2
     for step in range(-5 * NORMAL_STEPS, 5 * NORMAL_STEPS + 1)]
)  # fmt: skip
NORMAL_MIDDLE = as_array_constant(len(NORMAL_TABLE) / 2)


def jit_compatible[F: Callable[..., Any]](function: F) -> F:
    """Mark a function that the simulator compiles. The robot never loads a compiler."""
    JIT_COMPATIBLE_FUNCTIONS.append(function)
    for register in JIT_SUBSCRIBERS:
        register(function)
    return function


def subscribe_jit_compatible(register: Callable[[Any], None]) -> None:
    """Call `register` with every marked function, whether it is imported earlier or later."""
    JIT_SUBSCRIBERS.append(register)
    for function in JIT_COMPATIBLE_FUNCTIONS:
        register(function)


@jit_compatible
def wrap_angle(angle: PerAction) -> PerAction:
    """Return the same angle, from -π to π."""
    return angle - FULL_TURN * np.rint(angle * TURNS_PER_RADIAN)


@jit_compatible
def get_absolute_angle(angle: PerAction) -> PerAction:
    """Return the size of a turn by the shorter way."""
    return abs(angle - FULL_TURN * np.rint(angle * TURNS_PER_RADIAN))


@jit_compatible
def clip_value(value: PerAction, low: float, high: float) -> PerAction:
    return np.minimum(np.maximum(value, low), high)


def normal_cdf(steps: PerAction) -> PerAction:
    """Return the standard normal CDF at `steps / NORMAL_STEPS`."""
    return NORMAL_TABLE.take((steps + NORMAL_MIDDLE).astype(np.intp), mode="clip")


def allow_shortcut(condition: bool) -> bool:
    """Return `condition`, for an early return that only saves time. Compiled code sees False,
    since a branch would stop the loop over actions from being vectorized."""
    return condition


def select_value(index: PerAction, values: tuple[complex, ...]) -> PerAction:
    return np.array(values, type(values[0])).take(index)


def get_min_distances(
    point: PerAction, opponents: RobotPositions, teammates: RobotPositions, offset: float
) -> tuple[PerAction, PerAction]:
    """Return the distance from `point + offset` to an opponent, and from `point - offset` to a
    teammate, each for the nearest one."""
    robots = [robot - offset for robot in opponents] + [robot + offset for robot in teammates]
    distances, count = abs(np.array(robots, complex)[:, None] - point), len(opponents)
    return np.minimum.reduce(distances[:count]), np.minimum.reduce(distances[count:])


@jit_compatible
def find_nearest_robot(
    robots: RobotPositions, point: complex, excluded: complex = ABSENT_POSITION
) -> complex:
    """Return the robot nearest to a point that all actions share, whatever their order."""
    nearest, min_distance = ABSENT_POSITION, math.inf
    for robot in robots:
        if robot == excluded:
            continue
        distance = abs(robot - point)
        if distance < min_distance or (
            distance == min_distance and get_tie_break_key(robot) < get_tie_break_key(nearest)
        ):
            nearest, min_distance = robot, distance
    return nearest


@jit_compatible
def get_tie_break_key(robot: complex) -> tuple[float, float, float]:
    return robot.real, abs(robot.imag), robot.imag
