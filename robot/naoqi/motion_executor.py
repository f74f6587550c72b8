"""Stands, walks, kicks, gets up and rests through ALMotion. Every motion ends by itself."""

import cmath
import dataclasses
import math
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext, suppress
from typing import Any

from robot.naoqi.alignment import Move
from robot.naoqi.monitor import ContinueCondition, MotionInterruptedError, SafetyMonitor
from robot.naoqi.motions import OTHER_LEG, Dribble, KeyframeMotion, Motion, Swing
from robot.naoqi.obstacle_reflex import ObstacleReflex, build_move_error
from robot.naoqi.session import Call, NaoqiCallError, NaoqiConnectionError
from robot.naoqi.tracking import Pose
from strategy.motion.gait import Gait
from strategy.motion.joints import LEG_JOINTS, MOTORS
from strategy.motion.keyframes import Keyframes, get_duration
from strategy.motion.playback import MAX_PLAYBACK_S

POSTURE_TIMEOUT_S = 15.0
GET_UP_TIMEOUT_S = 60.0  # ALRobotPosture makes up to three attempts.
POSTURE_SPEED, GET_UP_SPEED = 0.5, 0.8  # Fractions of the maximum.
STOP_TIMEOUT_S = 2.0  # NAOqi completes the steps that it has planned.
WEIGHT_SHIFT_S = 2.0  # As in the manual's sample, almotion_wbKick.py.
FRAME_WORLD = 1
ALL_AXES = 63
BEZIER_HANDLE = 3
LEG_MOTORS = [name for name in MOTORS if name in LEG_JOINTS]


