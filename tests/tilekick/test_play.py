import os
import subprocess
import sys

import pytest

from offline_sim.visualization.viewer.page import GENERATOR_TAG
from tests.support.cli import run_cli, run_cli_expecting_error


@pytest.mark.parametrize("command", [["play"], ["replay", "missing.tklog"]], ids=str)
def test_page_path_of_other_file_is_refused_before_any_work(tmp_path, command):
    notes, protected, pipe = (tmp_path / name for name in ("notes", "protected", "pipe"))
    notes.write_text("mine")
    protected.write_bytes(GENERATOR_TAG)
    protected.chmod(0o444)
    os.mkfifo(pipe)
    for path, cause in [(notes, "not a match page"), (protected, "read-only"), (pipe, "pipe or")]:
        assert cause in run_cli_expecting_error(*command, "--page", path)
    assert (notes.read_text(), protected.read_bytes()) == ("mine", GENERATOR_TAG)
    assert pipe.is_fifo()


@pytest.mark.slow
def test_play_existing_page_is_replaced(tmp_path):
    path = tmp_path / "match.html"
    path.write_bytes(GENERATOR_TAG)
    run_cli("play", "--seconds", 30, "--page", path)
    assert path.read_text("utf-8").startswith("<!doctype html>")


@pytest.mark.slow
def test_play_log_write_fails_prints_result_and_says_so(tmp_path):
    """A limit on the size of files fails a write as a full disk does."""
    run_cli("play", "--seconds", 30)  # So that Numba's cache is not written under the limit.
    command = [sys.executable, "-m", "tilekick", "play", "--seconds=30", "--log", tmp_path]
    result = subprocess.run(
        ["sh", "-c", 'ulimit -f 8 && exec "$@"', "sh", *command],
        capture_output=True, text=True, check=False,
    )  # fmt: skip
    assert "decisions came over the bridge" in result.stdout
    assert f"the log in {tmp_path} is incomplete" in result.stderr
    assert result.returncode != 0
