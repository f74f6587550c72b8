"""Where the robot and a red ball are, from odometry and NAOqi's detections. It has no I/O.

The ball is kept in NAOqi's odometry frame, so its position beside the robot stays right through a
walk, however wrong the pose on the field has become.
"""

import cmath
import math
from collections.abc import Sequence
from typing import Any, NamedTuple

from strategy.motion.kinematics import build_orientation

# Confidence would reach 0 after walking or turning this far. Both are estimates.
MAX_ODOMETRY_DISTANCE_M = 12.0
MAX_ODOMETRY_TURN = 60.0
MIN_TRAVEL_M, MIN_TURN = 0.03, 0.05  # Less than this is sway, not travel.
MAX_BALL_DISTANCE_M = 4.0


class Pose(NamedTuple):
    position: complex
    heading: float

    @classmethod
    def from_sequence(cls, values: Sequence[float]) -> "Pose":
        return cls(complex(values[0], values[1]), values[2])

    def transform_to_parent(self, point: complex) -> complex:
        """Transform a point from this pose's own frame to the frame in which it is given."""
        return self.position + point * cmath.rect(1, self.heading)

    def transform_to_local(self, point: complex) -> complex:
        return (point - self.position) * cmath.rect(1, -self.heading)


def locate_ball(detection: Any, ball_radius: float) -> complex | None:
    """Return where a `redBallDetected` value's line of sight meets the ball's height."""
    try:
        _, (left, down, *_), _, (x, y, z, roll, pitch, yaw), *_ = detection
        ray = build_orientation(roll, pitch, yaw) @ (1, math.tan(left), -math.tan(down))
    except (TypeError, ValueError):
        return None
    if not ray[2] < 0:
        return None
    ball = complex(x, y) + complex(ray[0], ray[1]) * float((ball_radius - z) / ray[2])
    return ball if abs(ball) <= MAX_BALL_DISTANCE_M else None


class BallTracker:
    def __init__(self, start: Pose, ball_radius: float) -> None:
        self.start, self.ball_radius = start, ball_radius
        self.odometry = self._last_counted = Pose(0j, 0.0)
        self.mark: Pose | None = None  # The odometry when the robot stood on its start.
        self.uncertainty = 0.0
        self.seen_at = -math.inf
        self._ball: complex | None = None
        self._timestamp: Any = None

    def set_mark(self) -> None:
        self.clear_mark()  # Odometry misses a carry, so a ball seen on the way here is misplaced.
        self.mark = self._last_counted = self.odometry
        self.uncertainty = 0.0

    def clear_mark(self) -> None:
        self.mark, self._ball, self.seen_at = None, None, -math.inf

    def update(self, odometry: Sequence[float], detection: Any, now: float) -> None:
        self.odometry = pose = Pose.from_sequence(odometry)
        walked = abs(pose.position - self._last_counted.position)
        turned = abs(math.remainder(pose.heading - self._last_counted.heading, math.tau))
        if walked > MIN_TRAVEL_M or turned > MIN_TURN:
            self.uncertainty += walked / MAX_ODOMETRY_DISTANCE_M + turned / MAX_ODOMETRY_TURN
            self._last_counted = pose
        # ALMemory keeps the last detection for ever: only a change of its time stamp is a new one.
        timestamp, previous = detection[0] if detection else (), self._timestamp
        self._timestamp = timestamp
        if previous not in (None, timestamp) and (ball := locate_ball(detection, self.ball_radius)):
            self._ball, self.seen_at = pose.transform_to_parent(ball), now

    def expect_ball(self, ball: complex) -> None:
        """Replace the last detection with a prediction in the robot frame, to search there."""
        self._ball, self.seen_at = self.odometry.transform_to_parent(ball), -math.inf

    @property
    def ball(self) -> complex | None:
        """In the robot frame; it may be old, or only a prediction."""
        return None if self._ball is None else self.odometry.transform_to_local(self._ball)

    @property
    def pose(self) -> Pose:
        if self.mark is None:
            return self.start
        heading = self.start.heading + self.odometry.heading - self.mark.heading
        position = self.start.transform_to_parent(
            self.mark.transform_to_local(self.odometry.position)
        )
        return Pose(position, math.remainder(heading, math.tau))

    @property
    def confidence(self) -> float:
        return 0.0 if self.mark is None else max(1.0 - self.uncertainty, 0.0)
