import signal
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import pytest

import tilekick
from offline_sim.online.evidence import GoalCount
from strategy.policy_io import compute_policy_id
from tests.offline_sim.online.support import (
    SITUATION,
    choose_long_kick,
    create_flat_policy,
    is_long_kick,
    play_matches,
)
from tests.support.cli import run_cli, run_cli_expecting_error, start_cli
from tests.support.waiting import TIMEOUT_S, wait_until
from tilekick.api import learn
from tilekick.api.learn import Learner

START = create_flat_policy()


@pytest.mark.slow
def test_learner_rewarded_kick_becomes_greedy():
    assert not is_long_kick(tilekick.decide(START, SITUATION))
    with Learner(START) as learner:
        play_matches(learner, 100)
    assert is_long_kick(tilekick.decide(learner.policy, SITUATION))
    assert "clearly better" in learner.report.format_verdict()
    assert learner.policy.training["learned_from"] == compute_policy_id(START)
    assert learner.policy.training["curve"][-1]["matches"] == learner.report.matches == 100


def test_learner_too_few_goals_returns_start():
    with Learner(START) as learner:
        play_matches(learner, 3)
    assert learner.policy is START
    assert "needs 10 goals" in learner.report.format_verdict()


@pytest.mark.slow
def test_learner_clearly_worse_weights_returns_start():
    with Learner(START) as learner:
        play_matches(learner, 60)
        # The world now rewards only the start's kick, and learning has stopped.
        learner.core.add_segment = lambda segment: None
        play_matches(learner, 70, lambda decision: not is_long_kick(decision))
    assert learner.policy is START
    assert "clearly worse" in learner.report.format_verdict()


@pytest.mark.slow
def test_learner_start_worse_than_heuristic_is_dropped():
    with Learner(START, heuristic=choose_long_kick) as learner:
        assert play_matches(learner, 2) >= 0.75
        assert learner.report.is_start_dropped
        play_matches(learner, 40)
    # The saved weights make the heuristic's choice without it.
    assert is_long_kick(tilekick.decide(learner.policy, SITUATION))


def test_learner_start_better_than_heuristic_is_kept():
    with Learner(START, heuristic=choose_long_kick) as learner:
        play_matches(learner, 3, lambda decision: not is_long_kick(decision))
        assert not learner.report.is_start_dropped
        assert learner.core.heuristic is None


def test_learner_faulty_heuristic_fails_at_once():
    with pytest.raises(tilekick.UserError, match="chose volley"):
        Learner(START, heuristic=lambda _: {"kick": "volley", "direction": 0})


def test_learner_simulator_keys_separate_matches():
    with Learner(START) as learner:
        learner.decide(SITUATION, score=(0, 0), simulator="a")
        learner.decide(SITUATION, score=(2, 2), simulator="b")
        learner.end_match(np.array([1, 0]), simulator="a")
        with pytest.raises(tilekick.UserError, match="score must be"):
            learner.end_match("2:3", simulator="b")
        learner.end_match((2, 3), simulator="b")
    assert learner.core.history.match_scores == [(1, 0), (0, 1)]
    assert learner.report.exploring == GoalCount(1, 1)
    with pytest.raises(tilekick.UserError, match="closed"):
        learner.decide(SITUATION)


@pytest.mark.slow
def test_learner_checkpoint_restores_whole_state(tmp_path):
    out = tmp_path / "my.policy"
    with Learner(START, heuristic=choose_long_kick, out=out) as first:
        play_matches(first, 30)
    for start in (START, out):
        with Learner(start, heuristic=choose_long_kick, out=out) as resumed:
            assert resumed.report == first.report
            assert np.array_equal(resumed.policy.weights, first.policy.weights)
            assert np.array_equal(resumed.core.least_squares.solve_weights(), first.core.weights)
    with pytest.raises(tilekick.UserError, match="with the heuristic choose_long_kick"):
        Learner(START, out=out)
    with Learner(START, out=out, restart=True) as restarted:
        assert restarted.report.matches == 0


def test_learner_due_checkpoint_is_written_while_learning(tmp_path, monkeypatch):
    monkeypatch.setattr(learn, "CHECKPOINT_INTERVAL_S", 0)
    with Learner(START, out=tmp_path / "my.policy") as learner:
        learner.decide(SITUATION, score=(0, 0))
        assert (tmp_path / "my.policy.learning").exists()
        assert np.array_equal(tilekick.load_policy(tmp_path / "my.policy").weights, START.weights)


@pytest.mark.parametrize(
    ("name", "cause"), [("my.policy", "is not a policy"), ("my.policy.learning", "is damaged")]
)
def test_learn_foreign_file_is_refused_and_kept(tmp_path, name, cause):
    (tmp_path / name).write_text("notes")
    assert cause in run_cli_expecting_error("learn", "--out", tmp_path / "my.policy")
    assert [path.read_text() for path in tmp_path.iterdir()] == ["notes"]


@contextmanager
def start_learn(*arguments):
    with start_cli("learn", "--bind", "tcp://127.0.0.1:*", *arguments) as process:
        try:
            yield process, process.stdout.readline().split()[2]
        finally:
            process.kill()


def stop_learn(process, signal_number):
    process.send_signal(signal_number)
    stdout, stderr = process.communicate(timeout=TIMEOUT_S)
    assert process.returncode == 0, stderr
    return stdout, stderr


@pytest.mark.slow
def test_learn_several_simulators_stop_and_resume(tmp_path):
    def play_over_socket(match_count):
        with tilekick.Client(endpoint) as client:
            play_matches(lambda request: client.decide(request, TIMEOUT_S), match_count)

    tilekick.save_policy(START, tmp_path / "start.policy")
    arguments = "--policy", tmp_path / "start.policy", "--out", tmp_path / "my.policy"
    with start_learn(*arguments) as (process, endpoint):
        with ThreadPoolExecutor() as executor:
            list(executor.map(play_over_socket, [30, 30, 40]))
        with tilekick.Client(endpoint, "actuation") as robot:
            wait_until(lambda: robot.receive(0.1) and robot.error)
            assert robot.welcome is None
        error = run_cli_expecting_error("learn", "--out", tmp_path / "my.policy")
        assert "my.policy" in error  # It is locked.
        stdout, _ = stop_learn(process, signal.SIGINT)
    assert "100 matches, 1,000 decisions" in stdout
    assert is_long_kick(tilekick.decide(tilekick.load_policy(tmp_path / "my.policy"), SITUATION))
    assert (tmp_path / "my.curve.png").exists()

    with start_learn(*arguments) as (process, endpoint):
        run_cli("play", "--connect", endpoint, "--seconds", 60)
        with tilekick.Client(endpoint) as client:
            wait_until(lambda: client.status(TIMEOUT_S)["learning"]["matches"] == 101)
        _, stderr = stop_learn(process, signal.SIGTERM)
    assert "Resuming after 100 matches" in stderr


@pytest.mark.slow
def test_robosoc2d_example_learns_and_writes_policy(tmp_path):
    example = Path(__file__).parents[2] / "examples" / "learn_robosoc2d.py"
    output = subprocess.check_output([sys.executable, example, "3"], cwd=tmp_path, text=True)
    assert output.startswith("3 matches")
    assert tilekick.load_policy(tmp_path / "robosoc2d.policy").profile.name == "robosoc2d"
    assert (tmp_path / "robosoc2d.policy.learning").exists()
