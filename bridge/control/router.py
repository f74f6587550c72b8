"""The controller as a pure step: it dispatches each event once, and addresses the answers."""

import math
from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

from bridge.control.fusion import count_false_detections, get_situation_fields
from bridge.control.planner import KickPlanner, StreamHandler
from bridge.control.requests import answer_decide_request
from bridge.enums import HoldReason, MessageType, Role
from bridge.events import Disconnected, Event, Handover, Rejected, SimulationOver, Tick
from bridge.messages import (
    PEER_TIMEOUT_S,
    Decide,
    Hello,
    Localization,
    Message,
    Status,
    StreamInput,
    build_error,
    build_hold_decision,
    build_message,
)
from strategy.policy import Policy
from strategy.policy_io import compute_policy_id

Outgoing = list[tuple[bytes, Message]]  # Each recipient's routing id, and its message.
Recorder = Callable[[float, Event, Message | None], None]

LOCALIZATION_PEER_TIMEOUT_S = 1.0
MAX_SUBSCRIBERS = 64
REJECTION_LOG_INTERVAL_S = 1.0  # Or a flood of invalid messages would fill the log.


class Subscriber(NamedTuple):
    role: Role
    hello_time: float
    is_simulated: bool


class PeerRouter:
    """A subclass can give each peer its own policy: override `get_policy` or `answer_decide`."""

    def __init__(self, policy: Policy, boot: int) -> None:
        self.policy, self.boot = policy, boot
        self.policy_id = compute_policy_id(policy)
        self.planner = KickPlanner(policy, boot)
        # Called with the time, each event that replay needs, and the decision that it caused.
        self.recorder: Recorder | None = None
        self.on_streamed_decision: Callable[[Message], None] | None = None
        self.get_process_status: Callable[[float], Message] = lambda now: {}
        self.subscribers: dict[bytes, Subscriber] = {}  # Oldest first.
        self.actuation_peer: bytes | None = None
        self.last_decision: Message | None = None  # Streamed or requested.
        self.error_count = 0
        self.false_detection_count = 0  # In requests. The planner counts those in the stream.
        self._has_had_actuation = False
        self._localization_peer, self._localization_time = b"", -math.inf
        self._simulator_peer: bytes | None = None  # Whose simulated input the planner holds.
        self._rejection_log_time = -math.inf
        self._handlers: dict[type[Event], Callable[[Any, float, bytes], Outgoing]] = {
            **{
                event_class: partial(self._stream_event, handler)
                for event_class, handler in self.planner.handlers.items()
            },
            Hello: self._handle_hello,
            Localization: self._handle_localization,
            Decide: self._handle_decide,
            Status: self._handle_status,
            Rejected: self._handle_rejected,
            Disconnected: self._handle_disconnected,
            Tick: self._handle_tick,
        }

    def get_policy(self, peer: bytes) -> Policy:
        """Return the policy for this peer's `decide` or `localization`."""
        return self.policy

    def answer_decide(self, request: Decide, peer: bytes) -> Message:
        return answer_decide_request(self.get_policy(peer), request)

    def handle_event(self, event: Event, now: float, peer: bytes = b"") -> Outgoing:
        if isinstance(event, StreamInput) and event.simulated:
            if self._has_real_actuation():
                reason = "a real Actuation peer is connected, and must not obey a simulated match"
                return [(peer, build_error(reason, event.seq))]
            self._simulator_peer = peer
        return self._handlers[type(event)](event, now, peer)

    def _handle_localization(self, localization: Localization, now: float, peer: bytes) -> Outgoing:
        is_taken = now - self._localization_time < LOCALIZATION_PEER_TIMEOUT_S
        if is_taken and peer != self._localization_peer:
            reason = "localization is already coming from another peer"
            return [(peer, build_error(reason, localization.seq))]
        self._localization_peer, self._localization_time = peer, now
        self.planner.policy = self.get_policy(peer)
        return self._stream_event(self.planner.handle_localization, localization, now)

    def _handle_decide(self, request: Decide, now: float, peer: bytes) -> Outgoing:
        self.false_detection_count += count_false_detections(
            request, get_situation_fields(request, self.policy.profile)
        )
        decision = self.answer_decide(request, peer)
        self._record_event(now, request, decision)
        return [(peer, decision)]

    def _handle_status(self, request: Status, now: float, peer: bytes) -> Outgoing:
        status = build_message(
            MessageType.STATUS,
            request.seq,
            policy=self.policy_id,
            profile=self.policy.profile.name,
            boot=self.boot,
            state=str(self.planner.state.hold_reason or "kick"),
            errors=self.error_count,
            ignored_robots=self.false_detection_count + self.planner.false_detection_count,
            actuation=self.actuation_peer is not None,
            **self.get_process_status(now),
        )
        return [(peer, status)]

    def _handle_rejected(self, rejected: Rejected, now: float, peer: bytes) -> Outgoing:
        self.error_count += 1
        if now - self._rejection_log_time > REJECTION_LOG_INTERVAL_S:
            self._rejection_log_time = now
            self._record_event(now, rejected, None)
        return [(peer, build_error(rejected.reason, rejected.seq))]

    def _handle_disconnected(self, _: Disconnected, now: float, peer: bytes) -> Outgoing:
        outgoing = self._end_simulation(now) if peer == self._simulator_peer else []
        if self.subscribers.pop(peer, None):
            outgoing += self._select_actuation_peer(now)
        return outgoing

    def _handle_tick(self, tick: Tick, now: float, _: bytes) -> Outgoing:
        silent_peers = [
            peer
            for peer, subscriber in self.subscribers.items()
            if now - subscriber.hello_time > PEER_TIMEOUT_S
        ]
        for peer in silent_peers:
            del self.subscribers[peer]
        outgoing = self._select_actuation_peer(now) if silent_peers else []
        if decision := self.planner.handle_tick(tick, now):  # Other ticks are not logged.
            outgoing += self._publish_decision(now, tick, decision)
        return outgoing

    def _handle_hello(self, hello: Hello, now: float, peer: bytes) -> Outgoing:
        subscribers = self.subscribers
        if peer in subscribers and subscribers[peer].role is not hello.role:
            del subscribers[peer]
        subscribers[peer] = Subscriber(hello.role, now, hello.simulated)
        if len(subscribers) > MAX_SUBSCRIBERS:
            evictable = subscribers.keys() - {self.actuation_peer, peer}
            del subscribers[min(evictable, key=lambda other: subscribers[other].hello_time)]
        outgoing = self._select_actuation_peer(now)
        if self._simulator_peer is not None and self._has_real_actuation():
            outgoing += self._end_simulation(now)
        is_standby = hello.role is Role.ACTUATION and peer != self.actuation_peer
        welcome = build_message(
            MessageType.WELCOME,
            hello.seq,
            role="standby" if is_standby else str(hello.role),
            profile=self.policy.profile.name,
            policy=self.policy_id,
            kicks=list(self.policy.profile.kicks),
            boot=self.boot,
            now=now,
        )
        return [*outgoing, (peer, welcome)]

    def _stream_event(
        self, handler: StreamHandler, event: Event, now: float, _: bytes = b""
    ) -> Outgoing:
        return self._publish_decision(now, event, handler(event, now))

    def _publish_decision(self, now: float, event: Event, decision: Message | None) -> Outgoing:
        self._record_event(now, event, decision)
        if decision is None:
            return []
        if self.on_streamed_decision:
            self.on_streamed_decision(decision)
        return [
            (peer, decision)
            for peer, subscriber in self.subscribers.items()
            if peer == self.actuation_peer or subscriber.role is Role.MONITOR
        ]

    def _record_event(self, now: float, event: Event, decision: Message | None) -> None:
        self.last_decision = decision or self.last_decision
        if self.recorder:
            self.recorder(now, event, decision)

    def _has_real_actuation(self) -> bool:
        return any(
            subscriber.role is Role.ACTUATION and not subscriber.is_simulated
            for subscriber in self.subscribers.values()
        )

    def _end_simulation(self, now: float) -> Outgoing:
        if self._localization_peer == self._simulator_peer:
            self._localization_time = -math.inf
        self._simulator_peer = None
        return self._stream_event(self.planner.handle_simulation_over, SimulationOver(), now)

    def _select_actuation_peer(self, now: float) -> Outgoing:
        """The newest peer acts. It never inherits a plan, which another may have executed."""
        candidates = [
            peer
            for peer, subscriber in self.subscribers.items()
            if subscriber.role is Role.ACTUATION
        ]
        previous_peer = self.actuation_peer
        self.actuation_peer = candidates[-1] if candidates else None
        if self.actuation_peer in (previous_peer, None):
            return []
        outgoing = []
        if previous_peer in candidates and self.planner.state.hold_reason is None:
            outgoing.append((previous_peer, build_hold_decision(HoldReason.REPLACED)))
        if self._has_had_actuation:
            outgoing += self._stream_event(self.planner.handle_handover, Handover(), now)
        self._has_had_actuation = True
        return outgoing
