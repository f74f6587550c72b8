import numpy as np
import pytest

from bridge.messages import Decide
from offline_sim.online.evidence import GoalCount, compute_probability_worse
from offline_sim.online.simulation import MAX_SEGMENT_LENGTH, Simulation
from tests.offline_sim.online.support import SITUATION, create_core


def collect_segments(*statuses):
    """Send a request per `(t, score)`, each with the ball elsewhere, and return the core."""
    core = create_core()
    simulation = Simulation(core)
    for index, (t, score) in enumerate(statuses):
        ball = (0.0, index % 2)
        simulation.answer_request(Decide(pose=(-0.3, ball[1], 0.0), ball=ball, t=t, score=score))
    simulation.end_match()
    core.update_weights()
    return core


def list_rewards(core):
    return [segment["reward"].tolist() for segment in core.segments]


def test_simulation_goals_reward_the_preceding_decision():
    core = collect_segments((0, (0, 0)), (4, (0, 0)), (60, (1, 0)), (65, (1, 1)))
    assert list_rewards(core) == [[0, 1], [-1], [0]]
    first = core.segments[0]
    assert first["has_next_state"].tolist() == [True, False]
    assert first["duration_steps"].tolist() == [40, 100]
    assert core.history.match_scores == [(1, 1)]


@pytest.mark.parametrize(
    "statuses",
    [
        [(50, (0, 0)), (0, (1, 0))],  # The time goes back.
        [(None, (2, 1)), (None, (0, 1))],  # The score goes back.
        [(0, (0, 0)), (5, (2**62, 0))],
    ],
)
def test_simulation_new_match_gives_no_reward(statuses):
    core = collect_segments(*statuses)
    assert list_rewards(core) == [[0], [0]]
    assert core.history.match_scores == [(0, 0), (0, 0)]


def test_simulation_goals_of_both_teams_truncate_the_episode():
    core = collect_segments((0, (0, 0)), (90, (1, 1)))
    assert list_rewards(core) == [[0], [0]]
    assert (core.history.goals, core.history.match_scores) == ([], [(1, 1)])


def test_simulation_without_score_warns_and_learns_nothing(caplog):
    core = collect_segments(*[(t, None) for t in range(50)])
    assert not core.segments
    assert caplog.text.count("sends no `score`") == 1


def test_simulation_long_episode_keeps_every_transition():
    count = MAX_SEGMENT_LENGTH + 10
    first, second = collect_segments(*[(t, (0, 0)) for t in range(count)]).segments
    assert first["has_next_state"].sum() + second["has_next_state"].sum() == count - 1
    assert np.array_equal(first[-1]["chosen"], second[0]["chosen"])


def test_simulation_request_on_every_frame_keeps_its_exploration():
    core = create_core()
    simulation, directions = Simulation(core), []
    for frame in range(600):
        answer = simulation.answer_request(Decide(**SITUATION, t=frame / 32, score=(0, 0)))
        directions.append((answer["kick"], answer["direction"]))
    assert core.history.decision_count == 10
    assert len(set(directions)) > 1
    assert all(len(set(directions[first : first + 64])) == 1 for first in range(0, 600, 64))


def test_probability_worse_agrees_with_sampling():
    rng = np.random.default_rng(0)
    expected = (rng.beta(3.5, 9.5, 200_000) < rng.beta(20.5, 18.5, 200_000)).mean()
    actual = compute_probability_worse(GoalCount(3, 9), GoalCount(20, 18))
    assert actual == pytest.approx(expected, abs=0.003)
