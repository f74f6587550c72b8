"""One robot's kicks, alignment and perception."""

import cmath
import math
from dataclasses import replace

import numpy as np
import pytest

from offline_sim.match.live import Match
from offline_sim.match.state import AWAY, HOME, NO_INDEX
from strategy.profile import Kick, Noise, Opponent
from strategy.support.errors import UserError
from tests.offline_sim.match.profiles import SPL
from tests.offline_sim.match.scenarios import (
    NOISELESS,
    advance_until,
    advance_until_rest,
    build_match,
    execute_kick,
    place_fallen_robot,
    roll_ball,
)

pytestmark = pytest.mark.slow

PRECISE = replace(NOISELESS, kicks={"precise": Kick(0, 0.1, 2, 0.001, 0.5)})


def get_stop_position(profile, kick, direction, seed):
    match = build_match(profile, robots={1: -0.3}, seed=seed)
    execute_kick(match, HOME, kick, direction)
    advance_until_rest(match)
    return match.state["ball"]


@pytest.mark.parametrize("name", ["dribble", "turn_left", "side_right"])
def test_kick_fixed_lands_as_profile_states(name):
    kick = NOISELESS.kicks[name]
    stops = np.array([get_stop_position(NOISELESS, name, 0.3, seed) for seed in range(150)])
    assert np.abs(stops).mean() == pytest.approx(kick.range_m, rel=0.07)
    assert np.abs(stops).std() == pytest.approx(kick.range_sd_m, rel=0.2)
    assert np.angle(stops).mean() == pytest.approx(0.3, abs=0.06)
    assert np.degrees(np.angle(stops).std()) == pytest.approx(kick.direction_sd_deg, rel=0.2)


@pytest.mark.parametrize("foot", ["left", "right"])
@pytest.mark.parametrize("distance", [0.5, 1.3, 2.0])
@pytest.mark.parametrize("angle_deg", [10, 40])
def test_kick_adjustable_and_mirrored_lands_as_commanded(foot, distance, angle_deg):
    kick = Kick((0, 45), 0.1, (0.5, 2), 0.001, 0.5, (-0.2, -0.08), mirror=True, foot="right")
    match = build_match(replace(NOISELESS, kicks={"turn": kick}), robots={1: -0.3})
    side = 1 if foot == "right" else -1
    heading = 0.3 - side * math.radians(angle_deg)
    match.advance(1)
    match.set_plan(HOME, "turn", 0.3, distance, foot, heading)
    advance_until(match, lambda: match.is_kicking(HOME))
    body = match.state["bodies"][1]
    assert cmath.phase(body["facing"]) == pytest.approx(heading, abs=0.04)
    assert body["position"] / body["facing"] == pytest.approx(-0.2 - 0.08j * side, abs=0.04)
    advance_until(match, lambda: match.state["ball"] != 0)
    advance_until_rest(match)
    assert abs(match.state["ball"]) == pytest.approx(distance, abs=0.01)
    assert cmath.phase(match.state["ball"]) == pytest.approx(0.3, abs=0.04)


@pytest.mark.parametrize(("team", "robot", "expected"), [(HOME, 1, 2), (AWAY, 6, -3)])
def test_opponent_kick_range_scale_applies_to_away_team_only(team, robot, expected):
    profile = replace(PRECISE, opponent=Opponent(kick_range_scale=1.5))
    match = build_match(profile, robots={robot: -0.1 * expected})
    execute_kick(match, team, "precise", 0.0)
    advance_until_rest(match)
    assert match.state["ball"] == pytest.approx(expected, abs=0.12)


def test_opponent_speed_applies_to_away_team_only():
    match = build_match(replace(NOISELESS, opponent=Opponent(0.4)), robots={1: -4, 6: 4})
    match.advance(50)
    assert match.state["bodies"]["position"][[1, 6]] == pytest.approx([-2.75, 2], abs=0.03)


def test_kick_failed_barely_moves_ball():
    unreliable = replace(
        NOISELESS, kicks={"unreliable": Kick(0, 1, 2, 0.01, 0.5, failure_rate=0.4)}
    )
    lengths = np.abs(
        [get_stop_position(unreliable, "unreliable", 0.0, seed) for seed in range(100)]
    )
    assert ((lengths < 0.2) | (lengths > 1.9)).all()
    assert (lengths < 0.2).mean() == pytest.approx(0.4, abs=0.15)


