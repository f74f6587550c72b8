import json
import math
import multiprocessing
import os
import platform
import subprocess
import sys
from itertools import islice
from pathlib import Path

import msgpack
import numpy as np
import pytest

from bridge.log import format
from bridge.log.comparison import ReplayReport
from bridge.log.format import Log
from bridge.log.replay import replay_log
from offline_sim.analysis import replay_runner
from offline_sim.analysis.log_timeline import find_log_files, read_timeline
from strategy.policy import Policy
from strategy.policy_io import encode_policy, save_policy
from strategy.situation import Situation
from tests.bridge.recording import create_logging_harness, play_scenarios
from tests.bridge.support import SCENARIO, create_random_policy, load_spl_policy
from tests.offline_sim.analysis.logs import close_log
from tilekick.cli import main

FORMATS = Path(__file__).parents[1] / "formats"


@pytest.fixture(scope="module")
def path(tmp_path_factory):
    directory = tmp_path_factory.mktemp("logs")
    harness = create_logging_harness(directory)
    play_scenarios(harness, 12)
    return close_log(harness, directory)


@pytest.fixture
def replay(capsys):
    def run_replay(*arguments, status=0):
        assert main(["replay", "--json", *map(str, arguments)]) == status
        return json.loads(capsys.readouterr().out)

    return run_replay


def rewrite_log(path, directory, policy=None, records=None):
    log, target = Log(path), directory / "rewritten.tklog"
    header = {**log.header, "policy": encode_policy(policy or log.policy)}
    body = msgpack.packb(records or list(log.records))
    target.write_bytes(format.encode_header(header) + format.encode_block(body))
    return target


def test_replay_own_log_reproduces_every_decision(path, replay, capsys):
    report = replay(path)
    assert report["exact"] == report["decisions"] > 250
    assert report["findings"] == []
    assert main(["replay", str(path.parent)]) == 0
    assert "Every decision is reproduced exactly." in capsys.readouterr().out


def test_replay_fast_simulation_uses_sender_clock(replay, tmp_path):
    harness = create_logging_harness(tmp_path)
    for frame in range(101):
        harness.localize(after=0.001, t=frame / 10)
    assert replay(close_log(harness, tmp_path))["seconds"] == pytest.approx(10)


def test_replay_last_bit_differences_count_as_rounding(path, replay, tmp_path):
    nudged = Policy(
        load_spl_policy().config, np.nextafter(load_spl_policy().weights, np.float32(1))
    )
    report = replay(rewrite_log(path, tmp_path, policy=nudged))
    assert report["rounded"] > 0
    assert {finding["kind"] for finding in report["findings"]} <= {"near_tie"}


def test_replay_near_tie_is_listed_once_and_succeeds(replay, tmp_path):
    """In a mirrored scene, the two side kicks tie; the log is made to say the other one."""
    harness = create_logging_harness(tmp_path)
    harness.send("game", playing=True)
    scenario = {"pose": [-0.2, 0, 0], "ball": [0, 0], "teammates": [], "opponents": [[0.3, 0]]}
    for _ in range(5):
        harness.localize(**scenario, kicks=["side_left", "side_right"])
    path = close_log(harness, tmp_path)
    records = list(Log(path).records)
    for _, _, decision in records[1:]:
        decision["kick"] = ({"side_left", "side_right"} - {decision["kick"]}).pop()
        decision["heading"], decision["direction"] = -decision["heading"], -decision["direction"]
        for key in ("target", "stance"):
            decision[key][1:] = [-number for number in decision[key][1:]]
    report = replay(rewrite_log(path, tmp_path, records=records))
    assert [finding["kind"] for finding in report["findings"]] == ["near_tie"]
    assert report["exact"] + report["rounded"] == 4


def test_replay_altered_decision_fails(path, replay, tmp_path):
    records = list(Log(path).records)
    number, record = next((n, r) for n, r in enumerate(records) if r.message["type"] == "decide")
    record.decision["direction"] += 1
    report = replay(rewrite_log(path, tmp_path, records=records), status=1)
    assert [(item["kind"], item["record"]) for item in report["findings"]] == [("mismatch", number)]


@pytest.mark.parametrize("sample", sorted(FORMATS.glob("*.tklog")), ids=lambda path: path.name)
def test_replay_log_of_earlier_release_lists_changes_and_writes_page(sample, replay, tmp_path):
    report = replay(sample, "--page", tmp_path / "log.html")
    assert report["decisions"] > 0
    assert "mismatch" not in {finding["kind"] for finding in report["findings"]}
    assert (tmp_path / "log.html").exists()


def test_replay_other_policy_lists_differences(path, replay, tmp_path):
    assert replay(path, "--policy", "spl")["findings"] == []
    save_policy(create_random_policy(1), tmp_path / "other.policy")
    report = replay(path, "--policy", tmp_path / "other.policy")
    assert 10 < len(report["findings"]) <= report["plans"] + 12
    assert all(item["logged"] != item["preferred"] for item in report["findings"])


