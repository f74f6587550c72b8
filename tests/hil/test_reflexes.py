"""The actuator against NAOqi's own behaviour: Life, heat, the obstacle reflex, carpet and falls."""

import dataclasses
import time

import pytest

from strategy.motion.gait import Gait
from tests.hil.harness import SHIFT, SWING, WALK, HilHarness, is_motionless, save_lab_policy
from tests.support.cli import run_cli, run_cli_expecting_error
from tests.support.waiting import wait_until

DEFAULT_DISTANCES = [0.1, 0.4]


@pytest.fixture(scope="module")
def shared_harness():
    with HilHarness("--get-up") as harness:
        yield harness


@pytest.fixture
def harness(shared_harness):
    shared_harness.reset(kicks=["long"])
    yield shared_harness
    assert shared_harness.nao.get_events("violation") == []


def get_motion_names(nao, since=0.0):
    return [motion["name"] for motion in nao.get_events("motion", since)]


def test_life_switched_on_between_plays_is_disabled_before_next_motion(harness):
    nao = harness.nao
    harness.pause_in(WALK)
    harness.stop_play()
    nao.wait_for_event("end", name=WALK)
    since = nao.run_action("set_life", state="solitary")
    harness.assert_no_motion(since)
    harness.pause_in(WALK)
    assert get_motion_names(nao, since) == ["setState", "wakeUp", "goToPosture", WALK]


def test_life_switched_on_while_robot_rises_halts(harness):
    harness.nao.run_action("set_life", state="solitary")
    harness.wait_for_readings(2)
    harness.pause_in("wakeUp")
    since = harness.nao.run_action("set_life", state="solitary")
    assert harness.wait_for_halt() == "Autonomous Life was switched on"
    harness.assert_no_motion(since)


def test_double_click_during_play_halts_and_leaves_robot_to_life(harness):
    harness.pause_in(WALK)
    since = harness.nao.click(click_count=2)
    harness.wait_for_state("stopped")
    harness.assert_no_motion(since)
    assert harness.nao.state["life"] == "solitary"


def test_swing_follows_call_order_of_manual_sample(harness):
    nao = harness.nao
    harness.reset(pose=harness.find_stance("long"), kicks=["long"])
    harness.pause_in(SWING)
    harness.stop_play()
    nao.set_attributes(paused_task=None)
    wait_until(lambda: is_motionless(nao), "the kick to end")
    calls = [(e["name"], e["arguments"][0]) for e in list(nao.journal) if e.get("arguments")]
    assert calls[calls.index(("wbEnable", True)) :] == [
        ("wbEnable", True),
        ("wbFootState", "Fixed"),
        (SHIFT, "LLeg"),
        ("wbFootState", "Free"),
        (SWING, ["RLeg"]),
        ("wbEnableEffectorOptimization", "RLeg"),
        ("wbFootState", "Fixed"),
        (SHIFT, "Legs"),
        ("wbEnable", False),
    ]


def test_ball_near_goal_post_is_reached_with_reflex_on(harness):
    nao = harness.nao
    harness.reset(pose=(0.8, 0.42, 0), ball=(1.44, 0.3), kicks=["long"])
    nao.wait_for_event("touch", harness.start_play(), by="foot")
    assert nao.get_events("move_failed", cause="Safety")
    assert nao.state["reflex"] is not None
    wait_until(lambda: nao.state["reflex"] == DEFAULT_DISTANCES, "the default distances")


def test_robot_in_path_is_reported_and_passed(harness):
    nao = harness.nao
    harness.reset(pose=(-1.0, 0.05, 0), kicks=["long"])
    nao.run_action("set_positions", robots=[(-0.6, 0.15)])
    harness.start_play()
    refusal = wait_until(lambda: harness.detail["refusal"], "a refusal")
    assert "with cause Safety: an obstacle is 0." in refusal
    assert nao.wait_for_event("touch")["by"] == "foot"


def test_default_gait_on_carpet_does_not_fall(harness):
    harness.reset(pose=(-1.2, 0, 0), ball=(0.5, 0), kicks=["long"])
    harness.nao.wait_for_event("motion", harness.start_play(), name=SHIFT)
    assert harness.nao.get_events("fall") == []


