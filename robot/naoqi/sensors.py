"""Keeps a `SensorState` up to date from NAOqi, without ever waiting for it."""

import math
import time
from collections import deque
from functools import partial
from typing import Any

from robot.naoqi.chest_button import ChestButton
from robot.naoqi.memory_store import REST_REQUEST
from robot.naoqi.safety import SensorState
from robot.naoqi.session import Call, NaoqiCallError, NaoqiConnectionError, NaoqiSession
from strategy.motion.joints import MOTORS

SERVICES = ("ALMotion", "ALMemory", "ALRobotPosture", "ALBattery", "ALAutonomousLife")
POLL_PERIOD_S = 0.05
FALL_DURATION_S = 1.5  # By then the posture family, updated once a second, shows the fall.
FALLING_EVENT, FALLEN_EVENT = "ALMotion/RobotIsFalling", "robotHasFallen"
CONTACT_EVENT, PRESS_EVENT = "footContactChanged", "ChestButtonPressed"
CLICK_EVENT, MOVE_FAILED_EVENT = "ALChestButton/SimpleClickOccurred", "ALMotion/MoveFailed"
TEMPERATURE_KEY = "Device/SubDeviceList/{}/Temperature/Sensor/Status"
MEMORY_KEYS = ["footContact", PRESS_EVENT, "redBallDetected", MOVE_FAILED_EVENT, REST_REQUEST]
MEMORY_KEYS += [TEMPERATURE_KEY.format(name) for name in MOTORS]


class SensorPoller:
    def __init__(self, session: NaoqiSession) -> None:
        self.session = session
        self.state = SensorState()
        self.read_at = -math.inf  # When the last complete reading was requested.
        self.chest_button = ChestButton()
        self._requested_at = self._fell_at = -math.inf
        self._pending: list[Call] = []
        self._events: deque[tuple[str, Any]] = deque(maxlen=100)
        self._is_subscribed = False

    def subscribe_to_events(self) -> None:
        """Events are faster than readings, which give the same facts if NAOqi refuses events."""
        try:
            for event in (FALLING_EVENT, FALLEN_EVENT, CONTACT_EVENT, PRESS_EVENT, CLICK_EVENT):
                self.session.subscribe(event, partial(queue_event, self._events, event))
            self._is_subscribed = True
        except NaoqiCallError:
            pass

    def poll(self, request_now: bool = False) -> None:
        now = time.monotonic()
        try:
            if self._pending and all(call.poll() for call in self._pending):
                results, self._pending = [call.get_result() for call in self._pending], []
                self._apply_reading(now, *results)
            if not self._pending and (request_now or now >= self._requested_at + POLL_PERIOD_S):
                self._requested_at = now
                self._pending = self._request_reading()
        except NaoqiCallError as error:  # Nothing is safe without the sensors.
            raise NaoqiConnectionError(str(error)) from None
        while self._events:
            self._handle_event(now, *self._events.popleft())
        self.state = self.state._replace(
            is_falling=now < self._fell_at + FALL_DURATION_S,
            is_chest_touched=self.chest_button.is_touched(now),
        )

    def get_pending_call(self) -> Call | None:
        return next((call for call in self._pending if not call.future.isFinished()), None)

    def _request_reading(self) -> list[Call]:
        start_call = self.session.start_call
        return [
            start_call("ALMemory.getListData", MEMORY_KEYS),
            start_call("ALMotion.robotIsWakeUp"),
            start_call("ALRobotPosture.getPostureFamily"),
            start_call("ALAutonomousLife.getState"),
            start_call("ALBattery.getBatteryCharge"),
            start_call("ALMotion.getRobotPosition", True),
        ]

    def _apply_reading(
        self,
        now: float,
        memory: list[Any],
        awake: bool,
        posture: str,
        life: str,
        battery: int,
        odometry: Any,
    ) -> None:
        contact, pressed, red_ball, move_failure, rest_request, *temperatures = memory
        if not self._is_subscribed:
            self.chest_button.handle_level(bool(pressed), now)
            self.chest_button.infer_click(now)
        self.read_at = self._requested_at
        self.state = SensorState(
            awake=bool(awake),
            posture=posture,
            life=life,
            has_foot_contact=bool(contact),
            hot=tuple(name for name, status in zip(MOTORS, temperatures, strict=True) if status),
            battery=battery,
            odometry=tuple(odometry),
            red_ball=red_ball,
            move_failure=move_failure,
            rest_request=rest_request,
        )

    def _handle_event(self, now: float, event: str, value: Any) -> None:
        if event in (FALLING_EVENT, FALLEN_EVENT):
            self._fell_at = now
        elif event == CONTACT_EVENT and not value:
            self.state = self.state._replace(has_foot_contact=False)
        elif event == PRESS_EVENT and self._is_subscribed:
            self.chest_button.handle_level(bool(value), now)
        elif event == CLICK_EVENT:
            self.chest_button.handle_click(now)


def queue_event(events: deque[tuple[str, Any]], event: str, value: Any = None) -> None:
    events.append((event, value))
