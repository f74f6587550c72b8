import doctest
import json
import socket
import textwrap

import numpy as np
import pytest

from offline_sim.agents import loading
from offline_sim.agents.python_functions import import_function
from offline_sim.agents.registry import OPPONENTS
from offline_sim.parallel import jobs
from offline_sim.streaming.controller_process import start_controller_process
from strategy.policy import Policy, PolicyConfig
from strategy.policy_io import load_policy, save_policy
from strategy.profile_io import load_profile
from strategy.support.errors import UserError
from tests.support.cli import run_cli, run_cli_expecting_error, write_short_profile
from tilekick.api import evaluate as evaluate_module
from tilekick.api.evaluate import evaluate

pytestmark = pytest.mark.slow

HARSH = {"range_m": 0.8, "range_sd_m": 1.5, "direction_sd_deg": 1.5}
STRATEGIES = """
    import math, threading, time
    import tilekick

    POLICY, BUSY = tilekick.load_policy("spl"), threading.Lock()

    def learned(situation):
        return tilekick.decide(POLICY, **situation)

    def by_heading(situation):
        x, y = situation["ball"]
        heading = math.atan2(-y, 4.8 - x) - math.radians(45)
        return {"kick": "turn_left", "heading": heading, "direction": 3.0}  # Wrongly believed.

    def at_goal(situation):
        direction = by_heading(situation)["heading"] + math.radians(45)
        return {"kick": "turn_left", "direction": direction}

    def not_reentrant(situation):
        assert BUSY.acquire(blocking=False), "called from two threads at once"
        time.sleep(0.0002)
        BUSY.release()
        return at_goal(situation)

    holding = lambda situation: None
    misspelled_kick = lambda situation: {"kick": "forwrd", "direction": 0}
    nan_direction = lambda situation: {"kick": "forward", "direction": math.nan}
    in_degrees = lambda situation: {"kick": "forward", "direction": 90}
    printing = lambda situation: print(situation) or at_goal(situation)
    kick_name_only = lambda situation: "forward"
    raising = lambda situation: 1 / 0
"""


@pytest.fixture(autouse=True)
def _working_directory(tmp_path, monkeypatch):
    (tmp_path / "mine.py").write_text(textwrap.dedent(STRATEGIES))
    (tmp_path / "spl.policy").touch()
    monkeypatch.chdir(tmp_path)
    monkeypatch.syspath_prepend(tmp_path / "nothing")  # So that sys.path is restored.


@pytest.fixture(scope="module")
def endpoint():
    with start_controller_process() as launched:
        yield launched.endpoint


def run_evaluate(*arguments, matches=8):
    return json.loads(
        run_cli("evaluate", *arguments, "--matches", matches, "--world=nominal", "--json")
    )


def get_figures(*arguments, **keywords):
    rows = run_evaluate(*arguments, **keywords)
    return [
        {key: row[key] for key in row.keys() - {"strategy", "against", "worlds"}} for row in rows
    ]


def test_evaluate_by_default_plays_spl_against_every_opponent():
    rows = run_evaluate()
    assert [(row["strategy"], row["against"]) for row in rows] == [("spl", o) for o in OPPONENTS]
    for row in rows:
        assert row["matches"] == row["won"] + row["drawn"] + row["lost"] == 8
        assert row["difference"] == pytest.approx(row["goals_for"] - row["goals_against"])
        for key in ("goals_for", "goals_against", "difference"):
            assert row[f"{key}_interval"][0] <= row[key] < row[f"{key}_interval"][1]


def test_evaluate_table_shows_the_json_figures():
    [row] = run_evaluate("--against", "shoot")
    text = run_cli("evaluate", "--against", "shoot", "--matches", 8, "--world=nominal")
    [line] = [line.split() for line in text.splitlines() if "shoot" in line]
    assert line[2] == f"{row['goals_for']:.2f}"
    assert line[-1] == f"{row['won']}-{row['drawn']}-{row['lost']}"
    assert "In the profile spl:" in text


@pytest.mark.parametrize("strategy", ["spl", "mine:not_reentrant"])
def test_evaluate_on_any_cores_depends_on_the_seed_alone(strategy, monkeypatch):
    arguments = [strategy, "--against", "random"]
    first = run_evaluate(*arguments, "--cores", 1, matches=10)
    assert run_evaluate(*arguments, "--cores", 3, matches=10) == first
    assert run_evaluate(*arguments, "--seed", 1, matches=10) != first
    monkeypatch.setattr(jobs, "MAX_SUBMITTED_JOBS", 2)
    assert run_evaluate(*arguments, "--against", "shoot", matches=10)[:1] == first


