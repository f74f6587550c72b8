"""The referee, against the SPL's rule books of 2019 and 2025 and the HSL's of 2026."""

from dataclasses import replace

import numpy as np
import pytest

from offline_sim.agents.registry import build_baseline_agent
from offline_sim.match.live import Match
from offline_sim.match.recording import record_states
from offline_sim.match.setup import create_matches
from offline_sim.match.state import (
    AWAY,
    CORNER,
    FREE_KICK,
    GOAL_KICK,
    HOME,
    KICK_IN,
    KICK_OFF,
    NO_INDEX,
    OPEN_PLAY,
    PENALTY,
    REMOVED,
    WALKING,
)
from strategy.profile import Field, Rules, Team, Walk
from strategy.profile_io import load_profile
from tests.offline_sim.match.scenarios import (
    NOISELESS,
    advance_until,
    advance_until_rest,
    build_match,
    execute_kick,
    place_fallen_robot,
    place_standing_robot,
    roll_ball,
    start_roll,
    start_set_play,
)

pytestmark = pytest.mark.slow

TAKER, TEAMMATE, OPPONENT = 1, 2, 6  # Field players.
SPL_2019 = NOISELESS
SPL_2025 = replace(NOISELESS, rules=Rules("two_touch"))
HSL = replace(NOISELESS, field=load_profile("hsl_small").field, rules=Rules("hsl"))


def get_restart(match):
    return match.state["restart"], match.state["restart_team"], match.state["ball"]


def may_score(match, robot):
    return match.get_situation(robot).may_score


def build_set_play(profile, kind, ball, robots=None, team=HOME):
    match = build_match(profile, ball, robots)
    start_set_play(match, kind, team, ball)
    return match


def deflect_ball(match, displacement, robot):
    """Roll the ball by `displacement` from TAKER's kick, grazing `robot` half a metre along."""
    direction = displacement / abs(displacement)
    radius = match.state["bodies"]["contact_radius"][robot]
    match.state["world"]["foot_roughness"], match.state["world"]["tangential_restitution"] = 0, 1
    place_fallen_robot(match, robot, match.state["ball"] + direction * (0.5 + 0.999j * radius))
    roll_ball(match, displacement)


@pytest.mark.parametrize("side", [1, -1])
@pytest.mark.parametrize("kicker", [TAKER, OPPONENT])
def test_goal_any_kicker_counts_and_conceding_team_kicks_off(side, kicker):
    match = build_match(ball=4 * side)
    roll_ball(match, side, kicker)
    assert match.goals == ((1, 0) if side == 1 else (0, 1))
    assert get_restart(match) == (KICK_OFF, AWAY if side == 1 else HOME, 0)


@pytest.mark.parametrize(("start", "direction"), [(4, 1), (4 + 2j, 1), (2.5j, 1j)])
def test_ball_touching_line_stays_in_play(start, direction):
    match = build_match(ball=start)
    roll_ball(match, 0.54 * direction)
    assert match.goals == (0, 0)
    assert get_restart(match) == (OPEN_PLAY, NO_INDEX, pytest.approx(start + 0.54 * direction))


@pytest.mark.parametrize(
    ("start", "displacement", "kicker", "expected"),
    [
        (1 + 2.05j, 2 + 2j, TAKER, (KICK_IN, AWAY, 2 + 3j)),
        (-2 - 2j, -2j, OPPONENT, (KICK_IN, HOME, -2 - 3j)),
        (4 + 2j, 1, TAKER, (GOAL_KICK, AWAY, 3.9 + 1.1j)),
        (-4 - 1j, -1, OPPONENT, (GOAL_KICK, HOME, -3.9 - 1.1j)),
        (4 - 2j, 1, OPPONENT, (CORNER, HOME, 4.5 - 3j)),
        (-4 + 2j, -1, TAKER, (CORNER, AWAY, -4.5 + 3j)),
        (4.5 + 2.99j, 9 + 9j, TAKER, (GOAL_KICK, AWAY, 3.9 + 1.1j)),  # Both lines in one step.
    ],
)
def test_ball_out_each_line_gives_its_restart(start, displacement, kicker, expected):
    match = build_match(SPL_2025, start)
    roll_ball(match, displacement, kicker)
    assert get_restart(match) == pytest.approx(expected)
    assert match.goals == (0, 0)