class MotionExecutor:
    def __init__(self, monitor: SafetyMonitor, gait: Gait, has_obstacle_reflex: bool) -> None:
        self.monitor, self.gait = monitor, gait
        self.reflex = ObstacleReflex(has_obstacle_reflex)
        self._is_in_stand_init = False

    @property
    def is_ready(self) -> bool:
        """Whether the robot is in the posture from which walks and kicks start."""
        return self.monitor.is_standing and self._is_in_stand_init

    def connect(self) -> None:
        self.monitor.connect()
        self._end_orphaned_motion()
        self.monitor.start_monitoring()

    def _end_orphaned_motion(self) -> None:
        """End what a killed process or a broken connection left running. This starts nothing."""
        session, deadline = self.monitor.session, time.monotonic() + MAX_PLAYBACK_S
        while True:
            if session.call("ALMotion.moveIsActive"):
                session.call("ALMotion.stopMove", duration_s=STOP_TIMEOUT_S)
            # A foot may be in the air, and then it needs the balancer until it is down.
            if self.are_legs_free():
                break
            if time.monotonic() > deadline:
                raise NaoqiCallError(
                    f"another program has been moving the legs for {MAX_PLAYBACK_S:g} s"
                )
            self.monitor.pause(0.1, lambda: True)
        with suppress(NaoqiCallError):  # A resting robot may refuse it.
            session.call("ALMotion.wbEnable", False)

    def are_legs_free(self) -> bool:
        return bool(self.monitor.session.call("ALMotion.areResourcesAvailable", LEG_MOTORS))

    def stand(self, should_continue: ContinueCondition) -> None:
        """Each stage runs to its end, because a robot that is stopped half risen would fall."""
        if not self.monitor.is_standing:
            self._wake_up(should_continue)
        posture = ("ALRobotPosture.goToPosture", "StandInit", POSTURE_SPEED)
        self._run_motion(should_continue, *posture, duration_s=POSTURE_TIMEOUT_S)
        self.monitor.is_standing = self._is_in_stand_init = True

    def _wake_up(self, should_continue: ContinueCondition) -> None:
        self.monitor.refresh()
        if self.monitor.sensor_state.life != "disabled":
            life = ("ALAutonomousLife.setState", "disabled")
            self._run_motion(should_continue, *life, duration_s=POSTURE_TIMEOUT_S)
        self.reflex.configure(self.monitor.session)
        call = self.monitor.start_motion(
            should_continue, "ALMotion.wakeUp", duration_s=POSTURE_TIMEOUT_S
        )
        self.monitor.owns_stiffness = True
        self._finish_motion(call)

    def get_up(self, should_continue: ContinueCondition) -> None:
        """Make one attempt to rise after a fall. Like standing up, it runs to its end."""
        recovery = self.monitor.fall_recovery
        recovery.is_getting_up = True
        try:
            if reason := self.monitor.get_inhibit_reason(should_continue):
                raise MotionInterruptedError(reason)
            recovery.attempt_count += 1
            self._wake_up(lambda: should_continue() and self.monitor.sensor_state.is_fallen)
            posture = ("ALRobotPosture.goToPosture", "StandInit", GET_UP_SPEED)
            self._run_motion(should_continue, *posture, duration_s=GET_UP_TIMEOUT_S)
            recovery.is_pending = False
            self.monitor.is_standing = self._is_in_stand_init = True
        finally:
            recovery.is_getting_up = False

    def rest(self) -> None:
        """Crouch and switch the motors off. This ends activity, so a halt does not forbid it."""
        monitor = self.monitor
        monitor.is_standing = self._is_in_stand_init = False
        if monitor.sensor_state.life != "disabled":  # It would wake the robot again.
            monitor.session.call(
                "ALAutonomousLife.setState", "disabled", duration_s=POSTURE_TIMEOUT_S
            )
        monitor.session.call("ALMotion.rest", duration_s=POSTURE_TIMEOUT_S)
        monitor.owns_stiffness = monitor.is_rest_requested = False
        self.reflex.restore(monitor.session)
        monitor.refresh()

    def rest_if_owned(self) -> None:
        """Rest a robot that tilekick woke, unless a person or another program is handling it."""
        monitor = self.monitor
        monitor.refresh()
        state = monitor.sensor_state
        if not state.awake:
            monitor.owns_stiffness = False
        is_handled = state.is_chest_touched or not (state.has_foot_contact or state.is_fallen)
        if monitor.owns_stiffness and not is_handled and self.are_legs_free():
            self.rest()

    def walk(self, move: Move, should_continue: ContinueCondition) -> None:
        monitor, gait = self.monitor, self.gait
        if self.reflex.is_close_range:
            gait = dataclasses.replace(gait, step_frequency=0.0)
        call = monitor.start_motion(
            should_continue,
            "ALMotion.moveTo",
            *map(float, move),
            gait.build_move_config(),
            duration_s=2 * gait.estimate_walk_seconds(*move),
        )
        while not call.poll():
            if reason := monitor.get_inhibit_reason(should_continue):
                self._stop_walk(call)
                raise MotionInterruptedError(reason)
            monitor.tick(call)
        if not self._wait_for_motion(call):
            state = monitor.sensor_state
            raise build_move_error(state.move_failure, Pose.from_sequence(state.odometry))

    def _stop_walk(self, call: Call) -> None:
        while not call.poll():  # NAOqi takes calls on several threads, so a stop can overtake.
            with suppress(NaoqiCallError):
                self.monitor.session.call("ALMotion.stopMove", duration_s=STOP_TIMEOUT_S)
            self.monitor.tick(call)

    def kick(
        self, motion: Motion, should_continue: ContinueCondition, on_kicked: Callable[[], None]
    ) -> None:
        """`on_kicked` is called as soon as the kick is made, before the robot is steady again."""
        match motion:
            case Swing():
                self._swing(motion, should_continue, on_kicked)
            case Dribble():
                self.walk(Move(motion.distance_m, 0, 0), should_continue)
                on_kicked()
            case KeyframeMotion(keyframes, free_leg):
                self._is_in_stand_init = False
                with self.unload_leg(free_leg, should_continue) if free_leg else nullcontext():
                    if free_leg:
                        self.monitor.session.call("ALMotion.wbFootState", "Free", free_leg)
                    call = build_keyframe_call(keyframes)
                    self._run_motion(should_continue, *call, duration_s=get_duration(keyframes))
                    on_kicked()

    def _swing(
        self, swing: Swing, should_continue: ContinueCondition, on_kicked: Callable[[], None]
    ) -> None:
        session = self.monitor.session
        with self.unload_leg(swing.leg, should_continue):
            foot = session.call("ALMotion.getPosition", swing.leg, FRAME_WORLD, False)
            times = [waypoint.time_s for waypoint in swing.path]
            path = ([swing.leg], FRAME_WORLD, [build_foot_path(swing, foot)], [ALL_AXES], [times])
            session.call("ALMotion.wbFootState", "Free", swing.leg)
            # The last chance to abort: from here NAOqi swings and lowers the foot by itself.
            self._run_motion(
                should_continue, "ALMotion.positionInterpolations", *path, duration_s=times[-1]
            )
            on_kicked()

    @contextmanager
    def unload_leg(self, free_leg: str, should_continue: ContinueCondition) -> Iterator[None]:
        """Shift the weight onto the other leg and back, in the order of the manual's sample."""
        monitor, session = self.monitor, self.monitor.session
        call = monitor.start_motion(should_continue, "ALMotion.wbEnable", True)
        self._is_in_stand_init = has_shifted = is_disconnected = False
        try:
            monitor.wait_for_result(call)
            session.call("ALMotion.wbFootState", "Fixed", "Legs")
            session.call("ALMotion.wbEnableBalanceConstraint", True, "Legs")
            shift = ("ALMotion.wbGoToBalance", OTHER_LEG[free_leg], WEIGHT_SHIFT_S)
            call = monitor.start_motion(should_continue, *shift, duration_s=WEIGHT_SHIFT_S)
            has_shifted = True
            self._finish_motion(call)
            yield
        except NaoqiConnectionError:
            is_disconnected = True  # Calls to a frozen NAOqi could arrive with the foot in the air.
            raise
        finally:
            if not is_disconnected:
                self._disable_balancer(free_leg, has_shifted)

    def _disable_balancer(self, free_leg: str, has_shifted: bool) -> None:
        monitor, session = self.monitor, self.monitor.session
        monitor.refresh()
        if has_shifted and not monitor.control_loss:
            with suppress(NaoqiCallError):
                session.call("ALMotion.wbEnableEffectorOptimization", free_leg, False)
                session.call("ALMotion.wbFootState", "Fixed", "Legs")
                shift = ("ALMotion.wbGoToBalance", "Legs", WEIGHT_SHIFT_S)
                session.call(*shift, duration_s=WEIGHT_SHIFT_S)
        try:
            session.call("ALMotion.wbEnable", False)
        except NaoqiCallError as error:  # Reconnecting tries it again.
            raise NaoqiConnectionError(str(error)) from None

    def _run_motion(
        self, should_continue: ContinueCondition, name: str, *arguments: Any, duration_s: float
    ) -> None:
        call = self.monitor.start_motion(should_continue, name, *arguments, duration_s=duration_s)
        self._finish_motion(call)

    def _finish_motion(self, call: Call) -> None:
        if not self._wait_for_motion(call):
            raise NaoqiCallError(f"NAOqi could not complete {call.name}")

    def _wait_for_motion(self, call: Call) -> bool:
        """Return whether NAOqi reports success. Its reflexes can end a motion with no error."""
        try:
            result = self.monitor.wait_for_result(call)
        except NaoqiCallError:
            self.monitor.refresh()
            raise
        self.monitor.refresh()
        if reason := self.monitor.control_loss:
            raise MotionInterruptedError(reason)
        return result is not False


