"""The ALMotion and ALRobotPosture services."""

import math
import threading
from typing import Any

import numpy as np
import qi

from robot.naoqi.obstacle_reflex import SecurityDistances
from robot.naoqi.virtual import tasks
from robot.naoqi.virtual.body import Body
from robot.naoqi.virtual.rules import (
    Service,
    matches_type,
    naoqi_method,
    require,
    require_joint_limits,
)
from robot.naoqi.virtual.world import FOOT_Y
from strategy.motion.gait import FOOT_SEPARATION_M, Gait
from strategy.motion.joints import JOINTS, LEG_JOINTS, STANDING_POSE
from strategy.motion.kinematics import build_orientation

LEGS = ("LLeg", "RLeg")
SUPPORTS = (*LEGS, "Legs")
REFLEX_NAMES = ("All", "Move", "Arms", "LArm", "RArm")
FRAME_WORLD = 1
WAKE_UP_S, REST_S, POSTURE_S, GET_UP_S = 2.0, 3.0, 0.5, 8.0  # Assumed; the last two at full speed.
MOVE_CONFIG = {  # The default, minimum and maximum of each key.
    "MaxStepX": (0.04, 0.001, 0.08),
    "MaxStepY": (0.14, 0.101, 0.16),
    "MaxStepTheta": (0.349, 0.001, 0.524),
    "MaxStepFrequency": (1.0, 0.0, 1.0),
    "StepHeight": (0.02, 0.005, 0.035),
    "TorsoWx": (0.0, -0.122, 0.122),
    "TorsoWy": (0.0, -0.122, 0.122),
}


def as_list(value: Any) -> list[Any]:
    """NAOqi takes a single name or number in place of a list of them."""
    return value if isinstance(value, list) else [value]


def parse_move_config(pairs: list[Any]) -> Gait:
    values = {key: default for key, (default, _, _) in MOVE_CONFIG.items()}
    for pair in pairs:
        is_valid = len(pair) == 2 and pair[0] in MOVE_CONFIG and matches_type(pair[1], float)
        require(is_valid, f"a move config cannot hold {pair!r:.60}")
        _, low, high = MOVE_CONFIG[pair[0]]
        require(low <= pair[1] <= high + 1e-6, f"{pair[0]} must be from {low} to {high}")
        values[pair[0]] = pair[1]
    step_x, step_y, turn, frequency, height, *_ = values.values()
    return Gait(step_x, step_y - FOOT_SEPARATION_M, math.degrees(turn), frequency, height)


def get_foot_position(body: Body, leg: str) -> list[float]:
    foot = body.world.odometry.transform_to_parent(1j * FOOT_Y[leg])
    return [foot.real, foot.imag, 0.0, 0.0, 0.0, body.world.odometry.heading]


