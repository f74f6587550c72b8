import cmath
import dataclasses
import math

import numpy as np
import pytest

from strategy.actions import AimReference
from strategy.kick_model import estimate_kick_seconds, get_action_angle
from strategy.kick_variants import KickCommand, list_variants, resolve_command
from strategy.profile import Kick, get_bounds
from strategy.profile_io import load_profile
from strategy.situation import Situation
from strategy.support.errors import UserError
from tests.support.situations import create_random_policy, sample_situation

HSL_SMALL = load_profile("hsl_small")


@pytest.fixture(scope="module")
def policy():
    return create_random_policy(HSL_SMALL)


@pytest.fixture(scope="module")
def situations():
    rng = np.random.default_rng(4)
    return [sample_situation(rng, HSL_SMALL) for _ in range(100)]


def test_variants_fixed_kicks_are_one_each_without_foot():
    profile = load_profile("spl")
    variants = list_variants(profile)
    assert [(variant.name, variant.range_m, variant.foot) for variant in variants] == [
        (name, kick.range_m, None) for name, kick in profile.kicks.items()
    ]


def test_variants_adjustable_kick_spans_its_limits_on_both_feet():
    variants = [variant for variant in list_variants(HSL_SMALL) if variant.name == "turn"]
    for foot, sign in (("right", 1), ("left", -1)):
        ranges, directions, stances = zip(
            *((v.range_m, v.direction_deg, v.stance_m) for v in variants if v.foot == foot),
            strict=True,
        )
        assert (min(ranges), max(ranges)) == pytest.approx((0.4, 1.7))
        assert set(directions) == {0, sign * 22.5, sign * 45}
        assert set(stances) == {(-0.18, -0.08 * sign)}


@pytest.mark.parametrize(
    ("command", "expected"),
    [
        (KickCommand("turn", 0.0), (1.7, 0.4, 0, "right")),
        (KickCommand("turn", 1.0, 1.05, "right", 1 - math.pi / 6), (1.05, 0.25, 30, "right")),
        (KickCommand("turn", -3.0, 9.0, "left", 2.0 + math.tau), (1.7, 0.4, 0, "left")),
        (KickCommand("turn", -1.5, 0.1, "left", 0.0), (0.4, 0.1, -45, "left")),
    ],
)
def test_resolve_command_interpolates_within_limits(command, expected):
    variant = resolve_command(HSL_SMALL, command)
    assert (variant.range_m, variant.range_sd_m, variant.direction_deg) == pytest.approx(
        expected[:3]
    )
    assert variant.foot == expected[3]


@pytest.mark.parametrize(
    ("kick", "cause"),
    [
        (Kick(0, 5, (2, 1), 0.1, 1), r"range_m must be \[low, high\]"),
        (Kick((10, -10), 5, 1, 0.1, 1), r"direction_deg must be \[low, high\]"),
        (Kick(0, 5, 1, (0.1, 0.2), 1), "its range_m must be too"),
        (Kick(0, 5, (0.2, 3), 0.5, 1), "range_sd_m is more than"),
    ],
)
def test_profile_invalid_adjustable_kick_is_named(kick, cause):
    with pytest.raises(UserError, match=cause):
        dataclasses.replace(HSL_SMALL, kicks={"bad": kick})


def test_decision_adjustable_kick_agrees_with_its_command(policy, situations):
    for situation in situations:
        decision, (x, y, heading) = policy.decide(situation), situation.pose
        variant = resolve_command(HSL_SMALL, decision.to_command())
        low, high = get_bounds(HSL_SMALL.kicks[decision.kick].range_m)
        assert low <= decision.range <= high + 1e-9
        assert math.dist(decision.target, situation.ball) == pytest.approx(decision.range)
        stance = complex(x, y) + complex(*decision.stance[:2]) * cmath.rect(1, heading)
        offset = (stance - complex(*situation.ball)) / cmath.rect(1, decision.heading)
        assert offset == pytest.approx(complex(*variant.stance_m))
        again = policy.evaluate_command(situation, decision.to_command()).build_decision(0)
        assert (again.foot, again.range) == (decision.foot, decision.range)
        assert again.stance == pytest.approx(decision.stance)


@pytest.mark.parametrize(("y", "foot"), [(0.05, "right"), (-0.05, "left")])
def test_decision_robot_beside_ball_uses_nearer_foot(policy, y, foot):
    situation = Situation((-0.19, y, 0), (0, 0), kicks=["standing_long"])
    evaluation = policy.evaluate_actions(situation)
    is_at_goal = (evaluation.penalties == 0) & (evaluation.prediction.off_goal == 0)
    assert evaluation.build_decision(is_at_goal.argmax()).foot == foot


def test_preselection_keeps_quickest_action_of_each_group(policy, situations):
    actions = policy.get_actions()
    for situation in situations[:10]:
        evaluation = policy.evaluate_actions(situation)
        context = evaluation.context
        seconds = estimate_kick_seconds(context, actions, get_action_angle(context, actions))
        expected = [seconds[actions.group == group].min() for group in evaluation.actions.group]
        assert evaluation.seconds == pytest.approx(expected)
        assert len(expected) < len(seconds) / 5


@pytest.mark.parametrize("name", HSL_SMALL.kicks)
def test_preselection_one_allowed_kick_is_chosen(policy, situations, name):
    assert {policy.decide(s._replace(kicks=[name])).kick for s in situations[:20]} == {name}


def test_target_aims_point_at_teammates_and_beside_keeper(policy):
    situation = Situation((2.3, 0, 0), (2.5, 0), [(-4, 0), (3.5, 2), (3, -1)], [(4.3, 0.1)])
    evaluation = policy.evaluate_actions(situation)

    def get_direction(reference):
        return cmath.phase(evaluation.prediction.unit[evaluation.actions.reference == reference][0])

    passes = sorted(map(get_direction, (AimReference.FIRST_TEAMMATE, AimReference.SECOND_TEAMMATE)))
    assert passes == pytest.approx([math.atan2(-1, 0.5), math.atan2(2, 1)])
    assert 0.45 < 2 * math.tan(get_direction(AimReference.LEFT_GAP)) < 0.7
    assert -0.6 < 2 * math.tan(get_direction(AimReference.RIGHT_GAP)) < -0.35