def build_foot_path(swing: Swing, foot: list[float]) -> list[list[float]]:
    """Return the swing as NAOqi's Position6D points, in the frame in which `foot` is given."""
    x, y, z, roll, pitch, yaw = foot
    if not all(map(math.isfinite, foot)):
        raise NaoqiCallError(f"ALMotion.getPosition returned {foot} for {swing.leg}")
    path = []
    for point in swing.path:
        offset = complex(point.x, point.y) * cmath.rect(1, yaw)
        position = [x + offset.real, y + offset.imag, z + point.z]
        path.append([*position, roll + point.roll, pitch + point.pitch, yaw])
    return path


def build_keyframe_call(keyframes: Keyframes) -> tuple[Any, ...]:
    """Return the method's name and its arguments."""
    names, times = list(keyframes), [list(track.times) for track in keyframes.values()]
    if not any(track.handles for track in keyframes.values()):
        angles = [list(track.angles) for track in keyframes.values()]
        return "ALMotion.angleInterpolation", names, angles, times, True
    control_points = [
        [
            [angle, [BEZIER_HANDLE, *handles[:2]], [BEZIER_HANDLE, *handles[2:]]]
            for angle, handles in zip(track.angles, track.handles, strict=True)
        ]
        for track in keyframes.values()
    ]
    return "ALMotion.angleInterpolationBezier", names, times, control_points
