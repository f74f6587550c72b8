"""A network with delay and loss, on the match's clock."""

import random
from collections import deque
from typing import NamedTuple

from bridge.messages import Message


class Network(NamedTuple):
    delay: float = 0.0  # Seconds, for each message in either direction.
    drop: float = 0.0  # The probability that a message is lost.


class LossyChannel:
    """One direction of a network."""

    def __init__(self, network: Network, rng: random.Random) -> None:
        self.network, self.rng = network, rng
        self.in_flight: deque[tuple[float, Message]] = deque()
        self.sent = self.dropped = 0

    def send(self, message: Message, now: float) -> None:
        self.sent += 1
        if self.rng.random() < self.network.drop:
            self.dropped += 1
        else:
            self.in_flight.append((now + self.network.delay, message))

    def receive(self, now: float) -> list[Message]:
        arrived = []
        while self.in_flight and self.in_flight[0][0] <= now + 1e-9:
            arrived.append(self.in_flight.popleft()[1])
        return arrived