def test_kick_backward_is_not_blocked_by_kicker():
    heel = replace(NOISELESS, kicks={"heel": Kick(180, 0.1, 2, 0.001, 0.5)})
    assert get_stop_position(heel, "heel", math.pi, 0) == pytest.approx(-2, abs=0.1)


def test_kick_with_heading_error_deviates_by_it():
    match = build_match(replace(PRECISE, noise=Noise(0, 20, 0, 0)), robots={1: -0.2}, seed=3)
    errors = match.state["bodies"]["heading_error"]
    errors[1] = cmath.rect(1, 0.3)
    match.advance(1)
    match.set_plan(HOME, "precise", 0.0)
    advance_until(match, lambda: match.is_kicking(HOME))
    error = cmath.phase(errors[1])
    advance_until(match, lambda: match.state["ball_velocity"] != 0)
    assert abs(error) > 0.1
    assert cmath.phase(match.state["ball_velocity"]) == pytest.approx(-error, abs=0.04)


def test_alignment_half_orbit_takes_three_seconds():
    seconds = []
    for start in (-0.18, 0.18):
        match = build_match(PRECISE, robots={1: start})
        execute_kick(match, HOME, "precise", 0.0)
        seconds.append(match.seconds)
    assert seconds[0] < 1
    assert 2.8 < seconds[1] - seconds[0] < 3.6


def test_plan_ball_moved_is_dropped():
    match = build_match(robots={1: 0.4})
    match.advance(1)
    match.set_plan(HOME, "forward", 0.0)
    roll_ball(match, 0.6j, kicker=6)
    match.advance(100)
    assert match.state["teams"]["kick"][HOME] == NO_INDEX
    assert match.state["teams"]["kicks"][HOME] == 0


def test_alignment_in_contact_touches_ball_accidentally():
    match = build_match(robots={1: 0.2j})
    place_fallen_robot(match, 6, -0.25)
    match.advance(1)
    match.set_plan(HOME, "forward", 0.0)
    advance_until(match, lambda: match.state["ball"] != 0, timeout_seconds=25)
    assert match.state["teams"]["kicks"][HOME] == 0


def test_situation_either_team_attacks_positive_x():
    match = build_match(ball=1 + 2j, robots={1: 2j, 6: 2 + 2j})
    ours, theirs = match.get_situation(1), match.get_situation(6)
    assert (*ours.pose, *ours.ball) == pytest.approx((0, 2, 0, 1, 2))
    assert (*theirs.pose, *theirs.ball) == pytest.approx((-2, -2, 0, -1, -2))
    assert (2, 2) in ours.opponents
    assert (0, -2) in theirs.opponents


def test_situation_far_opponent_is_noisy_and_sometimes_missed():
    profile = replace(NOISELESS, noise=Noise(0, 0, 0.04, 0.05))
    match = build_match(profile, robots={1: -1, 6: 3})
    observations = np.array(
        [robot for _ in range(800) for robot in match.get_situation(1).opponents]
    )
    observations = observations[observations[:, 1] < 5]
    assert len(observations) / 800 == pytest.approx(0.8, abs=0.05)
    assert observations.mean(axis=0) == pytest.approx((3, 0), abs=0.03)
    assert observations.std(axis=0) == pytest.approx((0.16, 0.16), rel=0.12)


def test_localization_error_matches_profile():
    errors = []
    for seed in range(40):
        match = build_match(SPL, robots={index: index - 4.5 + 1j for index in range(10)}, seed=seed)
        match.advance(200)
        errors += [match.state["bodies"][["position_error", "heading_error"]][:10].copy()]
    errors = np.concatenate(errors)
    assert errors["position_error"].real.std() == pytest.approx(0.06, rel=0.15)
    assert np.degrees(np.angle(errors["heading_error"]).std()) == pytest.approx(3.5, rel=0.15)


@pytest.mark.parametrize(
    ("kick", "direction", "expected_text"),
    [("forwrd", 0.0, "forward"), ("forward", math.nan, "finite")],
)
def test_plan_invalid_raises_user_error(kick, direction, expected_text):
    with pytest.raises(UserError, match=expected_text):
        Match(SPL).set_plan(HOME, kick, direction)
