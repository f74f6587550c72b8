import numpy as np
import pytest

from offline_sim.analysis.attribution import COMPLEMENTS, TIME_PENALTY, compute_feature_shares
from offline_sim.analysis.explanation import explain_decision, explain_sent_decision, format_kick
from offline_sim.analysis.explanation_text import GUARD_DESCRIPTIONS, describe_intent, list_notes
from offline_sim.analysis.reasons import MIN_EFFECT, QUANTITIES
from strategy.constraints import ConstraintViolations
from strategy.policy import Policy, PolicyConfig
from strategy.situation import Situation
from strategy.tiling import Axis, Group, Tiling
from tests.bridge.support import SCENARIO, create_random_policy, load_spl_policy, sample_scenario
from tests.offline_sim.analysis.logs import create_adjustable_policy


@pytest.fixture(scope="module")
def explanations():
    rng = np.random.default_rng(0)
    situations = [
        Situation(**sample_scenario(rng), may_score=rng.random() < 0.7) for _ in range(100)
    ]
    return [explain_decision(load_spl_policy(), situation) for situation in situations]


def test_explain_decision_random_situations_matches_policy(explanations):
    for explanation in explanations:
        decision = load_spl_policy().decide(explanation.situation)
        evaluation, ranking = explanation.evaluation, explanation.ranked_actions
        assert explanation.format_label(ranking[0]) == format_kick(
            decision._asdict(), evaluation.profile
        )
        assert explanation.contributions.sum(axis=0) == pytest.approx(evaluation.values, abs=1e-4)
        assert (np.diff(evaluation.scores[ranking]) <= 0).all()
        assert len(ranking) <= 2 or len({*map(explanation.get_kick_name, ranking)}) == len(ranking)
        assert ((sum(explanation.removed.values()) > 0) == (evaluation.penalties > 0)).all()


def test_reasons_random_situations_are_few_and_sum_to_lead(explanations):
    for explanation in filter(lambda item: item.runners_up, explanations):
        choice, runner_up = map(explanation.get_score, explanation.ranked_actions[:2])
        total = sum(reason.effect for reason in explanation.reasons)
        assert total == pytest.approx(choice - runner_up, abs=MIN_EFFECT + 1e-5)
        assert len(explanation.reasons) <= 6


def test_descriptions_cover_every_guard_and_every_feature_that_differs(explanations):
    policy = load_spl_policy()
    guards = {name.replace("_", " ") for name in ConstraintViolations._fields}
    assert guards <= GUARD_DESCRIPTIONS.keys()
    for explanation in explanations:
        differs = np.ptp(explanation.evaluation.features, axis=1) > 0
        assert (
            set(np.array(policy.feature_set.names)[differs]) - COMPLEMENTS.keys()
            <= QUANTITIES.keys()
        )


def test_reasons_policy_that_values_only_range_names_range_in_metres():
    tiling = Tiling({"range": Axis(0, 2, 64)}, (Group(("range",)),), layers=1)
    config = PolicyConfig(load_spl_policy().profile, tiling=tiling, haste=0)
    policy = Policy(config, np.linspace(0, 1, tiling.size))
    explanation = explain_decision(policy, Situation((-3.2, 0, 0), (-3, 0)))
    first, second = explanation.evaluation.actions.range[explanation.ranked_actions[:2]]
    (reason,) = explanation.reasons
    assert reason.text == f"The ball rolls further: {first:.1f} m against {second:.1f} m"


def test_feature_shares_swapped_actions_change_sign():
    policy = create_random_policy(0)
    evaluation = policy.evaluate_actions(Situation(**SCENARIO))
    forward = compute_feature_shares(policy, evaluation, 3, 40)
    backward = compute_feature_shares(policy, evaluation, 40, 3)
    assert len(forward.keys() - {TIME_PENALTY}) > 5
    assert forward == pytest.approx({name: -share for name, share in backward.items()}, abs=1e-5)


def test_explain_sent_decision_other_situation_returns_none():
    policy, situation = create_random_policy(0), Situation(**SCENARIO)
    decision = policy.decide(situation)._asdict()
    assert explain_sent_decision(policy, situation, decision).evaluation.values.max() > -1
    assert explain_sent_decision(policy, situation._replace(ball=(1.1, 0.5)), decision) is None
    assert explain_sent_decision(create_random_policy(1), situation, decision) is None


def test_explain_sent_decision_not_best_action_says_so():
    policy, situation = create_random_policy(0), Situation(**SCENARIO)
    best = explain_decision(policy, situation)
    decision = best.evaluation.build_decision(best.runners_up[0])._asdict()
    explanation = explain_sent_decision(policy, situation, decision)
    assert explanation.choice == best.runners_up[0]
    assert list_notes(best) == []
    assert best.format_label(best.choice) in list_notes(explanation)[0]
    previewed = explain_sent_decision(policy, situation, decision, preview=decision)
    assert "previewed" in list_notes(previewed)[0]
    assert "previewed" not in list_notes(explanation)[0]


def test_explain_sent_decision_adjustable_kicks_finds_same_strength_and_foot():
    policy, situation = create_adjustable_policy(), Situation(**SCENARIO)
    evaluation = policy.evaluate_actions(situation)
    for action in range(0, len(evaluation.values), 5):
        decision = evaluation.build_decision(action)
        explanation = explain_sent_decision(policy, situation, decision._asdict())
        assert explanation.decision == decision
        best_listed = explanation.evaluation.scores[explanation.ranked_actions].max()
        assert best_listed == pytest.approx(evaluation.scores.max(), abs=1e-4)
        label = explanation.format_label(explanation.choice)
        assert label.endswith(f"{decision.foot} foot")
        is_adjustable = isinstance(policy.profile.kicks[decision.kick].range_m, tuple)
        assert (f"{decision.range:.1f} m" in label) == is_adjustable


def test_describe_intent_pass_names_receiver(explanations):
    passes = [item for item in explanations if item.decision.intent == "pass"]
    assert passes
    for explanation in passes:
        x, y = explanation.situation.teammates[explanation.decision.receiver]
        assert f"the teammate at {x:z.1f}, {y:z.1f}" in describe_intent(explanation)