@pytest.mark.parametrize(
    ("profile", "expected"),
    [(SPL_2019, 3.2 + 1.1j), (HSL, 3.5 + 1.5j), (load_profile("hsl_middle"), 6 + 2j)],
)
def test_goal_kick_each_league_has_its_position(profile, expected):
    match = build_match(profile, profile.field.length_m / 2 + 2j)
    roll_ball(match, 1)
    assert get_restart(match) == (GOAL_KICK, AWAY, pytest.approx(expected))


def test_ball_out_after_deflection_is_against_deflecting_team():
    match = build_match(ball=2.2j)
    deflect_ball(match, 3j, OPPONENT)
    assert get_restart(match)[:2] == (KICK_IN, HOME)


def test_shot_at_post_rebounds():
    match = build_match(ball=3.5 + 0.8j)
    roll_ball(match, 4)
    assert match.goals == (0, 0)
    assert match.state["ball"].real < 4


def test_restart_position_occupied_moves_ball_clear():
    match = build_match(SPL_2025, 4 + 2j)
    place_fallen_robot(match, OPPONENT, 3.9 + 1.1j)
    roll_ball(match, 1)
    assert 0.17 < abs(match.state["ball"] - (3.9 + 1.1j)) < 0.3


def test_kick_in_untaken_keeps_opponents_away_until_timeout():
    match = build_set_play(SPL_2019, KICK_IN, 3j, {TAKER: 0.3 + 2.8j}, AWAY)
    match.advance(50)
    while match.step < 299:
        assert abs(match.state["bodies"]["position"][TAKER] - 3j) > 0.75
        match.advance(match.step + 1)
    assert match.state["restart"] == KICK_IN
    match.advance(306)
    assert match.state["restart"] == OPEN_PLAY


@pytest.mark.parametrize(
    "profile", [SPL_2019, load_profile("spl7"), replace(HSL, field=Field(circle_diameter_m=4))]
)
@pytest.mark.parametrize("seed", range(4))
def test_kick_off_untaken_keeps_defenders_outside_circle_for_ten_seconds(profile, seed):
    match = Match(profile, seed)
    match.enable_streaming(HOME)
    match.enable_streaming(AWAY)
    players, defenders = profile.team.players, 1 - match.state["restart_team"]
    positions = match.state["bodies"]["position"][defenders * players :][:players]
    match.advance(99)
    assert np.abs(positions).min() > profile.field.circle_diameter_m / 2
    assert (positions.real * (1 - 2 * defenders) < 0).all()
    advance_until(match, lambda: np.abs(positions).min() < 0.5, timeout_seconds=20)


def test_2019_kick_off_restricts_both_teams_until_ball_leaves_circle():
    match = build_set_play(SPL_2019, KICK_OFF, 0j)
    roll_ball(match, 0.79)
    assert not may_score(match, TEAMMATE)
    assert not may_score(match, OPPONENT)
    roll_ball(match, 0.02)
    assert may_score(match, TAKER)
    assert may_score(match, OPPONENT)


def test_2019_kick_off_shot_removes_kicker_and_replaces_ball():
    match = build_set_play(SPL_2019, KICK_OFF, 0j)
    roll_ball(match, 0.3j)
    roll_ball(match, 6)
    assert match.goals == (0, 0)
    assert get_restart(match) == (OPEN_PLAY, NO_INDEX, pytest.approx(0.3j))
    assert match.state["bodies"]["state"][TAKER] == REMOVED
    assert may_score(match, TEAMMATE)


