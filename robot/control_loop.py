"""The control loop: it connects the sockets and the clock to the pure router."""

import math
import time
from collections import deque
from collections.abc import Container
from pathlib import Path
from typing import TYPE_CHECKING

import zmq

from bridge.control.planner import STALE_TIMEOUT_S
from bridge.control.router import PeerRouter
from bridge.events import Button, Event, Shutdown, Tick
from bridge.messages import Localization, Message, MessageValidator
from bridge.server import Server
from robot.actuators.base import Actuator
from robot.metrics import ProcessMetrics
from robot.settings import Settings

if TYPE_CHECKING:
    from bridge.log.writer import LogWriter
    from robot.game_controller import GameControllerLink

MAX_POLL_S = 0.04  # Longer than a frame at 30 Hz, so that a stream causes no extra cycles.
BUTTON_POLL_S = 0.02  # With an actuator, whose thread queues the button's events.
MAX_TICK_S = 0.25  # Less than any timeout, so each tick can schedule the next one exactly.
CATCH_UP_S = 0.1  # After a stall, old input is still arriving for about this long.
MAX_QUEUED_BUTTON_EVENTS = 64
TICK = Tick()


class ControlLoop:
    def __init__(self, settings: Settings, router: PeerRouter) -> None:
        self.router = router
        router.get_process_status = self._get_process_status
        self.server = Server(settings.bind, MessageValidator(router.policy.profile))
        self.poller = zmq.Poller()
        self.poller.register(self.server.socket, zmq.POLLIN)
        self.poller.register(self.server.monitor.events, zmq.POLLIN)
        self.game_controller: GameControllerLink | None = None
        self.log: LogWriter | None = None
        self.actuator: Actuator | None = None
        if settings.game_controller:
            from robot import game_controller

            self.game_controller = game_controller.GameControllerLink(settings)
            self.poller.register(self.game_controller.socket, zmq.POLLIN)
        if settings.log is not None:
            from bridge.log import writer

            max_bytes = settings.log_megabytes * 10**6
            self.log = writer.attach_log_writer(router, Path(settings.log), max_bytes)
        self.metrics = ProcessMetrics(time.monotonic())
        self._button_events: deque[Button] = deque(maxlen=MAX_QUEUED_BUTTON_EVENTS)
        self._is_running = True
        self._last_event_time = self._tick_time = time.monotonic()
        self._late_until = -math.inf

    def press_button(self, playing: bool | None) -> None:
        """Start play, stop it, or toggle it with None. Any thread may call this."""
        self._button_events.append(Button(playing=playing))

    def stop(self, *_: object) -> None:
        self._is_running = False

    def run(self) -> None:
        max_timeout = BUTTON_POLL_S if self.actuator else MAX_POLL_S
        while self._is_running:
            timeout = min(self._tick_time - time.monotonic(), max_timeout)
            self._run_cycle(dict(self.poller.poll(max(math.ceil(1000 * timeout), 0))))
        self._process_event(Shutdown())

    def close(self) -> None:
        if self.log:
            self.log.close()
        self.server.close()

    def _run_cycle(self, readable: Container[object]) -> None:
        while self._button_events:
            self._process_event(self._button_events.popleft())
        if self.game_controller:
            self._poll_game_controller(self.game_controller)
        for peer, event in self.server.receive_batch(self.server.monitor.events in readable):
            self._process_event(event, peer)
        if (now := time.monotonic()) >= self._tick_time:
            self._process_event(TICK)
            self._tick_time = now + min(self.router.planner.get_next_timeout(now), MAX_TICK_S)

    def _process_event(self, event: Event, peer: bytes = b"") -> None:
        now, router = time.monotonic(), self.router
        if now - self._last_event_time > STALE_TIMEOUT_S:
            self._late_until = now + CATCH_UP_S
        self._last_event_time = now
        if isinstance(event, Localization) and (
            now < self._late_until or now - self.server.backlog_start_times[peer] > STALE_TIMEOUT_S
        ):
            event.late = True
        previous_decision = router.last_decision
        outgoing = router.handle_event(event, now, peer)
        if (decision := router.last_decision) and decision is not previous_decision:
            self.metrics.record_decision(decision, time.monotonic() - now)
        for recipient, message in outgoing:
            self.server.send_message(recipient, message)

    def _poll_game_controller(self, link: "GameControllerLink") -> None:
        now, planner = time.monotonic(), self.router.planner
        for event in link.receive_events(now):
            self._process_event(event)
            is_fallen = self.actuator is not None and self.actuator.is_fallen
            link.send_reply(now, is_fallen, planner.situation, planner.get_ball_age(now))

    def _get_process_status(self, now: float) -> Message:
        link = self.game_controller
        return {
            **self.metrics.build_report(now, self.router.planner.state.localization_time),
            "endpoint": self.server.endpoint,
            "game_controllers": link.describe_senders(now) if link else [],
            "moves_robot": self.actuator is not None,
            "connections": len(self.server.monitor.connections),
            "dropped_connections": self.server.monitor.drop_count,
            "log_error": self.log.last_error if self.log else None,
            "log": self.log.state if self.log else "off",
            "detail": self.actuator.get_status() if self.actuator else {},
        }
