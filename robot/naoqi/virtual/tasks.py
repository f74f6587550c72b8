"""ALMotion's tasks. Each moves the body on the libqi thread of the call that started it."""

import cmath
import math
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager

import numpy as np

from robot.naoqi.tracking import Pose
from robot.naoqi.virtual.body import CYCLE_S, Body
from robot.naoqi.virtual.rules import (
    Tracks,
    interpolate_tracks,
    require,
    require_joint_limits,
    require_reachable,
)
from robot.naoqi.virtual.world import FOOT_Y
from strategy.motion.gait import DOUBLE_SUPPORT_S, Gait
from strategy.motion.joints import LEG_JOINTS
from strategy.motion.kinematics import compute_free_foot

# The manual says only that the default gait falls on carpet. These thresholds are assumptions.
MAX_CARPET_FREQUENCY, MAX_CARPET_STEP_M, MAX_UNSTABLE_WALK_M = 0.7, 0.06, 1.0
FOOT_UP_M = 0.005

type FootState = tuple[str, complex, float]  # The free leg, its offset and its height.


@contextmanager
def reserve_legs(body: Body, name: str) -> Iterator[None]:
    """As in NAOqi, a task is postponed until the legs are free."""
    for wait_count, _ in enumerate(body.generate_ticks()):
        with body.lock:
            if body.task is None:
                body.task, body.is_stop_requested = name, False
                break
            if wait_count == 0:
                body.record("violation", name=name, rule=f"it has to wait for {body.task}")
    try:
        yield
    finally:
        with body.lock:
            body.task, body.task_ended_at = None, time.monotonic()
            body.record("end", name=name)


def generate_cycles(body: Body, duration_s: float, needs_contact: bool = True) -> Iterator[float]:
    """Yield each cycle's time, with the lock held. A reflex or a stop ends the task early."""
    elapsed_s = available_s = 0.0
    for tick_s in body.generate_ticks():
        with body.lock:
            is_lifted = needs_contact and not body.memory["footContact"]
            if not body.awake or is_lifted or body.is_stop_requested:
                return
            available_s += tick_s * (body.paused_task != body.task)
            while elapsed_s < available_s:
                elapsed_s = min(elapsed_s + CYCLE_S, duration_s)
                yield elapsed_s
                if elapsed_s == duration_s:
                    return


def run_for(body: Body, duration_s: float, needs_contact: bool = True) -> bool:
    """Return whether the task ran for all of `duration_s`."""
    return duration_s in list(generate_cycles(body, duration_s, needs_contact))


def require_stiffness(body: Body, name: str) -> None:
    if body.life != "disabled":  # NAOqi accepts the call, but the two compete for the joints.
        body.record("violation", name=name, rule="Autonomous Life must be disabled first")
    if body.is_lying and not body.awake:  # A call can be in flight as the robot falls.
        raise RuntimeError("the fall manager has cut the stiffness")
    require(body.awake, "the robot must be woken first")


def run_walk(body: Body, x: float, y: float, turn: float, gait: Gait) -> bool:
    world, duration_s = body.world, gait.estimate_walk_seconds(x, y, turn)
    stepping_s = duration_s - 2 * DOUBLE_SUPPORT_S
    with reserve_legs(body, "moveTo"):
        starts, moves = [world.pose, world.odometry], world.sample_move(x, y, turn)
        velocity = complex(x, y) * cmath.rect(1 / stepping_s, world.pose.heading)
        fraction = 0.0
        for elapsed_s in generate_cycles(body, duration_s):
            if fraction < 1 and is_stopped_by_reflex(body, velocity, fraction > 0):
                return False
            fraction = min(max(elapsed_s - DOUBLE_SUPPORT_S, 0) / stepping_s, 1)
            world.advance_walk(starts, moves, fraction)
            if 0 < fraction < 1:
                apply_carpet(body, gait, abs(velocity) * CYCLE_S)
        with body.lock:
            return fraction == 1 or fail_move(body, "Internal stop", True)


