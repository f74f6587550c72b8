"""The virtual NAO's state, clock and camera, and the things that a person can do to it."""

import json
import math
import os
import sys
import threading
import time
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
import qi

from robot.naoqi.obstacle_reflex import DEFAULT_DISTANCES
from robot.naoqi.tracking import Pose
from robot.naoqi.virtual.world import BODY_RADIUS_M, Obstacle, World
from strategy.motion.gait import Gait
from strategy.motion.joints import JOINTS, STANDING_POSE
from strategy.motion.kinematics import build_orientation
from strategy.profile import Profile

TICK_S = 0.01
CYCLE_S = 0.02  # ALMotion's.
CAMERA_PERIOD_S = 0.03
NECK_HEIGHT_M = 0.44
CAMERAS = [((0.05871, 0, 0.06364), 0.0209), ((0.05071, 0, 0.01774), 0.6929)]  # Offset and pitch.
HALF_FIELD_OF_VIEW = (math.radians(56.3) / 2, math.radians(43.7) / 2)
DETECTION_SD = 0.003
TEMPERATURE_KEY = "Device/SubDeviceList/{}/Temperature/Sensor/Status"
KNEE_TEMPERATURE_KEY = TEMPERATURE_KEY.format("RKneePitch")
REPORTED_ATTRIBUTES = ("task", "awake", "posture", "life", "balancer", "foot_up", "support")


class Subscriber:
    def __init__(self) -> None:
        self.signal = qi.Signal("(m)")


