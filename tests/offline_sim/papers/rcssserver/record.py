"""Records the client's exchange with a real rcssserver, as one JSON line per step.

The first line is the handshake, and each other line is a cycle: the datagrams that each socket
`received`, and then those that it `sent`. To record again after the commands change, run this in a
network namespace (docs/papers.md):

    python -m tests.offline_sim.papers.rcssserver.record SERVER DIRECTORY [CYCLE_COUNT]
"""

import json
import socket
import sys
from pathlib import Path
from types import SimpleNamespace
from unittest import mock

from offline_sim.papers.haql.learner import Method, create_tabular_agent
from offline_sim.papers.haql.rcssserver import protocol
from offline_sim.papers.haql.rcssserver.client import connect_client
from offline_sim.papers.haql.rcssserver.episodes import Controller
from offline_sim.papers.haql.rcssserver.process import find_server, start_server
from offline_sim.papers.haql.roles import ROLES

ROLE_NAMES = ("keeper", "attacker")
SOCKET_NAMES = ("probe", "trainer", "attacker", "keeper")  # In the order that they are opened.
CYCLE_COUNT = 250


def play_episode(executable, role_name, cycle_count=CYCLE_COUNT):
    """Return the attacker's goals, and the Q table."""
    agent = create_tabular_agent(ROLES[role_name], Method(10.0, fetches=True))
    controller = Controller(agent, seed=1)
    with start_server(executable) as server, connect_client(server) as client:
        return controller.run_episode(client, cycle_count), agent.td_state.weights


def record_episode(executable, role_name, cycle_count=CYCLE_COUNT):
    """Return the steps, and what `play_episode` returns."""
    steps, names = [{"received": {}, "sent": {}}], iter(SOCKET_NAMES)

    class RecordingSocket(socket.socket):
        def __init__(self, **options):
            super().__init__(**options)
            self.name = next(names)

        def record(self, direction, datagram):
            if self.name != "probe":
                steps[-1][direction].setdefault(self.name, []).append(datagram.decode())
            if (self.name, datagram) == ("trainer", protocol.DONE):
                steps.append({"received": {}, "sent": {}})

        def send(self, datagram):
            self.record("sent", datagram)
            return super().send(datagram)

        def sendto(self, datagram, address):
            self.record("sent", datagram)
            return super().sendto(datagram, address)

        def recv(self, size):
            return self.recvfrom(size)[0]

        def recvfrom(self, size):
            datagram, address = super().recvfrom(size)
            self.record("received", datagram)
            return datagram, address

    module = SimpleNamespace(**vars(socket) | {"socket": RecordingSocket})
    with mock.patch("offline_sim.papers.haql.rcssserver.client.socket", module):
        result = play_episode(executable, role_name, cycle_count)
    return steps[:-1], result


if __name__ == "__main__":
    server_path, directory, *count = sys.argv[1:]
    for name in ROLE_NAMES:
        steps, _ = record_episode(find_server(server_path).executable, name, *map(int, count))
        Path(directory, f"{name}.jsonl").write_text("".join(f"{json.dumps(s)}\n" for s in steps))