@qi.multiThreaded()
class ALMotion(Service):
    @naoqi_method(moves=True)
    def wakeUp(self, body: Body) -> bool:
        was_awake, body.awake = body.awake, True
        tasks.require_stiffness(body, "wakeUp")
        if was_awake or body.is_lying:
            return True
        with tasks.reserve_legs(body, "wakeUp"):
            body.posture = "Standing"
            return tasks.run_for(body, WAKE_UP_S)

    @naoqi_method(moves=True)
    def rest(self, body: Body) -> None:
        require(not body.balancer, "the balancer must be off")
        if body.walk_command:  # Unlike `moveTo`, it would never end by itself.
            tasks.stop_walk(body)
        with tasks.reserve_legs(body, "rest"):
            if tasks.run_for(body, REST_S):
                body.posture = "Crouching"
            body.disable_motors()

    @naoqi_method()
    def robotIsWakeUp(self, body: Body) -> bool:
        return body.awake

    @naoqi_method(object, float)
    def setStiffnesses(self, body: Body, names: Any, stiffness: float) -> None:
        if names == "Body":
            body.awake = stiffness > 0

    @naoqi_method(bool)
    def getRobotPosition(self, body: Body, _: bool) -> list[float]:
        position, heading = body.world.odometry
        return [position.real, position.imag, math.remainder(heading, math.tau)]

    @naoqi_method([tuple(JOINTS)])
    def areResourcesAvailable(self, body: Body, _: list[str]) -> bool:
        return body.task is None

    @naoqi_method(moves=True)
    def moveInit(self, body: Body) -> None:
        tasks.require_stiffness(body, "moveInit")

    @naoqi_method(float, float, float, [list], optional=1, moves=True)
    def moveTo(self, body: Body, x: float, y: float, turn: float, config: Any = ()) -> bool:
        tasks.require_stiffness(body, "moveTo")
        require(not body.balancer, "it cannot walk with the balancer on")
        require(abs(turn) <= math.pi, "theta must be from -pi to pi")
        gait = parse_move_config(config)
        if body.refusal_count:
            body.refusal_count -= 1
            return tasks.fail_move(body, "Internal stop", False)
        return tasks.run_walk(body, x, y, turn, gait)

    @naoqi_method(float, float, float, [list], optional=1, moves=True)
    def moveToward(self, body: Body, x: float, y: float, turn: float, config: Any = ()) -> None:
        tasks.require_stiffness(body, "moveToward")
        require(not body.balancer, "it cannot walk with the balancer on")
        require(max(abs(x), abs(y), abs(turn)) <= 1, "the velocities must be from -1 to 1")
        command = (x, y, turn, parse_move_config(config)) if x or y or turn else None
        with body.lock:
            was_walking, body.walk_command = body.walk_command is not None, command
        if command and not was_walking:
            threading.Thread(target=tasks.run_velocity_walk, args=(body,), daemon=True).start()

    @naoqi_method()
    def moveIsActive(self, body: Body) -> bool:
        return body.is_walking

    @naoqi_method()
    def waitUntilMoveIsFinished(self, body: Body) -> None:
        next(None for _ in body.generate_ticks() if not body.is_walking)

    @naoqi_method()
    def stopMove(self, body: Body) -> bool:
        tasks.stop_walk(body)
        return True

    @naoqi_method(REFLEX_NAMES, bool)
    def setExternalCollisionProtectionEnabled(self, body: Body, name: str, enabled: bool) -> None:
        if name in ("All", "Move"):
            body.has_obstacle_reflex = enabled

    @naoqi_method(REFLEX_NAMES)
    def getExternalCollisionProtectionEnabled(self, body: Body, _: str) -> bool:
        return body.has_obstacle_reflex

    @naoqi_method(float)
    def setTangentialSecurityDistance(self, body: Body, distance: float) -> None:
        orthogonal = max(body.security_distances.orthogonal_m, distance)
        body.security_distances = SecurityDistances(max(distance, 0.0), orthogonal)

    @naoqi_method(float)
    def setOrthogonalSecurityDistance(self, body: Body, distance: float) -> None:
        tangential = body.security_distances.tangential_m
        body.security_distances = SecurityDistances(tangential, max(distance, tangential))

    @naoqi_method()
    def getTangentialSecurityDistance(self, body: Body) -> float:
        return body.security_distances.tangential_m

    @naoqi_method()
    def getOrthogonalSecurityDistance(self, body: Body) -> float:
        return body.security_distances.orthogonal_m

    @naoqi_method(bool)
    def wbEnable(self, body: Body, enabled: bool) -> None:
        if enabled:
            tasks.require_stiffness(body, "wbEnable")
            require(not body.is_walking, "the balancer cannot be used while walking")
            require(body.is_in_stand_init, "the balancer needs StandInit first")
        is_supported = body.awake and body.memory["footContact"]
        require(not (is_supported and body.foot_up), "without the balancer, it falls off one foot")
        body.balancer, body.has_balance_constraint = enabled, False
        body.free_leg = body.optimized_leg = None

    @naoqi_method(("Fixed", "Plane", "Free"), SUPPORTS)
    def wbFootState(self, body: Body, state: str, leg: str) -> None:
        require(body.balancer, "the balancer is off")
        require(state != "Free" or body.support not in (leg, "Legs"), "its weight is on that foot")
        body.free_leg = leg if state == "Free" else None

    @naoqi_method(bool, SUPPORTS)
    def wbEnableBalanceConstraint(self, body: Body, enabled: bool, _: str) -> None:
        require(body.balancer, "the balancer is off")
        body.has_balance_constraint = enabled

    @naoqi_method(LEGS, bool)
    def wbEnableEffectorOptimization(self, body: Body, leg: str, enabled: bool) -> None:
        if enabled or body.optimized_leg == leg:
            body.optimized_leg = leg if enabled else None

    @naoqi_method(SUPPORTS, float, moves=True)
    def wbGoToBalance(self, body: Body, support: str, duration_s: float) -> None:
        is_balanced = body.balancer and body.has_balance_constraint
        require(is_balanced, "the balancer and its constraint must be on")
        require(duration_s > 0.5, "a shift of weight takes over 0.5 s")
        require(
            body.optimized_leg is None,
            f"wbEnableEffectorOptimization({body.optimized_leg}, False) must follow a swing",
        )
        with tasks.reserve_legs(body, "wbGoToBalance"):
            body.is_in_stand_init = False
            if tasks.run_for(body, duration_s):
                body.support = support

    @naoqi_method(LEGS, (FRAME_WORLD,), bool)
    def getPosition(self, body: Body, leg: str, *_: Any) -> list[float]:
        return get_foot_position(body, leg)

    @naoqi_method(LEGS, (FRAME_WORLD,), bool)
    def getTransform(self, body: Body, leg: str, *_: Any) -> list[float]:
        position, transform = get_foot_position(body, leg), np.eye(4)
        transform[:3, :3], transform[:3, 3] = build_orientation(*position[3:]), position[:3]
        return list(transform.ravel().tolist())

    @naoqi_method(object, (FRAME_WORLD,), list, object, list, moves=True)
    def positionInterpolations(self, body: Body, legs: Any, _: int, *paths: Any) -> None:
        tasks.run_swing(body, "positionInterpolations", *parse_leg_path(legs, *paths))

    @naoqi_method(object, (FRAME_WORLD,), list, object, list, moves=True)
    def transformInterpolations(self, body: Body, legs: Any, _: int, *paths: Any) -> None:
        leg, transforms, times = parse_leg_path(legs, *paths)
        require(all(len(values) in (12, 16) for values in transforms), "a malformed transform")
        path = [
            [*m[3:12:4], math.atan2(m[9], m[10]), -math.asin(m[8]), math.atan2(m[4], m[0])]
            for m in transforms
        ]
        tasks.run_swing(body, "transformInterpolations", leg, path, times)

    @naoqi_method(object, object, object, (True,), moves=True)
    def angleInterpolation(self, body: Body, names: Any, angles: Any, times: Any, _: bool) -> None:
        if isinstance(names, str):
            names, angles, times = [names], [angles], [times]
        times = times if isinstance(times, list) else [times] * len(names)
        angles, times = ([as_list(row) for row in as_list(rows)] for rows in (angles, times))
        tasks.run_keyframes(body, "angleInterpolation", build_tracks(names, times, angles))

    @naoqi_method([str], [[float]], [[list]], moves=True)
    def angleInterpolationBezier(self, body: Body, names: Any, times: Any, keys: Any) -> None:
        for _, *handles in (key for track in keys for key in track):
            is_valid = matches_type(handles, [[float]]) and list(map(len, handles)) == [3, 3]
            require(is_valid, "a control point must be an angle and two handles")
        angles = [[key[0] for key in track] for track in keys]
        tasks.run_keyframes(body, "angleInterpolationBezier", build_tracks(names, times, angles))

    @naoqi_method(object, object, float, moves=True)
    def setAngles(self, body: Body, names: Any, angles: Any, speed: float) -> None:
        tasks.require_stiffness(body, "setAngles")
        names, angles = as_list(names), as_list(angles)
        require(0 < speed <= 1, "the speed must be a fraction")
        require(set(names).isdisjoint(LEG_JOINTS), "the virtual NAO's legs need angleInterpolation")
        tracks = build_tracks(names, [[1.0]] * len(names), [[angle] for angle in angles])
        require_joint_limits(tracks, body.angles)
        body.angles |= zip(names, angles, strict=True)

    @naoqi_method(object, bool)
    def getAngles(self, body: Body, names: Any, _: bool) -> list[float]:
        names = list(JOINTS) if names == "Body" else as_list(names)
        require(matches_type(names, [tuple(JOINTS)]), f"there are no joints {names!r:.60}")
        return [float(body.angles[name]) for name in names]