def test_profile_gait_reaches_naoqi_and_fast_gait_falls_on_carpet(tmp_path):
    gait = dataclasses.replace(Gait(), step_frequency=1.0)
    with HilHarness("--no-obstacle-reflex", policy=save_lab_policy(tmp_path, gait=gait)) as harness:
        harness.reset(pose=(-1.2, 0, 0), ball=(0.5, 0))
        fall = harness.nao.wait_for_event("fall", harness.start_play())
        config = dict(harness.nao.get_events("motion", name=WALK)[0]["arguments"][3])
        assert config["MaxStepFrequency"] == 1
        assert harness.nao.state["reflex"] is None
        assert harness.wait_for_halt() == "it has fallen"
        harness.assert_no_motion(fall["at"])
        harness.controller_stack.close()
        harness.nao.set_attributes()
        assert harness.nao.state["reflex"] == DEFAULT_DISTANCES


def test_get_up_fall_during_play_rises_and_walks_on(harness):
    nao = harness.nao
    harness.pause_in(WALK)
    since = nao.run_action("fall", set={"failed_get_up_count": 1})
    nao.wait_for_event("motion", since, name=WALK)
    assert get_motion_names(nao, since).count("goToPosture") == 2
    assert nao.state["posture"] == "Standing"


def test_get_up_three_failed_attempts_halts(harness):
    nao = harness.nao
    harness.pause_in(WALK)
    since = nao.run_action("fall", set={"failed_get_up_count": 100})
    assert harness.wait_for_halt() == "it has fallen"
    harness.assert_no_motion(nao.set_attributes(failed_get_up_count=0))
    assert get_motion_names(nao, since).count("goToPosture") == 3


def test_get_up_fall_outside_play_waits_for_play(harness):
    nao = harness.nao
    harness.pause_in(WALK)
    harness.stop_play()
    since = nao.run_action("fall")
    harness.wait_for_readings(35)  # Longer than the 1.5 s for which a fall is in progress.
    harness.assert_no_motion(since)
    nao.wait_for_event("motion", harness.start_play(), name=WALK)


def test_get_up_robot_lifted_by_person_stays_still(harness):
    nao = harness.nao
    harness.pause_in(WALK)
    since = nao.run_action("fall")
    nao.run_action("lift")
    harness.wait_for_halt()
    nao.run_action("restore")
    harness.assert_no_motion(since)


def test_rest_command_during_swing_finishes_kick_rests_and_stays_halted(harness):
    nao = harness.nao
    harness.reset(pose=harness.find_stance("long"), kicks=["long"])
    harness.pause_in(SWING)
    nao.on_event = lambda event: (
        event.get("key") == "tilekick/RestAcknowledged"
        and nao.send_command(set={"paused_task": None})
    )
    since = time.monotonic()
    assert "motors off" in run_cli("rest", "--naoqi-url", nao.url)
    rest = nao.wait_for_event("end", since, name="rest")
    harness.assert_no_motion(rest["at"])
    assert len(nao.get_events("touch")) == 1
    assert (nao.state["awake"], nao.state["posture"]) == (False, "Crouching")
    assert "tilekick rest" in harness.detail["halted"]


def test_idle_robot_rests_before_overheating_and_wakes_for_play():
    with HilHarness("--rest-after-seconds", "1") as harness:
        nao = harness.nao
        harness.wait_for_readings(25)
        assert nao.get_events("motion") == []  # Autonomous Life woke it, so it is not ours to rest.
        harness.pause_in(WALK)
        harness.stop_play()
        since = nao.wait_for_event("end", name="rest")["at"]
        wait_until(lambda: harness.detail["awake"] is False, "the motors to be off")
        harness.pause_in(WALK)
        assert get_motion_names(nao, since) == ["wakeUp", "goToPosture", WALK]
        assert nao.get_events("violation") == []


def test_rest_command_invalid_target_names_cause():
    assert "name either robots or --naoqi-url" in run_cli_expecting_error("rest")
    assert "must be like tcp://" in run_cli_expecting_error("rest", "--naoqi-url", "nao:9559")
