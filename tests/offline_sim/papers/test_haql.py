import numpy as np
import pytest
from scipy import stats

from offline_sim.match.setup import create_matches
from offline_sim.papers.haql.duel import PROFILE
from offline_sim.papers.haql.episodes import run_episodes, train_in_simulator
from offline_sim.papers.haql.learner import Method, create_tabular_agent
from offline_sim.papers.haql.report import format_ranges
from offline_sim.papers.haql.results import compute_t_statistic
from offline_sim.papers.haql.roles import (
    CARRY,
    CATCH,
    INTERCEPT,
    ROLES,
    get_cell_index,
    is_heuristic_action,
)


def train_q_table(role_name, method, episode_count=20):
    role = ROLES[role_name]
    agent = create_tabular_agent(role, method)
    matches = create_matches(PROFILE, np.arange(episode_count))
    run_episodes(matches, agent)
    assert (matches["step"] == 3000).all()
    return agent.td_state.weights.reshape(role.cell_count, role.cell_count, role.action_count)


@pytest.mark.parametrize(("role", "grid_size"), [("keeper", 4 * 4), ("attacker", 9 * 7)])
def test_cell_index_whole_field_covers_grid_and_one_extra_cell(role, grid_size):
    world = create_matches(PROFILE, [0]).view(np.recarray)[0].world
    points = np.linspace(-5.5, 5.5, 111)[:, None] + 1j * np.linspace(-3.6, 3.6, 37)
    cells = {get_cell_index(world, ROLES[role], point) for point in points.flat}
    assert cells == set(range(grid_size + 1))


@pytest.mark.parametrize(("same_cell", "expected"), [(False, [INTERCEPT]), (True, [CARRY, CATCH])])
def test_heuristic_keeper_suggests_ball_actions_only_in_same_cell(same_cell, expected):
    role = ROLES["keeper"]
    actions = range(role.action_count)
    assert [a for a in actions if is_heuristic_action(role, same_cell, a)] == expected


@pytest.mark.slow
def test_q_table_dominant_heuristic_is_independent_of_its_size():
    large, larger = (train_q_table("keeper", Method(size)) for size in (1e4, 1e6))
    assert (large == larger).all()
    assert 10 < np.abs(large).max() <= 25 / (1 - 0.9) + 100
    assert (large != train_q_table("keeper", Method(0.0))).any()


@pytest.mark.slow
def test_q_table_catcher_role_has_no_carry_reward():
    keeper, catcher = (train_q_table(role, Method(1e4)) for role in ("keeper", "catcher"))
    assert catcher[..., CARRY].max() < 25 < keeper[..., CARRY].max()


@pytest.mark.slow
def test_train_in_simulator_attacker_improves_deterministically():
    method = Method(0.0, fetches=True)
    goals = np.array([train_in_simulator("attacker", method, 100, i)["goals"] for i in range(4)])
    assert goals[:, -30:].mean() > 1.5 * goals[:, :5].mean()
    assert (train_in_simulator("attacker", method, 5, 0)["goals"] == goals[0, :5]).all()


@pytest.mark.slow
def test_scripted_keeper_against_heuristic_attacker_concedes_few_goals():
    method = Method(10.0, learns=False, fetches=True)
    assert 1 < train_in_simulator("attacker", method, 20, 0)["goals"].mean() < 12


def test_t_statistic_per_episode_matches_students_test():
    first, second = np.random.default_rng(0).poisson(5, (2, 10, 30))
    expected = stats.ttest_ind(first, second).statistic
    assert compute_t_statistic(first, second) == pytest.approx(expected)


def test_t_statistic_zero_variance_is_zero_or_infinite():
    assert compute_t_statistic(np.array([[0, 1], [0, 1]]), np.zeros((2, 2))).tolist() == [0, np.inf]


def test_format_ranges_consecutive_episodes_are_merged():
    assert format_ranges(np.array([1, 2, 3, 7, 9, 10])) == "1-3, 7, 9-10"
    assert format_ranges(np.array([], int)) == "none"
