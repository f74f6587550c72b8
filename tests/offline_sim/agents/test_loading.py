import dataclasses
import math

import pytest

from offline_sim.agents.loading import load_agent, parse_decision
from offline_sim.agents.sessions import open_agent
from offline_sim.evaluation.evaluator import build_harsh_profile
from offline_sim.match.live import Match
from offline_sim.match.state import AWAY, HOME
from strategy.kick_variants import resolve_command
from strategy.profile import Opponent
from strategy.profile_io import load_profile
from strategy.support.errors import UserError

SPL, HSL = load_profile("spl"), load_profile("hsl_small")
LONG_OPPONENT_KICKS = dataclasses.replace(HSL, opponent=Opponent(kick_range_scale=1.5))


@pytest.mark.parametrize(
    ("decision", "expected"),
    [
        ({"kick": "standing", "direction": 0}, (4.5, "right", 0)),
        ({"kick": "standing", "direction": 0, "range": 2, "foot": "left"}, (2, "left", 0)),
        ({"kick": "standing", "direction": 0, "range": 9, "foot": None}, (4.5, "right", 0)),
        ({"kick": "side", "heading": 0, "foot": "left", "range": 0.5}, (1.4, "left", 90)),
        ({"kick": "side", "heading": 0, "direction": 0}, (1.4, "right", -90)),
        ({"kick": "turn", "heading": 0}, (1.7, "right", 0)),
        ({"kick": "turn", "heading": 0, "direction": math.pi / 6}, (1.7, "right", 30)),
        ({"kick": "turn", "heading": 0, "direction": -1.5, "foot": "left"}, (1.7, "left", -45)),
    ],
)
def test_parse_decision_with_variable_kicks_stays_within_their_limits(decision, expected):
    command = parse_decision(decision, HSL, "mine")
    variant = resolve_command(HSL, command)
    actual = variant.range_m, variant.foot, math.degrees(command.direction)
    assert actual == pytest.approx(expected)


@pytest.mark.parametrize(
    ("keys", "cause"),
    [
        ({"range": 2500}, "range in metres"),
        ({"range": math.nan}, "range in metres"),
        ({"range": "far"}, "range in metres"),
        ({"foot": "Left"}, "left, right or None"),
        ({"foot": ["left"]}, "left, right or None"),
    ],
)
def test_parse_decision_with_a_bad_key_raises_only_if_the_kick_uses_it(keys, cause):
    with pytest.raises(UserError, match=cause):
        parse_decision({"kick": "standing", "direction": 0} | keys, HSL, "mine")
    assert parse_decision({"kick": "forward", "direction": 0} | keys, SPL, "mine").range is None


@pytest.mark.slow
@pytest.mark.parametrize(
    ("profile", "world", "team", "expected_range"),
    [
        (HSL, HSL, HOME, 3),
        (HSL, build_harsh_profile(HSL), HOME, 0.8 * 3),
        (LONG_OPPONENT_KICKS, LONG_OPPONENT_KICKS, HOME, 3),
        (LONG_OPPONENT_KICKS, LONG_OPPONENT_KICKS, AWAY, 3),
    ],
)
def test_plan_kick_with_a_range_uses_the_strength_that_the_agent_expects(
    profile, world, team, expected_range
):
    decision = {"kick": "standing", "direction": 0, "range": 3, "foot": "left"}
    match = Match(world)
    match.enable_streaming(1 - team)
    assert match.advance() == team
    with open_agent(
        load_agent(lambda _: decision, profile, is_away=team == AWAY), world
    ) as session:
        session.plan_kick(match, team)
    plan = match.state["teams"][team]
    assert plan["planned_kick"]["range"] * plan["range_scale"] == pytest.approx(expected_range)
    assert plan["is_mirrored"]


def test_load_agent_for_the_away_team_has_the_opponents_kicks():
    home, away = (load_agent("shoot", LONG_OPPONENT_KICKS, is_away=side) for side in (False, True))
    assert away.actions["range"].max() == pytest.approx(1.5 * home.actions["range"].max())
