import cmath
import math

import numpy as np
import pytest

from strategy.policy_io import load_policy
from strategy.situation import Situation
from tests.support.situations import mirror_situation, sample_situation


@pytest.fixture(scope="module")
def policy():
    return load_policy()


@pytest.fixture(scope="module")
def situations(policy):
    rng = np.random.default_rng(2)
    return [sample_situation(rng, policy.profile) for _ in range(300)]


def test_decide_mirrored_situation_gives_mirrored_choice(policy, situations):
    swapped = {"left": "right", "right": "left"}
    for situation in situations:
        one, other = policy.decide(situation), policy.decide(mirror_situation(situation))
        assert other.kick == "_".join(swapped.get(word, word) for word in one.kick.split("_"))
        assert other.target == pytest.approx((one.target[0], -one.target[1]))
        assert other.value == pytest.approx(one.value)


def test_decide_reordered_robots_gives_same_choice(policy, situations):
    for situation in situations:
        reordered = situation._replace(
            teammates=situation.teammates[::-1], opponents=situation.opponents[::-1]
        )
        one, other = policy.decide(situation), policy.decide(reordered)
        assert one._replace(receiver=None) == other._replace(receiver=None)
        if one.receiver is not None:
            assert situation.teammates[one.receiver] == reordered.teammates[other.receiver]


def test_decide_equidistant_opponents_in_any_order_gives_same_choice(policy):
    opponents = [(1.5, 1.0), (1.0, 1.5), (0.5, 1.0)]
    one, other = (
        Situation((0.8, 1, 0), (1, 1), [], order) for order in (opponents, opponents[::-1])
    )
    assert policy.decide(one) == policy.decide(other)


def test_decision_stance_matches_kick(policy, situations):
    for situation in situations:
        decision, (x, y, heading) = policy.decide(situation), situation.pose
        kick, ball = policy.profile.kicks[decision.kick], complex(*situation.ball)
        stance = complex(x, y) + complex(*decision.stance[:2]) * cmath.rect(1, heading)
        facing = cmath.rect(1, heading + decision.stance[2])
        path = facing * cmath.rect(kick.range_m, math.radians(kick.direction_deg))
        assert facing == pytest.approx(cmath.rect(1, decision.heading))
        assert (stance - ball) / facing == pytest.approx(complex(*kick.stance_m))
        assert path == pytest.approx(cmath.rect(kick.range_m, decision.direction))
        assert ball + path == pytest.approx(complex(*decision.target))


def test_decide_restricted_kicks_uses_only_those(policy, situations):
    for situation in situations[:50]:
        assert policy.decide(situation._replace(kicks=["long"])).kick == "long"


def test_kick_position_receding_ball_is_its_stop(policy):
    rolling = Situation((0, 0, 0), (0.3, 0), ball_velocity=(0.6, 0))
    assert policy.evaluate_actions(rolling).ball == pytest.approx(0.3 + 0.6**2 / (2 * 0.3))


def test_evaluate_low_confidence_leaves_fewer_safe_actions(policy):
    confident = Situation((0, 2.6, 0), (0.2, 2.6))
    risks = [
        policy.evaluate_actions(confident._replace(pose_confidence=confidence)).prediction.out
        for confidence in (1, 0.2)
    ]
    assert (risks[1] < 0.05).sum() < (risks[0] < 0.05).sum()


def test_evaluate_added_action_equals_listed_action(policy, situations):
    for situation in situations[:50]:
        decision = policy.decide(situation)
        again = policy.evaluate_actions(situation, also=(decision.to_command())).build_decision(-1)
        assert again.value == pytest.approx(decision.value)
        assert again.stance == pytest.approx(decision.stance)


@pytest.mark.parametrize("robots", [[], [(1, 1)] * 32])
def test_decide_any_robot_count_gives_finite_answer(policy, robots):
    decision = policy.decide(Situation((1, 1, 0), (1, 1), robots, robots))
    assert np.isfinite([decision.value, *decision.stance, *decision.target]).all()


@pytest.mark.parametrize(
    ("pose", "ball", "velocity", "expected"),
    [
        ((-3.9, 0.15, 0), (-3.5, 0), (-1.2, 0), -3.9),  # Toward our goal, within reach.
        ((-3.9, 1.5, 0), (-3.5, 0), (-1.2, 0), -4.5),  # Out of reach.
        ((4.0, 0.1, 0), (3.0, 0), (1.2, 0), 4.5),  # Our shot is never blocked.
        ((0.5, 0.1, 0), (0, 0), (1.2, 0), 2.4),  # Up the field, and too fast to stop.
    ],
)
def test_kick_position_rolling_ball_is_met_where_reachable(policy, pose, ball, velocity, expected):
    situation = Situation(pose, ball, ball_velocity=velocity)
    assert policy.predict_kick_position(situation) == pytest.approx(expected)


@pytest.mark.parametrize(
    ("ball", "command", "intent", "receiver"),
    [
        ((3, 0), ("forward", 0.0), "shot", None),
        ((-1, 0), ("forward", 0.7), "pass", 1),
        ((-1, 0), ("dribble", 0.0), "dribble", None),
        ((4.5, -3), ("long", 2.9), "clear", None),
    ],
)
def test_decision_intent_says_who_plays_next(policy, ball, command, intent, receiver):
    situation = Situation((*ball, 0), ball, [(-4, 0), (1.2, 2)])
    decision = policy.evaluate_actions(situation, also=command).build_decision(-1)
    assert (decision.intent, decision.receiver) == (intent, receiver)


def test_decision_goal_probability_equals_goal_feature(policy, situations):
    row = policy.feature_set.names.index("goal")
    for situation in situations[:50]:
        evaluation = policy.evaluate_actions(situation._replace(may_score=True))
        index = evaluation.prediction.goal.argmax()
        expected = evaluation.features[row, index]
        assert evaluation.build_decision(index).goal_probability == pytest.approx(expected)
