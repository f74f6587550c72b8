import signal
import time

import pytest

from deploy_scripts import qi_runtime
from tests.hil.faults import FAULTS, GameControllerHarness, run_trial
from tests.hil.harness import SHIFT, SWING, WALK, HilHarness, is_motionless
from tests.support.waiting import TIMEOUT_S, wait_until

# Every fault meets a walk. A kick treats them as four kinds, of which it meets one or two each.
CASES = [
    *[(name, WALK) for name in FAULTS if name != "NAOqi freezes"],
    *[(name, SHIFT) for name in ("expired command", "picked up", "SIGKILL")],
    *[(name, SWING) for name in ("hold", "hot joint", "fall", "SIGTERM", "NAOqi freezes")],
    ("Autonomous Life", SWING),
]


@pytest.fixture(scope="module")
def harness(tmp_path_factory):
    with GameControllerHarness(tmp_path_factory.mktemp("harness")) as harness:
        yield harness


@pytest.mark.parametrize(("fault", "task"), CASES)
def test_actuator_fault_during_motion_stops_safely_and_stays_stopped(harness, fault, task):
    assert run_trial(harness, fault, task) == ([], False, 0, [], False, task)
    touches = harness.nao.get_events("touch", by="foot")
    assert len(touches) == (task == SWING and fault not in ("fall", "Autonomous Life"))
    if task != WALK and fault not in ("fall", "picked up", "SIGKILL", "NAOqi freezes"):
        assert harness.nao.state["support"] == "Legs"


@pytest.mark.parametrize("trigger", ["chest button", "penalty"])
def test_actuator_after_fall_resumes_on_click_or_served_penalty(harness, trigger):
    run_trial(harness, "fall", WALK)
    wait_until(lambda: harness.detail["halted"], "the halt")
    time.sleep(1)  # The actuator counts 1.5 s after the event as falling.
    since = time.monotonic()
    if trigger == "chest button":
        harness.nao.click()
    else:
        harness.send_penalty(3)
        harness.wait_for_state("penalised")
        wait_until(lambda: not harness.detail["halted"], "the halt to end")
        harness.send_penalty(0)
    harness.nao.wait_for_event("motion", since, name="wakeUp")
    harness.nao.wait_for_event("motion", since, name=WALK)


@pytest.mark.parametrize("fault", ["chest button", "picked up"])
def test_controller_restart_after_stop_keeps_robot_still(harness, fault):
    run_trial(harness, fault, WALK)
    harness.nao.wait_for_event("stored", key="tilekick/Halted", value=1)
    since = time.monotonic()
    harness.process.kill()
    harness.start_controller()
    harness.wait_for_state("kick")
    harness.assert_no_motion(since)
    assert "before this process started" in harness.detail["halted"]
    harness.nao.wait_for_event("motion", harness.nao.click(), name=WALK)


def test_actuator_one_refused_move_retries(harness):
    harness.reset(pose=(-0.3, 0, 0), kicks=["long"])
    harness.nao.set_attributes(refusal_count=1)
    assert harness.nao.wait_for_event("touch", harness.start_play())["by"] == "foot"


def test_actuator_three_refused_moves_halts_with_naoqi_cause(harness):
    harness.reset()
    harness.nao.set_attributes(refusal_count=100)
    harness.start_play()
    assert "ALMotion.moveTo, with cause Internal stop" in harness.wait_for_halt()
    assert len(harness.nao.get_events("motion", name=WALK)) == 3


def test_chest_button_long_press_stops_play(harness):
    harness.reset()
    harness.pause_in(WALK)
    since = harness.nao.run_action("press")
    harness.nao.wait_for_event("end", since, name=WALK)
    harness.nao.run_action("release", click_count=0)
    harness.wait_for_readings(20)  # For 0.8 s, the hand counts as still on the button.
    harness.assert_no_motion(since)
    assert harness.feed.state == "stopped"


