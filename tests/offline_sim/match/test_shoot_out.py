"""The shoot-out that settles a drawn match."""

from dataclasses import replace

import numpy as np
import pytest

from offline_sim.agents.registry import build_baseline_agent
from offline_sim.evaluation.worlds import NOMINAL_WORLD
from offline_sim.held_out.registry import HELD_OUT_WORLDS
from offline_sim.match.setup import apply_tie_break_rule, create_matches, generate_match_seeds
from offline_sim.match.shoot_out import read_shoot_out_result
from offline_sim.match.state import HOME, PENALTY, REMOVED
from strategy.profile import Rules, Team
from strategy.profile_io import load_profile
from tests.offline_sim.match.scenarios import (
    NOISELESS,
    advance_until,
    build_match,
    place_fallen_robot,
    start_roll,
)

pytestmark = pytest.mark.slow

PROFILE = replace(NOISELESS, rules=Rules("two_touch", tie_break="shoot_out"))
# From the penalty mark: a goal, a save, a post, a wide shot, a short kick and no kick.
DISPLACEMENTS = {"g": 2.6 + 1j, "s": 3, "p": 1.95 + 1.2j, "w": 2 + 2j, "k": 0.3, "n": 0}


def start_shoot_out(profile=PROFILE, seed=0):
    match = build_match(profile, seed=seed)
    match.state["world"]["match_steps"] = 1
    match.state["teams"]["dive_reach"] = 0
    match.advance(1)
    return match


def play_attempts(attempts, seed=0):
    """Play one attempt per letter. Return the match, and the team that took the first."""
    match = start_shoot_out(seed=seed)
    shoot_out = match.state["shoot_out"]
    first_team = int(shoot_out["team"])
    for count, letter in enumerate(attempts):
        assert not match.over
        team = int(shoot_out["team"])
        sign = 1 - 2 * team
        place_fallen_robot(match, 5 * (1 - team), 4.5 * sign)
        if DISPLACEMENTS[letter]:
            start_roll(match, DISPLACEMENTS[letter] * sign, 5 * team + 4)
        advance_until(match, lambda count=count: shoot_out["attempt_count"] > count)
    return match, first_team


@pytest.mark.parametrize(
    ("attempts", "expected_goals", "first_team_wins"),
    [
        ("gwgw", (2, 0), True),
        ("wgwg", (0, 2), False),
        ("gggwg", (3, 1), True),
        ("wgggw", (1, 2), False),
        ("gggggw", (3, 2), True),
        ("gggggggs", (4, 3), True),
        ("nnnnnnps", (0, 0), False),
        ("kkkkkkpw", (0, 0), True),
        ("kkkkkkggkw", (1, 1), False),
        ("kkkkkkkn", (0, 0), True),
    ],
)
def test_shoot_out_scripted_attempts_ends_when_decided(attempts, expected_goals, first_team_wins):
    match, first_team = play_attempts(attempts)
    goals, winner = match.shoot_out
    assert match.over
    assert match.goals == (0, 0)
    assert (goals[first_team], goals[1 - first_team]) == expected_goals
    assert (winner == first_team) == first_team_wins


def test_shoot_out_level_after_six_rounds_tosses_coin():
    assert {play_attempts("g" * 12, seed)[0].shoot_out.winner for seed in range(8)} == {0, 1}


@pytest.mark.parametrize(
    ("rule", "distance", "seconds"),
    [("kick_off", 1.0, 30), ("two_touch", 0.35, 30), ("hsl", 0.35, 60)],
)
def test_attempt_start_places_only_taker_and_keeper(rule, distance, seconds):
    match = start_shoot_out(replace(PROFILE, rules=Rules(rule, tie_break="shoot_out")))
    bodies, sign = match.state["bodies"][:10], 1 - 2 * match.state["restart_team"]
    positions = np.sort(bodies["position"][bodies["state"] != REMOVED] * sign)
    assert positions == pytest.approx([3.2 - distance, 4.5])
    assert (match.state["restart"], match.shoot_out) == (PENALTY, None)
    assert match.state["world"]["match_steps"] - match.step == 10 * seconds


def test_match_with_winner_has_no_shoot_out():
    match = build_match(PROFILE)
    match.state["teams"]["goals"][HOME] = 1
    match.advance()
    assert (match.step, match.shoot_out) == (6000, None)


def test_create_matches_for_training_has_no_shoot_out():
    assert not create_matches(PROFILE, [0])["world"]["has_shoot_out"].any()


@pytest.mark.parametrize("world", [NOMINAL_WORLD, HELD_OUT_WORLDS[-1]], ids=lambda w: w.name)
@pytest.mark.parametrize(
    "profile",
    [*map(load_profile, ["spl", "spl7", "naoqi", "hsl_small", "hsl_middle"]),
     replace(NOISELESS, name="lone", team=Team(1))],
    ids=lambda profile: profile.name,
)  # fmt: skip
def test_drawn_matches_equal_agents_are_settled_fairly(world, profile):
    rules = replace(profile.rules, match_seconds=30, tie_break="shoot_out")
    profile = replace(profile, rules=rules)
    matches = create_matches(profile, generate_match_seeds(0, "test", 0, 200))
    apply_tie_break_rule(matches, profile)
    agent = build_baseline_agent("objective", profile)
    world.run_compiled_matches(matches, agent, agent)
    results = [read_shoot_out_result(match) for match in matches]
    is_draw = matches["teams"]["goals"] @ [1, -1] == 0
    assert [result is not None for result in results] == is_draw.tolist()
    winners = [result.winner for result in results if result]
    assert abs(np.mean(winners) - 0.5) < 1.8 / np.sqrt(len(winners))
    scoring_rate = matches["shoot_out"]["goals"].sum() / matches["shoot_out"]["attempt_count"].sum()
    assert scoring_rate > 0.3