def run_velocity_walk(body: Body) -> None:
    """Follow `body.walk_command`, which later calls may change, until it is None."""
    world = body.world
    with reserve_legs(body, "moveToward"):
        for _ in generate_cycles(body, math.inf):
            if body.walk_command is None:
                break
            x, y, turn, gait = body.walk_command
            step = complex(x * gait.forward_step_m, y * gait.side_step_m / 2)
            velocity = step / gait.step_period_s
            if is_stopped_by_reflex(body, velocity * cmath.rect(1, world.pose.heading), True):
                break
            turn_rate = turn * math.radians(gait.turn_step_deg) / 2 / gait.step_period_s
            move = Pose(velocity * CYCLE_S, turn_rate * CYCLE_S)
            world.advance_walk([world.pose, world.odometry], [move, move], 1)
            apply_carpet(body, gait, abs(move.position))
        body.walk_command = None


def stop_walk(body: Body) -> None:
    for _ in body.generate_ticks():
        with body.lock:
            if not body.is_walking:
                return
            body.is_stop_requested = True


def is_stopped_by_reflex(body: Body, velocity: complex, has_started: bool) -> bool:
    obstacle = body.world.find_blocking_obstacle(velocity, body.security_distances)
    if not body.has_obstacle_reflex or obstacle is None:
        return False
    fail_move(body, "Safety", has_started, obstacle)
    return True


def apply_carpet(body: Body, gait: Gait, distance_m: float) -> None:
    is_fast = gait.step_frequency > MAX_CARPET_FREQUENCY or gait.forward_step_m > MAX_CARPET_STEP_M
    if is_fast and body.floor == "carpet":
        body.unstable_walk_m += distance_m
        if body.unstable_walk_m > MAX_UNSTABLE_WALK_M:
            body.fall("its gait is too fast for carpet; give the move a lower MaxStepFrequency")


def fail_move(body: Body, cause: str, has_started: bool, obstacle: complex | None = None) -> bool:
    position = [] if obstacle is None else [obstacle.real, obstacle.imag, 0.0]
    body.raise_event("ALMotion/MoveFailed", [cause, int(has_started), position])
    body.record("move_failed", cause=cause)
    return False


def run_foot_motion(body: Body, get_foot: Callable[[float], FootState], duration_s: float) -> None:
    previous: FootState | None = None
    for elapsed_s in generate_cycles(body, duration_s):
        leg, offset, height = foot = get_foot(elapsed_s)
        body.foot_up = bool(height > FOOT_UP_M)
        if body.foot_up and previous and previous[0] == leg:
            body.world.move_foot(leg, offset, (offset - previous[1]) / CYCLE_S)
        previous = foot
    body.foot_up &= bool(body.awake and body.memory["footContact"])


def run_swing(
    body: Body, name: str, leg: str, path: Sequence[Sequence[float]], times: Sequence[float]
) -> None:
    """`path` holds Position6D points in odometry's frame."""
    odometry, offsets = body.world.odometry, []
    require(body.free_leg == leg, "that foot is not free")
    require(len(path) == len(times) and {len(point) for point in path} == {6}, "a malformed path")
    for x, y, z, roll, pitch, yaw in path:
        offset = odometry.transform_to_local(complex(x, y)) - 1j * FOOT_Y[leg]
        require(abs(math.remainder(yaw - odometry.heading, math.tau)) < 0.3, "a twisted foot")
        require(z > -1e-3, "the foot would go through the floor")
        offsets.append((offset.real, offset.imag, z, roll, pitch))
    require_reachable(leg, times, offsets)
    columns = np.array([(0, 0, 0, 0, 0), *offsets]).T

    def get_foot(elapsed_s: float) -> FootState:
        x, y, z = (float(np.interp(elapsed_s, [0, *times], column)) for column in columns[:3])
        return leg, complex(x, y), z

    with reserve_legs(body, name):
        body.foot_up, body.optimized_leg = True, leg
        run_foot_motion(body, get_foot, times[-1])


def run_keyframes(body: Body, name: str, tracks: Tracks) -> None:
    require_stiffness(body, name)
    start = dict(body.angles)
    require_joint_limits(tracks, start)

    def get_foot(elapsed_s: float) -> FootState:
        angles = interpolate_tracks(tracks, start, elapsed_s)
        body.angles = {joint: float(angle) for joint, angle in angles.items()}  # qi refuses NumPy.
        side, position = compute_free_foot(body.angles)
        x, y, z = position.tolist()
        return f"{side}Leg", complex(x, y - 2 * FOOT_Y[f"{side}Leg"]), z

    with reserve_legs(body, name):
        body.is_in_stand_init &= tracks.keys().isdisjoint(LEG_JOINTS)
        run_foot_motion(body, get_foot, max(times[-1] for times, _ in tracks.values()))