def test_replay_shadow_kicks_are_ranked_by_value_lost(replay, tmp_path, capsys):
    harness, scenario = (
        create_logging_harness(tmp_path),
        {**SCENARIO, "pose": [2.3, 0, 0], "ball": [2.5, 0]},
    )
    harness.send("game", playing=True)
    best = load_spl_policy().decide(Situation(**scenario))
    own = [("dribble", 1.5), (best.kick, best.direction + 0.05), ("side_left", 2.4), ("\x1b", 0)]
    for kick, direction in [*own, ("long", math.pi / 2), ("side_right", None)]:
        plan_id = harness.localize(after=1.1, **scenario)["id"]
        for _ in range(2):
            harness.send("result", id=plan_id, outcome="kicked", kick=kick, direction=direction)
        harness.send("game", playing=True)
    report = replay(close_log(harness, tmp_path))
    first, *ranked, unknown = report["findings"]
    assert report["shadow_kicks"] == 6
    assert (first["logged"]["kick"], first["guard"]) == ("long", "out")
    assert (unknown["logged"]["kick"], unknown["gain"]) == ("\x1b", None)
    choices = [("dribble", 1.5), ("side_left", 2.4), ("side_right", -math.pi / 2)]
    gains = [
        best.value - load_spl_policy().evaluate_actions(Situation(**scenario), item).values[-1]
        for item in choices
    ]
    assert [item["gain"] for item in ranked] == pytest.approx(sorted(gains, reverse=True))
    main(["replay", str(tmp_path)])
    assert "'\\x1b' +0 deg" in capsys.readouterr().out


def test_replay_damaged_file_does_not_hide_others(path, replay, tmp_path):
    (tmp_path / "000001.tklog").write_bytes(path.read_bytes().replace(b"machine", b"mAchine"))
    assert replay(tmp_path, path, "--page", tmp_path / "log.html", status=1)["exact"] > 250
    assert (tmp_path / "log.html").exists()


@pytest.mark.parametrize("length", [0, 1000])
def test_replay_file_without_records_succeeds(path, replay, tmp_path, length):
    (tmp_path / "000001.tklog").write_bytes(path.read_bytes()[:length])
    assert replay(tmp_path, path)["exact"] > 250
    assert len(list(read_timeline([*find_log_files(tmp_path), path]))) == len(
        list(Log(path).records)
    )


def test_replay_interrupted_prints_partial_report(path, replay, monkeypatch):
    def replay_until_interrupt(log, policy):
        yield from islice(replay_log(log, policy), 100)
        raise KeyboardInterrupt

    monkeypatch.setattr("offline_sim.analysis.replay_runner.replay_log", replay_until_interrupt)
    report = replay(path, status=130)
    assert report["records"] == 100
    assert min(report["seconds"], report["exact"]) > 0


@pytest.mark.slow
def test_replay_several_cores_reports_same_as_one(path, replay, tmp_path, monkeypatch):
    monkeypatch.setattr(replay_runner, "MIN_PARALLEL_BYTES", 0)
    (tmp_path / "damaged.tklog").write_bytes(b"not a log")
    arguments = path, tmp_path, rewrite_log(path, tmp_path), "--policy", "spl7"
    expected = replay(*arguments, "--cores", 1, status=1)
    assert expected["findings"]
    assert replay(*arguments, "--cores", 2, status=1) == expected


@pytest.mark.slow
def test_replay_files_interrupted_on_several_cores_keeps_part_and_ends_workers(path, monkeypatch):
    def interrupt_once_started(bytes_read):
        if bytes_read:
            raise KeyboardInterrupt

    monkeypatch.setattr(replay_runner, "MIN_PARALLEL_BYTES", 0)
    report, paths = ReplayReport(), [path] * 200
    with pytest.raises(KeyboardInterrupt):
        replay_runner.replay_files(report, paths, interrupt_once_started, cores=2)
    assert 0 < report.records < len(paths) * len(list(Log(path).records))
    assert multiprocessing.active_children() == []


def test_replay_large_log_shows_progress(path, monkeypatch, capsys):
    monkeypatch.setattr("tilekick.console.MIN_PROGRESS_BYTES", 0)
    main(["replay", str(path)])
    assert "Replaying, KB: " in capsys.readouterr().err


@pytest.mark.slow
@pytest.mark.skipif(platform.machine() != "x86_64", reason="emulates the NAO's processor")
def test_replay_without_avx_or_fma_differs_only_in_near_ties(path):
    found = np.show_config("dicts")["SIMD Extensions"].get("found", [])
    disabled_features = [name for name in found if not name.startswith(("SS", "POPCNT"))]
    environment = {
        "NPY_DISABLE_CPU_FEATURES": " ".join(disabled_features),
        "OPENBLAS_CORETYPE": "Nehalem",
        "GLIBC_TUNABLES": "glibc.cpu.hwcaps=-AVX,-AVX2,-FMA",
    }
    command = [sys.executable, "-m", "tilekick", "replay", "--json", path]
    report = json.loads(subprocess.check_output(command, env=os.environ | environment))
    assert report["exact"] + report["rounded"] + len(report["findings"]) == report["decisions"]
    assert {finding["kind"] for finding in report["findings"]} <= {"near_tie"}
