"""Watches the robot continuously. Every motion starts in `start_motion`, which may forbid it.

The monitor belongs to one thread. Code that waits does so in `tick`, which keeps the sensors and
the state machine current, and lets the owner read its own inputs.
"""

import logging
import math
import threading
import time
from collections.abc import Callable
from typing import Any

from robot.actuators.motion_state import MotionStateMachine
from robot.naoqi import memory_store
from robot.naoqi.memory_store import MemoryStore
from robot.naoqi.safety import (
    CONTROL_LOST,
    FALLEN,
    LIFE_ENABLED,
    FallRecovery,
    SensorState,
    find_hazard,
)
from robot.naoqi.sensors import SERVICES, SensorPoller
from robot.naoqi.session import Call, CallLog, NaoqiConnectionError, NaoqiSession
from robot.naoqi.settings import NaoqiSettings

logger = logging.getLogger(__name__)

TICK_S = 0.02
SENSOR_TIMEOUT_S = 1.0
REST_REQUESTED = "`tilekick rest` was run"

ContinueCondition = Callable[[], bool]  # Whether a motion is still commanded.


class MotionInterruptedError(Exception):
    """A motion was not started, or was stopped, because it was no longer commanded or safe."""


class SafetyMonitor:
    def __init__(
        self, settings: NaoqiSettings, on_tick: Callable[[], None], call_log: CallLog | None = None
    ) -> None:
        """`on_tick` must not wait."""
        self.url, self.on_tick, self.call_log = settings.url, on_tick, call_log
        self.state_machine = MotionStateMachine()
        self.fall_recovery = FallRecovery(settings.get_up)
        # Held from a motion's last check until its call is sent. Another thread that withdraws a
        # command under this lock knows that no motion for that command is sent afterwards.
        self.dispatch_lock = threading.Lock()
        self.last_motion: tuple[str, float] | None = None  # The call's name, and when it was sent.
        self.session = NaoqiSession(self.url, self.wait_for_result, call_log)
        self.sensors: SensorPoller | None = None
        self.is_standing = False  # This process stood it up, and nothing has happened since.
        self.owns_stiffness = False  # tilekick woke the robot, in this process or an earlier one.
        # A hazard that has spoilt the last motion, even if it has passed since.
        self.control_loss: str | None = None
        self.is_rest_requested = False
        self.always_persists_halt = False
        self._store: MemoryStore | None = None
        self._rest_request: int | None = None
        self._has_connected = False
        self._last_error = ""

    @property
    def sensor_state(self) -> SensorState:
        return self.sensors.state if self.sensors else SensorState()

    def connect(self) -> None:
        self.session.connect(*SERVICES)

    def start_monitoring(self) -> None:
        store = MemoryStore(self.session)
        was_halted, was_awake, self._rest_request = store.read_values(
            memory_store.HALTED, memory_store.AWAKE, memory_store.REST_REQUEST
        )
        if was_halted and not self._has_connected:
            self.state_machine.inherit_halt(time.monotonic())
        self.owns_stiffness, self._has_connected = bool(was_awake), True
        sensors = SensorPoller(self.session)
        sensors.subscribe_to_events()
        self.sensors, self._store = sensors, store
        self.refresh()

    def disconnect(self) -> None:
        if self.fall_recovery.is_pending:
            self.fall_recovery.is_pending = False
            self.state_machine.halt(FALLEN)
        self.sensors, self._store, self.is_standing = None, None, False
        self.state_machine.handle_connection_loss("the connection to NAOqi was lost")
        old_session = self.session
        self.session = NaoqiSession(self.url, self.wait_for_result, self.call_log)
        old_session.close()

    def tick(self, call: Call | None = None, request_now: bool = False) -> None:
        """Wait for up to `TICK_S`, or until `call` finishes, and then process all new input."""
        if call:
            call.poll(TICK_S)
        elif not request_now:
            time.sleep(TICK_S)
        if self.sensors:
            self.sensors.poll(request_now)
            if math.isfinite(self.sensors.read_at):
                self._handle_reading(self.sensors.state)
        try:
            self.on_tick()
        except NaoqiConnectionError:
            raise
        except Exception as error:  # It must not unwind a kick that has a foot in the air.
            self.halt_on_error(error)
        if store := self._store:
            is_halted = self.always_persists_halt or self.state_machine.should_persist_halt
            store.write_value(memory_store.HALTED, int(is_halted))
            store.write_value(memory_store.AWAKE, int(self.owns_stiffness))
            if self.is_rest_requested and self._rest_request:
                store.write_value(memory_store.REST_ACKNOWLEDGED, self._rest_request)

    def _handle_reading(self, state: SensorState) -> None:
        machine, recovery = self.state_machine, self.fall_recovery
        if recovery.update(state, self.is_standing and machine.halt_reason is None):
            machine.halt(FALLEN)
        hazard = find_hazard(state, self.is_standing, recovery.is_pending)
        if state.life != "disabled" and self.owns_stiffness:  # Also while it is still rising.
            hazard, self.owns_stiffness = hazard or LIFE_ENABLED, False
        machine.handle_hazard(hazard)
        if recovery.is_pending and not recovery.is_getting_up:
            self.control_loss = FALLEN
        elif machine.hazard in CONTROL_LOST:
            self.control_loss = machine.hazard
        self.is_standing &= machine.hazard is None and not recovery.is_pending
        if state.rest_request != self._rest_request:
            self._rest_request, self.is_rest_requested = state.rest_request, True
        if self.is_rest_requested:
            machine.halt(REST_REQUESTED)

    def halt_on_error(self, error: Exception) -> None:
        reason = f"an internal error in tilekick: {error!r}"
        if reason != self._last_error:
            self._last_error = reason
            logger.error("%s", reason, exc_info=error)
        self.state_machine.halt(reason)

    def pause(self, duration_s: float, should_continue: ContinueCondition) -> None:
        deadline = time.monotonic() + duration_s
        while time.monotonic() < deadline and should_continue():
            self.tick()

    def wait_for_result(self, call: Call) -> Any:
        while not call.poll():
            self.tick(call)
        return call.get_result()

    def refresh(self) -> None:
        """Wait for a reading that is requested after this call."""
        now = time.monotonic()
        while self.sensors and self.sensors.read_at < now:
            self.tick(self.sensors.get_pending_call(), request_now=True)

    def get_inhibit_reason(self, should_continue: ContinueCondition) -> str | None:
        """Return why no motion may start or continue, or None."""
        if not self.sensors or time.monotonic() > self.sensors.read_at + SENSOR_TIMEOUT_S:
            return f"NAOqi has sent no sensor reading for {SENSOR_TIMEOUT_S:g} s"
        if self.state_machine.halt_reason:
            return self.state_machine.halt_reason
        if self.sensor_state.is_chest_touched:
            return "the chest button was pressed"
        if self.fall_recovery.is_pending and not self.fall_recovery.is_getting_up:
            return FALLEN
        if not (self.state_machine.may_move and should_continue()):
            return "the command was withdrawn"
        return None

    def is_allowed(self, should_continue: ContinueCondition) -> bool:
        return self.get_inhibit_reason(should_continue) is None

    def start_motion(
        self, should_continue: ContinueCondition, name: str, *arguments: Any, duration_s: float = 0
    ) -> Call:
        """Start a call that moves the robot, if a reading taken now allows it."""
        self.refresh()
        return self.dispatch_motion(should_continue, name, *arguments, duration_s=duration_s)

    def dispatch_motion(
        self, should_continue: ContinueCondition, name: str, *arguments: Any, duration_s: float = 0
    ) -> Call:
        """Like `start_motion`, but with the last reading, so that it never waits."""
        with self.dispatch_lock:
            if reason := self.get_inhibit_reason(should_continue):
                raise MotionInterruptedError(reason)
            self.last_motion, self.control_loss = (name, time.monotonic()), None
            return self.session.start_call(name, *arguments, duration_s=duration_s)
