"""Play that no agent controls: reaction, interception, the keeper and marking."""

from dataclasses import replace

import numpy as np
import pytest

from offline_sim.match.state import AWAY, DOWN, HOME
from strategy.profile import Kick, Team
from tests.offline_sim.match.scenarios import (
    NOISELESS,
    advance_until_rest,
    build_match,
    execute_kick,
    place_fallen_robot,
    roll_ball,
    start_roll,
)

pytestmark = pytest.mark.slow

KICKER, TEAMMATE, KEEPER, OPPONENT = 1, 2, 5, 6


def kick_past_opponent(distance):
    """Return the match just after a kick along +x, with OPPONENT walking to the ball from +y."""
    kicks = {"kick": Kick(0, 0.1, distance, 0.001, 0.5)}
    profile = replace(NOISELESS, kicks=kicks, team=Team(reaction_seconds=4))
    match = build_match(profile, robots={KICKER: -0.2, OPPONENT: 2.5j})
    execute_kick(match, HOME, "kick", 0.0)
    return match


def test_reaction_long_kick_keeps_opponent_walking_to_old_target():
    match = kick_past_opponent(3.5)
    body = match.state["bodies"][OPPONENT]
    start = body["position"]
    match.advance(match.step + 18)
    assert match.step < body["reaction_end"]
    assert body["position"] - start == pytest.approx(-0.45j, abs=0.06)
    match.advance(body["reaction_end"] + 30)
    assert body["position"].real > 0.4


def test_reaction_short_touch_delays_nobody():
    match = kick_past_opponent(0.7)
    assert (match.state["bodies"]["reaction_end"] <= match.step).all()


@pytest.mark.parametrize(("playable_speed", "is_trapped"), [(1.0, True), (0.0, False)])
def test_interception_playable_ball_is_met_on_its_path(playable_speed, is_trapped):
    profile = replace(NOISELESS, team=Team(playable_ball_m_s=playable_speed))
    match = build_match(profile, 0j, {TEAMMATE: 1.8 + 0.55j})
    roll_ball(match, 3, KICKER)
    assert (match.state["toucher"] == TEAMMATE) == is_trapped
    assert (match.state["ball"].real < 2.6) == is_trapped
    assert match.state["ball"].imag == 0


@pytest.mark.parametrize("distance", [2.4, 3])
def test_interception_traps_own_pass_but_not_own_shot(distance):
    profile = replace(NOISELESS, team=Team(playable_ball_m_s=2))
    match = build_match(profile, 2, {TEAMMATE: 4 + 0.2j})
    match.state["bodies"]["busy_until"][TEAMMATE] = 1000  # It stands within reach of the path.
    roll_ball(match, distance, KICKER)
    assert match.goals == (distance > 2.55, 0)
    assert (match.state["toucher"] == TEAMMATE) == (distance < 2.55)


def test_teammate_beside_own_shot_does_not_walk_into_it():
    match = build_match(ball=2, robots={TEAMMATE: 4 + 0.35j})
    roll_ball(match, 3, KICKER)
    assert match.goals == (1, 0)


def shoot_across_goal(keeper_style, distance=1.5):
    """Return how many of 60 shots from `distance` score, and for how many the keeper dives."""
    profile = replace(NOISELESS, team=Team(keeper_style=keeper_style))
    goal_count = dive_count = 0
    for seed, y in enumerate(np.linspace(-0.65, 0.65, 60)):
        match = build_match(profile, 4.5 - distance, {KEEPER: 4.15}, seed)
        start_roll(match, 5.4 * (distance + 1j * y) / abs(distance + 1j * y), KICKER)
        match.advance(6)
        dive_count += match.state["bodies"]["state"][KEEPER] == DOWN
        advance_until_rest(match)
        goal_count += match.goals[HOME]
    return goal_count, dive_count


@pytest.mark.parametrize("keeper_style", ["diving", "standing"])
def test_keeper_saves_some_shots_and_dives_only_in_that_style(keeper_style):
    goal_count, dive_count = shoot_across_goal(keeper_style)
    assert 5 < goal_count < 50
    assert dive_count > 5 if keeper_style == "diving" else dive_count == 0


@pytest.mark.parametrize("distance", [1.5, 2.5, 4])
def test_keeper_diving_concedes_at_most_slightly_more_than_standing(distance):
    """From 2.5 m, a diving keeper concedes 2 more of the 60 shots."""
    diving_goals, _ = shoot_across_goal("diving", distance)
    standing_goals, _ = shoot_across_goal("standing", distance)
    assert diving_goals <= standing_goals + 3 * (distance == 2.5)


@pytest.mark.parametrize(
    ("keeper_style", "ball", "expected"),
    [("diving", 3.5 + 1j, KEEPER), ("diving", 2.5 + 1j, None), ("sweeper", 2.5 + 1j, KEEPER)],
)
def test_keeper_plays_ball_within_range_of_its_style(keeper_style, ball, expected):
    profile = replace(NOISELESS, team=Team(keeper_style=keeper_style))
    match = build_match(profile, ball, {KEEPER: 4.15})
    match.advance(10)
    assert match.get_striker(AWAY) == expected


@pytest.mark.parametrize("is_marking", [False, True])
def test_marking_enabled_puts_back_goal_side_of_opponent(is_marking):
    match = build_match(ball=0j, robots={1: -0.3, 2: -3 + 0.5j, 3: 1 + 1j, 4: 2 - 1j})
    place_fallen_robot(match, OPPONENT, -2 - 1j)
    match.state["teams"]["marking"][HOME] = is_marking
    match.advance(200)
    direction = (-2.5 + 1j) / abs(-2.5 + 1j)
    error = abs(match.state["bodies"]["position"][2] - (-2 - 1j + 0.5 * direction))
    assert (error < 0.05) == is_marking
