import dataclasses
import re
import subprocess
import sys
from itertools import pairwise
from pathlib import Path

import numpy as np
import pytest

import tilekick
from offline_sim.agents.registry import BASELINES
from offline_sim.gym import specification
from strategy.actions import AimReference
from strategy.policy import Policy, PolicyConfig
from strategy.policy_io import load_policy
from strategy.situation import SET_PLAYS, Situation
from strategy.support.errors import UserError
from strategy.support.files import list_builtin_names
from tests.support.cli import write_short_profile
from tilekick.api.evaluate import evaluate

gymnasium = pytest.importorskip("gymnasium", reason="needs the gym extra")

from gymnasium.utils.env_checker import check_env, data_equivalence  # noqa: E402

from tilekick.gym import FEATURES, evaluate_agent  # noqa: E402

pytestmark = pytest.mark.slow

ENV_ID = "tilekick.gym:Tilekick-v1"
ROOT = Path(__file__).parents[3]


def play_episode(env, seed, choose=lambda env, info: env.action_space.sample(info["action_mask"])):
    env.action_space.seed(seed)
    observation, info = env.reset(seed=seed)
    steps = [(observation, 0.0, False, False, info)]
    while not any(steps[-1][2:4]):
        steps.append(env.step(choose(env.unwrapped, steps[-1][4])))
    return steps


def load_policy_with_env_actions():
    shipped = load_policy()
    config = dataclasses.replace(shipped.config, directions_deg=specification.DIRECTIONS_DEG)
    return Policy(config, shipped.weights)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(
    "settings",
    [{}, {"observation": "raw", "guards": False}, {"observation": "both", "episode": "goal"}],
)
def test_env_passes_check_env(settings):
    check_env(gymnasium.make(ENV_ID, render_mode="rgb_array", **settings).unwrapped)


@pytest.mark.parametrize(
    "settings",
    [{"profile": name} for name in list_builtin_names(".toml")]
    + [{"opponent": name} for name in (*BASELINES, "spl")],
    ids=str,
)
def test_episode_stays_in_its_spaces_and_rewards_sum_to_the_score(settings):
    env = gymnasium.make(ENV_ID, observation="both", **settings)
    observations, rewards, goals, _, infos = zip(*play_episode(env, 3), strict=True)
    assert all(item in env.observation_space for item in observations)
    assert all(info["action_mask"].any() for info in infos)
    assert not any(goals)
    assert sum(rewards) == infos[-1]["goals_for"] - infos[-1]["goals_against"]
    rules = env.unwrapped.profile.rules
    # Under the newer rules, a match goes on until the ball stops.
    max_overtime = 15 if rules.indirect in ("two_touch", "hsl") else 0
    assert -1e-6 < infos[-1]["clock"] - rules.match_seconds < max_overtime + 1e-6
    clocks, seconds = ([info[key] for info in infos] for key in ("clock", "seconds"))
    assert np.diff(clocks) == pytest.approx(seconds[1:])


def test_goal_episode_is_a_prefix_of_the_match():
    goal_count = 0
    for seed in range(6):
        whole = play_episode(gymnasium.make(ENV_ID), seed)
        part = play_episode(gymnasium.make(ENV_ID, episode="goal"), seed)
        assert data_equivalence(part[:-1], whole[: len(part) - 1], exact=True)
        _, reward, goal, truncated, info = part[-1]
        assert (goal, abs(reward)) == (not truncated, not truncated)
        if goal:
            goal_count += 1
            assert info["seconds"] <= whole[len(part) - 1][4]["seconds"]
    assert goal_count


def test_vector_env_without_a_decision_truncates_on_the_first_step(tmp_path):
    slow = "[walk]\nforward_m_s = 0.02\nsideways_m_s = 0.01\n[team]\npossession_m = 0.3\n"
    envs = gymnasium.make_vec(ENV_ID, 32, profile=write_short_profile(tmp_path, 30, slow))
    idle = envs.reset(seed=0)[1]["clock"] == 30
    assert idle.any()
    assert envs.step(np.zeros(32, int))[3][idle].all()


