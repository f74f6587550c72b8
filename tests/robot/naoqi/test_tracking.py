import math

import pytest

from robot.naoqi.tracking import BallTracker, Pose, locate_ball


def build_detection(timestamp=1, left=0.0, down=0.0, pitch=math.pi / 4, yaw=0.0):
    camera = [0.05, 0.0, 0.45, 0.0, pitch, yaw]
    return [[timestamp, 0], [left, down, 0.1, 0.1], [0.0] * 6, camera, 1]


def test_locate_ball_detection_gives_point_on_ray():
    assert locate_ball(build_detection(), 0.05) == pytest.approx(0.45)
    assert locate_ball(build_detection(yaw=math.pi / 2), 0.05) == pytest.approx(0.05 + 0.4j)
    assert locate_ball(build_detection(pitch=0.5, down=math.pi / 4 - 0.5), 0.05) == pytest.approx(
        0.45
    )
    assert locate_ball(build_detection(left=0.2), 0.05).imag > 0.1


@pytest.mark.parametrize(
    "value",
    [
        None,
        [],
        [[1, 0]],
        build_detection(pitch=-0.1),
        build_detection(pitch=0.01),
        build_detection(left=math.nan),
    ],
)
def test_locate_ball_above_floor_or_malformed_gives_none(value):
    assert locate_ball(value, 0.05) is None


def test_tracker_unchanged_timestamp_is_ignored():
    tracker = BallTracker(Pose(0j, 0.0), 0.05)
    tracker.update((0, 0, 0), build_detection(timestamp=1), now=1)
    tracker.update((0, 0, 0), build_detection(timestamp=1), now=2)
    assert tracker.ball is None
    tracker.update((0, 0, 0), build_detection(timestamp=2), now=3)
    tracker.update((0.2, 0, 0), build_detection(timestamp=2), now=4)
    assert (tracker.ball, tracker.seen_at) == (pytest.approx(0.25), 3)


def test_tracker_travel_from_mark_moves_pose_and_lowers_confidence():
    tracker = BallTracker(Pose(-0.5 + 0j, 0.0), 0.05)
    tracker.update((7, 7, math.pi / 2), None, now=0)
    assert tracker.confidence == 0
    tracker.set_mark()
    for sway in (0.01, -0.01) * 100:
        tracker.update((7 + sway, 7, math.pi / 2), None, now=0)
    assert tracker.confidence == 1
    tracker.update((7, 8.2, math.pi / 2), None, now=0)
    assert tracker.pose == pytest.approx((0.7, 0))
    assert tracker.confidence == pytest.approx(0.9)


def test_tracker_ball_seen_while_carried_is_discarded_on_mark():
    tracker = BallTracker(Pose(0j, 0.0), 0.05)
    tracker.update((0, 0, 0), build_detection(timestamp=1), now=1)
    tracker.clear_mark()
    tracker.update((0, 0, 0), build_detection(timestamp=2), now=2)
    tracker.set_mark()
    tracker.update((0, 0, 0), build_detection(timestamp=2), now=3)
    assert tracker.ball is None
    tracker.update((0, 0, 0), build_detection(timestamp=3), now=4)
    assert tracker.ball == pytest.approx(0.45)
