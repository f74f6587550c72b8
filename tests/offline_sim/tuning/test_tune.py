import csv
import signal
import sys

import numpy as np
import pytest

from offline_sim.training.config import TrainingConfig, load_training_config
from strategy.policy_io import load_policy
from strategy.support.files import lock_output_path
from tests.support.cli import run_cli, run_cli_expecting_error, start_cli, write_short_profile
from tests.support.waiting import wait_until

pytest.importorskip("optuna", reason="needs the tune extra")

pytestmark = pytest.mark.slow

SMALL_SETTINGS = """
opponents = ["random"]
[tiling]
groups = [{features = ["landing_x"]}]
axes = {landing_x = {low = -1, high = 1, tiles = 6}}
"""


def build_tune_arguments(directory, trials=3, matches=20):
    """The arguments of a search of half-minute matches."""
    (directory / "light.toml").write_text(SMALL_SETTINGS)
    sizes = ["--trials", trials, "--matches", matches, "--batch", 2, "--repeats", 2]
    world = [
        "--profile",
        write_short_profile(directory, 30),
        "--settings",
        directory / "light.toml",
    ]
    return ["tune", *world, *sizes, "--out", directory / "tuned.toml"]


def read_outputs(directory):
    names = ("tuned.toml", "tuned.toml.search/trials.csv", "tuned.toml.search/best.toml")
    scores = {path.name: float(np.load(path)["score"]) for path in directory.glob("*/scores/*")}
    return [(directory / name).read_text() for name in names], scores


@pytest.fixture
def other_directory(tmp_path_factory):
    return tmp_path_factory.mktemp("other")


def test_tune_with_a_bad_setting_writes_a_better_one_that_train_reads(tmp_path):
    # Nothing is learned, so all depends on the heuristic, which fades just as the training ends.
    first, out = tmp_path / "start.toml", tmp_path / "tuned.toml"
    first.write_text(f"first_step = 0\nheuristic = 1\nheuristic_matches = 80\n{SMALL_SETTINGS}")
    sizes = ["--trials", 4, "--matches", 80, "--repeats", 5, "--vary", "heuristic_matches"]
    text = run_cli("tune", "--settings", first, *sizes, "--out", out)
    assert "beats the starting settings" in text
    tuned = load_training_config(out)
    assert tuned.heuristic_matches > 80
    assert tuned == load_training_config(tmp_path / "tuned.toml.search/best.toml")
    run_cli("train", "--settings", out, "--matches", 8, "--out", tmp_path / "tuned.policy")
    assert load_policy(tmp_path / "tuned.policy").config.tiling == tuned.tiling


def test_tune_with_an_unconfirmed_winner_writes_the_starting_settings(tmp_path):
    assert "not shown to beat" in run_cli(*build_tune_arguments(tmp_path))
    first = load_training_config(tmp_path / "light.toml")
    assert load_training_config(tmp_path / "tuned.toml") == first
    assert load_training_config(tmp_path / "tuned.toml.search/best.toml") != first
    with (tmp_path / "tuned.toml.search/trials.csv").open() as file:
        rows = list(csv.DictReader(file))
    assert [row["trial"] for row in rows] == ["0", "1", "2"]
    assert float(rows[0]["first_step"]) == TrainingConfig().first_step
    assert not list(tmp_path.glob("*/*.checkpoint"))


@pytest.mark.parametrize(("variance", "is_confirmed"), [(16, False), (0.1, True)])
def test_compare_runs_with_identical_repeats_needs_enough_goals(variance, is_confirmed):
    from offline_sim.tuning.search import RunResult, compare_runs

    result = compare_runs(1, [RunResult(0, 0)] * 2 + [RunResult(4, variance)] * 2)
    assert (result.gain, result.is_confirmed) == (4, is_confirmed)


