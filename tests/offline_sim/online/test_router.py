import dataclasses

import pytest

from bridge.enums import Role
from bridge.events import Disconnected, Shutdown
from bridge.messages import VERSION, Decide, Game, Hello, Localization, MessageValidator
from offline_sim.agents.loading import load_agent
from offline_sim.agents.sessions import open_agent
from offline_sim.match.live import Match
from offline_sim.online.router import MAX_SIMULATORS, LearningRouter
from offline_sim.streaming.runner import play_streamed
from offline_sim.streaming.transports import InProcessTransport
from strategy.profile_io import load_profile
from tests.offline_sim.online.support import SITUATION, choose_long_kick, create_core

SPL = load_profile("spl")
SIMULATED_HELLO = Hello(role=Role.ACTUATION, simulated=True)


def create_router(heuristic=None):
    return LearningRouter(create_core(heuristic), boot=0, on_tick=lambda: None)


def send_frame(router, peer, now, score):
    router.handle_event(Game(playing=True, score=score), now, peer)
    return router.handle_event(Localization(**SITUATION, t=now), now, peer)


def test_router_real_actuation_peer_gets_only_errors():
    router = create_router()
    [(_, answer)] = router.handle_event(Hello(role=Role.ACTUATION), 0.0, b"robot")
    assert "simulated = true" in answer["reason"]
    assert send_frame(router, b"localization", 0.0, (0, 0)) == []
    [(_, answer)] = router.handle_event(Decide(**SITUATION), 0.0, b"robot")
    assert answer["type"] == "error"


def test_router_peer_that_becomes_real_loses_its_stream():
    router = create_router()
    router.handle_event(SIMULATED_HELLO, 0.0, b"robot")
    [(recipient, decision)] = send_frame(router, b"localization", 0.0, (0, 0))
    assert (recipient, decision["action"]) == (b"robot", "kick")
    router.handle_event(Hello(role=Role.ACTUATION), 0.1, b"robot")
    assert send_frame(router, b"localization", 0.1, (0, 0)) == []


def test_router_simultaneous_streams_have_own_episodes():
    router = create_router()
    for peer in (b"a", b"b"):
        router.handle_event(SIMULATED_HELLO, 0.0, peer)
    for now, scores in ((0.0, [(0, 0), (3, 3)]), (0.1, [(1, 0), (3, 4)])):
        for peer, score in zip((b"a", b"b"), scores, strict=True):
            [(recipient, decision)] = send_frame(router, peer, now, score)
            assert (recipient, decision["action"]) == (peer, "kick")
    router.handle_event(Disconnected(), 0.2, b"b")
    assert router.learner.history.match_scores == [(0, 1)]
    router.handle_event(Shutdown(), 0.3)
    assert router.learner.history.match_scores == [(0, 1), (1, 0)]
    assert [goal.is_ours for goal in router.learner.history.goals] == [True, False]


def test_router_new_connection_per_match_is_never_refused():
    router, match_count = create_router(), 2 * MAX_SIMULATORS
    for index in range(match_count):
        request = Decide(**SITUATION, score=(0, 0))
        [(_, answer)] = router.handle_event(request, index / 10, bytes([index]))
        assert answer["action"] == "kick"
    assert len(router.simulations) == MAX_SIMULATORS
    router.handle_event(Shutdown(), 20.0)
    assert len(router.learner.history.match_scores) == match_count


def test_router_simulator_over_limit_gets_error_that_is_no_decision():
    router = create_router()
    for index in range(MAX_SIMULATORS + 1):
        [(_, answer)] = router.handle_event(Decide(**SITUATION), 0.0, bytes([index]))
    assert f"at most {MAX_SIMULATORS} simulators" in answer["reason"]
    assert router.last_decision["action"] == "kick"


def test_router_stream_follows_heuristic_and_keeps_its_plan():
    with open_agent(load_agent(choose_long_kick, SPL), SPL) as session:
        router = create_router(session)
        router.handle_event(SIMULATED_HELLO, 0.0, b"a")
        decisions = [send_frame(router, b"a", frame / 30, (0, 0))[0][1] for frame in range(90)]
    expected = choose_long_kick(None)["kick"]
    assert {(item["id"], item["kick"]) for item in decisions} == {(1, expected)}
    assert router.learner.history.decision_count == 1


class RouterTransport:
    def __init__(self, router):
        self.router, self.validator = router, MessageValidator(SPL)
        router.handle_event(SIMULATED_HELLO, 0.0, b"a")

    def deliver_message(self, message, now):
        event = self.validator.parse_map({"v": VERSION, **message})
        return [decision for _, decision in self.router.handle_event(event, now, b"a")]


@pytest.mark.slow
def test_router_streamed_match_explores_and_completes_kicks():
    profile = dataclasses.replace(SPL, rules=dataclasses.replace(SPL.rules, match_seconds=300))
    router, match = create_router(), Match(profile)
    opponent = load_agent("shoot", profile)
    team = play_streamed(match, RouterTransport(router), opponent)
    router.handle_event(Shutdown(), 300.0)
    core = router.learner
    core.update_weights()
    assert core.history.match_scores == [match.goals]
    assert core.history.decision_count >= team.plans
    greedy_team = play_streamed(Match(profile), InProcessTransport(core.start), opponent)
    assert team.kicks > greedy_team.kicks / 2
    assert any(segment["explored"].any() for segment in core.segments)