def test_actuator_motors_disabled_by_another_program_leaves_them_off(harness):
    harness.reset()
    harness.pause_in(WALK)
    since = harness.nao.run_action("disable_motors")
    assert "switched off" in harness.wait_for_halt()
    harness.assert_no_motion(since)


def test_actuator_brief_lift_during_weight_shift_does_not_free_foot(harness):
    harness.reset(pose=harness.find_stance("long"), kicks=["long"])
    harness.pause_in(SHIFT)
    since = harness.nao.run_action("bounce")
    assert harness.wait_for_halt() == "it is off its feet"
    harness.assert_no_motion(since)
    assert harness.nao.get_events("violation") == []


def test_naoqi_restart_resumes_play_for_game_peer_but_not_for_click(harness):
    nao = harness.nao
    harness.reset()
    harness.process.send_signal(signal.SIGINT)
    assert harness.process.wait(TIMEOUT_S) == 0
    harness.start_controller()  # So that no click or GameController packet is remembered.
    HilHarness.reset(harness, pose=(-1.2, 0, 0))
    harness.pause_in(WALK)
    nao.restart()
    nao.wait_for_event("motion", nao.set_attributes(paused_task=WALK), name=WALK)

    harness.stop_play()
    harness.feed.playing = None
    time.sleep(3.2)  # The last `game` message expires.
    nao.wait_for_event("motion", nao.click(), name=WALK)
    nao.restart()
    since = time.monotonic()
    harness.wait_for_naoqi()
    harness.assert_no_motion(since)
    nao.wait_for_event("motion", nao.click(), name=WALK)
    assert nao.get_events("violation") == []


def test_controller_frozen_naoqi_keeps_deciding(harness):
    harness.reset()
    harness.nao.freeze()
    try:
        harness.start_play()
        expected_count = harness.feed.decision_count + 20
        wait_until(lambda: harness.feed.decision_count > expected_count, "20 decisions")
        harness.wait_for_state("kick")
    finally:
        harness.nao.thaw()


@pytest.fixture
def open_faulty_harness(monkeypatch):
    build_command = qi_runtime.build_command

    def open_harness(fault):
        def build_faulty_command(module, arguments):
            if module == "robot":
                return build_command("tests.hil.faulty_controller", [fault, *arguments])
            return build_command(module, arguments)

        monkeypatch.setattr(qi_runtime, "build_command", build_faulty_command)
        return HilHarness()

    return open_harness


def test_actuator_hold_shown_to_monitor_before_own_socket_starts_no_swing(open_faulty_harness):
    with open_faulty_harness("drop_holds") as harness:
        harness.reset(pose=harness.find_stance("long"), kicks=["long"])
        harness.pause_in(SHIFT)
        harness.stop_play()
        harness.assert_no_motion(harness.nao.set_attributes(paused_task=None))


def test_actuator_exception_in_retry_pause_reconnects_and_plays(open_faulty_harness, capfd):
    with open_faulty_harness("fail_retry_pause") as harness:
        harness.nao.kill()
        wait_until(lambda: "injected in the retry pause" in capfd.readouterr().err, "the error")
        harness.nao.restart()
        harness.wait_for_naoqi()
        harness.reset()
        assert harness.nao.wait_for_event("motion", harness.start_play(), name=WALK)


def test_actuator_exception_during_swing_lowers_foot_and_halts(open_faulty_harness):
    with open_faulty_harness("fail_ticks_during_swing") as harness:
        harness.reset(pose=harness.find_stance("long"), kicks=["long"])
        harness.start_play()
        assert "injected in a tick" in harness.wait_for_halt()
        swing = harness.nao.wait_for_event("end", name=SWING)
        wait_until(lambda: is_motionless(harness.nao), "the balancer to be off")
        harness.assert_no_motion(swing["at"])
        assert harness.nao.state["support"] == "Legs"
        assert harness.nao.get_events("violation") == []
