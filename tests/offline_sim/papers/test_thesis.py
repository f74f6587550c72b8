from dataclasses import replace

import numpy as np
import pytest

from offline_sim.agents.compiled_policy import create_scratch_buffer
from offline_sim.agents.registry import build_baseline_agent, select_action
from offline_sim.match.live import Match
from offline_sim.match.setup import create_matches
from offline_sim.match.state import HOME
from offline_sim.papers.thesis.experiments import GROUPED, Q_LEARNING, SANITY, SARSA, SARSA_32
from offline_sim.papers.thesis.method import GOALS_ONLY, KEPT_BALL, POSSESSION_TIME
from offline_sim.papers.thesis.online_learning import TrainingContext, run_schedule
from offline_sim.papers.thesis.polar_agent import create_polar_agent
from offline_sim.papers.thesis.runs import Run, build_profile, evaluate_baseline, execute_run
from offline_sim.papers.thesis.tilings import MEDIUM, build_joint_tiling
from offline_sim.training.td_learning import create_td_state
from strategy.policy import Policy

PROFILE = build_profile("objective")
NINE_VARIABLES = replace(Q_LEARNING, features="polar9", tiling=build_joint_tiling(MEDIUM, 1))


def train_method(method, match_count, opponent="objective"):
    return execute_run(Run(method, opponent, (match_count,), 1, 7, returns_weights=True))


@pytest.mark.slow
@pytest.mark.parametrize("method", [SARSA, NINE_VARIABLES, GROUPED])
def test_polar_agent_same_weights_plays_same_match_as_robot_policy(method):
    weights = np.random.default_rng(0).normal(0, 0.02, method.tiling.size).astype(np.float32)
    policy = Policy(method.build_policy_config(PROFILE), weights)
    opponent, scratch = build_baseline_agent("objective", PROFILE), create_scratch_buffer()
    compiled, interpreted = create_matches(PROFILE, [3]), create_matches(PROFILE, [3])
    # Rounding differs in the last bit, and over a whole match that would grow.
    compiled["world"]["match_steps"] = interpreted["world"]["match_steps"] = 900

    agent = create_polar_agent(policy, constrained=True)
    td_state, td_config = create_td_state(weights.astype(float)), method.build_td_config()
    training = TrainingContext(
        agent, td_state, td_config, method.rewards, opponent, opponent, scratch
    )
    run_schedule(compiled, method.build_test_schedule(1), training)
    match = Match(PROFILE, records=interpreted)
    while (team := match.advance()) is not None:
        if team == HOME:
            decision = policy.decide(match.get_situation())
            match.set_plan(team, decision.kick, decision.direction)
        else:
            select_action(match.state, team, opponent, scratch)

    assert compiled["teams"]["kicks"][0, HOME] == interpreted["teams"]["kicks"][0, HOME] > 3
    assert compiled["ball"] == pytest.approx(interpreted["ball"], abs=1e-4)
    assert (td_state.weights == weights).all()  # A test match makes no update.


@pytest.mark.slow
def test_evaluate_baseline_thesis_field_has_goals_and_few_stalls():
    result = evaluate_baseline("objective", 30, seed=1)
    assert result["goals"].mean(axis=0).min() > 0.4
    assert result["stalls"].mean() < 2


@pytest.mark.slow
def test_training_without_opponent_learns_to_score():
    _, method, checkpoints, opponent, _ = SANITY["sanity"]
    before, after = execute_run(Run(method, opponent, checkpoints, 8, 5))["tests"].mean(axis=1)
    assert after[0] > 1.5 * before[0]
    assert after[1] < 0.05 * after[0]


@pytest.mark.slow
def test_training_undivided_learning_rate_diverges():
    method = replace(SARSA_32, demonstration_count=0)
    assert train_method(replace(method, divides_rate=False), 30, "nobody")["diverged"]
    assert not train_method(method, 30, "nobody")["diverged"]


@pytest.mark.slow
def test_rewards_random_policy_weights_reflect_each_definition():
    random_policy = replace(SARSA, demonstration_count=0, repeated_phases=((1, 1.0),))
    goals_only, kept_ball, possession_time = (
        train_method(replace(random_policy, rewards=rewards), 5)
        for rewards in (GOALS_ONLY, KEPT_BALL, POSSESSION_TIME)
    )
    assert (goals_only["training"] == kept_ball["training"]).all()
    # Once an episode ends with the ball's loss, few goals against count, other than own goals.
    assert goals_only["weights"].sum() < min(2 * kept_ball["weights"].sum(), -1)
    assert possession_time["weights"].sum() > 20  # Each second of possession is worth a goal.


def test_training_schedule_after_demonstrations_alternates_phases():
    schedule = SARSA.build_training_schedule(577)
    assert schedule["demonstration"].tolist() == [True] * 13 + [False] * 564
    assert schedule["exploration"][13:44].tolist() == [0.2] * 22 + [0.0] * 8 + [0.2]


@pytest.mark.slow
def test_demonstration_teacher_plays_and_weights_are_updated():
    taught, untaught = (
        train_method(replace(SARSA, demonstration_count=count), 13) for count in (13, 0)
    )
    assert taught["weights"].any()
    assert taught["training"].sum(axis=0) @ [1, -1] > untaught["training"].sum(axis=0) @ [1, -1]
