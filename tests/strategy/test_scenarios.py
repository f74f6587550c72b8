"""Cases that teams report, each in many small variations, for the shipped policies."""

import math

import numpy as np
import pytest

from strategy.policy_io import load_policy
from strategy.situation import Situation
from tests.support.situations import mirror_situation, simulate_kick

VARIATIONS = 20


@pytest.fixture(scope="module", params=["spl", "spl7"])
def policy(request):
    return load_policy(request.param)


def decide_variations(policy, ball, heading, teammates=(), opponents=(), **keys):
    """Yield the case itself, then variations of it on either wing."""
    rng = np.random.default_rng(0)
    for index in range(VARIATIONS):
        noise_sd = 0.0 if index == 0 else 0.02
        x, y = np.minimum(np.add(ball, rng.normal(0, noise_sd, 2)), (4.5, 3.0)).tolist()
        facing = heading + rng.normal(0, 3 * noise_sd)
        ours, theirs = (
            [np.add(robot, rng.normal(0, 2 * noise_sd, 2)).tolist() for robot in team]
            for team in (teammates, opponents)
        )
        pose = (x - 0.2 * math.cos(facing), y - 0.2 * math.sin(facing), facing)
        situation = Situation(pose, (x, y), ours, theirs, **keys)
        evaluation = policy.evaluate_actions(
            mirror_situation(situation) if index % 2 else situation
        )
        decision = evaluation.build_decision(evaluation.best_index)
        outcomes = simulate_kick(policy.profile, (x, evaluation.ball.imag), decision.to_command())
        yield decision, outcomes, evaluation.seconds[evaluation.best_index]


def test_policy_ball_on_goal_line_scores_quickly(policy):
    for decision, outcomes, seconds in decide_variations(policy, (4.49, 0.2), math.pi / 2):
        assert outcomes.goal > 0.95
        assert seconds < 2
        assert decision.intent == "shot"


def test_policy_ball_beside_post_is_centred(policy):
    for decision, outcomes, _ in decide_variations(policy, (4.4, 1.1), 0):
        assert outcomes.out < 0.15
        assert 2.8 < decision.target[0] < 4.5
        assert abs(decision.target[1]) < 0.9


def test_policy_facing_own_goal_clears_safely(policy):
    for decision, outcomes, _ in decide_variations(
        policy, (-4.2, -0.2), math.pi, opponents=[(-3.6, 0)]
    ):
        assert outcomes.own_goal < 0.001
        assert decision.target[0] > -4.2
        assert math.dist(decision.target, (-4.5, 0)) > 1.2


def test_policy_ball_in_corner_stays_in(policy):
    for _, outcomes, _ in decide_variations(policy, (4.45, 2.95), 0, teammates=[(3, 0.5)]):
        assert outcomes.out < 0.15


def test_policy_kick_off_does_not_shoot(policy):
    rules = {"may_score": False, "set_play": "kick_off"}
    for decision, outcomes, _ in decide_variations(
        policy, (0, 0), 0, teammates=[(-0.3, 1.5)], **rules
    ):
        assert outcomes.goal < 0.05
        assert decision.intent != "shot"


def test_policy_opponent_near_ball_kicks_sooner(policy):
    def get_mean_seconds(opponent_y):
        return np.mean(
            [
                seconds
                for x in (-3, -1, 1)
                for *_, seconds in decide_variations(
                    policy, (x, 0), math.pi / 2, [(-4.2, 0)], [(x + 0.2, opponent_y), (4.3, 0)]
                )
            ]
        )

    assert get_mean_seconds(0.3) < get_mean_seconds(2.5) - 0.5
