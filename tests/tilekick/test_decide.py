import doctest
import json
import subprocess
import sys

import numpy as np
import pytest

import tilekick
from strategy.situation import Situation
from tests.bridge.support import SCENARIO, load_spl_policy, sample_scenario
from tests.support.cli import run_cli, run_cli_expecting_error
from tilekick.cli import main

LINE = json.dumps(SCENARIO)


@pytest.fixture
def decide(tmp_path, capsys):
    def run_decide(content):
        (tmp_path / "in.jsonl").write_bytes(
            content.encode() if isinstance(content, str) else content
        )
        status = main(["decide", str(tmp_path / "in.jsonl")])
        output, errors = capsys.readouterr()
        return status, [json.loads(line) for line in output.splitlines()], errors

    return run_decide


def test_decide_each_line_gets_policy_decision(decide):
    scenarios = [sample_scenario(np.random.default_rng(seed)) for seed in range(20)]
    lines = [
        json.dumps({**scenario, "seq": seq, "meta": {"clip": "é"}})
        for seq, scenario in enumerate(scenarios)
    ]
    status, answers, _ = decide("\n".join(lines))
    assert status == 0
    for seq, (scenario, answer) in enumerate(zip(scenarios, answers, strict=True)):
        expected = json.loads(json.dumps(load_spl_policy().decide(Situation(**scenario))._asdict()))
        assert answer == {"v": 1, "type": "decision", "action": "kick", "seq": seq, **expected}


def test_decide_bom_and_crlf_give_same_answers(decide):
    assert decide(f"\ufeff{LINE}\r\n\r\n  {LINE} \r\n\r\n") == decide(f"{LINE}\n{LINE}")


def test_decide_invalid_line_gets_error_at_its_index(decide):
    bad = ['{"pose": [0, 0, 0], "ball": [NaN, 0]}', "{", "[" * 5000, '{"ball": ' + "9" * 5000 + "}"]
    status, answers, errors = decide("\n".join([LINE, *bad, LINE]))
    assert status == 1
    assert [answer["type"] for answer in answers] == ["decision", *["error"] * 4, "decision"]
    assert "line 2: ball must be finite" in errors
    assert "line 3: not JSON" in errors


@pytest.mark.parametrize("encoding", ["utf-16", "utf-16-le", "cp1252"])
def test_decide_other_encoding_gives_same_answers(decide, encoding):
    text = json.dumps({**SCENARIO, "meta": "Zoë"}, ensure_ascii=False) + "\r\n"
    assert decide((text * 2).encode(encoding)) == decide(text * 2)


def test_decide_overlong_line_is_refused_after_earlier_answers(decide):
    status, answers, errors = decide(f"{LINE}\n[{LINE * 2000}")
    assert (status, len(answers)) == (1, 1)
    assert "line 2 is over 64 KB" in errors


def test_decide_error_in_later_chunk_names_its_line(decide):
    status, answers, errors = decide(f"{LINE}{' ' * 10_000}\n\n" * 20 + "{")
    assert (status, len(answers)) == (1, 21)
    assert "line 41: not JSON" in errors


@pytest.mark.slow
def test_decide_compiled_policy_gives_same_answers(decide, monkeypatch):
    scenarios = [sample_scenario(np.random.default_rng(seed)) for seed in range(300)]
    scenarios[5]["ball"], scenarios[9]["seq"] = None, 7
    text = "\n".join(map(json.dumps, scenarios)).replace("\n", "\n{\n", 1)
    _, expected, _ = decide(text)
    for name in ("MIN_LOAD_COUNT", "MIN_COMPILE_COUNT"):
        monkeypatch.setattr(f"tilekick.api.decide.{name}", 100)
    _, answers, _ = decide(text)
    assert answers != expected  # They differ in rounding, so the kernel ran.
    for answer, single in zip(answers, expected, strict=True):
        assert answer == {key: pytest.approx(value, abs=1e-6) for key, value in single.items()}


@pytest.mark.slow
def test_decide_builtin_opponent_answers_with_profile_kicks(tmp_path):
    (path := tmp_path / "in.jsonl").write_text(LINE)
    answer = json.loads(run_cli("decide", path, "--policy", "shoot", "--profile", "hsl_small"))
    assert answer["kick"] in tilekick.load_profile("hsl_small").kicks
    assert answer["value"] is None
    expected = tilekick.decide(tilekick.load_opponent("shoot", "hsl_small"), SCENARIO)
    assert answer == json.loads(json.dumps(expected))
    assert tilekick.decide("shoot", SCENARIO)["kick"] in tilekick.load_profile().kicks
    assert "did you mean rated" in run_cli_expecting_error("decide", path, "--policy", "ratde")
    assert "has its own" in run_cli_expecting_error("decide", path, "--profile", "spl7")


def test_decide_batch_equals_decide_and_names_invalid_index():
    situations = [SCENARIO, {**SCENARIO, "ball": None}, {**SCENARIO, "t": 3, "score": np.ones(2)}]
    expected = [tilekick.decide("spl", situation) for situation in situations]
    assert tilekick.decide_batch(load_spl_policy(), iter(situations)) == expected
    with pytest.raises(tilekick.UserError, match=r"situations\[3\]: pose is missing"):
        tilekick.decide_batch("spl", [*situations, {"ball": [0, 0]}])
    with pytest.raises(tilekick.UserError, match="must be a list of mappings"):
        tilekick.decide_batch("spl", SCENARIO)


def test_decide_large_file_shows_progress(decide, monkeypatch):
    monkeypatch.setattr("tilekick.console.MIN_PROGRESS_BYTES", 0)
    _, answers, errors = decide(f"{LINE}{' ' * 10_000}\n" * 30)
    assert len(answers) == 30
    assert "Deciding, KB: " in errors


def test_decide_pipe_answers_before_next_request():
    command = [sys.executable, "-m", "tilekick", "decide", "-"]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as run:
        for _ in range(2):
            print(LINE, file=run.stdin, flush=True)
            assert json.loads(run.stdout.readline())["action"] == "kick"


def test_decide_function_accepts_numpy_and_validates_input():
    arrays = {key: np.array(value) for key, value in SCENARIO.items()}
    scalars = {
        **SCENARIO,
        "ball": [np.float32(1), np.float64(0.5)],
        "opponents": list(arrays["opponents"]),
    }
    expected = tilekick.decide(load_spl_policy(), SCENARIO)
    assert (
        tilekick.decide(load_spl_policy(), **arrays)
        == tilekick.decide(load_spl_policy(), scalars)
        == expected
    )
    with pytest.raises(tilekick.UserError, match="ball must be finite and in metres"):
        tilekick.decide(load_spl_policy(), SCENARIO, ball=np.array([1000, 500]))
    with pytest.raises(tilekick.UserError, match="load_policy"):
        tilekick.decide("mine.policy", SCENARIO)


def test_public_names_exist_and_are_imported_lazily():
    assert all(callable(getattr(tilekick, name)) for name in tilekick.__all__)
    assert doctest.testmod(tilekick).failed == 0
    script = "import sys, tilekick; sys.exit('numpy' in sys.modules or 'zmq' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", script]).returncode == 0
