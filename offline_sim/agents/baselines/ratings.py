"""How `rated` (after B-Human) rates places on the field, and passes to them."""

import math
from typing import NamedTuple

import numpy as np

from offline_sim.agents.baselines.geometry import (
    compute_ramp,
    get_boundary_distance,
    get_field_scale,
    get_squared_path_distance,
)
from offline_sim.jit.decorators import Record, jit_helper
from offline_sim.jit.vectors import get_norm, normalize_vector, scale_vector
from strategy.context import DecisionContext
from strategy.profile import ROBOT_RADIUS_M

SLOTS = 40  # A goal's arc is cut into this many, each a bit of one integer.
EXPECTED_GOALS = np.array(
    [1.0, 0.98, 0.89, 0.68, 0.50, 0.34, 0.24, 0.17, 0.12, 0.08, 0.05]
)  # By m.
MIN_SHOT_RATING = 0.01
EXPOSED_ANGLE = math.radians(40)
MAX_RELIABLE_PASS_M = 4.0


class Gap(NamedTuple):
    middle: complex  # A direction.
    angle: float


@jit_helper
def get_half_tangent(direction: complex, distance: float) -> float:
    """Return the tangent of half the direction's angle: it orders angles, without trigonometry."""
    return direction.imag / max(distance + direction.real, 1e-9)


@jit_helper
def find_widest_gap(context: DecisionContext, point: complex, widening: float) -> Gap:
    """Return the widest part of the goal's arc, seen from the point, that no opponent covers."""
    model = context.model
    depth, half_width = max(model.half_length - point.real, 1e-3), model.post_y - model.post_reach
    left = normalize_vector(complex(depth, half_width - point.imag))
    ahead = normalize_vector(left + normalize_vector(complex(depth, -half_width - point.imag)))
    edge = max(get_half_tangent(left * ahead.conjugate(), 1.0), 1e-9)
    per_slot = 2 * edge / SLOTS
    radius = ROBOT_RADIUS_M / 3 + widening
    free = (1 << SLOTS) - 1
    for robot in context.opponents:
        seen = (robot - point) * ahead.conjugate()
        if seen.real > 0 and robot.real < model.half_length + radius:
            distance = get_norm(seen)
            middle = get_half_tangent(seen, distance)
            half = (1 + middle * middle) * radius / (2 * distance)
            first = int(min(max((edge + middle - half) / per_slot + 0.5, 0.0), SLOTS))
            last = int(min(max((edge + middle + half) / per_slot + 0.5, 0.0), SLOTS))
            free &= ~((1 << last) - (1 << first))
    if free == 0:
        return Gap(ahead, 0.0)
    slots = 1
    while free & (free >> 1):  # Every run of free slots shrinks, until only the longest is left.
        free, slots = free & (free >> 1), slots + 1
    low = math.log2(free & -free) * per_slot - edge
    start, end = (
        normalize_vector(complex(1, low)),
        normalize_vector(complex(1, low + slots * per_slot)),
    )
    return Gap(ahead * start * end, 2 * math.asin(min((end * start.conjugate()).imag, 1.0)))


@jit_helper
def rate_shot(context: DecisionContext, point: complex, constants: Record) -> float:
    distance_m = get_norm(context.model.half_length - point) / get_field_scale(context.model)
    row = min(int(distance_m), len(EXPECTED_GOALS) - 2)
    expected = EXPECTED_GOALS[row] + (distance_m - row) * (
        EXPECTED_GOALS[row + 1] - EXPECTED_GOALS[row]
    )
    opening = find_widest_gap(context, point, constants.widening_m).angle
    return max(compute_ramp(opening, 0.0, constants.open_angle) * expected, MIN_SHOT_RATING)


@jit_helper
def rate_safety(context: DecisionContext, point: complex) -> float:
    """Return 1 where our own goal is a sliver, and 0 where it is wide open."""
    post = complex(-context.model.half_length, context.model.post_y)
    between = (post - point) * (post.conjugate() - point).conjugate()
    return 1.0 - compute_ramp(abs(math.atan2(between.imag, between.real)), 0.0, EXPOSED_ANGLE)


@jit_helper
def rate_pass(context: DecisionContext, target: complex, constants: Record) -> float:
    model, ball, scale = context.model, context.ball, get_field_scale(context.model)
    aim, distance = normalize_vector(target - ball), get_norm(target - ball)
    at_target = on_line = 1.0
    for robot in context.opponents:
        # An opponent far from the ball has time to cover more ground.
        reach = (
            compute_ramp(get_norm(robot - ball) / scale, 0.75, 3.0) * constants.interception * scale
        )
        at_target = min(at_target, compute_ramp(get_norm(robot - target), 0.0, 0.05 + 0.95 * reach))
        to_line = math.sqrt(get_squared_path_distance(robot, ball, aim, distance))
        on_line = min(on_line, compute_ramp(to_line, 0.1, 0.2 + 0.8 * reach))
    beyond = max(distance / scale - MAX_RELIABLE_PASS_M, 0.0)
    rating = (
        at_target * on_line * compute_ramp(get_boundary_distance(model, target), 0.0, 0.8 * scale)
    )
    if ball.imag * target.imag < 0:
        crossing = ball - scale_vector(aim, ball.imag / aim.imag)
        rating *= compute_ramp(crossing.real + model.half_length, 1.0 * scale, 2.5 * scale)
    return rating * math.exp(-0.5 * beyond * beyond)
