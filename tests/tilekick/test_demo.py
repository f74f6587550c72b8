from pathlib import Path

import pytest

from bridge.log.format import Log, list_log_files
from offline_sim.held_out.registry import HELD_OUT_WORLDS
from strategy.policy_io import compute_policy_id, load_policy
from tests.support.cli import run_cli, run_cli_expecting_error, write_short_profile


@pytest.mark.slow
def test_demo_small_run_trains_evaluates_plays_and_names_page(tmp_path):
    earlier = tmp_path / "run-1" / "demo.policy"
    earlier.parent.mkdir()
    earlier.write_text("mine")
    text = run_cli(
        "demo", "--out", tmp_path, "--matches", 300, "--profile", write_short_profile(tmp_path)
    )
    page = Path(text.splitlines()[-1])
    assert page == tmp_path / "run-2" / "match.html"
    assert page.read_text("utf-8").startswith("<!doctype html>")
    assert "In the nominal world" in text
    assert any(f"in, {world.name} (" in text for world in HELD_OUT_WORLDS) == bool(HELD_OUT_WORLDS)
    assert earlier.read_text() == "mine"

    policy = load_policy(page.with_name("demo.policy"))
    assert policy.training["matches_played"] == 300
    assert page.with_name("demo.curve.png").exists()
    log = Log(*list_log_files(page.with_name("log")))
    assert compute_policy_id(log.policy) == compute_policy_id(policy)
    assert any(record.message.get("outcome") == "kicked" for record in log.records)


def test_demo_output_path_is_file_is_refused(tmp_path):
    assert "is a file" in run_cli_expecting_error("demo", "--out", write_short_profile(tmp_path))
