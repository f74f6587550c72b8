import dataclasses
from functools import partial

import numpy as np
import pytest

import tilekick
from offline_sim.agents.loading import load_agent
from offline_sim.agents.sessions import PythonAgent, open_agent
from offline_sim.match.setup import create_matches, generate_match_seeds
from offline_sim.parallel.executors import open_local_executor
from offline_sim.rollout import collect_transitions
from offline_sim.training.checkpoint import load_checkpoint, save_checkpoint
from offline_sim.training.config import TrainingConfig, load_training_config
from offline_sim.training.python_rollout import collect_python_transitions
from offline_sim.training.trainer import Trainer
from strategy.policy_io import encode_policy
from strategy.profile_io import load_profile
from strategy.support.errors import UserError
from tests.support.situations import create_random_policy

SPL = load_profile()


def finish_training(trainer, cores=None):
    with open_local_executor(cores) as executor:
        *_, policy = trainer.run_stages(executor)
    return policy


@pytest.fixture(scope="module", params=["q", "lstd"])
def settings(request):
    return TrainingConfig(algorithm=request.param)


@pytest.fixture(scope="module")
def reference(settings):
    return encode_policy(finish_training(Trainer(SPL, 220, 5, settings), cores=1))


@pytest.mark.slow
def test_trainer_any_core_count_gives_same_policy(settings, reference):
    policy = finish_training(Trainer(SPL, 220, 5, settings), cores=3)
    assert encode_policy(policy) == reference


@pytest.mark.slow
def test_trainer_resumed_equals_uninterrupted(settings, reference, tmp_path):
    interrupted, resumed = (Trainer(SPL, 220, 5, settings) for _ in range(2))
    with open_local_executor() as executor:
        next(interrupted.run_stages(executor))
    save_checkpoint(interrupted, tmp_path / "checkpoint")
    load_checkpoint(resumed, tmp_path / "checkpoint")
    assert 0 < resumed.state.matches < 220
    assert encode_policy(finish_training(resumed)) == reference
    with pytest.raises(UserError, match="another profile, length, seed or settings"):
        load_checkpoint(Trainer(SPL, 220, 6, settings), tmp_path / "checkpoint")


@pytest.mark.slow
@pytest.mark.parametrize("algorithm", ["sarsa", "q", "lstd"])
@pytest.mark.parametrize("heuristic", [0, TrainingConfig().heuristic])
def test_trainer_each_algorithm_beats_weak_opponent(algorithm, heuristic):
    settings = TrainingConfig(algorithm=algorithm, heuristic=heuristic, opponents=("shoot",))
    policy = finish_training(Trainer(SPL, 600, 0, settings))
    (score,) = tilekick.evaluate(policy, "shoot", matches=150, worlds="nominal").scores
    assert score.difference_interval[0] > 0.5


@pytest.mark.slow
def test_trainer_corrupted_weights_keep_earlier_best_policy():
    trainer = Trainer(SPL, 1100, 0, TrainingConfig(opponents=("shoot",), averaging=0))
    with open_local_executor() as executor:
        for policy in trainer.run_stages(executor):
            if trainer.state.matches == 1000:
                expected = policy
                trainer.state.weights *= -100
    assert policy.training["best_after"] <= 1000
    assert np.array_equal(policy.weights, expected.weights)


def test_match_seeds_different_purposes_are_disjoint():
    purposes = "train", "test", "evaluate"
    seeds = [set(generate_match_seeds(0, purpose, 0, 5000)) for purpose in purposes]
    assert len(set.union(*seeds)) == 15_000


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("trace_decai = 0.5", "did you mean trace_decay"),
        ("discount = 2", "discount must be from 0.5 to 1"),
        ('opponents = ["ratd"]', "did you mean rated"),
        ("opponents = []", "at least one opponent"),
    ],
)
def test_training_config_invalid_setting_is_named(tmp_path, text, cause):
    (tmp_path / "settings.toml").write_text(text)
    with pytest.raises(UserError, match=cause):
        load_training_config(tmp_path / "settings.toml")


@pytest.mark.slow
def test_train_from_policy_continues_from_its_weights_and_profile():
    start = create_random_policy("spl7")
    policy = tilekick.train(start=start, matches=2, cores=1)
    assert policy.config == start.config
    assert policy.training["curve"][0]["matches"] == 0
    assert abs(policy.weights - start.weights).max() > 0
    assert np.corrcoef(policy.weights, start.weights)[0, 1] > 0.9


def test_train_from_policy_other_tiling_is_refused():
    tiling = dataclasses.asdict(dataclasses.replace(TrainingConfig().tiling, layers=2))
    with pytest.raises(UserError, match="change the tiling"):
        tilekick.train(start=create_random_policy(), settings={"tiling": tiling})


@pytest.mark.slow
def test_train_against_function_plays_it_in_training():
    calls = []

    def kick_forward(situation):
        calls.append(situation["t"])
        return {"kick": next(iter(SPL.kicks)), "direction": 0.0}

    settings = TrainingConfig(opponents=("shoot",))
    trainer = Trainer(SPL, 10, 0, settings, against=[kick_forward])
    call_counts = []
    with open_local_executor(2) as executor:
        [policy] = trainer.run_stages(executor, lambda _: call_counts.append(len(calls)))
    assert 0 < call_counts[-1] < len(calls)  # Validation plays it too.
    assert policy.training["against"] == ["kick_forward"]


@pytest.mark.slow
def test_python_rollout_records_rewards_and_durations():
    home, away = load_agent(create_random_policy(), SPL), load_agent("shoot", SPL)
    expected = collect_transitions(create_matches(SPL, [1, 2]), home, away, 0.0)
    assert expected["reward"].any()
    # The compiled loop draws a number per decision for its exploring starts, so matches diverge.
    python_away = PythonAgent(partial(open_agent, away, SPL))
    matches = create_matches(SPL, [1, 2])
    actual = collect_python_transitions(SPL, matches, home, python_away)
    assert np.array_equal(actual[0]["chosen"], expected[0]["chosen"])
    goals = matches["teams"]["goals"].sum(axis=0)
    assert actual["reward"].sum() == goals[0] - goals[1] != 0
    has_next_state = actual["has_next_state"][:-1]
    durations = np.diff(actual["step"])[has_next_state]
    assert np.array_equal(actual["duration_steps"][:-1][has_next_state], durations)
