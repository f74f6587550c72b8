"""A walk made of discrete footsteps. It shares no code with the nominal walk and alignment.

A footstep cannot change once begun. Its length is bounded by an acceleration limit and shrinks
with its rotation, and the foot slips. Robots plan tangent paths round the ball and one another.
"""

import cmath
import math

from offline_sim.jit.decorators import Record, jit_helper
from offline_sim.jit.vectors import get_norm, get_squared_norm, normalize_vector, scale_vector
from offline_sim.match.rng import sample_index, sample_normal_pair
from offline_sim.match.state import KICKING, NO_INDEX, POSTS, WALKING, get_robot_count
from offline_sim.match.striker import can_play

FOOTSTEP_STEPS = 3
MAX_ACCELERATION = 0.45  # Per footstep, as a fraction of the longest footstep.
TURN_COST = 0.35  # The fraction of the translation that the fastest rotation takes away.
SLIP_SD = 0.08  # As a fraction of the footstep.
BALL_CLEARANCE_M = 0.03
AVOIDANCE_RANGE_M = 0.25  # A robot steers round obstacles that are nearer than this.
SHOVING_RANGE_M = 0.45  # This near the ball, a striker no longer avoids other robots.
REPLAN_DRIFT_M = 0.1
STANCE_TOLERANCE_M = 0.025
HEADING_TOLERANCE = 0.04
TOLERANCE_GROWTH = 0.08  # Per footstep beside the ball: a hindered striker accepts a worse stance.
MAX_TOLERANCE_FACTOR = 3.0


@jit_helper
def walk_team(match: Record, extra: Record, team_index: int) -> None:
    for index in range(team_index * match.world.players, (team_index + 1) * match.world.players):
        body, robot = match.bodies[index], extra.robots[index]
        if body.state == WALKING and match.step >= robot.footstep_end:
            start_footstep(match, robot, index)
        if body.state != WALKING:
            robot.stride, robot.spin, robot.footsteps_at_ball = 0j, 1 + 0j, 0
        body.position += robot.stride
        body.facing *= robot.spin


@jit_helper
def start_gait(match: Record, robot: Record) -> None:
    robot.spin, robot.footstep_end = 1 + 0j, sample_index(match, FOOTSTEP_STEPS)


@jit_helper
def start_footstep(match: Record, robot: Record, index: int) -> None:
    """Follow the team's plan, or else the velocity that the off-ball behaviour requests."""
    body = match.bodies[index]
    team = match.teams[body.team]
    is_striker = index == team.striker
    if is_striker and get_norm(match.ball - team.planned_ball) > REPLAN_DRIFT_M:
        team.kick = NO_INDEX
    if is_striker and team.kick != NO_INDEX and can_play(match, body.team):
        path, angle = plan_approach(match, robot, body)
    else:
        robot.footsteps_at_ball = 0
        path = scale_vector(body.stride, FOOTSTEP_STEPS)
        angle = FOOTSTEP_STEPS * 2 * body.spin.imag / (1 + body.spin.real)
        if match.ball_velocity == 0:
            path = avoid_circle(path, match.ball - body.position, get_ball_clearance(body))
    if not is_striker or get_norm(match.ball - body.position) > SHOVING_RANGE_M:
        path = avoid_bodies(match, index, path)
    set_footstep(match, robot, body, path, angle)


@jit_helper
def get_ball_clearance(body: Record) -> float:
    return body.contact_radius + BALL_CLEARANCE_M


