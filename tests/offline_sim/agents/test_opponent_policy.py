import cmath
import math

import pytest

from offline_sim.agents.opponent_policy import OpponentPolicy
from offline_sim.agents.registry import BASELINES
from strategy.profile_io import load_profile
from strategy.situation import Situation
from strategy.support.errors import UserError
from tilekick.api.evaluate import evaluate

pytestmark = pytest.mark.slow

SPL = load_profile("spl")
SITUATION = Situation((2.7, 1.0, 0.0), (3.0, 1.0), [(0.0, 0.0)], [(4.3, -0.4)])


def test_decide_as_shoot_aims_the_longest_kick_at_the_goal():
    decision = OpponentPolicy("shoot", SPL).decide(SITUATION)
    assert decision.kick == max(SPL.kicks, key=lambda name: SPL.kicks[name].range_m)
    assert decision.direction == pytest.approx(math.atan2(-1, 1.8))
    assert cmath.phase(complex(*decision.target) - (3 + 1j)) == pytest.approx(decision.direction)
    assert (decision.intent, decision.value) == ("shot", None)


@pytest.mark.parametrize("name", BASELINES)
def test_decide_as_any_opponent_is_stateless_and_obeys_the_allowed_kicks(name):
    opponent = OpponentPolicy(name, SPL)
    first = opponent.decide(SITUATION)
    assert opponent.decide(SITUATION._replace(kicks=["turn_left"])).kick == "turn_left"
    assert opponent.decide(SITUATION) == first


def test_decide_with_more_robots_than_a_team_keeps_the_nearest():
    opponent, distant = OpponentPolicy("objective", SPL), [(-4.0, y / 4) for y in range(10)]
    blocked = SITUATION._replace(opponents=[(3.5, 0.7)])
    crowded = blocked._replace(opponents=[*distant, *blocked.opponents])
    assert opponent.decide(crowded) == opponent.decide(blocked) != opponent.decide(SITUATION)


def test_opponent_policy_with_an_unknown_name_suggests_one():
    with pytest.raises(UserError, match="did you mean shoot"):
        OpponentPolicy("shot", SPL)


def test_evaluate_with_an_opponent_policy_plays_it_in_its_profile():
    options = {"matches": 4, "worlds": "nominal"}
    by_object = evaluate(OpponentPolicy("shoot", load_profile("spl7")), "random", **options)
    assert by_object == evaluate("shoot", "random", profile="spl7", **options)


def test_decide_with_adjustable_kicks_gives_range_and_foot():
    profile = load_profile("hsl_small")
    decision = OpponentPolicy("shoot", profile).decide(SITUATION._replace(kicks=["standing"]))
    assert (decision.kick, decision.range) == ("standing", 4.5)
    assert decision.foot in ("left", "right")
