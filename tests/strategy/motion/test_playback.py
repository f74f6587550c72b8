import random

import numpy as np
import pytest

from strategy.motion.joints import COUPLED_LIMITS, JOINTS, LEG_JOINTS, STANDING_POSE
from strategy.motion.keyframe_io import read_keyframes
from strategy.motion.keyframes import Track, get_duration
from strategy.motion.kinematics import compute_coupled_range, compute_free_foot
from strategy.motion.playback import find_unsupported_leg, interpolate_joint, prepare_playback
from strategy.support.errors import UserError
from tests.strategy.motion.samples import TAP, cut_keyframes


def sample_pose(keyframes, time):
    return {name: interpolate_joint(keyframes, name, np.array([time]))[0] for name in JOINTS}


def test_free_foot_standing_pose_is_beside_support_foot():
    np.testing.assert_allclose(np.abs(compute_free_foot(STANDING_POSE)[1]), (0, 0.1, 0), atol=1e-9)


def test_playback_motion_within_limits_is_unchanged():
    keyframes = {"HeadYaw": Track((0.5, 1), (0.2, 0)), "LKneePitch": Track((1, 2), (0.9, 0.7))}
    assert prepare_playback(keyframes) == (keyframes, [])


def test_playback_head_past_limit_is_clipped():
    keyframes, [adjustment] = prepare_playback({"HeadPitch": Track((1, 2), (0.7, 0))})
    assert keyframes["HeadPitch"].angles == (0.5149, 0)
    assert adjustment.startswith("HeadPitch reaches 0.700 at 1.00 s")


def test_playback_fast_joint_slows_all_joints_in_that_interval_only():
    times = (1, 1.1, 2)
    source = {"HeadYaw": Track(times, (0, 1, 0)), "LElbowYaw": Track(times, (-1, -1.1, -1))}
    keyframes, _ = prepare_playback(source)
    for name, track in keyframes.items():
        assert np.diff(track.times, prepend=0) == pytest.approx([1, 1 / 8.27, 0.9])
        assert track.angles == source[name].angles


def test_playback_unreachable_first_key_delays_start():
    keyframes, _ = prepare_playback({"LShoulderPitch": Track((0.04, 1.04), (-0.6, 1.4))})
    assert keyframes["LShoulderPitch"].times == pytest.approx((2, 3))


@pytest.mark.parametrize(("side", "roll"), [("L", 0.4), ("R", -0.4)])
def test_playback_ankle_roll_allowed_only_at_other_pitch_is_refused(side, roll):
    keyframes = {f"{side}AnkleRoll": Track((1, 2), (roll, 0))}
    assert prepare_playback(keyframes).adjustments == []
    keyframes[f"{side}AnklePitch"] = Track((1, 2), (-1.1, -0.35))
    expected = f"{side}AnkleRoll reaches {roll:.3f} at 1.00 s; with {side}AnklePitch at -1.100"
    with pytest.raises(UserError, match=expected):
        prepare_playback(keyframes)


def test_playback_foot_up_at_end_lowers_it_before_shifting_weight():
    keyframes, adjustments = prepare_playback(cut_keyframes(read_keyframes(TAP), 1.9))
    assert "with the RLeg foot" in adjustments[-1]
    end = get_duration(keyframes)
    assert sample_pose(keyframes, end) == pytest.approx(STANDING_POSE)
    for time in np.linspace(1.8, end, 30):
        pose = sample_pose(keyframes, time)
        if compute_free_foot(pose)[1][2] > 0.005:
            assert pose["LHipRoll"] == pytest.approx(-0.25)


def test_playback_foot_up_with_hips_off_support_foot_is_refused():
    angles = {"LHipRoll": 0.5, "LAnkleRoll": -0.39, "RHipPitch": -1.2, "RKneePitch": 2.0}
    with pytest.raises(
        UserError, match=r"it ends at 1.00 s with the RLeg foot \d+ cm up, and its hips"
    ):
        prepare_playback({name: Track((1,), (angle,)) for name, angle in angles.items()})


def test_playback_one_leg_lifted_without_weight_shift_uses_balancer():
    tap = read_keyframes(TAP)
    assert find_unsupported_leg(tap) is None
    right_leg = {name: track for name, track in tap.items() if name.startswith("R")}
    assert find_unsupported_leg(right_leg) == "R"
    assert "balancer" in prepare_playback(right_leg).adjustments[-1]


def test_playback_random_keyframes_are_within_every_limit_or_refused():
    rng, accepted_count = random.Random(3), 0
    for _ in range(120):
        source = {}
        for name in rng.sample([*LEG_JOINTS, "HeadYaw", "HeadPitch"], 5):
            times = np.cumsum([rng.uniform(0.05, 0.6) for _ in range(3)])
            angles = [STANDING_POSE[name] + rng.gauss(0, 0.3) for _ in times]
            source[name] = Track(tuple(times.tolist()), tuple(angles))
        try:
            keyframes, _ = prepare_playback(source)
        except UserError:
            continue
        accepted_count += 1
        for name, track in keyframes.items():
            joint, angles = JOINTS[name], np.array([STANDING_POSE[name], *track.angles])
            assert ((joint.min_angle <= angles) & (angles <= joint.max_angle)).all()
            speeds = np.abs(np.diff(angles) / np.diff(track.times, prepend=0))
            assert speeds.max() <= joint.max_speed + 1e-6
        times = np.linspace(0, get_duration(keyframes), 200)
        for name, limit in COUPLED_LIMITS.items():
            low, high = compute_coupled_range(
                limit, interpolate_joint(keyframes, limit.driver, times)
            )
            angles = interpolate_joint(keyframes, name, times)
            assert np.maximum(low - angles, angles - high).max() < 0.035
    assert 30 < accepted_count < 120