@pytest.mark.parametrize(
    ("profile", "kind", "robot", "expected_goals"),
    [
        (SPL_2019, KICK_OFF, TEAMMATE, 1),
        (SPL_2019, KICK_OFF, OPPONENT, 0),
        (SPL_2025, KICK_OFF, TEAMMATE, 0),
        (SPL_2025, KICK_IN, OPPONENT, 0),
        (HSL, KICK_OFF, TEAMMATE, 1),
        (HSL, KICK_OFF, OPPONENT, 0),
        (HSL, KICK_IN, OPPONENT, 1),
    ],
)
def test_indirect_shot_deflected_counts_by_rule_book(profile, kind, robot, expected_goals):
    match = build_set_play(profile, kind, 0.6)
    deflect_ball(match, 8, robot)
    assert match.goals == (expected_goals, 0)
    assert match.state["teams"]["outs"].sum() == 1 - expected_goals


@pytest.mark.parametrize(
    ("profile", "direct_kinds"),
    [
        (SPL_2019, {KICK_IN, CORNER, GOAL_KICK, FREE_KICK, PENALTY}),
        (SPL_2025, {PENALTY}),
        (HSL, {CORNER, GOAL_KICK, FREE_KICK, PENALTY}),
    ],
)
@pytest.mark.parametrize("kind", [KICK_IN, CORNER, GOAL_KICK, FREE_KICK, PENALTY])
def test_set_play_shot_directly_scores_or_gives_goal_kick(profile, direct_kinds, kind):
    match = build_set_play(profile, kind, 3.5)
    assert may_score(match, TAKER) == (kind in direct_kinds)
    roll_ball(match, 2)
    assert match.goals == (kind in direct_kinds, 0)
    assert get_restart(match)[:2] == (KICK_OFF if kind in direct_kinds else GOAL_KICK, AWAY)


@pytest.mark.parametrize("profile", [SPL_2025, HSL])
def test_kick_off_second_robot_may_score(profile):
    match = build_set_play(profile, KICK_OFF, 2, {TAKER: 1.6})
    for _ in range(2):
        execute_kick(match, HOME, "dribble", 0.0)
        advance_until_rest(match)
        assert not may_score(match, TAKER)
    assert may_score(match, OPPONENT) == (profile is HSL)
    place_fallen_robot(match, TAKER, 10j)
    place_standing_robot(match, TEAMMATE, match.state["ball"] - 0.4)
    advance_until(match, lambda: match.get_striker(HOME) == TEAMMATE)
    execute_kick(match, HOME, "long", 0.0)
    advance_until_rest(match)
    assert match.goals == (1, 0)


def test_2025_opponent_touch_keeps_restriction():
    match = build_set_play(SPL_2025, KICK_IN, 3j)
    roll_ball(match, -1j)
    roll_ball(match, -1j, OPPONENT)
    assert not may_score(match, TAKER)
    assert may_score(match, TEAMMATE)


def test_2025_penalty_rebound_needs_second_robot():
    match = build_set_play(SPL_2025, PENALTY, 3.2)
    roll_ball(match, 0.5)
    assert [may_score(match, robot) for robot in (TAKER, TEAMMATE, OPPONENT)] == [0, 1, 0]


@pytest.mark.parametrize(
    ("kickers", "expected"),
    [
        ([], [True, True, False]),
        ([TAKER], [False, True, False]),
        ([OPPONENT], [False, False, False]),
    ],
)
def test_2025_expired_free_kick_frees_only_other_teams_next_kick(kickers, expected):
    match = build_set_play(SPL_2025, FREE_KICK, 2, team=AWAY)
    advance_until(match, lambda: match.state["restart"] == OPEN_PLAY)
    for kicker in kickers:
        roll_ball(match, 0.5, kicker)
    assert [may_score(match, robot) for robot in (TAKER, TEAMMATE, OPPONENT)] == expected


def test_2025_lone_field_player_needs_no_second_touch():
    match = build_set_play(replace(SPL_2025, team=Team(2)), KICK_IN, 3j)
    assert may_score(match, TAKER)


@pytest.mark.parametrize(
    ("profile", "expected"), [(SPL_2025, ((0, 1), KICK_OFF)), (HSL, ((0, 0), CORNER))]
)
def test_free_kick_into_own_goal_follows_rule_book(profile, expected):
    match = build_set_play(profile, FREE_KICK, -4)
    roll_ball(match, -1)
    assert (match.goals, match.state["restart"]) == expected


