"""A peer that feeds a controller with situations and the game state, from a thread of its own."""

import cmath
import itertools
import threading
import time
from collections import deque
from collections.abc import Callable
from typing import Self

from bridge.client import Client
from bridge.messages import Message

PERIOD_S = 0.03
MAX_DECISIONS = 1000

type SituationSource = Callable[[], Message | None]  # The keys of `localization`; None for silence.


class SituationFeed:
    """Use as a context manager. Set `get_situation`, `playing` and `kicks` while it runs."""

    def __init__(self, endpoint: str, get_situation: SituationSource, playing: bool | None) -> None:
        self.get_situation = get_situation
        self.playing = playing  # None sends no `game` message.
        self.kicks: list[str] | None = None
        self.decision: Message = {}  # The last one that the controller streamed.
        self.decision_count = 0
        self.recent_states: deque[tuple[float, str]] = deque(maxlen=MAX_DECISIONS)  # With times.
        self.stance_pose: tuple[float, float, float] | None = None  # Of the last kick decision.
        self.sent_at = 0.0
        self._poses: dict[int, tuple[float, float, float]] = {}  # By `seq` modulo MAX_DECISIONS.
        self._is_closed = False
        self._thread = threading.Thread(target=self._run, args=(endpoint,), daemon=True)
        self._thread.start()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._is_closed = True
        self._thread.join()

    @property
    def state(self) -> str | None:
        """The reason to hold, or else "kick", once a decision has arrived."""
        return self.decision.get("reason", "kick") if self.decision else None

    def find_state_time(self, state: str, since: float) -> float | None:
        """Return when a decision with `state` first arrived after `since`."""
        times = (at for at, seen in self.recent_states.copy() if seen == state and at >= since)
        return next(times, None)

    def _run(self, endpoint: str) -> None:
        with Client(endpoint, "monitor") as client:
            for seq in itertools.count():
                if self._is_closed:
                    break
                if (playing := self.playing) is not None:
                    client.send("game", playing=playing)
                if situation := self.get_situation():
                    self.sent_at = time.monotonic()
                    self._poses[seq % MAX_DECISIONS] = situation["pose"]
                    fields = {"teammates": [], "opponents": [], "kicks": self.kicks} | situation
                    client.send("localization", seq=seq, t=self.sent_at, **fields)
                deadline = time.monotonic() + PERIOD_S
                while message := client.receive(max(deadline - time.monotonic(), 0)):
                    if message["type"] == "decision":
                        self._handle_decision(message)
            if self.playing is not None:  # Otherwise `playing` would stand for three more seconds.
                client.send("game", playing=False)

    def _handle_decision(self, decision: Message) -> None:
        pose = self._poses.get(decision["seq"] % MAX_DECISIONS) if "seq" in decision else None
        if pose and decision["action"] == "kick":
            (x, y, heading), (ahead, left, turn) = pose, decision["stance"]
            position = complex(x, y) + complex(ahead, left) * cmath.rect(1, heading)
            self.stance_pose = (
                position.real,
                position.imag,
                cmath.phase(cmath.rect(1, heading + turn)),
            )
        self.decision = decision
        self.decision_count += 1
        self.recent_states.append((time.monotonic(), decision.get("reason", "kick")))
