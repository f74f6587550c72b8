import os
import random
import signal
import subprocess
import sys
import time

import numpy as np
import pytest

import tilekick
from strategy.policy_io import encode_policy, load_policy
from strategy.support.files import BUILTIN_DIRECTORY, lock_output_path
from tests.support.waiting import wait_until
from tilekick.cli import main

MATCH_COUNT = 500
EARLIER_POLICY = (BUILTIN_DIRECTORY / "spl.policy").read_bytes()


def build_arguments(out):
    return ["train", "--matches", str(MATCH_COUNT), "--seed", "3", "--out", str(out)]


def start_and_wait_for_checkpoint(out):
    checkpoint = out.with_name(f"{out.name}.checkpoint")

    def get_saved_time():
        return checkpoint.exists() and checkpoint.stat().st_mtime_ns

    previous_time = get_saved_time()
    command = [sys.executable, "-m", "tilekick", *build_arguments(out)]
    process = subprocess.Popen(command, stderr=subprocess.PIPE, text=True)
    wait_until(lambda: get_saved_time() != previous_time or process.poll() is not None)
    return process


def interrupt_training(out):
    process = start_and_wait_for_checkpoint(out)
    process.send_signal(signal.SIGINT)
    stderr = process.communicate()[1]
    assert process.returncode == 130
    assert "Traceback" not in stderr
    return stderr


@pytest.fixture(scope="module")
def reference_path(tmp_path_factory):
    out = tmp_path_factory.mktemp("train") / "reference.policy"
    assert main(build_arguments(out)) == 0
    return out


@pytest.mark.slow
def test_train_finished_policy_holds_its_metadata(reference_path):
    training = load_policy(reference_path).training
    assert (training["matches"], training["seed"]) == (MATCH_COUNT, 3)
    assert training["curve"][-1]["matches"] == MATCH_COUNT


@pytest.mark.slow
def test_train_interrupted_twice_keeps_earlier_policy_and_resumes(reference_path, tmp_path, capsys):
    out, unfinished = tmp_path / "my.policy", tmp_path / "my.unfinished.policy"
    out.write_bytes(EARLIER_POLICY)
    for _ in range(2):
        assert "repeat the command" in interrupt_training(out)
        assert out.read_bytes() == EARLIER_POLICY
        assert load_policy(unfinished).training["matches_played"] < MATCH_COUNT
        unfinished.unlink()

    assert main(build_arguments(out)) == 0
    assert "Resuming after" in capsys.readouterr().err
    assert out.read_bytes() == reference_path.read_bytes()
    assert not [*tmp_path.glob("*unfinished*"), *tmp_path.glob("*checkpoint")]


@pytest.mark.slow
def test_train_killed_at_random_moments_writes_no_partial_final_policy(reference_path, tmp_path):
    out, rng, match_counts = tmp_path / "my.policy", random.Random(0), []
    for _ in range(2):
        process = start_and_wait_for_checkpoint(out)
        time.sleep(rng.uniform(0, 0.1))
        process.kill()
        process.communicate()
        assert not out.exists()
        match_counts.append(
            load_policy(tmp_path / "my.unfinished.policy").training["matches_played"]
        )
    assert match_counts == sorted(match_counts)
    assert main(build_arguments(out)) == 0
    assert out.read_bytes() == reference_path.read_bytes()


@pytest.mark.parametrize("fields", [{"source_checksum": "00000000"}, {"plan": "as released"}])
def test_train_checkpoint_from_other_code_is_not_resumed(tmp_path, capsys, fields):
    with (tmp_path / "my.policy.checkpoint").open("wb") as file:
        np.savez(file, **fields)
    assert main(build_arguments(tmp_path / "my.policy")) == 1
    assert "another version of tilekick" in capsys.readouterr().err


def test_train_output_of_another_run_is_refused(tmp_path, capsys):
    with lock_output_path(tmp_path / "my.policy"):
        assert main(build_arguments(tmp_path / "my.policy")) == 1
    assert "another tilekick run" in capsys.readouterr().err


def test_train_output_that_is_not_a_policy_is_kept(tmp_path, capsys):
    (tmp_path / "mine.toml").write_text('extends = "spl"')
    assert main(build_arguments(tmp_path / "mine.toml")) == 1
    assert "is not a policy" in capsys.readouterr().err
    assert (tmp_path / "mine.toml").read_text() == 'extends = "spl"'


def test_train_output_that_is_a_pipe_or_read_only_is_refused(tmp_path, capsys):
    os.mkfifo(tmp_path / "pipe")
    (tmp_path / "kept.policy").write_bytes(EARLIER_POLICY)
    (tmp_path / "kept.policy").chmod(0o444)
    for name, cause in (("pipe", "a device, pipe"), ("kept.policy", "read-only")):
        assert main(build_arguments(tmp_path / name)) == 1
        assert cause in capsys.readouterr().err
    assert (tmp_path / "pipe").is_fifo()


def test_train_missing_directory_is_refused_before_training(tmp_path, capsys):
    assert main(build_arguments(tmp_path / "missing" / "my.policy")) == 1
    assert "does not exist" in capsys.readouterr().err


@pytest.mark.slow
def test_train_function_equals_command(reference_path):
    policy = tilekick.train(matches=MATCH_COUNT, seed=3, cores=1)
    assert encode_policy(policy) == reference_path.read_bytes()


@pytest.mark.slow
def test_train_axis_of_one_cell_equals_no_axis():
    axes = {
        "race": {"low": -1, "high": 1, "tiles": 1},
        "margin": {"low": -1, "high": 1, "tiles": 5},
    }

    def train_curve(*features):
        tiling = {"layers": 1, "axes": axes, "groups": [{"features": list(features)}]}
        return tilekick.train(matches=10, settings={"tiling": tiling}).training["curve"]

    assert train_curve("race", "margin") == train_curve("margin")


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ({"matches": 0}, "1 to 100,000,000 matches"),
        ({"matches": 2.5}, "not 2.5"),
        ({"seed": -1}, "a seed is a whole number"),
        ({"settings": {"algoritm": "q"}}, "did you mean algorithm"),
        ({"settings": {"opponents": ["ratd"]}}, "did you mean rated"),
    ],
)
def test_train_invalid_argument_is_named(arguments, cause):
    with pytest.raises(tilekick.UserError, match=cause):
        tilekick.train(**arguments)