def test_hsl_kick_off_with_two_robots_needs_touch_outside_circle():
    match = build_set_play(replace(HSL, team=Team(2)), KICK_OFF, 0j)
    assert not may_score(match, TAKER)
    roll_ball(match, 1)
    assert may_score(match, TAKER)


@pytest.mark.parametrize("kind", [KICK_IN, CORNER, GOAL_KICK])
def test_hsl_taker_leaves_ball_until_another_robot_touches_it(kind):
    match = build_set_play(HSL, kind, 2j, {TAKER: -0.4 + 2j})
    execute_kick(match, HOME, "dribble", 0.0)
    match.advance(match.step + 100)
    assert not match.may_touch(TAKER)
    assert match.get_striker(HOME) is None
    roll_ball(match, 0.2, OPPONENT)
    assert match.may_touch(TAKER)
    assert may_score(match, TAKER)
    advance_until(match, lambda: match.get_striker(HOME) == TAKER, timeout_seconds=1)


@pytest.mark.parametrize(("ball", "expected_x"), [(1 + 1j, 1.3), (-3.5 + 1j, -2.5)])
def test_hsl_second_touch_gives_indirect_free_kick_outside_area(ball, expected_x):
    match = build_set_play(HSL, GOAL_KICK, ball)
    roll_ball(match, 0.3)
    roll_ball(match, 0.3)
    assert get_restart(match) == (FREE_KICK, AWAY, pytest.approx(expected_x + 1j))
    assert not may_score(match, OPPONENT)


def test_hsl_second_touch_with_two_robots_on_field_is_allowed():
    match = build_set_play(HSL, KICK_IN, 3j)
    match.state["bodies"]["state"][2:5] = REMOVED
    roll_ball(match, -1j)
    assert match.may_touch(TAKER)
    assert not may_score(match, TAKER)


def test_hsl_goal_kick_clears_opponents_from_penalty_area():
    match = build_set_play(HSL, GOAL_KICK, -3.5 + 1.5j, {OPPONENT: -3.5, OPPONENT + 1: -2 + 0j})
    match.advance(100)
    while match.step < 280:
        assert match.state["bodies"]["position"][OPPONENT : OPPONENT + 2].real.min() > -2.5
        match.advance(match.step + 5)


def build_foul(profile, ball, offset=0j):
    """Return a match in which OPPONENT has just pushed TAKER, `offset` from the ball."""
    match = build_match(profile, ball, {TAKER: ball + offset - 0.25 + 0.001j})
    state = match.state
    state["world"]["contact_fall_probability"] = 0
    state["world"]["pushing_probability"] = 1
    state["teams"]["recovery_seconds"] = 0
    place_standing_robot(match, OPPONENT, ball + offset - 0.25 + 0.31j)
    state["bodies"]["busy_until"][TAKER] = 10_000  # It stands still.
    match.advance(1)
    state["bodies"]["stride"][OPPONENT] = -0.05j
    match.advance(3)
    return match


@pytest.mark.parametrize(
    ("profile", "ball", "offset", "expected"),
    [
        (SPL_2025, 1 + 1j, 0, (FREE_KICK, HOME, 1 + 1j)),
        (SPL_2025, 1 + 1j, -0.4, (OPEN_PLAY, NO_INDEX, 1 + 1j)),
        (SPL_2025, 4 + 1j, 0, (PENALTY, HOME, 3.2)),
        (SPL_2025, 3 + 1j, 0, (FREE_KICK, HOME, 3 + 1j)),  # The pushed robot is outside the area.
        (SPL_2025, -4 + 1j, 0, (FREE_KICK, HOME, -4 + 1j)),
        (SPL_2019, 4 + 1j, 0, (FREE_KICK, HOME, 4 + 1j)),
        (HSL, 4 + 1j, 0, (PENALTY, HOME, 3.0)),
    ],
)
def test_pushing_each_position_gives_its_restart(profile, ball, offset, expected):
    match = build_foul(profile, ball, offset)
    assert match.state["bodies"]["state"][OPPONENT] == REMOVED
    assert get_restart(match) == pytest.approx(expected)


