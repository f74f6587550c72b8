"""The controller's router while learning: each simulator gets its own planner and episodes."""

import logging
from collections.abc import Callable
from typing import override

from bridge.control.router import MAX_SUBSCRIBERS, Outgoing, PeerRouter
from bridge.enums import Role
from bridge.events import Disconnected, Event, Shutdown, Tick
from bridge.messages import (
    Decide,
    Game,
    Hello,
    Localization,
    Message,
    Status,
    StreamInput,
    build_error,
)
from offline_sim.online.learner import OnlineLearner
from offline_sim.online.simulation import Simulation
from strategy.policy import Policy

logger = logging.getLogger(__name__)

MAX_SIMULATORS = MAX_SUBSCRIBERS  # Of each kind: those that send `decide`, and those that stream.
# The server reports the disconnection only of a peer that has sent `hello`. So at the limit, the
# simulator that has sent no `decide` for longest is taken to be gone, if that is over this long.
MIN_EVICTION_SILENCE_S = 1.0
NO_ACTUATION_PEER = b""
REAL_ACTUATION_ERROR = (
    "tilekick learn explores, so it refuses an Actuation peer whose hello lacks simulated = true"
)
LIMIT_ERROR = f"tilekick learn serves at most {MAX_SIMULATORS} simulators at once"


class StreamRouter(PeerRouter):
    """One simulator's stream. Each new plan is one decision."""

    def __init__(self, learner: OnlineLearner, boot: int) -> None:
        super().__init__(learner.start, boot)
        self.simulation = Simulation(learner)
        self.is_self_contained = False  # Its Actuation peer also sends `localization`.
        self.recorder = self._observe_event
        self._plan_id: int | None = None

    @override
    def get_policy(self, peer: bytes) -> Policy:
        return self.simulation.get_policy()

    @override
    def handle_event(self, event: Event, now: float, peer: bytes = b"") -> Outgoing:
        if isinstance(event, Game):
            self.simulation.observe_status(None, event.score)
        elif isinstance(event, Localization):
            self.is_self_contained |= peer == self.actuation_peer
        return super().handle_event(event, now, peer)

    def _observe_event(self, _now: float, event: Event, _decision: Message | None) -> None:
        """Only accepted events arrive here, so a second Localization peer cannot end a match."""
        plan, situation = self.planner.plan, self.planner.situation
        if isinstance(event, Localization):
            self.simulation.observe_status(event.t, None)
        if plan is None and self._plan_id is not None:
            self._plan_id = None
            self.simulation.get_policy().resample_noise()
        elif plan and situation and self._plan_id != self.planner.state.plan_id:
            self._plan_id = self.planner.state.plan_id
            policy = self.simulation.get_policy()
            evaluation = policy.evaluate_actions(situation, plan.decision.to_command())
            self.simulation.record_decision(situation, evaluation, -1)


class LearningRouter(PeerRouter):
    """A stream belongs to an Actuation peer. Other peers join the newest stream that needs them."""

    def __init__(self, learner: OnlineLearner, boot: int, on_tick: Callable[[], None]) -> None:
        super().__init__(learner.start, boot)
        self.learner, self.on_tick = learner, on_tick
        self.simulations: dict[bytes, Simulation] = {}  # By the peer that sends `decide`.
        self._request_times: dict[bytes, float] = {}  # Of each such peer's latest `decide`.
        self.streams: dict[bytes, StreamRouter] = {}  # By the Actuation peer, oldest first.
        self._stream_keys: dict[bytes, bytes] = {}  # For the other peers of each stream.
        self._refused_peers: set[bytes] = set()

    @override
    def handle_event(self, event: Event, now: float, peer: bytes = b"") -> Outgoing:
        if isinstance(event, Hello) and event.role is Role.ACTUATION:
            self._handle_actuation_hello(event, peer)
        if isinstance(event, Decide | StreamInput) and peer in self._refused_peers:
            return [(peer, build_error(REAL_ACTUATION_ERROR, event.seq))]
        match event:
            case StreamInput():
                if (stream := self._find_stream(event, peer)) is None:
                    return [(peer, build_error(LIMIT_ERROR, event.seq))]
                return stream.handle_event(event, now, peer)
            case Decide() if not self._admit_requester(peer, now):
                return [(peer, build_error(LIMIT_ERROR, event.seq))]
            case Disconnected():
                self._remove_peer(peer)
            case Tick():
                self.on_tick()
            case Shutdown():
                for stream in self.streams.values():
                    stream.simulation.end_match()
                for simulation in self.simulations.values():
                    simulation.end_match()
            case _:
                return super().handle_event(event, now, peer)
        return [
            addressed
            for stream in self.streams.values()
            for addressed in stream.handle_event(event, now, peer)
        ]

    @override
    def answer_decide(self, request: Decide, peer: bytes) -> Message:
        return self.simulations[peer].answer_request(request)

    @override
    def _handle_status(self, request: Status, now: float, peer: bytes) -> Outgoing:
        [(_, status)] = super()._handle_status(request, now, peer)
        return [(peer, status | {"learning": self.learner.build_report()._asdict()})]

    def _admit_requester(self, peer: bytes, now: float) -> bool:
        """Give the sender of a `decide` a simulation. Return False if all are in use."""
        if peer not in self.simulations:
            if len(self.simulations) >= MAX_SIMULATORS:
                oldest = min(self.simulations, key=self._request_times.__getitem__)
                if now - self._request_times[oldest] < MIN_EVICTION_SILENCE_S:
                    return False
                self._end_requests(oldest)
            self.simulations[peer] = Simulation(self.learner)
        self._request_times[peer] = now
        return True

    def _end_requests(self, peer: bytes) -> None:
        self._request_times.pop(peer, None)
        if simulation := self.simulations.pop(peer, None):
            simulation.end_match()

    def _handle_actuation_hello(self, hello: Hello, peer: bytes) -> None:
        if hello.simulated:
            self._refused_peers.discard(peer)
        elif peer not in self._refused_peers:
            logger.warning("%s.", REAL_ACTUATION_ERROR)
            self._remove_peer(peer)
            self._refused_peers.add(peer)

    def _find_stream(self, event: StreamInput, peer: bytes) -> StreamRouter | None:
        key = self._stream_keys.get(peer, NO_ACTUATION_PEER)
        if peer in self.streams or (isinstance(event, Hello) and event.role is Role.ACTUATION):
            key = peer
        elif key == NO_ACTUATION_PEER or key not in self.streams:
            candidates = [
                owner
                for owner, stream in self.streams.items()
                if owner != NO_ACTUATION_PEER
                and (isinstance(event, Hello) or not stream.is_self_contained)
            ]
            key = self._stream_keys[peer] = candidates[-1] if candidates else NO_ACTUATION_PEER
        if key not in self.streams and len(self.streams) < MAX_SIMULATORS:
            self.streams[key] = StreamRouter(self.learner, self.boot)
        return self.streams.get(key)

    def _remove_peer(self, peer: bytes) -> None:
        self._refused_peers.discard(peer)
        self._stream_keys.pop(peer, None)
        self._end_requests(peer)
        if stream := self.streams.pop(peer, None):
            stream.simulation.end_match()
