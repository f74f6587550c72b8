"""A peer of the controller. It never blocks on a send, and belongs to one thread."""

import math
import os
import time
from collections.abc import Mapping
from typing import Any, Self

import msgpack
import zmq

from bridge.command_gate import CommandGate
from bridge.endpoints import DEFAULT_ENDPOINT
from bridge.enums import MessageType, Role
from bridge.events import Event
from bridge.messages import PEER_MESSAGE_CLASSES, Message, StreamInput, build_message, pack_message
from strategy.support.errors import UserError

HELLO_INTERVAL_S = 1.0
RETRY_INTERVAL_S = 0.05  # Between tries to connect, and between hellos while none can be sent.
STATUS_RETRY_S = 0.5
NO_WAIT = int(zmq.DONTWAIT)


class Client:
    def __init__(
        self, endpoint: str = DEFAULT_ENDPOINT, role: str | None = None, simulated: bool = False
    ) -> None:
        """With a `role`, actuation or monitor, the client gets the streamed decisions.

        With `simulated`, its input to the stream says so, and no real Actuation peer obeys it.
        """
        if role not in (None, *Role):
            raise UserError(f"a client's role is actuation, monitor or None, not {role!r}")
        self.endpoint, self.role, self.simulated = endpoint, role, simulated
        self.welcome: Message | None = None
        self.error: str | None = None  # The last reason for which the controller rejected input.
        self._gate = CommandGate()
        self._hello_due = -math.inf
        # Far from any seq that Localization would send, to tell our answers from the stream.
        self._first_seq = self._seq = 2**62 + int.from_bytes(os.urandom(6))
        self._socket: zmq.Socket[bytes] = zmq.Context.instance().socket(zmq.DEALER)
        self._socket.set(zmq.LINGER, 0)
        self._socket.set(zmq.IMMEDIATE, 1)
        self._socket.set(zmq.RECONNECT_IVL, round(RETRY_INTERVAL_S * 1000))
        # Named, so as to be the same peer after a reconnect.
        self._socket.set(zmq.ROUTING_ID, os.urandom(8).hex().encode())
        try:
            self._socket.connect(endpoint)
        except zmq.ZMQError:
            self._socket.close()
            raise UserError(f"{endpoint} is not an endpoint like {DEFAULT_ENDPOINT}") from None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self._socket.close(linger=200)  # Milliseconds for a last result to get out.

    @property
    def decision(self) -> Message | None:
        """The last streamed decision that was read, which may have expired."""
        return self._gate.decision

    def send(self, message_type: str, /, **fields: Any) -> bool:
        """Return False if the message was dropped, because no controller is taking any."""
        if self.simulated and issubclass(
            PEER_MESSAGE_CLASSES.get(message_type, Event), StreamInput
        ):
            fields["simulated"] = True
        try:
            self._socket.send(
                pack_message(build_message(message_type, fields.pop("seq", None), **fields)),
                NO_WAIT,
            )
        except zmq.Again:
            return False
        return True

    def receive(self, timeout: float = 0.0) -> Message | None:
        """Return the next message, or None. This is also what repeats `hello`."""
        deadline = time.monotonic() + timeout
        while True:
            now = time.monotonic()
            if self.role and now >= self._hello_due:
                # The seq comes back in the welcome, and tells when this was sent.
                sent = self.send("hello", role=self.role, seq=int(now * 1e6))
                self._hello_due = now + (HELLO_INTERVAL_S if sent else RETRY_INTERVAL_S / 5)
            until = min(deadline, self._hello_due) if self.role else deadline
            if self._socket.poll(max(math.ceil((until - now) * 1000), 0)):
                return self._handle_message(msgpack.unpackb(self._socket.recv()))
            if time.monotonic() >= deadline:
                return None

    def _handle_message(self, message: Message) -> Message:
        match message["type"]:
            case MessageType.WELCOME if "seq" in message:
                self.welcome = message
                self._gate.handle_welcome(message, message["seq"] / 1e6, time.monotonic())
            case MessageType.DECISION if not self._first_seq < message.get("seq", 0) <= self._seq:
                self._gate.decision = message
            case MessageType.ERROR:
                self.error = message["reason"]
        return message

    def wait(self, timeout: float = 10.0) -> Message:
        """Wait for the controller. Return its welcome, or for a client with no role, its status."""
        if not self.role:
            return self.status(timeout)
        deadline = time.monotonic() + timeout
        while self.welcome is None:
            self.receive(self._get_remaining_seconds(deadline))
        return self.welcome

    def decide(self, situation: Mapping[str, Any], timeout: float = 5.0) -> Message:
        """Return the decision for one situation, which has no effect on the stream."""
        return self._request_answer("decide", situation, timeout)

    def status(self, timeout: float = 5.0) -> Message:
        return self._request_answer("status", {}, timeout)

    def _request_answer(
        self, message_type: str, fields: Mapping[str, Any], timeout: float
    ) -> Message:
        deadline = time.monotonic() + timeout
        self._seq += 1
        while not self.send(message_type, **{**fields, "seq": self._seq}):
            self._socket.poll(math.ceil(self._get_remaining_seconds(deadline) * 1000), zmq.POLLOUT)
        while True:
            answer = self.receive(min(self._get_remaining_seconds(deadline), STATUS_RETRY_S))
            if answer is None:
                if message_type == MessageType.STATUS:  # It is lost if its connection closes.
                    self.send(message_type, seq=self._seq)
                continue
            if answer["type"] == "error" and answer.get("seq", self._seq) == self._seq:
                raise UserError(answer["reason"])
            if answer.get("seq") == self._seq:
                del answer["seq"]
                return answer

    def _get_remaining_seconds(self, deadline: float) -> float:
        if (remaining := deadline - time.monotonic()) <= 0:
            raise TimeoutError(f"no controller answers at {self.endpoint}")
        return remaining

    def command(self, timeout: float = 0.0) -> Message | None:
        """Return the kick that Actuation should be making now, or None to stand still.

        It waits up to `timeout` for a message. Call it again just before the foot swings.
        """
        message = self.receive(timeout)
        heard = message is not None
        while message is not None:
            message = self.receive()
        if heard and (result := self._gate.get_unacknowledged_result()):
            self.send("result", **result)
        return self._gate.get_command(time.monotonic())

    def report(
        self, id: int, outcome: str, kick: str | None = None, direction: float | None = None
    ) -> None:
        """End a command as kicked, aborted or failed; `command` never returns its id again."""
        result = {"id": id, "outcome": outcome, "kick": kick, "direction": direction}
        self._gate.record_result(result, time.monotonic())
        self.send("result", **result)