@pytest.mark.parametrize(("profile", "seconds"), [(SPL_2025, 30), (HSL, 60)])
def test_penalty_untaken_keeps_legal_positions_until_timeout(profile, seconds):
    match = build_foul(profile, 4 + 1j)
    match.advance(10 * seconds - 5)
    positions = match.state["bodies"]["position"][:10]
    depth, width = profile.field.penalty_area_m
    is_in_area = (positions.real > 4.5 - depth) & (np.abs(positions.imag) < width / 2)
    assert np.flatnonzero(is_in_area).tolist() == [TAKER, 5]
    assert positions[5].real == pytest.approx(4.5, abs=0.12)
    assert match.get_situation(TAKER).set_play == "penalty"
    match.advance(10 * seconds + 10)
    assert match.state["restart"] == OPEN_PLAY


def test_removal_repeated_lasts_ten_seconds_longer():
    match = build_set_play(replace(SPL_2019, rules=Rules(stall_seconds=600)), KICK_OFF, 0j)
    match.state["teams"]["removals"][HOME] = 2
    roll_ball(match, 6)
    assert match.state["bodies"]["busy_until"][TAKER] - match.step == 650


def test_removed_robot_is_unseen_and_returns_on_far_touchline():
    match = build_match(replace(SPL_2019, rules=Rules(stall_seconds=600)), ball=1j)
    body = match.state["bodies"][OPPONENT]
    body["state"], body["busy_until"] = REMOVED, 450
    assert len(match.get_situation(OPPONENT + 1).teammates) == 3
    advance_until(match, lambda: body["state"] == WALKING)
    assert 450 <= match.step <= 456
    assert body["position"] == pytest.approx(3.2 - 3j, abs=0.05)


@pytest.mark.parametrize(
    ("profile", "expected"),
    [(SPL_2019, (KICK_OFF, HOME, 0)), (SPL_2025, (OPEN_PLAY, NO_INDEX, 0))],
)
def test_stuck_game_after_thirty_seconds_restarts(profile, expected):
    match = build_match(profile, 2 + 1j, {TAKER: 1.7 + 1j})
    match.advance(295)
    assert match.state["stalls"] == 0
    match.advance(315)
    assert match.state["stalls"] == 1
    assert get_restart(match) == expected


def test_slow_walk_toward_ball_counts_as_progress():
    profile = replace(NOISELESS, walk=Walk(0.05, 0.04, 0.04, falls_per_m=0))
    match = build_match(profile, 3, {TAKER: -2})
    match.advance(900)
    assert match.state["stalls"] == 0


@pytest.mark.parametrize(("profile", "expected_goals"), [(SPL_2019, 0), (SPL_2025, 1), (HSL, 1)])
def test_full_time_with_rolling_ball_follows_ball_stop_rule(profile, expected_goals):
    match = build_match(profile, 2)
    match.state["world"]["match_steps"] = 5
    start_roll(match, 3, TAKER)
    match.advance()
    assert match.over
    assert match.goals == (expected_goals, 0)


def test_hsl_full_time_during_penalty_waits_for_kick():
    match = build_set_play(HSL, PENALTY, 3, {TAKER: 2.2})
    match.state["world"]["match_steps"] = 5
    execute_kick(match, HOME, "long", 0.0)
    match.advance()
    assert (match.over, match.goals) == (True, (1, 0))


@pytest.mark.parametrize("name", ["hsl_small", "hsl_middle"])
def test_hsl_whole_matches_have_no_second_touch_or_jam(name):
    profile = load_profile(name)
    agents = [build_baseline_agent(agent, profile) for agent in ("random", "power")]
    out_count = 0
    for seed in range(5):
        frames = record_states(create_matches(profile, [seed]), *agents)
        assert not frames["is_foul_indirect"].any()
        assert frames["stalls"][-1] <= 1
        out_count += frames["teams"]["outs"][-1].sum()
    assert out_count > 20