def test_observations_and_mask_equal_the_policy_pipeline():
    policy, env = load_policy_with_env_actions(), gymnasium.make(ENV_ID, observation="both")
    rows = [policy.feature_set.names.index(name) for name in FEATURES]
    space = env.observation_space["options"]
    observation, info = env.reset(seed=0)
    for _ in range(60):
        situation = Situation(**env.unwrapped.situation())
        evaluation = policy.evaluate_actions(situation)
        expected = evaluation.features[rows].T.clip(space.low, space.high)
        assert observation["options"] == pytest.approx(expected, abs=1e-4)
        assert (info["action_mask"] == (evaluation.penalties == evaluation.penalties.min())).all()
        assert (info["action_mask"] == env.unwrapped.action_masks()).all()

        x, y, heading = situation.pose
        head = [x, y, np.cos(heading), np.sin(heading), *situation.ball, *situation.ball_velocity]
        plays = [situation.set_play == play for play in SET_PLAYS]
        raw = [*head, situation.may_score, *plays]
        for team, slot_count in ((situation.teammates, 4), (situation.opponents, 5)):
            nearest = sorted(team, key=lambda robot: np.hypot(*np.subtract(robot, situation.ball)))
            raw += [item for robot in nearest for item in (*robot, 1)]
            raw += [0] * 3 * (slot_count - len(team))
        assert observation["raw"] == pytest.approx(np.array(raw, float), abs=1e-5)
        assert (
            env.unwrapped.actions[evaluation.best_index][0]
            == evaluation.build_decision(evaluation.best_index).kick
        )
        observation, _, _, truncated, info = env.step(evaluation.best_index)
        if truncated:
            break


def test_step_with_adjustable_kicks_plans_the_actions_variant():
    env = gymnasium.make(ENV_ID, profile="hsl_small", guards=False).unwrapped
    config = PolicyConfig(
        env.profile, directions_deg=specification.DIRECTIONS_DEG, target_aims=True
    )
    table = Policy(config, np.zeros(config.tiling.size)).get_actions()
    assert [variant.range_m for variant in env.variants] == table.range.tolist()
    for aim in specification.TARGET_AIMS:
        is_aim = np.array([action[1] == aim for action in env.actions])
        assert (is_aim == (table.reference == AimReference[aim.upper()])).all()
    for action in range(0, len(env.actions), 37):
        env.reset(seed=0)
        env.step(action)
        plan, variant = env.batch.matches[0]["teams"][0], env.variants[action]
        assert plan["planned_kick"]["range"] == pytest.approx(variant.range_m)
        assert np.angle(plan["planned_kick"]["unit"], deg=True) == pytest.approx(
            variant.direction_deg
        )


def test_step_with_a_masked_action_replaces_it_unless_guards_are_off():
    backward = gymnasium.make(ENV_ID).unwrapped.actions.index(("long", 150))
    guarded, free = (
        [
            step[4]
            for step in play_episode(gymnasium.make(ENV_ID, guards=guards), 0, lambda *_: backward)
        ]
        for guards in (True, False)
    )
    for before, after in pairwise(guarded):
        assert before["action_mask"][after["action"]]
        assert (after["action"] == backward) == before["action_mask"][backward]
    assert any(info["action"] != backward for info in guarded[1:])
    assert all(info["action"] == backward and info["action_mask"].all() for info in free[1:])


@pytest.mark.parametrize("settings", [{}, {"observation": "both", "episode": "goal"}])
def test_vector_env_equals_sync_vector_env(settings, tmp_path):
    settings = settings | {"profile": write_short_profile(tmp_path, 200)}
    native, looped = (
        gymnasium.make_vec(ENV_ID, 3, vectorization_mode=mode, **settings)
        for mode in (None, "sync")
    )
    assert type(native).__name__ == "TilekickVectorEnv"
    assert native.observation_space == looped.observation_space
    np.testing.assert_equal(native.reset(seed=5), looped.reset(seed=5))
    native.action_space.seed(0)
    ends = 0
    for _ in range(150):
        actions = native.action_space.sample()
        actual = native.step(actions)
        np.testing.assert_equal(actual, looped.step(actions))
        ends += (actual[2] | actual[3]).sum()
    assert ends > 3
    np.testing.assert_equal(native.reset(seed=[1, None, 1]), looped.reset(seed=[1, None, 1]))


