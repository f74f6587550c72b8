"""The rules on restarts, against the leagues' rule books."""

import pytest

from strategy.rules import (
    IndirectRule,
    Restriction,
    SetPlay,
    Touch,
    allows_goal,
    forbids_second_touch,
    get_restart_restriction,
    get_restriction_after_timeout,
    get_restriction_after_touch,
)

HSL, TWO_TOUCH = IndirectRule.HSL, IndirectRule.TWO_TOUCH
OUTS = {SetPlay.KICK_IN, SetPlay.CORNER, SetPlay.GOAL_KICK}


@pytest.mark.parametrize(
    ("rule", "is_taking", "expected"),
    [
        (IndirectRule.NONE, True, set()),
        (IndirectRule.KICK_OFF, True, {SetPlay.KICK_OFF}),
        (IndirectRule.KICK_OFF, False, {SetPlay.KICK_OFF}),
        (TWO_TOUCH, True, set(SetPlay) - {SetPlay.PENALTY}),
        (TWO_TOUCH, False, set(SetPlay) - {SetPlay.PENALTY}),
        (HSL, True, {SetPlay.KICK_OFF, SetPlay.KICK_IN}),
        (HSL, False, set()),
    ],
)
def test_restart_restriction_each_rule_marks_indirect_set_plays(rule, is_taking, expected):
    restrictions = {kind: get_restart_restriction(rule, kind, is_taking, 4) for kind in SetPlay}
    assert {kind for kind in SetPlay if not allows_goal(restrictions[kind])} == expected


@pytest.mark.parametrize(
    ("robot_count", "expected"),
    [(2, Restriction.UNTIL_BALL_LEAVES_CIRCLE), (3, Restriction.UNTIL_SECOND_ROBOT)],
)
def test_restart_restriction_hsl_kick_off_depends_on_robot_count(robot_count, expected):
    assert get_restart_restriction(HSL, SetPlay.KICK_OFF, True, robot_count) == expected


@pytest.mark.parametrize(
    ("rule", "robot_count", "expected"),
    [(HSL, 3, {*OUTS, SetPlay.PENALTY}), (HSL, 2, {SetPlay.PENALTY}), (TWO_TOUCH, 7, set())],
)
def test_second_touch_each_rule_forbids_expected_set_plays(rule, robot_count, expected):
    assert {kind for kind in SetPlay if forbids_second_touch(rule, kind, robot_count)} == expected


@pytest.mark.parametrize(
    ("rule", "restriction", "is_deliberate", "expected"),
    [
        (TWO_TOUCH, Restriction.UNTIL_SECOND_ROBOT, True, {Touch.SECOND_ROBOT}),
        (TWO_TOUCH, Restriction.UNTIL_SECOND_ROBOT, False, set()),
        (TWO_TOUCH, Restriction.AFTER_NEXT_KICK, True, set()),
        (HSL, Restriction.UNTIL_SECOND_ROBOT, False, {Touch.SECOND_ROBOT}),
        (HSL, Restriction.UNTIL_OTHER_TOUCH, False, {Touch.SECOND_ROBOT, Touch.OPPONENT}),
    ],
)
def test_restriction_after_touch_allows_goal_for_expected_touches(
    rule, restriction, is_deliberate, expected
):
    after = {
        touch: get_restriction_after_touch(rule, restriction, touch, is_deliberate)
        for touch in Touch
    }
    assert {touch for touch in Touch if allows_goal(after[touch])} == expected


@pytest.mark.parametrize(
    ("rule", "set_play", "is_taking", "expected"),
    [
        (TWO_TOUCH, SetPlay.CORNER, False, Restriction.AFTER_NEXT_KICK),
        (TWO_TOUCH, SetPlay.CORNER, True, Restriction.UNTIL_SECOND_ROBOT),
        (TWO_TOUCH, SetPlay.KICK_OFF, False, Restriction.UNTIL_SECOND_ROBOT),
        (TWO_TOUCH, SetPlay.PENALTY, False, Restriction.UNTIL_SECOND_ROBOT),
        (HSL, SetPlay.KICK_IN, True, Restriction.NONE),
    ],
)
def test_restriction_after_timeout_follows_rule_book(rule, set_play, is_taking, expected):
    restriction = get_restart_restriction(rule, set_play, is_taking)
    assert get_restriction_after_timeout(rule, set_play, is_taking, restriction) == expected