def test_policy_as_file_function_or_endpoint_plays_alike(endpoint):
    save_policy(load_policy(), "saved.policy")
    # Compiled and in Python it makes the same choices, but rounding makes the matches diverge.
    for forms in (["spl", "saved.policy"], ["mine:learned", endpoint]):
        one, other = (get_figures(form, "--against", "random", matches=4) for form in forms)
        assert one == other
        assert one[0]["difference"] > 0
        one, other = get_figures("random", *(f"--against={form}" for form in forms), matches=4)
        assert one == other
        assert one["difference"] < 0


def test_function_returning_heading_or_none_is_accepted():
    [aimed] = get_figures("mine:at_goal", "--against", "mine:holding", matches=2)
    assert aimed["goals_for"] > aimed["goals_against"] == 0
    assert get_figures("mine:by_heading", "--against", "mine:holding", matches=2) == [aimed]


@pytest.mark.parametrize(
    ("file", "name"),
    [
        ("strategy.py", "strategy"),
        ("our team/kick-choice.py", "our team/kick-choice.py"),
        ("ours/kicks.py", "ours.kicks"),
    ],
)
def test_import_function_from_any_location_finds_it(file, name, tmp_path):
    (tmp_path / file).parent.mkdir(exist_ok=True)
    (tmp_path / file).write_text(textwrap.dedent(STRATEGIES))
    arguments = ["--against", "random", "--profile", write_short_profile(tmp_path, 300)]
    assert get_figures(f"{name}:at_goal", *arguments) == get_figures("mine:at_goal", *arguments)


def test_evaluate_with_short_matches_reports_goals_per_ten_minutes(tmp_path):
    arguments = ["shoot", "--against", "random"]
    [full_length] = run_evaluate(*arguments, matches=100)
    [half_length] = run_evaluate(
        *arguments, "--profile", write_short_profile(tmp_path, 300), matches=200
    )
    assert half_length["goals_for"] == pytest.approx(full_length["goals_for"], rel=0.3)


def test_evaluate_with_a_policy_on_either_side_uses_its_profile(tmp_path):
    config = PolicyConfig(load_profile(write_short_profile(tmp_path)))
    save_policy(Policy(config, np.zeros(config.tiling.size)), "short.policy")
    for arguments in (["short.policy", "--against=shoot"], ["shoot", "--against=short.policy"]):
        assert "In the profile short:" in run_cli("evaluate", *arguments, "--matches", 2)


def test_evaluate_with_a_controller_uses_its_profile_or_asks_for_it(tmp_path):
    arguments = ["--against=shoot", "--matches", 2]
    with start_controller_process("--policy=naoqi") as launched:
        assert "In the profile naoqi:" in run_cli("evaluate", launched.endpoint, *arguments)
    config = PolicyConfig(load_profile(profile := write_short_profile(tmp_path)))
    save_policy(Policy(config, np.zeros(config.tiling.size)), tmp_path / "short.policy")
    with start_controller_process("--policy", tmp_path / "short.policy") as launched:
        assert "short; give it with --profile" in run_cli_expecting_error(
            "evaluate", launched.endpoint, *arguments
        )
        assert len(run_evaluate(launched.endpoint, "--against=shoot", "--profile", profile)) == 1


def test_evaluate_with_a_printing_function_keeps_stdout_clean():
    arguments = ["--against", "shoot"]
    assert get_figures("mine:printing", *arguments, matches=2) == get_figures(
        "mine:at_goal", *arguments, matches=2
    )


def test_league_plays_each_pair_once_and_ranks_them():
    arguments = ["--league", "--against=random", "--against=shoot", "--against=spl"]
    pairs = [(row["strategy"], row["against"]) for row in run_evaluate(*arguments)]
    assert pairs == [("spl", "random"), ("spl", "shoot"), ("random", "shoot")]
    table = run_cli("evaluate", *arguments, "--matches", 30, "--world=nominal").partition("League")[
        2
    ]
    assert [line.split()[0] for line in table.splitlines()[2:5]] == ["spl", "shoot", "random"]


