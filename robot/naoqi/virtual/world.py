"""The virtual NAO's field: its true pose, its odometry, the ball and the obstacles.

Points are complex numbers, in the field frame unless a name or docstring says otherwise.
"""

import cmath
import math
import random
from collections.abc import Callable
from typing import NamedTuple

from robot.naoqi.obstacle_reflex import SecurityDistances
from robot.naoqi.tracking import Pose
from strategy.profile import Profile

HEEL_M, TOE_M, INNER_M, OUTER_M = 0.055, 0.105, 0.038, 0.05  # A foot's edges, from its ankle.
FOOT_Y = {"LLeg": 0.05, "RLeg": -0.05}
FULL_WALK_SPEED_M_S = 0.08 / 0.42  # The longest step in the shortest period.
# The rest are assumptions.
BODY_RADIUS_M = 0.11
PEAK_TO_MEAN_SPEED = 1.5  # Of a smooth stroke.
WALK_PUSH_M_S = 0.42
POST_RESTITUTION = 0.6
SPEED_SD, DIRECTION_SD = 0.08, 0.07
SLIP_FRACTION, SLIP_M, SLIP_TURN = 0.05, 0.003, 0.01  # A move's proportional and constant errors.
UNMEASURED_SLIP_FRACTION = 0.3  # Odometry misses this part of them.


class Obstacle(NamedTuple):
    position: complex
    radius_m: float


class World:
    def __init__(self, profile: Profile, seed: int, record: Callable[..., None]) -> None:
        self.record, self.field = record, profile.field
        self.rng = random.Random(seed)
        self.ball_radius = profile.ball.radius_m
        self.deceleration = profile.ball.deceleration_m_s2
        self.pose = Pose(-0.5 + 0j, 0.0)
        self.odometry = Pose(3 - 2j, 1.0)  # Its origin is wherever NAOqi started.
        self.ball = self.ball_velocity = 0j
        self.is_ball_in_play = True
        self.goals = [0, 0]
        post_y = self.field.goal_width_m / 2 + self.field.post_radius_m
        self.posts = [
            Obstacle(
                complex(end * self.field.length_m / 2, side * post_y), self.field.post_radius_m
            )
            for end in (1, -1)
            for side in (1, -1)
        ]
        self.other_robots: list[Obstacle] = []

    def set_ball_position(self, position: complex) -> None:
        self.ball, self.ball_velocity, self.is_ball_in_play = position, 0j, True

    def roll_ball(self, duration_s: float) -> None:
        """Advance the ball by one short step. Nobody returns a ball that has left the field."""
        if not self.ball_velocity:
            return
        speed = abs(self.ball_velocity)
        direction, slower = (
            self.ball_velocity / speed,
            max(speed - self.deceleration * duration_s, 0),
        )
        self.ball += direction * (speed**2 - slower**2) / (2 * self.deceleration)
        self.ball_velocity = direction * slower
        for position, radius_m in self.posts + self.other_robots:
            if abs(self.ball - position) < radius_m + self.ball_radius:
                normal = cmath.rect(1, cmath.phase(self.ball - position))
                normal_speed = min((self.ball_velocity / normal).real, 0)
                self.ball_velocity -= (1 + POST_RESTITUTION) * normal_speed * normal
        is_past_end = abs(self.ball.real) > self.field.length_m / 2 + self.ball_radius
        is_past_side = abs(self.ball.imag) > self.field.width_m / 2 + self.ball_radius
        if self.is_ball_in_play and (is_past_end or is_past_side):
            self.is_ball_in_play = False
            is_goal = is_past_end and abs(self.ball.imag) < self.field.goal_width_m / 2
            self.goals[self.ball.real < 0] += is_goal
            self.record("goal" if is_goal else "out", goals=self.goals)

    def sample_move(self, x: float, y: float, turn: float) -> list[Pose]:
        """Return a move as it will really go, and as odometry will measure it."""
        gauss, length = self.rng.gauss, math.hypot(x, y)
        position_sd = SLIP_FRACTION * length + SLIP_M
        error = complex(gauss(0, position_sd), gauss(0, position_sd))
        turn_error = gauss(0, SLIP_FRACTION * (abs(turn) + length) + SLIP_TURN)
        return [
            Pose(complex(x, y) + fraction * error, turn + fraction * turn_error)
            for fraction in (1, 1 - UNMEASURED_SLIP_FRACTION)
        ]

    def advance_walk(self, starts: list[Pose], moves: list[Pose], fraction: float) -> None:
        """Put the body `fraction` of the way along a move. A foot that meets the ball pushes it."""
        self.pose, self.odometry = (
            Pose(
                start.transform_to_parent(move.position * fraction),
                start.heading + move.heading * fraction,
            )
            for start, move in zip(starts, moves, strict=True)
        )
        for leg in FOOT_Y:
            if not self.ball_velocity and (normal := self._get_contact_normal(leg, 0j)):
                self._launch_ball(WALK_PUSH_M_S * normal, "walk")

    def find_blocking_obstacle(
        self, velocity: complex, distances: SecurityDistances
    ) -> complex | None:
        """Return an obstacle in the security area of a walk at `velocity`, in odometry's frame."""
        if abs(velocity) < 1e-6:
            return None
        speed_fraction = min(abs(velocity) / FULL_WALK_SPEED_M_S, 1)
        tangential, orthogonal = distances
        look_ahead_m = (orthogonal - tangential) * speed_fraction
        for position, radius_m in self.posts + self.other_robots:
            offset = (position - self.pose.position) / cmath.rect(1, cmath.phase(velocity))
            gap = abs(offset - min(offset.real, look_ahead_m)) - BODY_RADIUS_M - radius_m
            if offset.real > 0 and gap < tangential:
                return self.odometry.transform_to_parent(self.pose.transform_to_local(position))
        return None

    def move_foot(self, leg: str, offset: complex, velocity: complex) -> None:
        """Put the free foot at `offset` from where it stood, in the robot frame."""
        normal = self._get_contact_normal(leg, offset)
        if normal and not self.ball_velocity and (velocity / normal).real > 0:
            self._launch_ball(PEAK_TO_MEAN_SPEED * velocity, "foot")

    def _get_contact_normal(self, leg: str, offset: complex) -> complex:
        """Return the direction from a foot to a ball that it touches, or 0."""
        ball = self.pose.transform_to_local(self.ball) - offset - 1j * FOOT_Y[leg]
        right, left = (INNER_M, OUTER_M) if leg == "LLeg" else (OUTER_M, INNER_M)
        gap = ball - complex(min(max(ball.real, -HEEL_M), TOE_M), min(max(ball.imag, -right), left))
        return cmath.rect(1, cmath.phase(gap)) if abs(gap) < self.ball_radius else 0

    def _launch_ball(self, velocity: complex, by: str) -> None:
        velocity *= cmath.rect(self.rng.gauss(1, SPEED_SD), self.rng.gauss(0, DIRECTION_SD))
        self.ball_velocity = velocity * cmath.rect(1, self.pose.heading)
        range_m = abs(velocity) ** 2 / (2 * self.deceleration)
        self.record("touch", by=by, direction=cmath.phase(velocity), range=range_m)
