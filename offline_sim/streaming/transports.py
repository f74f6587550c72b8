"""Transports from a simulated robot to its controller: a real socket, or the router itself."""

import time
from typing import Protocol

from bridge.client import Client
from bridge.control.ball_motion import KICK_COOLDOWN_S
from bridge.control.planner import STALE_TIMEOUT_S
from bridge.control.router import PeerRouter
from bridge.enums import Role
from bridge.messages import VERSION, Hello, Message, MessageValidator
from strategy.policy import Policy
from strategy.support.errors import UserError

# Timeouts are counted, so that a suspension of this process does not use them all up.
RECEIVE_TIMEOUT_S, MAX_TIMEOUT_COUNT = 1.0, 10
MAX_UNRELATED_MESSAGES = 100
REPEAT_INTERVAL_S = 0.05


class Transport(Protocol):
    def deliver_message(self, message: Message, now: float) -> list[Message]:
        """Hand over a message at this time of the match, and return the decisions that follow."""


class InProcessTransport:
    """The controller's router and validation, on the match's clock, without a socket."""

    def __init__(self, policy: Policy) -> None:
        self.validator, self.router = MessageValidator(policy.profile), PeerRouter(policy, boot=0)

    def deliver_message(self, message: Message, now: float) -> list[Message]:
        if not self.router.subscribers:
            self.router.handle_event(Hello(role=Role.ACTUATION), now)
        event = self.validator.parse_map({"v": VERSION, **message})
        return [decision for _, decision in self.router.handle_event(event, now)]


class ZmqTransport:
    """A controller process. The match waits for each answer, so it may outrun the wall clock.

    Two things in the controller go by the wall clock. An expiry is therefore moved to the match's
    clock, and the match stands still while the controller waits out a kick that moved no ball.
    """

    def __init__(self, client: Client) -> None:
        self.client = client
        self.round_trips: list[float] = []  # Seconds from `localization` to a kick's decision.
        self.seq = 0
        self.kick_time = -KICK_COOLDOWN_S
        self.vision: Message | None = None

    def deliver_message(self, message: Message, now: float) -> list[Message]:
        if message["type"] != "localization":
            if message["type"] == "vision":
                self.vision = message
            if message.get("outcome") == "kicked":
                self.kick_time = now
            self._send_message(message)
            return []
        decision = self._request_decision(message)
        deadline = time.monotonic() + KICK_COOLDOWN_S
        while decision.get("reason") == "kicking" and now - self.kick_time >= KICK_COOLDOWN_S:
            if time.monotonic() > deadline:
                break
            time.sleep(REPEAT_INTERVAL_S)
            if self.vision:
                self._send_message(self.vision)
            decision = self._request_decision(message)
        return [
            {**decision, "expires": now + STALE_TIMEOUT_S} if "expires" in decision else decision
        ]

    def _send_message(self, message: Message) -> None:
        self.client.send(message["type"], **message)

    def _request_decision(self, message: Message) -> Message:
        self.seq += 1
        send_time = time.perf_counter()
        timeout_count = 0
        self._send_message({**message, "seq": self.seq})
        for _ in range(MAX_UNRELATED_MESSAGES):
            answer = self.client.receive(RECEIVE_TIMEOUT_S)
            if answer is None:  # It may have restarted, or have dropped us while we were busy.
                if (timeout_count := timeout_count + 1) >= MAX_TIMEOUT_COUNT:
                    break
                self._send_message({**message, "seq": self.seq})
            elif answer["type"] == "error":
                raise UserError(f"the controller rejected the match's input: {answer['reason']}")
            elif answer.get("role") == "standby":
                raise UserError("another Actuation peer has taken over the controller")
            elif answer["type"] == "decision" and answer.get("seq") == self.seq:
                if answer["action"] == "kick":
                    self.round_trips.append(time.perf_counter() - send_time)
                return answer
        raise UserError(f"the controller at {self.client.endpoint} has stopped answering")