def test_comparison_reports_only_significant_differences():
    first, second = run_evaluate("--compare", "random", "--against", "shoot", matches=20)
    assert first["comparison"]["real"]
    assert first["comparison"]["gain"] == pytest.approx(first["difference"] - second["difference"])
    arguments = ["--against", "shoot", "--matches", 20, "--world=nominal"]
    assert "random is worse than spl" in run_cli(
        "evaluate", "random", "--compare", "spl", *arguments
    )
    assert "do not tell spl from spl" in run_cli("evaluate", "--compare", "spl", *arguments)


def test_harsh_option_equals_a_harsh_profile_unknown_to_policies(tmp_path):
    profile = load_profile()
    lines = [f"{key} = {2 * value}" for key, value in vars(profile.noise).items()]
    for name, kick in profile.kicks.items():
        lines += [f"[kicks.{name}]", f"stance_m = {list(kick.stance_m)}"]
        numbers = {key: value for key, value in vars(kick).items() if type(value) in (int, float)}
        lines += [f"{key} = {value * HARSH.get(key, 1)}" for key, value in numbers.items()]
    (tmp_path / "harsh.toml").write_text("\n".join(['extends = "spl"', "[noise]", *lines]))
    harsh = run_evaluate("--against=spl", "--harsh")
    assert (
        harsh
        == run_evaluate("--against=spl", "--profile=harsh.toml")
        != run_evaluate("--against=spl")
    )


def test_evaluate_function_with_objects_matches_the_command():
    at_goal = import_function("mine:at_goal")
    evaluation = evaluate(
        load_policy(), [at_goal, "shoot", "shoot"], matches=4, seed=3, worlds="nominal"
    )
    assert (evaluation.profile, evaluation.comparison) == (load_profile(), None)
    rows = run_evaluate("--against=mine:at_goal", "--against=shoot", "--seed=3", matches=4)
    rows[0]["against"] = "at_goal"
    for row in rows:
        del row["world"], row["worlds"]
    assert json.loads(json.dumps([score._asdict() for score in evaluation.scores])) == rows
    assert evaluate("spl", "shoot", compare="random", matches=10).comparison.real
    assert doctest.testmod(evaluate_module) == (0, 2)


@pytest.mark.parametrize(
    ("keywords", "cause"),
    [
        ({"against": []}, "at least one opponent"),
        ({"strategy": 3}, "a strategy is a name"),
        ({"matches": 10.5}, "takes 2 to"),
        ({"worlds": "nominl"}, "did you mean nominal?"),
        ({"worlds": []}, "at least one world"),
        ({"seed": -1}, "a seed is a whole number"),
        ({"league": True, "compare": "shoot"}, "not both"),
    ],
)
def test_evaluate_function_with_bad_arguments_names_the_cause(keywords, cause):
    with pytest.raises(UserError, match=cause):
        evaluate(**keywords)


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["shot"], "did you mean shoot?"),
        (["gone.policy"], "gone.policy is no opponent, policy or file"),
        (["mine.py"], "as in mine.py:choose"),
        (["127.0.0.1:7455"], "did you mean tcp://127.0.0.1:7455?"),
        (["nonsense://here"], "is not an endpoint"),
        (["absent:choose"], "No module named 'absent'"),
        (["absent.py:choose"], "there is no file absent.py"),
        (["mine:absent"], "there is no absent in mine"),
        (["mine:POLICY"], "is not a function"),
        (["mine:misspelled_kick"], "did you mean forward?"),
        (["mine:nan_direction"], "finite direction"),
        (["mine:in_degrees"], "in radians, not 90"),
        (["--profile", "spl.policy"], "is a policy"),
        (["mine:kick_name_only"], "must answer with a kick"),
        (["--profile", "naoqi"], "lacks the policy's kicks"),
        (["--compare", "shoot"], "at least 10 matches"),
        (["--cores", "1", "--scheduler", "tcp://127.0.0.1:1"], "cores or a scheduler, not both"),
    ],
)
def test_evaluate_command_with_bad_arguments_names_the_cause(arguments, cause):
    assert cause in run_cli_expecting_error(
        "evaluate", *arguments, "--against", "shoot", "--matches", 2
    )


def test_evaluate_with_a_raising_function_keeps_its_traceback():
    with pytest.raises(ZeroDivisionError):
        run_evaluate("mine:raising")


def test_evaluate_with_a_silent_endpoint_names_it(monkeypatch):
    monkeypatch.setattr(loading, "REPLY_TIMEOUT_S", 0.2)
    with socket.create_server(("127.0.0.1", 0)) as silent:
        address = f"tcp://127.0.0.1:{silent.getsockname()[1]}"
        assert f"no controller answers at {address}" in run_cli_expecting_error("evaluate", address)
