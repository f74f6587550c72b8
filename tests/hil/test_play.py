"""The controller's process and the virtual NAO, playing together."""

import dataclasses
import math

import pytest

from strategy.motion.keyframe_io import read_keyframes
from strategy.motion.keyframes import Track
from strategy.profile_io import load_profile
from tests.hil.harness import SHIFT, SWING, WALK, HilHarness, save_lab_policy
from tests.strategy.motion.samples import TAP, cut_keyframes
from tests.support.waiting import wait_until

LAB = load_profile("naoqi")
LONG, PLAIN = LAB.kicks["long"], read_keyframes(TAP)
BEZIER = {
    name: Track(track.times, track.angles, ((-0.05, 0, 0.05, 0),) * len(track.times))
    for name, track in PLAIN.items()
}
RIGHT_LEG = {name: PLAIN[name] for name in ("RHipPitch", "RKneePitch", "RAnklePitch")}
KICKS = LAB.kicks | {
    "left_foot": dataclasses.replace(LONG, stance_m=(-0.175, -0.05)),
    "plain": dataclasses.replace(LONG, keyframes=PLAIN),
    "bezier": dataclasses.replace(LONG, keyframes=BEZIER),
    "one_leg": dataclasses.replace(LONG, keyframes=RIGHT_LEG),
    "ends_foot_up": dataclasses.replace(LONG, keyframes=cut_keyframes(PLAIN, 2.1)),
}


@pytest.fixture(scope="module")
def harness(tmp_path_factory):
    with HilHarness(
        policy=save_lab_policy(tmp_path_factory.mktemp("policy"), kicks=KICKS)
    ) as harness:
        yield harness


@pytest.mark.parametrize("name", KICKS)
def test_kick_motion_sends_ball_as_profile_says(harness, name):
    kick, nao = KICKS[name], harness.nao
    heading = -math.radians(kick.direction_deg)
    pose = (-0.25 * math.cos(heading), -0.25 * math.sin(heading), heading)
    harness.reset(pose=pose, kicks=[name])
    kick_count = harness.detail["kicks"]
    touch = nao.wait_for_event("touch", harness.start_play())
    wait_until(lambda: harness.detail["kicks"] > kick_count, "the kick to end")
    assert touch["by"] == ("walk" if name == "dribble" else "foot")
    assert math.degrees(touch["direction"]) == pytest.approx(kick.direction_deg, abs=25)
    if not kick.keyframes:
        assert touch["range"] == pytest.approx(kick.range_m, rel=0.7)
    else:
        assert bool(nao.get_events("motion", name=SHIFT)) == (name == "one_leg")
    harness.stop_play()
    wait_until(lambda: not nao.state["foot_up"], "the foot to be down")
    assert nao.get_events("violation") == []


def test_actuator_adjustable_mirrored_kick_has_commanded_range_and_foot(tmp_path):
    kick = dataclasses.replace(LONG, range_m=(0.33, 1.1), range_sd_m=(0.1, 0.27), mirror=True)
    with HilHarness(policy=save_lab_policy(tmp_path, kicks={"long": kick})) as harness:
        nao = harness.nao
        for ball_x, side in ((1.0, 1), (-0.6, -1), (0.0, 1)):
            harness.reset(pose=(ball_x - 0.2, 0.05 * side, 0), ball=(ball_x, 0))
            harness.pause_in(SWING)
            decision = harness.feed.decision
            harness.stop_play()
            nao.set_attributes(paused_task=None)
            touch = nao.wait_for_event("touch")
            [leg] = nao.get_events("motion", name=SWING)[0]["arguments"][0]
            assert leg == {"left": "LLeg", "right": "RLeg"}[decision["foot"]]
            assert touch["range"] == pytest.approx(decision["range"], rel=0.45)
            assert nao.get_events("violation") == []


def test_actuator_start_beyond_ball_walks_round_it_without_touching_it(harness):
    nao = harness.nao
    harness.reset(pose=(0.85, 0.3, -2.5), ball=(0.6, 0.1), kicks=["long"])
    assert nao.wait_for_event("touch", harness.start_play())["by"] == "foot"
    assert nao.state["pose"][0] < 0.6
    moves = [motion["arguments"] for motion in nao.get_events("motion", name=WALK)]
    assert max(math.hypot(x, y) for x, y, *_ in moves) < 0.301
    assert nao.get_events("violation") == []


def test_actuator_ball_removed_during_weight_shift_does_not_swing(harness):
    nao = harness.nao
    harness.reset(pose=(-0.25, 0, 0), kicks=["long"])
    harness.pause_in(SHIFT)
    since = nao.run_action("set_positions", ball=(0.15, 0.0))
    wait_until(lambda: harness.feed.decision.get("ball") == [0.15, 0], "the ball to be seen")
    nao.set_attributes(paused_task=WALK)
    nao.wait_for_event("motion", since, name=WALK)
    assert nao.get_events("touch") == nao.get_events("motion", name=SWING) == []


def test_red_ball_without_events_scores_halts_and_restarts_from_mark(tmp_path):
    """This NAOqi refuses event subscriptions, and the profile has the league's short possession."""
    policy = save_lab_policy(tmp_path, team=dataclasses.replace(LAB.team, possession_m=0.6))
    with HilHarness("--red-ball", "--start", "0.2", "0", "0", policy=policy, seed=1) as harness:
        nao = harness.nao
        nao.run_action(
            "set_positions", pose=(0.2, 0, 0), ball=(1.1, -0.05), set={"has_events": False}
        )
        harness.start_controller()
        harness.assert_no_motion(0)
        assert nao.wait_for_event("goal", nao.click())["goals"] == [1, 0]
        assert "in a goal" in harness.wait_for_halt()
        assert nao.get_events("violation") == []

        # Carried back, it no longer knows where it is, and waits for the button.
        since = nao.run_action("lift")
        harness.wait_for_state("lost")
        nao.run_action("set_positions", pose=(0.2, 0, 0), ball=(-0.1, 0.4))
        nao.run_action("restore")
        harness.assert_no_motion(since)
        nao.click()
        harness.wait_for_state("kick")  # The ball is behind it, so it has had to turn and look.
        assert harness.feed.decision["ball"] == pytest.approx((-0.1, 0.4), abs=0.15)
