import pytest

from bridge.backlog import BacklogClock


@pytest.mark.parametrize(
    ("senders", "expected_start"),
    [("LLLL", 0), ("LFLFL", 0), ("LFGLFGL", 0), ("LFFFL", 4), ("LFGFGFGL", 7), ("LL.LL", 3)],
)
def test_backlog_starts_when_the_peer_was_last_empty(senders, expected_start):
    """Each letter is a message from that peer, and a dot is an empty socket."""
    clock = BacklogClock()
    for now, sender in enumerate(senders):
        if sender == ".":
            clock.record_empty_socket()
        else:
            start_time = clock.record_message(sender.encode(), now)
    assert start_time == expected_start
