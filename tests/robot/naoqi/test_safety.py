import pytest

from robot.naoqi.chest_button import ChestButton
from robot.naoqi.obstacle_reflex import ObstacleError, build_move_error
from robot.naoqi.safety import FallRecovery, RetryBudget, SensorState, find_hazard
from robot.naoqi.tracking import Pose

STANDING = SensorState(awake=True, posture="Standing")
LYING = SensorState(posture="LyingBack", has_foot_contact=False)


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"is_falling": True}, "fallen"),
        ({"posture": "LyingBack"}, "fallen"),
        ({"posture": "SittingOnChair"}, "off its feet"),
        ({"has_foot_contact": False}, "off its feet"),
        ({"awake": False}, "switched off"),
        ({"life": "solitary"}, "Autonomous Life"),
        ({"hot": ("LKneePitch",)}, "hot (LKneePitch)"),
        ({"battery": 9}, "flat"),
    ],
)
def test_find_hazard_each_hazard_is_named(changes, cause):
    assert find_hazard(STANDING, is_standing=True) is None
    assert cause in find_hazard(STANDING._replace(**changes), is_standing=True)


def test_find_hazard_resting_robot_is_none():
    assert find_hazard(SensorState(awake=False, posture="Crouching")) is None


def test_find_hazard_while_getting_up_still_reports_heat():
    assert find_hazard(LYING, may_get_up=True) is None
    assert "hot" in find_hazard(LYING._replace(hot=("LHipPitch",)), may_get_up=True)


@pytest.mark.parametrize(
    ("is_enabled", "was_active", "expected"),
    [(True, True, True), (False, True, False), (True, False, False)],
)
def test_fall_recovery_needs_setting_and_active_robot(is_enabled, was_active, expected):
    recovery = FallRecovery(is_enabled)
    recovery.update(LYING, was_active)
    assert recovery.is_pending == expected


@pytest.mark.parametrize(
    ("levels", "gestures"),
    [
        ("_##_______", ["press", "click"]),
        ("_#_#_______", ["press", "press"]),
        ("_##########_______", ["press"]),
        ("_#_______#_______", ["press", "click"] * 2),
    ],
)
def test_chest_button_only_single_short_press_is_click(levels, gestures):
    button = ChestButton()
    for index, level in enumerate(levels):
        button.handle_level(level == "#", index / 10)
        button.infer_click(index / 10)
    assert button.take_gestures() == gestures


def test_retry_budget_unmoved_ball_or_no_kick_is_exhausted():
    budget = RetryBudget()
    for index in range(20):
        budget.move_count += 10
        budget.record_kick((index / 2, 0))
        assert budget.get_exhaustion_reason() is None
    for _ in range(5):
        budget.record_kick((9.5, 0.01))
    assert "did not move the ball" in budget.get_exhaustion_reason()
    budget = RetryBudget()
    budget.move_count = 80
    assert "without a kick" in budget.get_exhaustion_reason()


@pytest.mark.parametrize(
    ("value", "message", "is_obstacle"),
    [
        (["Safety", 1, [3.25, -2.0, 0.0]], "stopped .* 0.25 m ahead and 0.00 m to the left", True),
        (["Safety", 0, []], "did not start .* an obstacle is near", True),
        (["Internal stop", 1], "with cause Internal stop", False),
        (None, "gave no cause", False),
    ],
)
def test_move_error_reports_naoqi_cause(value, message, is_obstacle):
    error = build_move_error(value, Pose(3 - 2j, 0.0))
    assert isinstance(error, ObstacleError) == is_obstacle
    with pytest.raises(type(error), match=message):
        raise error
