"""A synchronous-mode client of rcssserver: the trainer and both players, on three UDP sockets."""

import select
import socket
import struct
import time
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from typing import NamedTuple

from offline_sim.papers.haql.rcssserver import protocol
from offline_sim.papers.haql.rcssserver.process import HOST, Server, ServerError
from offline_sim.papers.haql.roles import GOAL, IN_PROGRESS

MAX_MESSAGE_BYTES = 8192  # The server's own limit.
POLL_INTERVAL_S = 0.2  # Between checks that a silent server is still running.
RESPONSE_TIMEOUT_S = 60.0
# The server goes on without a client after 1.25 s. After this long, cycles may be queued.
STALL_THRESHOLD_S = 1.0


class Cycle(NamedTuple):
    state: list[float]  # As `protocol.parse_see_global` returns it.
    status: int  # Of the attack, by the referee's calls since the previous cycle.


class Client:
    """The players only send. The trainer receives the full state and the referee's calls."""

    def __init__(
        self, server: Server, trainer: socket.socket, players: Sequence[socket.socket]
    ) -> None:
        self.server, self.trainer, self.players = server, trainer, players
        self.previous_cycle_time = time.monotonic()

    def receive_cycle(self) -> Cycle:
        """Wait for the next state. Cycles that the server has already left are skipped.

        The server accepts commands as soon as it has sent the state, so `(think)` is ignored.
        """
        state_message, status = b"", IN_PROGRESS
        while not state_message or self.has_backlog():
            try:
                message = self.trainer.recv(MAX_MESSAGE_BYTES)
            except BlockingIOError:
                message, _ = receive_datagram(self.server, self.trainer)
            if message.startswith(b"(see_global"):
                state_message = message
            elif message != protocol.THINK and status != GOAL:
                status = protocol.parse_attack_status(message) or status
        self.previous_cycle_time = time.monotonic()
        return Cycle(protocol.parse_see_global(state_message), status)

    def has_backlog(self) -> bool:
        stalled = time.monotonic() - self.previous_cycle_time > STALL_THRESHOLD_S
        return stalled and bool(select.select([self.trainer], [], [], 0)[0])

    def send_commands(
        self, player_commands: Sequence[bytes], trainer_commands: Sequence[bytes] = ()
    ) -> None:
        """End the cycle. The trainer is last, so the server cannot advance before it has all."""
        for player, command in zip(self.players, player_commands, strict=True):
            player.send(command)
        for command in trainer_commands:
            self.trainer.send(command)
        self.trainer.send(protocol.DONE)


def receive_datagram(server: Server, connection: socket.socket) -> tuple[bytes, tuple[str, int]]:
    for _ in range(round(RESPONSE_TIMEOUT_S / POLL_INTERVAL_S)):
        try:
            return connection.recvfrom(MAX_MESSAGE_BYTES)
        except BlockingIOError:
            if server.process.poll() is not None:
                break
    raise TimeoutError(f"no response within {RESPONSE_TIMEOUT_S:g} s")


def open_socket() -> socket.socket:
    """A receive raises `BlockingIOError` on timeout. `settimeout` would add a poll to each call."""
    connection = socket.socket(type=socket.SOCK_DGRAM)
    connection.bind((HOST, 0))
    timeout = struct.pack("ll", 0, round(POLL_INTERVAL_S * 1e6))
    connection.setsockopt(socket.SOL_SOCKET, socket.SO_RCVTIMEO, timeout)
    return connection


def wait_until_listening(server: Server) -> None:
    """Probe the player port, which answers an unknown command with an error once it is served."""
    deadline = time.monotonic() + RESPONSE_TIMEOUT_S
    with open_socket() as probe:
        while server.process.poll() is None and time.monotonic() < deadline:
            probe.sendto(protocol.PROBE, (HOST, server.ports.port))
            with suppress(BlockingIOError):
                if probe.recv(MAX_MESSAGE_BYTES).startswith(b"(error"):
                    return
    raise TimeoutError(f"no response on port {server.ports.port} within {RESPONSE_TIMEOUT_S:g} s")


def register_client(
    server: Server, connection: socket.socket, port: int, init: bytes, expected_reply: bytes
) -> None:
    """Send `init`, and connect to the port that the server dedicates to this client."""
    connection.sendto(init, (HOST, port))
    reply, address = receive_datagram(server, connection)
    if not reply.startswith(expected_reply):
        raise protocol.ProtocolError(reply)
    connection.connect(address)


@contextmanager
def connect_client(server: Server) -> Iterator[Client]:
    """Yield a client. Any failure of the server inside the context raises `ServerError`."""
    try:
        with ExitStack() as stack:
            wait_until_listening(server)
            trainer, *players = (stack.enter_context(open_socket()) for _ in range(3))
            register_client(
                server, trainer, server.ports.coach_port, protocol.TRAINER_INIT, b"(init ok)"
            )
            for player, init, reply in zip(
                players, protocol.PLAYER_INITS, protocol.INIT_REPLIES, strict=True
            ):
                register_client(server, player, server.ports.port, init, reply)
            client = Client(server, trainer, players)
            client.send_commands((protocol.DONE, protocol.DONE), protocol.SUBSCRIBE_COMMANDS)
            yield client
    except OSError as error:
        raise ServerError(server.describe_exit() or f"rcssserver failed: {error}") from error
    except protocol.ProtocolError as error:
        raise ServerError(f"rcssserver sent an unexpected message: {error}") from error