@jit_helper
def plan_approach(match: Record, robot: Record, body: Record) -> tuple[complex, float]:
    """Return the striker's remaining path and rotation, or start its kick if it is aligned."""
    team = match.teams[body.team]
    kick = team.planned_kick
    kick_facing = team.aim * (body.heading_error * kick.unit).conjugate()
    stance_unit = kick_facing * kick.stance_unit
    stance_radius = max(kick.stance_distance, get_ball_clearance(body))
    offset = body.position - match.ball
    path = scale_vector(stance_unit, stance_radius) - offset
    angle = cmath.phase(kick_facing * body.facing.conjugate())

    robot.footsteps_at_ball += get_norm(path) < 4 * STANCE_TOLERANCE_M
    factor = min(1 + TOLERANCE_GROWTH * robot.footsteps_at_ball, MAX_TOLERANCE_FACTOR)
    if get_norm(path) < factor * STANCE_TOLERANCE_M and abs(angle) < factor * HEADING_TOLERANCE:
        body.state, body.busy_until = KICKING, match.step + kick.steps
        body.stride, body.spin, team.planned_ball = 0j, 1 + 0j, match.ball
        return 0j, 0.0

    # Until the last quarter turn round the ball, the striker faces it to keep it in view.
    bearing = cmath.phase(stance_unit * offset.conjugate())
    if abs(bearing) > math.pi / 2:
        angle = cmath.phase(-offset * body.facing.conjugate())
    radius = get_ball_clearance(body)
    tangent = get_tangent(-offset, radius, -bearing)
    if abs(bearing) > math.acos(min(radius / get_norm(offset), 1.0)) + 0.35:
        path = scale_vector(tangent, get_norm(path))
    return path, angle


@jit_helper
def get_tangent(centre: complex, radius: float, side: float) -> complex:
    """Return the direction that grazes a circle, on its left if `side` is positive."""
    sine = min(radius / max(get_norm(centre), 1e-9), 1.0)
    return normalize_vector(centre) * complex(math.sqrt(1 - sine * sine), math.copysign(sine, side))


@jit_helper
def avoid_circle(path: complex, centre: complex, radius: float) -> complex:
    """Return `path`, turned to the nearer tangent if it leads into a circle close ahead."""
    if get_squared_norm(centre) > (radius + AVOIDANCE_RANGE_M) ** 2:
        return path
    length, local = get_norm(path), centre * normalize_vector(path).conjugate()
    if 0 < local.real < 2 * length + radius and abs(local.imag) < radius:
        return scale_vector(get_tangent(centre, radius, -local.imag), length)
    return path


@jit_helper
def avoid_bodies(match: Record, index: int, path: complex) -> complex:
    """Return `path`, turned round the nearest body ahead."""
    body, nearest, radius = match.bodies[index], 1e3 + 0j, 0.0
    for other_index in range(get_robot_count(match) + POSTS):
        other = match.bodies[other_index]
        offset = other.position - body.position
        is_ahead = (offset * path.conjugate()).real > 0
        if is_ahead and get_squared_norm(offset) < get_squared_norm(nearest):
            nearest, radius = offset, body.radius + other.radius
    return avoid_circle(path, nearest, radius)


@jit_helper
def set_footstep(match: Record, robot: Record, body: Record, path: complex, angle: float) -> None:
    """Begin the footstep that covers as much of `path` and `angle` as the limits allow."""
    world, scale = match.world, FOOTSTEP_STEPS * body.speed_scale
    max_angle = world.turn_per_step * scale
    angle = min(max(angle, -max_angle), max_angle)
    local = path * body.facing.conjugate()
    lengthwise = world.forward_stride if local.real > 0 else world.backward_stride
    sideways = world.sideways_stride * body.sideways_scale
    load = max(abs(local.real) / lengthwise, abs(local.imag) / sideways) / scale
    path = scale_vector(path, min((1 - TURN_COST * abs(angle) / max_angle) / max(load, 1e-9), 1.0))

    direction = normalize_vector(path)
    momentum = max((robot.stride * direction.conjugate()).real, 0.0) * FOOTSTEP_STEPS
    length = min(get_norm(path), momentum + MAX_ACCELERATION * world.forward_stride * scale)
    slip = 1 + sample_normal_pair(match, SLIP_SD)
    robot.stride = scale_vector(direction * slip, length / FOOTSTEP_STEPS)
    robot.spin = cmath.rect(1.0, angle * slip.real / FOOTSTEP_STEPS)
    robot.footstep_end = match.step + FOOTSTEP_STEPS
