import time

import pytest

from robot.naoqi.command_subscriber import CommandSubscriber


@pytest.fixture
def subscriber(tmp_path):
    subscriber = CommandSubscriber(f"ipc://{tmp_path}/unbound")
    with subscriber.client:
        yield subscriber


def deliver_kick(subscriber, expires):
    decision = {"action": "kick", "id": 1, "expires": expires, "stance": (0, 0, 0)}
    subscriber.announce(decision)
    subscriber.client.command = lambda: decision
    subscriber.poll()
    return decision


def test_command_hold_announced_before_socket_delivers_it_is_withdrawn(subscriber):
    expires = time.monotonic() + 1000
    assert deliver_kick(subscriber, expires) is subscriber.command
    subscriber.announce({"action": "hold", "reason": "not_playing"})
    subscriber.poll()
    assert subscriber.command is None
    assert deliver_kick(subscriber, expires + 0.03) is subscriber.command


def test_command_expired_since_last_poll_is_none(subscriber):
    deliver_kick(subscriber, time.monotonic())
    assert subscriber.command is None
