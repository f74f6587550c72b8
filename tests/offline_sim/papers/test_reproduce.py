import csv
import json

import numpy as np
import pytest

from bridge.client import Client
from offline_sim.streaming.controller_process import start_controller_process
from strategy.policy_io import load_policy
from strategy.situation import Situation
from strategy.support.files import lock_output_path
from tests.support.cli import run_cli, run_cli_expecting_error
from tests.support.cluster import start_dask_cluster


def reproduce_quickly(paper, directory, *options):
    run_cli("reproduce", paper, "--quick", "--out", directory, *options)
    return {path.name: path.read_bytes() for path in directory.iterdir()}


def select_rows(content, **expected):
    rows = csv.DictReader(content.decode().splitlines())
    return [row for row in rows if expected.items() <= row.items()]


@pytest.fixture(scope="module")
def thesis_directory(tmp_path_factory):
    return tmp_path_factory.mktemp("thesis")


@pytest.fixture(scope="module")
def thesis_files(thesis_directory):
    return reproduce_quickly("thesis", thesis_directory, "--cores", "2")


@pytest.fixture(scope="module")
def haql_files(tmp_path_factory):
    return reproduce_quickly("haql", tmp_path_factory.mktemp("haql"), "--cores", "2")


@pytest.mark.slow
def test_thesis_report_quick_run_agrees_with_csv(thesis_files):
    expected_names = {"thesis-quick.html", "thesis-quick.csv", "thesis-quick-polar.policy"}
    assert set(thesis_files) == expected_names
    rows = select_rows(
        thesis_files["thesis-quick.csv"], experiment="sarsa", kind="test", matches_before="12"
    )
    difference = np.mean([int(row["goals_for"]) - int(row["goals_against"]) for row in rows])
    page = thesis_files["thesis-quick.html"].decode()
    assert "too short to conclude from</h1>" in page
    (finding,) = (item for item in page.split("<li>") if "errata corrected" in item)
    assert f"({difference:+.2f} ± " in finding.partition("as listed")[2]


@pytest.mark.slow
@pytest.mark.usefixtures("thesis_files")
def test_thesis_policy_saved_file_is_served_and_evaluated(thesis_directory):
    path = thesis_directory / "thesis-quick-polar.policy"
    policy, observation = load_policy(path), {"pose": [0.8, 0.0, 0.1], "ball": [1.0, 0.0]}
    assert policy.weights.any()
    with (
        start_controller_process("--policy", path) as controller,
        Client(controller.endpoint) as client,
    ):
        reply = client.decide(observation | {"teammates": [], "opponents": []})
    assert reply["value"] == pytest.approx(policy.decide(Situation(**observation)).value)
    output = run_cli("evaluate", path, "--against", "random", "--matches", "2", "--json")
    assert json.loads(output)[0]["matches"] == 2


@pytest.mark.slow
def test_thesis_on_cluster_writes_identical_files(thesis_files, tmp_path):
    with start_dask_cluster(tmp_path, 1) as cluster:
        files = reproduce_quickly("thesis", tmp_path / "out", "--scheduler", cluster.address)
    assert files == thesis_files


@pytest.mark.slow
def test_haql_report_quick_run_agrees_with_csv(haql_files):
    assert set(haql_files) == {"haql-quick.html", "haql-quick.csv"}
    labels = {"player": "keeper", "out_of_reach": "waits", "method": "Q-learning", "episode": "1"}
    goals = [int(row["goals"]) for row in select_rows(haql_files["haql-quick.csv"], **labels)]
    expected = f"<td>Keeper that waits</td><td>{np.mean(goals):.1f} ± "
    assert expected in haql_files["haql-quick.html"].decode()


@pytest.mark.slow
def test_haql_results_depend_on_seed_and_not_on_cores(haql_files, tmp_path):
    assert reproduce_quickly("haql", tmp_path, "--cores", "1") == haql_files
    reseeded = reproduce_quickly("haql", tmp_path, "--seed", "1")
    assert reseeded["haql-quick.csv"] != haql_files["haql-quick.csv"]


def test_reproduce_invalid_options_fail_before_any_output(tmp_path):
    (file := tmp_path / "notes").write_text("mine")
    assert "must be a directory" in run_cli_expecting_error("reproduce", "haql", "--out", file)
    error = run_cli_expecting_error("reproduce", "haql", "--longest", "2000", "--out", tmp_path)
    assert "--longest is for the thesis" in error
    assert list(tmp_path.iterdir()) == [file]


def test_reproduce_output_locked_by_another_run_fails(tmp_path):
    with lock_output_path(tmp_path / "haql.html"):
        error = run_cli_expecting_error("reproduce", "haql", "--out", tmp_path)
    assert "another tilekick run is writing" in error
