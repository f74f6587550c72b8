"""Replaces Localization and Vision in a lab, with a red ball and odometry from a start mark."""

import cmath
import math
import time
from collections.abc import Iterator
from contextlib import suppress

from bridge.client import Client
from robot.naoqi.alignment import Move
from robot.naoqi.monitor import ContinueCondition, MotionInterruptedError, SafetyMonitor
from robot.naoqi.safety import PICKED_UP
from robot.naoqi.session import Call, NaoqiCallError
from robot.naoqi.tracking import BallTracker, Pose
from strategy.profile import Profile

SUBSCRIBER_NAME = "tilekick"
DETECTION_PERIOD_MS = 50
BOTTOM_CAMERA = 1  # It sees from the feet to the horizon; the top one cannot see the feet.
CAMERA_PITCH, CAMERA_HEIGHT_M, CAMERA_AHEAD_M = 0.6929, 0.45, 0.05
MAX_HEAD_YAW = 0.75  # Within this, the head clears the shoulders at any pitch below.
MIN_HEAD_PITCH, MAX_HEAD_PITCH = -0.45, 0.37
HEAD_SPEED = 0.25  # A fraction of the fastest.
GAZE_TOLERANCE = 0.08
DETECTION_TIMEOUT_S = 0.5
LOOK_DURATION_S = 0.6
SEARCH_GAZES = [(yaw * MAX_HEAD_YAW, -0.4) for yaw in (0, 1, -1)] + [
    (yaw * MAX_HEAD_YAW, 0.25) for yaw in (-1, 0, 1)
]
SEARCH_TURN = Move(0, 0, math.tau / 9)
SEARCH_STOPS = 6  # Three to a circle.
BALL_OUT_MARGIN_M = 0.1  # Beyond a touchline, for the odometry's error.
ROBOT_OUT_MARGIN_M = 0.4
BALL_OUT = "the ball is in a goal or off the field"

Gaze = tuple[float, float]  # The head's yaw and pitch.


def compute_gaze(ball: complex) -> Gaze:
    down = math.atan2(CAMERA_HEIGHT_M - 0.05, abs(ball) - CAMERA_AHEAD_M)
    yaw = min(max(cmath.phase(ball), -MAX_HEAD_YAW), MAX_HEAD_YAW)
    return yaw, min(max(down - CAMERA_PITCH, MIN_HEAD_PITCH), MAX_HEAD_PITCH)


def generate_search_steps(predicted_ball: complex | None) -> Iterator[Gaze | Move]:
    """Look where the ball should be, then all round, twice."""
    if predicted_ball is not None:
        if abs(cmath.phase(predicted_ball)) > MAX_HEAD_YAW:
            turn = math.copysign(SEARCH_TURN.turn, cmath.phase(predicted_ball))
            predicted_ball *= cmath.rect(1, -turn)
            yield Move(0, 0, turn)
        yield compute_gaze(predicted_ball)
    for stop in range(SEARCH_STOPS):
        yield from [SEARCH_TURN] * 3 if stop else ()
        yield from SEARCH_GAZES


class RedBallPerception:
    def __init__(
        self, monitor: SafetyMonitor, endpoint: str, profile: Profile, start: Pose
    ) -> None:
        self.monitor, self.profile = monitor, profile
        self.client = Client(endpoint)
        self.tracker = BallTracker(start, profile.ball.radius_m)
        self._read_at = -math.inf
        self._gaze: Gaze | None = None
        self._head_call: Call | None = None

    def connect(self) -> None:
        session = self.monitor.session
        session.find_services("ALVideoDevice", "ALRedBallDetection")
        session.call("ALVideoDevice.setActiveCamera", BOTTOM_CAMERA)
        session.call("ALRedBallDetection.subscribe", SUBSCRIBER_NAME, DETECTION_PERIOD_MS, 0.0)
        self.tracker = BallTracker(self.tracker.start, self.tracker.ball_radius)

    def disconnect(self) -> None:
        with suppress(NaoqiCallError):
            self.monitor.session.call("ALRedBallDetection.unsubscribe", SUBSCRIBER_NAME)

    def publish_observations(self) -> None:
        """Send `vision` and `localization` to the controller, once for each new reading."""
        sensors, tracker, now = self.monitor.sensors, self.tracker, time.monotonic()
        while self.client.receive():
            pass
        is_lifted = self.monitor.state_machine.hazard == PICKED_UP
        if sensors is None or sensors.state.is_fallen or is_lifted:
            tracker.clear_mark()
        if sensors is None or sensors.read_at == self._read_at:
            return
        self._read_at = sensors.read_at
        tracker.update(sensors.state.odometry, sensors.state.red_ball, sensors.read_at)
        pose, ball, ball_age = tracker.pose, None, None
        if tracker.ball is not None and math.isfinite(tracker.seen_at):
            on_field = pose.transform_to_parent(tracker.ball)
            ball, ball_age = (on_field.real, on_field.imag), now - tracker.seen_at
        self.client.send(
            "vision",
            ball_age=ball_age,
            ball_confidence=float(ball is not None),
            pose_confidence=tracker.confidence,
        )
        x, y = pose.position.real, pose.position.imag
        self.client.send(
            "localization", pose=(x, y, pose.heading), ball=ball, teammates=(), opponents=(), t=now
        )

    def has_seen_ball(self, since: float = -math.inf) -> bool:
        """Return whether the ball is in view, in a detection made after `since`."""
        return self.tracker.seen_at >= max(since, time.monotonic() - DETECTION_TIMEOUT_S)

    def track_ball(self, should_continue: ContinueCondition) -> None:
        """Keep the head on the ball. This never waits, so it may be called during a walk."""
        if self.tracker.ball is None:
            return
        gaze = compute_gaze(self.tracker.ball)
        has_moved = self._gaze is None or math.dist(gaze, self._gaze) > GAZE_TOLERANCE
        if has_moved and (self._head_call is None or self._head_call.future.isFinished()):
            with suppress(MotionInterruptedError):
                command = build_head_command(gaze)
                self._head_call = self.monitor.dispatch_motion(should_continue, *command)
                self._gaze = gaze

    def look_at(self, gaze: Gaze, should_continue: ContinueCondition) -> None:
        call = self.monitor.start_motion(should_continue, *build_head_command(gaze))
        self._gaze = gaze
        self.monitor.wait_for_result(call)
        self.monitor.pause(LOOK_DURATION_S, lambda: self.monitor.is_allowed(should_continue))

    def reset_gaze(self) -> None:
        """Call this after another motion has moved the head."""
        self._gaze = None

    def get_out_of_bounds_reason(self) -> str | None:
        """Return why play should end, so that the robot never follows a ball off its carpet."""
        field, pose, ball = self.profile.field, self.tracker.pose, self.tracker.ball

        def is_outside(point: complex, margin_x: float, margin_y: float) -> bool:
            max_x, max_y = field.length_m / 2 + margin_x, field.width_m / 2 + margin_y
            return abs(point.real) > max_x or abs(point.imag) > max_y

        if is_outside(pose.position, ROBOT_OUT_MARGIN_M, ROBOT_OUT_MARGIN_M):
            return "it has left the field"
        margins = (2 * self.profile.ball.radius_m, BALL_OUT_MARGIN_M)
        if ball and self.has_seen_ball() and is_outside(pose.transform_to_parent(ball), *margins):
            return BALL_OUT
        return None


def build_head_command(gaze: Gaze) -> tuple[str, list[str], list[float], float]:
    return "ALMotion.setAngles", ["HeadYaw", "HeadPitch"], list(map(float, gaze)), HEAD_SPEED