def test_tune_extended_on_other_cores_equals_one_run(tmp_path, other_directory):
    run_cli(*build_tune_arguments(tmp_path, trials=3), "--cores", 1)
    text = run_cli(*build_tune_arguments(tmp_path, trials=5), "--cores", 1)
    assert (
        run_cli(*build_tune_arguments(other_directory, trials=5), "--cores", 3).splitlines()[:-1]
        == text.splitlines()[:-1]
    )
    assert read_outputs(tmp_path)[0] == read_outputs(other_directory)[0]
    assert run_cli(*build_tune_arguments(tmp_path, trials=2)) == text


@pytest.mark.skipif(sys.platform == "win32", reason="sends SIGINT")
def test_tune_interrupted_and_killed_resumes_to_the_same_result(tmp_path, other_directory):
    arguments, search = (
        build_tune_arguments(tmp_path, trials=2, matches=300),
        tmp_path / "tuned.toml.search",
    )
    with start_cli(
        *arguments, preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL)
    ) as process:
        wait_until(lambda: list(search.glob("*.checkpoint")))
        process.send_signal(signal.SIGINT)
        errors = process.communicate()[1]
    assert process.returncode == 130
    assert "repeat the command to resume" in errors
    assert "Traceback" not in errors
    with start_cli(*arguments) as process:
        wait_until(lambda: list(search.glob("*-1.checkpoint")))
        process.kill()
    assert not (tmp_path / "tuned.toml").exists()
    run_cli(*arguments)
    run_cli(*build_tune_arguments(other_directory, trials=2, matches=300))
    assert read_outputs(tmp_path) == read_outputs(other_directory)


def test_tune_over_another_search_refuses_until_restart(tmp_path):
    run_cli(*build_tune_arguments(tmp_path))
    before, search = read_outputs(tmp_path), tmp_path / "tuned.toml.search"
    (search / "notes.txt").write_text("mine")
    assert "differs in matches, seed;" in run_cli_expecting_error(
        *build_tune_arguments(tmp_path, matches=21), "--seed", 1
    )
    assert read_outputs(tmp_path) == before
    for content, cause in (
        ('{"format": 3}', "newer"),
        ('{"format": 1}', "other tilekick code"),
        ("[]", "damaged"),
        ('{"pl', "damaged"),
    ):
        (search / "search.json").write_text(content)
        assert cause in run_cli_expecting_error(*build_tune_arguments(tmp_path))
    (search / "search.json").unlink()
    assert "but no search.json" in run_cli_expecting_error(*build_tune_arguments(tmp_path))
    assert read_outputs(tmp_path) == before
    run_cli(*build_tune_arguments(tmp_path), "--restart")
    assert read_outputs(tmp_path) == before
    assert (search / "notes.txt").read_text() == "mine"


def test_tune_with_bad_arguments_writes_nothing(tmp_path):
    arguments = build_tune_arguments(tmp_path)
    assert "did you mean trace_decay?" in run_cli_expecting_error(
        *arguments, "--vary", "trace-decay"
    )
    assert "does not exist" in run_cli_expecting_error(
        "tune", "--out", tmp_path / "absent" / "tuned.toml"
    )
    assert "was not written by tune" in run_cli_expecting_error(
        "tune", "--out", tmp_path / "short.toml"
    )
    assert {path.name for path in tmp_path.iterdir()} == {"short.toml", "light.toml"}


def test_tune_after_a_code_change_refuses_to_resume(tmp_path, monkeypatch):
    run_cli(*build_tune_arguments(tmp_path, trials=2))
    monkeypatch.setattr("offline_sim.tuning.search.compute_source_checksum", lambda: "other")
    assert "other tilekick code" in run_cli_expecting_error(*build_tune_arguments(tmp_path))


def test_tune_with_a_locked_or_read_only_output_refuses(tmp_path):
    arguments, out = build_tune_arguments(tmp_path), tmp_path / "tuned.toml"
    with lock_output_path(out):
        assert "another tilekick run" in run_cli_expecting_error(*arguments)
    out.touch(0o444)
    assert "read-only" in run_cli_expecting_error(*arguments)
    assert not (tmp_path / "tuned.toml.search").exists()