def parse_leg_path(legs: Any, paths: Any, _: Any, times: Any) -> tuple[str, Any, Any]:
    if isinstance(legs, str):
        legs, paths, times = [legs], [paths], [times]
    require(matches_type(legs, [LEGS]) and len(legs) == len(paths) == len(times) == 1, "one leg")
    require(matches_type(paths, [[[float]]]) and matches_type(times, [[float]]), "a malformed path")
    return legs[0], paths[0], times[0]


def build_tracks(names: Any, times: Any, angles: Any) -> dict[str, tuple[Any, Any]]:
    are_numbers = matches_type([times, angles], [[[float]]])
    is_valid = matches_type(names, [str]) and 0 < len(names) == len(times) == len(angles)
    require(are_numbers and is_valid, "each joint needs its times and angles")
    return dict(zip(names, zip(times, angles, strict=True), strict=True))


@qi.multiThreaded()
class ALRobotPosture(Service):
    @naoqi_method(("StandInit", "Stand", "StandZero", "Crouch"), float, moves=True)
    def goToPosture(self, body: Body, posture: str, speed: float) -> bool:
        tasks.require_stiffness(body, "goToPosture")
        require(0 < speed <= 1, "the speed must be a fraction")
        require(not body.balancer, "the balancer must be off")
        with tasks.reserve_legs(body, "goToPosture"):
            if body.is_lying and not get_up(body, speed):
                return False
            if not tasks.run_for(body, POSTURE_S / speed):
                return False
            body.posture = "Crouching" if posture == "Crouch" else "Standing"
            body.is_in_stand_init, body.angles = posture == "StandInit", dict(STANDING_POSE)
            body.support, body.foot_up = "Legs", False
            return True

    @naoqi_method()
    def getPostureFamily(self, body: Body) -> str:
        return body.posture


def get_up(body: Body, speed: float) -> bool:
    """The robot passes through sitting, with no weight on its feet."""
    body.posture = "Sitting"
    has_finished = tasks.run_for(body, GET_UP_S / speed, needs_contact=False)
    if body.failed_get_up_count or not has_finished:
        body.failed_get_up_count, body.posture = max(body.failed_get_up_count - 1, 0), "LyingBack"
        return False
    body.set_foot_contact(True)
    return True
