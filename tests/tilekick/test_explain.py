import json
import math
import re
from itertools import combinations
from pathlib import Path

import numpy as np
import pytest
from matplotlib.collections import PolyCollection
from matplotlib.image import imread

from offline_sim.analysis.explanation import explain_decision, format_kick
from offline_sim.visualization import maps
from offline_sim.visualization.decision_plot import draw_explanation
from offline_sim.visualization.sweeps import (
    build_sweep_variables,
    draw_sweep,
    get_best_value_per_kick,
)
from offline_sim.visualization.viewer.log_recorder import record_logs
from strategy.policy import Policy, PolicyConfig
from strategy.policy_io import save_policy
from strategy.profile_io import load_profile
from strategy.situation import Situation
from tests.bridge.recording import create_logging_harness
from tests.bridge.support import SCENARIO, load_spl_policy
from tests.offline_sim.analysis.logs import (
    INCIDENT_HOLDS,
    close_log,
    create_adjustable_policy,
    write_incident_log,
)
from tests.support.cli import run_cli, run_cli_expecting_error

SITUATION = Situation(**SCENARIO)


@pytest.fixture(autouse=True)
def _change_to_tmp_path(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def explain_as_text(*arguments):
    return run_cli("explain", *arguments, "--no-picture")


def test_explain_flags_json_file_and_line_print_same_text():
    scenario = SCENARIO | {"pose": [0.8, 0.5, math.pi / 2]}
    others = [[f"--{key[:-1]}", *at] for key in ("teammates", "opponents") for at in scenario[key]]
    typed = explain_as_text(
        "--ball", 1, 0.5, "--pose", 0.8, 0.5, 90, *(w for item in others for w in item)
    )
    decision = load_spl_policy().decide(Situation(**scenario))
    assert typed.startswith(format_kick(decision._asdict(), load_spl_policy().profile))
    Path("one.json").write_text(json.dumps(scenario, indent=2), "utf-8-sig")
    Path("many.jsonl").write_text(f"{json.dumps(SCENARIO)}\n{json.dumps(scenario)}\n")
    assert (
        explain_as_text(json.dumps(scenario))
        == explain_as_text("one.json")
        == explain_as_text("many.jsonl", "--line=2")
        == typed
    )
    assert "choose with --line" in run_cli_expecting_error("explain", "many.jsonl")


def test_explain_active_guard_is_named():
    assert re.search(r"own goal: \d+ of", explain_as_text("--ball", -4, 0))
    assert re.search(r"out: \d+ of", explain_as_text("--ball", 0, 2.9))
    assert "forbidden goal" not in explain_as_text("--ball", 3.5, 0)
    assert "forbidden goal" in explain_as_text("--ball", 3.5, 0, "--indirect")
    only_long = explain_as_text(json.dumps(SCENARIO | {"kicks": ["long"]}))
    assert only_long.startswith("long at")
    assert "not allowed now" in only_long


def test_explain_log_time_in_plan_shows_sent_decision():
    path = write_incident_log(Path("logs"))
    history = record_logs([path])
    for plan in history.plans:
        decision = plan.decision
        label = format_kick(decision, history.profile)
        expected = f"plan was: {label}: {decision['intent']}, value {decision['value']:+z.3f}"
        for seconds in (plan.start, (plan.start + plan.end) / 2 - 0.001):
            assert expected in explain_as_text("logs", "--at", f"{seconds:.3f}").splitlines()[0]
    assert expected in explain_as_text("logs")
    assert "the other policy would choose" in explain_as_text("logs", "--policy", "naoqi")
    assert "it ends at" in run_cli_expecting_error("explain", "logs", "--at", "9:00")


def test_explain_log_time_in_hold_names_its_reason():
    history = record_logs([write_incident_log(Path("logs"))])
    holds = [interval for interval in history.intervals if interval.plan_index is None]
    texts = [explain_as_text("logs", "--at", interval.start) for interval in holds]
    assert [re.search(r"held \((\w+)\)", text)[1] for text in texts] == INCIDENT_HOLDS
    outage = explain_as_text("logs", "--at", "0:06")
    assert "Localization is silent" in outage
    assert "The last situation that it knew was at 0:01.0" in outage


def test_explain_log_hold_without_situation_and_request_are_explained():
    harness = create_logging_harness(Path("logs"))
    harness.send("game", playing=True)
    harness.localize(ball=None)
    harness.now += 1
    harness.send("decide", **SCENARIO)
    close_log(harness, Path("logs"))
    assert "held (no_ball)" in run_cli("explain", "logs", "--at", 0.1)
    assert not any(Path().glob("*.png"))
    assert explain_as_text("logs", "--at", 1).endswith(explain_as_text(json.dumps(SCENARIO)))


def test_explain_default_prints_reasons_and_groups_on_request():
    text = explain_as_text("--ball", 1, 1, "--opponent", 2, 1)
    assert re.search(r"Why it beat .*\n  \+0\.\d+  .*: .+ against ", text)
    assert "group of tiles" not in text
    assert "group of tiles" in explain_as_text("--ball", 1, 1, "--groups")
    assert "rolling" not in text
    assert "where the robot will reach it" in explain_as_text(
        json.dumps(SCENARIO | {"ball_velocity": [1, 0]})
    )


def test_explain_set_play_applies_profile_rule():
    assert "Play: our kick off; a goal would not count." in explain_as_text(
        "--ball", 0, 0, "--set-play", "kick_off"
    )
    assert "Play: our penalty." in explain_as_text("--ball", 3.2, 0, "--set-play", "penalty")
    assert "Play:" not in explain_as_text("--ball", 0, 0)


def test_explain_log_time_on_approach_names_logged_preview():
    harness = create_logging_harness(Path("logs"), policy=create_adjustable_policy())
    harness.send("game", playing=True)
    preview = harness.localize(pose=[-3, 0, 0])["preview"]
    harness.now += 0.3
    close_log(harness, Path("logs"))
    label = format_kick(preview, create_adjustable_policy().profile)
    assert f"the kick to approach, was {label}" in explain_as_text("logs", "--at", 0.2)


def test_explain_read_only_output_is_refused():
    Path("why.png").write_text("mine")
    Path("why.png").chmod(0o444)
    assert "read-only" in run_cli_expecting_error("explain", "--ball", 1, 1, "--out", "why.png")
    assert Path("why.png").read_text() == "mine"


def test_draw_explanation_colors_allowed_actions_by_value():
    explanation = explain_decision(load_spl_policy(), SITUATION)
    pitch = draw_explanation(explanation).axes[0]
    allowed, removed = (item for item in pitch.collections if isinstance(item, PolyCollection))
    safe = explanation.evaluation.penalties == 0
    assert list(allowed.get_array()) == sorted(explanation.evaluation.values[safe])
    assert len(removed.get_paths()) == np.count_nonzero(~safe) > 0
    assert [text.get_text() for text in pitch.texts[-5:]] == list("12345")
    for first, second in combinations(pitch.texts[-5:], 2):
        assert math.dist(first.get_position(), second.get_position()) > 0.2


@pytest.mark.parametrize("name", build_sweep_variables(load_spl_policy(), SITUATION))
def test_draw_sweep_follows_greedy_choice(name):
    variable = build_sweep_variables(load_spl_policy(), SITUATION)[name]
    unchanged = load_spl_policy().decide(variable.apply(variable.current))
    assert unchanged.value == pytest.approx(load_spl_policy().decide(SITUATION).value)
    choice = (
        draw_sweep(load_spl_policy(), explain_decision(load_spl_policy(), SITUATION), name)
        .axes[0]
        .lines[0]
    )
    for step, value in choice.get_xydata()[::20].tolist():
        assert value == load_spl_policy().decide(variable.apply(step)).value


def test_best_value_per_kick_adjustable_kicks_matches_ranking():
    explanation = explain_decision(create_adjustable_policy(), SITUATION)
    evaluation, ranking = explanation.evaluation, explanation.ranked_actions
    values = get_best_value_per_kick(evaluation)
    assert list(values[evaluation.actions.kick[ranking]]) == list(evaluation.values[ranking])


def test_decision_grid_holds_decision_per_ball_position(monkeypatch):
    monkeypatch.setattr(maps, "COLUMN_COUNT", 9)
    positions, decisions = maps.compute_decision_grid(load_spl_policy(), SITUATION)
    assert (positions[0, 0], positions[-1, -1]) == pytest.approx((-4 - 2.5j, 4 + 2.5j))
    corner = SITUATION._replace(ball=(4, 2.5), pose=(3.8, 2.5, 0))
    assert decisions[-1].target == pytest.approx(load_spl_policy().decide(corner).target)


@pytest.mark.slow
@pytest.mark.parametrize("kicks", [1, 20])
def test_explain_any_kick_count_draws_every_view_to_new_file(kicks, monkeypatch):
    monkeypatch.setattr(maps, "COLUMN_COUNT", 12)
    kick = "direction_sd_deg = 8\nrange_m = 1\nrange_sd_m = 0.2\nseconds = 1\ndirection_deg = "
    Path("lab.toml").write_text("".join(f"[kicks.k{n}]\n{kick}{5 * n}\n" for n in range(kicks)))
    config = PolicyConfig(load_profile("lab.toml"))
    save_policy(Policy(config, np.random.default_rng(0).normal(0, 0.01, config.tiling.size)), "p")
    kinds = [[], ["--groups"], ["--map"], ["--vary", next(iter(config.tiling.axes))]]
    for number, kind in enumerate(kinds, 1):
        assert f"explain-{number}.png" in run_cli("explain", "--ball", 1, 1, "--policy=p", *kind)
        assert imread(f"explain-{number}.png").std() > 0.05


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ([], "say where the ball is"),
        (["--ball", 2500, 1000], ": ball must"),
        (["--ball", "nan", 0], ": ball must"),
        (["lab.policy", "--ball", 0, 0], "--policy lab.policy"),
        (['{"pose": [0, 0, 0], "ball": [0, 0], "oponents": []}'], "oponents"),
        (['{"pose": [0, 0, 0], "ball": null}'], "holds, as no_ball"),
        (["{ball"], "not JSON"),
        (["--vary", "headng"], "did you mean heading"),
        (["--ball", 0, 0, "--at", 5], "--at goes with a log"),
        (["--ball", 0, 0, "--out", "my.policy"], "must end in one of .png"),
    ],
)
def test_explain_bad_input_is_named(arguments, message):
    assert re.search(message, run_cli_expecting_error("explain", *arguments))
    assert not any(Path().iterdir())


def test_explain_file_with_builtin_policy_name_is_read():
    assert "--policy spl" in run_cli_expecting_error("explain", "spl")
    Path("spl").write_text(situation := '{"pose": [0, 0, 0], "ball": [0.2, 0]}')
    assert run_cli("explain", "spl", "--no-picture") == run_cli(
        "explain", situation, "--no-picture"
    )


def test_explain_missing_log_is_named(tmp_path):
    assert "does not exist" in run_cli_expecting_error("explain", tmp_path / "log", "--at", "0:20")
