import random

import pytest

from bridge.enums import HoldReason
from robot.actuators.motion_state import ButtonRequest, MotionState, MotionStateMachine


def create_enabled_machine():
    machine = MotionStateMachine()
    assert machine.state is MotionState.NOT_PLAYING
    machine.handle_decision(None, now=0)
    assert machine.may_move
    return machine


def create_halted_machine():
    machine = create_enabled_machine()
    machine.handle_hazard("fallen")
    assert machine.state is MotionState.HAZARD
    machine.handle_hazard(None)
    machine.handle_decision(None, now=1)
    assert (machine.state, machine.halt_reason) == (MotionState.HALTED, "fallen")
    return machine


@pytest.mark.parametrize("reason", HoldReason)
def test_halt_ends_only_when_the_game_stops(reason):
    machine = create_halted_machine()
    machine.handle_decision(reason, now=2)
    machine.handle_decision(None, now=3)
    stops = {"stopped", "penalised", "not_playing", "game_controller_conflict"}
    assert machine.may_move == (reason in stops)


def test_click_while_halted_resumes_without_toggling_play():
    machine = create_halted_machine()
    assert (machine.handle_press(), machine.handle_click()) == (None, None)
    assert machine.may_move


def test_press_while_enabled_stops_and_its_click_does_not_restart():
    machine = create_enabled_machine()
    assert machine.handle_press() is ButtonRequest.STOP
    assert not machine.may_move
    assert machine.handle_click() is None
    machine.handle_decision("stopped", now=1)
    assert (machine.state, machine.should_persist_halt) == (MotionState.STOPPED, True)
    assert (machine.handle_press(), machine.handle_click()) == (None, ButtonRequest.TOGGLE)


def test_inherited_halt_outlasts_a_new_controllers_first_holds():
    machine = MotionStateMachine()
    machine.inherit_halt(now=0)
    for now, may_move in ((1, False), (6, True)):
        machine.handle_decision("not_playing", now)
        machine.handle_decision(None, now)
        assert machine.may_move == may_move


def test_connection_loss_after_a_click_halts():
    machine = MotionStateMachine()
    machine.handle_click()
    machine.handle_decision(None, now=0)
    machine.handle_connection_loss("connection lost")
    assert machine.state is MotionState.HALTED


def test_hazard_after_any_sequence_of_inputs_forbids_motion():
    rng, machine, hazard = random.Random(1), MotionStateMachine(), None
    for now in range(5000):
        match rng.randrange(4):
            case 0:
                machine.handle_hazard(hazard := rng.choice([None, "fallen"]))
            case 1:
                machine.handle_decision(rng.choice([None, None, *HoldReason]), now)
            case 2:
                machine.handle_press()
            case 3:
                machine.handle_click()
        assert not (hazard and machine.may_move)
