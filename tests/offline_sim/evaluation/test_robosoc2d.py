import cmath
import dataclasses
import json

import numpy as np
import pytest

from offline_sim.evaluation.robosoc2d_world import play_robosoc2d_match
from strategy.profile_io import load_profile
from strategy.situation import SET_PLAYS
from tests.support.cli import run_cli

pytestmark = [pytest.mark.slow, pytest.mark.timeout(method="thread", timeout=600)]


def build_profile(match_seconds, players=4):
    profile = load_profile("robosoc2d")
    return dataclasses.replace(
        profile,
        rules=dataclasses.replace(profile.rules, match_seconds=match_seconds),
        team=dataclasses.replace(profile.team, players=players),
    )


def hold(situation):
    return None


def kick_at_goal_centre(situation):
    return {"kick": "full", "direction": cmath.phase(4.5 - complex(*situation["ball"]))}


def record_situations(situations):
    return lambda situation: situations.append(situation) or kick_at_goal_centre(situation)


def test_match_with_the_same_seed_repeats_its_situations():
    first, second, other = [], [], []
    for situations, seed in ((first, 1), (second, 1), (other, 2)):
        play_robosoc2d_match(
            record_situations(situations), kick_at_goal_centre, seed, build_profile(120)
        )
    assert first == second != other


@pytest.mark.parametrize("team", [0, 1])
def test_match_on_either_side_reports_time_and_score_in_the_teams_frame(team):
    situations, strategies = [], [hold, hold]
    strategies[team] = record_situations(situations)
    goals = play_robosoc2d_match(*strategies, seed=0)
    times = [situation["t"] for situation in situations]
    assert times == sorted(times)
    assert times[-1] < 1200
    assert goals[team] > goals[1 - team]
    assert goals[team] - situations[-1]["score"][0] in (0, 1)
    halves = [[item for item in situations if (item["t"] < 600) == first] for first in (1, 0)]
    for half in halves:
        assert half[-1]["score"][0] > half[0]["score"][0]
        assert np.mean([max(item["opponents"])[0] for item in half]) > 4  # Their keeper.
    for situation in situations:
        assert (len(situation["teammates"]), len(situation["opponents"])) == (3, 4)
        assert situation["set_play"] in (None, *SET_PLAYS)


@pytest.mark.parametrize("players", [1, 4, 7])
def test_match_with_many_restarts_finishes(players):
    set_plays = []

    def kick_out(situation):
        set_plays.append(situation["set_play"])
        return {"kick": "full", "direction": 0.9 if len(set_plays) % 2 else -0.9}

    play_robosoc2d_match(kick_out, kick_out, 0, build_profile(600, players))
    assert set_plays.count("kick_in") > 10


@pytest.mark.parametrize("error", [ZeroDivisionError, KeyboardInterrupt])
def test_match_with_a_raising_strategy_raises_its_error(error):
    def fail(situation):
        raise error

    with pytest.raises(error):
        play_robosoc2d_match(fail, hold, 0)


def test_match_with_an_adjustable_kick_plays_the_requested_range():
    profile = build_profile(120)
    adjustable = dataclasses.replace(profile.kicks["full"], range_m=(1.4, 5.625))
    profile = dataclasses.replace(profile, kicks=profile.kicks | {"adjustable": adjustable})

    def record_balls(**decision):
        balls = []

        def kick_ahead(situation):
            balls.append(situation["ball"])
            return {"direction": 0.3, **decision}

        play_robosoc2d_match(kick_ahead, hold, 0, profile)
        return np.array(balls[:3])

    medium = record_balls(kick="medium")
    assert record_balls(kick="adjustable", range=2.8) == pytest.approx(medium)
    assert record_balls(kick="adjustable") != pytest.approx(medium)


def test_evaluate_in_robosoc2d_plays_builtin_opponents():
    arguments = ["--profile=robosoc2d", "--world=robosoc2d", "--matches=6", "--json"]
    [row] = json.loads(run_cli("evaluate", "objective", "--against=random", *arguments))
    assert (row["world"], row["matches"]) == ("robosoc2d", 6)
    assert row["goals_for"] > row["goals_against"]