class Body:
    def __init__(self, profile: Profile, seed: int, speed: float) -> None:
        self.speed = speed
        self.lock = threading.RLock()
        self.world = World(profile, seed, self.record)
        self.memory: dict[str, Any] = {"footContact": 1.0}
        self.memory |= {TEMPERATURE_KEY.format(name): 0 for name in JOINTS}
        self.subscribers: dict[str, Subscriber] = {}
        # A NAO boots with Autonomous Life on, which stands it up.
        self.life, self.awake, self.posture, self.battery = "solitary", True, "Standing", 80
        self.angles = dict(STANDING_POSE)
        self.task: str | None = None  # The method that is using the legs.
        self.task_ended_at = time.monotonic()
        self.is_stop_requested = self.is_in_stand_init = self.foot_up = False
        self.balancer = self.has_balance_constraint = False
        self.support = "Legs"
        self.free_leg: str | None = None
        self.optimized_leg: str | None = None
        self.has_obstacle_reflex, self.security_distances = True, DEFAULT_DISTANCES
        self.unstable_walk_m = 0.0
        self.walk_command: tuple[float, float, float, Gait] | None = None  # From `moveToward`.
        self.camera, self.is_detecting = 0, False
        # The commands that this process reads can set any attribute. These exist for that.
        self.floor = "carpet"
        self.overheat_after_s = 600.0  # Of real time, with the motors on and no motion.
        self.refusal_count = 0  # How many of the next moves fail.
        self.failed_get_up_count = 0
        self.paused_task: str | None = None  # This method makes no progress while it is named.
        self.has_events = True  # Some versions of NAOqi refuse `ALMemory.subscriber`.

    def record(self, event: str, **details: Any) -> None:
        line = json.dumps({"event": event, "at": time.monotonic(), **details})
        with self.lock:
            try:
                sys.stdout.write(line + "\n")
                sys.stdout.flush()
            except BrokenPipeError:
                os._exit(0)

    def record_state(self) -> None:
        (position, heading), ball = self.world.pose, self.world.ball
        self.record(
            "state",
            pose=(position.real, position.imag, math.remainder(heading, math.tau)),
            ball=(ball.real, ball.imag),
            rolling=bool(self.world.ball_velocity),
            reflex=self.security_distances if self.has_obstacle_reflex else None,
            **{name: getattr(self, name) for name in REPORTED_ATTRIBUTES},
        )

    def generate_ticks(self) -> Iterator[float]:
        """Yield the simulated seconds that pass. A stall of this process is not made up for."""
        previous = time.monotonic()
        while True:
            time.sleep(TICK_S)
            now = time.monotonic()
            yield min(now - previous, 5 * TICK_S) * self.speed
            previous = now

    def run(self) -> None:
        remainder_s, next_frame_at = 0.0, 0.0
        for elapsed_s in self.generate_ticks():
            with self.lock:
                cycle_count, remainder_s = divmod(remainder_s + elapsed_s, CYCLE_S)
                for _ in range(int(cycle_count)):
                    self.world.roll_ball(CYCLE_S)
                if (now := time.monotonic()) > next_frame_at:
                    next_frame_at = now + CAMERA_PERIOD_S
                    self._update_idle_state(now)
                    self._detect_ball()
                    self.record_state()

    def _update_idle_state(self, now: float) -> None:
        if self.life != "disabled":  # Its basic awareness looks around.
            self.angles["HeadYaw"], self.angles["HeadPitch"] = math.sin(now), -0.3
        elif self.awake and not self.task and now > self.task_ended_at + self.overheat_after_s:
            self.overheat()

    @property
    def is_walking(self) -> bool:
        return self.task in ("moveTo", "moveToward") or self.walk_command is not None

    @property
    def is_lying(self) -> bool:
        return self.posture.startswith("Lying")

    def raise_event(self, name: str, value: Any) -> None:
        self.memory[name] = value
        if name in self.subscribers:
            self.subscribers[name].signal(value)

    def set_foot_contact(self, has_contact: bool) -> None:
        self.memory["footContact"] = float(has_contact)
        self.raise_event("footContactChanged", has_contact)

    def set_life(self, state: str) -> None:
        """Switching Life on stands the robot up and resets its reflexes. Off, it rests."""
        if (state == "disabled") != (self.life == "disabled"):
            self.awake, self.is_in_stand_init = state != "disabled", False
            self.is_stop_requested, self.foot_up, self.support = True, False, "Legs"
            if self.memory["footContact"]:
                self.posture = "Standing" if self.awake else "Crouching"
            self.has_obstacle_reflex, self.security_distances = True, DEFAULT_DISTANCES
        self.life = state
        self.raise_event("AutonomousLife/State", state)

    def _detect_ball(self) -> None:
        if not self.is_detecting:
            return
        world, (offset, camera_pitch) = self.world, CAMERAS[self.camera]
        yaw, pitch = self.angles["HeadYaw"], self.angles["HeadPitch"]
        lens = build_orientation(0, pitch, yaw) @ offset + (0, 0, NECK_HEIGHT_M)
        ball = world.pose.transform_to_local(world.ball)
        to_ball = np.array((ball.real, ball.imag, world.ball_radius)) - lens
        ray = build_orientation(0, pitch + camera_pitch, yaw).T @ to_ball
        angles = [math.atan2(ray[1], ray[0]), math.atan2(-ray[2], ray[0])]
        if (np.abs(angles) < HALF_FIELD_OF_VIEW).all():
            size = world.ball_radius / math.hypot(*ray)
            ball_info = [
                *(angle + world.rng.gauss(0, DETECTION_SD) for angle in angles),
                size,
                size,
            ]
            camera = [*lens.tolist(), 0.0, pitch + camera_pitch, yaw]
            timestamp = list(divmod(time.time_ns() // 1000, 10**6))
            self.raise_event("redBallDetected", [timestamp, ball_info, camera, camera, self.camera])

    # The actions of the commands that this process reads.

    def set_positions(
        self,
        pose: Sequence[float] | None = None,
        ball: Sequence[float] | None = None,
        robots: Sequence[Sequence[float]] | None = None,
    ) -> None:
        if pose:
            self.world.pose = Pose.from_sequence(pose)
        if ball:
            self.world.set_ball_position(complex(ball[0], ball[1]))
        if robots is not None:
            self.world.other_robots = [Obstacle(complex(x, y), BODY_RADIUS_M) for x, y in robots]

    def fall(self, cause: str = "it was pushed") -> None:
        self.raise_event("ALMotion/RobotIsFalling", True)
        self.disable_motors()
        self.posture, self.foot_up, self.unstable_walk_m = "LyingBelly", False, 0.0
        self.set_foot_contact(False)
        self.raise_event("robotHasFallen", True)
        self.record("fall", cause=cause)

    def disable_motors(self) -> None:
        self.awake = self.is_in_stand_init = False

    def lift(self) -> None:
        self.posture = "Standing" if self.is_lying else self.posture
        self.set_foot_contact(False)

    def bounce(self) -> None:
        """Lose foot contact for less than one of a client's readings."""
        self.set_foot_contact(False)
        self.is_stop_requested = True
        self.set_foot_contact(True)

    def overheat(self) -> None:
        self.memory[KNEE_TEMPERATURE_KEY] = 1

    def drain_battery(self) -> None:
        self.battery = 4

    def restore(self) -> None:
        """Stand the robot on its feet, cool and charged."""
        self.memory[KNEE_TEMPERATURE_KEY], self.task_ended_at = 0, time.monotonic()
        self.posture, self.battery, self.refusal_count = "Standing", 80, 0
        self.set_foot_contact(True)

    def press(self) -> None:
        self.raise_event("ChestButtonPressed", 1.0)

    def release(self, click_count: int = 1) -> None:
        self.raise_event("ChestButtonPressed", 0.0)
        if click_count == 1:
            self.raise_event("ALChestButton/SimpleClickOccurred", True)
        elif click_count == 2:
            self.raise_event("ALChestButton/DoubleClickOccurred", True)
            self.set_life("solitary" if self.life == "disabled" else "disabled")