def test_python_opponent_plays_as_its_compiled_form():
    policy = load_policy()
    compiled, called = (
        gymnasium.make_vec(ENV_ID, 16, observation="raw", opponent=opponent)
        for opponent in (policy, lambda message: tilekick.decide(policy, message))
    )
    for envs in (compiled, called):
        envs.reset(seed=0)
    for _ in range(6):
        one, other = (envs.step(np.zeros(16, int))[0] for envs in (compiled, called))
    assert called.unwrapped.batch.matches["teams"]["kicks"][:, 1].sum() > 16
    assert (
        np.isclose(one, other, atol=1e-4).all(axis=1).mean() > 0.5
    )  # The rest diverge by rounding.


def test_evaluate_agent_plays_the_matches_of_evaluate(monkeypatch):
    monkeypatch.setattr("offline_sim.gym.benchmark.BATCH_SIZE", 5)

    def kick_straight_ahead(message):
        return {"kick": "forward", "heading": message["pose"][2]}

    action = gymnasium.make(ENV_ID).unwrapped.actions.index(("forward", None))
    actual = evaluate_agent(lambda _, masks: np.full(len(masks), action), matches=12, guards=False)
    [expected] = evaluate(
        kick_straight_ahead,
        specification.OPPONENT,
        matches=12,
        seed=specification.EVALUATION_SEED,
        worlds="nominal",
    ).scores
    assert actual[1:] == expected[1:]


def test_render_draws_the_ball_at_its_position():
    envs = gymnasium.make_vec(ENV_ID, 2, render_mode="rgb_array")
    envs.reset(seed=0)
    for _ in range(10):
        envs.step([0, 20])
    for frame, ball in zip(envs.render(), envs.unwrapped.batch.matches["ball"], strict=True):
        row, column = np.argwhere((frame == (255, 214, 0)).all(axis=2)).mean(axis=0)
        drawn = complex(column - frame.shape[1] / 2, frame.shape[0] / 2 - row)
        assert abs(drawn * 9 * 1.12 / frame.shape[1] - ball) < 0.05


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ({"observation": "option"}, "did you mean options?"),
        ({"guard": False}, "did you mean guards?"),
        ({"guards": "no"}, "true or false"),
        ({"opponent": "shot"}, "did you mean shoot?"),
        ({"profile": "absent"}, "neither a file nor"),
        ({"num_envs": 16_000, "profile": "hsl_small"}, "actions of the profile hsl_small"),
        ({"num_envs": 10**9}, "from 1 to 16,384"),
    ],
)
def test_make_with_bad_settings_names_the_cause(settings, cause):
    with pytest.raises(UserError, match=re.escape(cause)):
        gymnasium.make_vec(ENV_ID, **settings)


def test_step_with_bad_arguments_raises_and_keeps_the_state():
    env, fresh = gymnasium.make(ENV_ID).unwrapped, gymnasium.make(ENV_ID)
    with pytest.raises(UserError, match="reset"):
        env.step(0)
    env.reset(seed=0)
    for action in (-1, env.action_space.n, 1.5, None, [1, 2], True):
        with pytest.raises(UserError, match="action"):
            env.step(action)
    fresh.reset(seed=0)
    np.testing.assert_equal(env.step(np.array([3])), fresh.step(3))
    play_episode(env, 0)
    with pytest.raises(UserError, match="over"):
        env.step(0)


@pytest.fixture(scope="module")
def untrained_upper_bound():
    """The top of the interval for an agent whose weights are all 0."""
    return evaluate_agent(lambda _, masks: masks.argmax(axis=1), matches=50).difference_interval[1]


@pytest.mark.parametrize(("example", "length"), [("cma", 5), ("own_rule", 15_000)])
def test_examples_beat_an_untrained_agent(example, length, untrained_upper_bound):
    if example == "cma":
        pytest.importorskip("cma", reason="the example needs pycma")
    command = [sys.executable, ROOT / "examples" / f"gym_{example}.py", str(length)]
    text = subprocess.run(command, capture_output=True, text=True, check=True).stdout
    assert float(re.search(r"against objective: difference (\S+)", text)[1]) > untrained_upper_bound


@pytest.mark.filterwarnings("ignore::DeprecationWarning")
def test_make_with_the_removed_version_names_the_new_one():
    with pytest.raises(gymnasium.error.DeprecatedEnv, match="Tilekick-v1"):
        gymnasium.make("tilekick.gym:Tilekick-v0")


def test_manual_lists_the_features_in_order():
    page = (ROOT / "docs" / "gymnasium.md").read_text("utf-8")
    table = page.partition("| Column |")[2].partition("\n\n")[0]
    assert tuple(re.findall(r"`(\w+)`", table)) == FEATURES
