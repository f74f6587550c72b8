import json
import math

import pytest

from offline_sim.evaluation.evaluator import plan_worlds
from offline_sim.evaluation.statistics import Score
from offline_sim.held_out.registry import HELD_OUT_WORLDS
from tests.support.cli import run_cli, write_short_profile
from tilekick.api.evaluate import evaluate

WORLD_NAMES = ["nominal", *(world.name for world in HELD_OUT_WORLDS)]
ARGUMENTS = ["evaluate", "objective", "--against=shoot", "--matches=12"]


def get_match_counts(names, matches):
    return {world.name: count for world, count in plan_worlds(names, matches).items()}


@pytest.fixture(scope="module")
def default_row():
    [row] = json.loads(run_cli(*ARGUMENTS, "--json"))
    return row


@pytest.mark.parametrize(("matches", "expected"), [(400, 100), (12, 10), (2, 2)])
def test_plan_worlds_by_default_plays_fewer_held_out_matches(matches, expected):
    counts = get_match_counts(None, matches)
    assert counts == dict.fromkeys(WORLD_NAMES, expected) | {"nominal": matches}


def test_plan_worlds_with_names_plays_every_match_in_each_once():
    counts = get_match_counts(["held-out", WORLD_NAMES[1], "nominal"], 400)
    assert counts == dict.fromkeys(WORLD_NAMES, 400)


@pytest.mark.slow
def test_json_by_default_has_the_nominal_row_and_all_worlds_worst_first(default_row):
    [nominal] = json.loads(run_cli(*ARGUMENTS, "--json", "--world=nominal"))
    assert {key: default_row[key] for key in Score._fields} == {
        key: nominal[key] for key in Score._fields
    }
    rows = default_row["worlds"]
    assert sorted(row["world"] for row in rows) == sorted(WORLD_NAMES)
    ratios = [row["ratio"] or (math.inf if row["goals_for"] else 0) for row in rows]
    assert ratios == sorted(ratios)
    assert len(set(ratios)) > 1


@pytest.mark.slow
def test_table_by_default_lists_the_worlds_worst_first(default_row):
    expected = [row["world"] for row in default_row["worlds"]]
    lines = [line.split() for line in run_cli(*ARGUMENTS).splitlines() if line.strip()]
    assert next(line for line in lines if line[0] == "objective")[2] == expected[0]
    assert [line[0] for line in lines if line[0] in WORLD_NAMES] == expected


@pytest.mark.slow
def test_evaluate_with_a_slow_opponent_body_favours_the_home_team(tmp_path):
    profile = write_short_profile(tmp_path, 600, "[opponent]\nspeed_m_s = 0.08\n")
    for world in evaluate("shoot", "shoot", profile=profile, matches=10).worlds:
        assert world.scores[0].goals_for > 2 * world.scores[0].goals_against, world.name
