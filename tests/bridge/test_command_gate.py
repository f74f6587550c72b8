import pytest

from bridge.command_gate import CommandGate


def build_kick(id=1, expires=1000.5, ball=(1, 0)):
    return {"action": "kick", "id": id, "expires": expires, "ball": ball}


def create_gate():
    """The controller's clock is about 990 s ahead."""
    gate = CommandGate()
    gate.handle_welcome({"boot": 5, "now": 1000.0}, hello_time=10.0, now=10.01)
    gate.decision = build_kick()
    return gate


def test_gate_before_welcome_gives_no_command():
    gate = CommandGate()
    gate.decision = build_kick(expires=1e18)
    assert gate.get_command(0) is None


def test_gate_expiry_uses_the_controller_clock():
    assert create_gate().get_command(10.49) == build_kick()
    assert create_gate().get_command(10.5) is None


def test_gate_delayed_welcome_keeps_the_offset():
    gate = create_gate()
    gate.handle_welcome({"boot": 5, "now": 1000.3}, hello_time=10.1, now=10.31)
    assert gate.get_command(10.4) == build_kick()


def test_gate_after_suspend_updates_the_offset():
    gate = create_gate()
    gate.handle_welcome({"boot": 5, "now": 1060.0}, hello_time=10.1, now=10.11)
    assert gate.get_command(10.2) is None


def test_gate_new_boot_discards_decision_and_offset():
    gate = create_gate()
    gate.handle_welcome({"boot": 6, "now": 2000.0}, hello_time=10.1, now=10.11)
    assert gate.get_command(10.1) is None
    gate.decision = build_kick(expires=1999)
    assert gate.get_command(10.1) is None


def test_gate_reported_command_is_not_repeated_but_its_result_is():
    gate, result = create_gate(), {"id": 1, "outcome": "failed"}
    gate.record_result(result, 10)
    assert (gate.get_command(10), gate.get_unacknowledged_result()) == (None, result)
    gate.decision = build_kick(id=2)
    assert (gate.get_command(10), gate.get_unacknowledged_result()) == (build_kick(id=2), None)


def test_gate_after_a_kick_waits_one_second():
    gate = create_gate()
    gate.get_command(10)
    gate.record_result({"id": 1, "outcome": "kicked"}, 10)
    gate.decision = again = build_kick(id=2, expires=1002)
    assert (gate.get_command(10.9), gate.get_command(11)) == (None, again)


@pytest.mark.parametrize("moved", [{"ball": (1.3, 0)}, {"ball_velocity": (0, 0.3)}])
def test_gate_moved_ball_ends_the_cooldown(moved):
    gate = create_gate()
    gate.get_command(10)
    gate.record_result({"id": 1, "outcome": "kicked"}, 10)
    for decision in (build_kick(id=2) | moved, build_kick(id=3)):
        gate.decision = decision
        assert gate.get_command(10.1) == decision
