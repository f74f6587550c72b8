"""The controller's current command to Actuation, and the stances that it has recently given."""

import math
import time
from collections import deque

from bridge.client import Client
from bridge.control.planner import STALE_TIMEOUT_S
from bridge.enums import Outcome, Role
from bridge.messages import Message
from robot.naoqi.alignment import Move

STANCE_WINDOW = 5  # The median of this many stances is steadier than the last one.
STANCE_TIMEOUT_S = 0.5  # With a slow Localization, fewer stances suffice after this long.


class CommandSubscriber:
    """Decisions arrive twice: announced by the control loop's thread, and then over the socket.

    Under load the socket can deliver a hold to this peer later than to others. So a motion needs
    both: the socket's decision permits it, and no announcement has withdrawn it.
    """

    def __init__(self, endpoint: str) -> None:
        self.client = Client(endpoint, Role.ACTUATION)
        self.announced: Message = {}
        self._last_expiry = self._withdrawn_expiry = -math.inf
        self._command: Message | None = None
        self._decision: Message | None = None
        self._received_at = -math.inf
        self._stances: deque[tuple[float, int, Move]] = deque(maxlen=STANCE_WINDOW)

    def announce(self, decision: Message) -> None:
        """Call this from the control loop's thread, with the dispatch lock held."""
        self.announced = decision
        if decision["action"] == "kick":
            self._last_expiry = decision["expires"]
        else:
            self._withdrawn_expiry = self._last_expiry

    def poll(self) -> None:
        self._command = self.client.command()
        if self.client.decision is not self._decision:
            self._decision, self._received_at = self.client.decision, time.monotonic()
            if command := self._command:
                self._stances.append((self._received_at, command["id"], Move(*command["stance"])))

    @property
    def command(self) -> Message | None:
        """The kick to make: one that has not expired, ended or been withdrawn."""
        command = self._command
        # `expires` is on the controller's clock, which is this process's.
        is_valid = command and command["expires"] > max(self._withdrawn_expiry, time.monotonic())
        return command if is_valid else None

    @property
    def decision(self) -> Message | None:
        """The last decision that the socket delivered, unless it is stale."""
        return self._decision if time.monotonic() < self._received_at + STALE_TIMEOUT_S else None

    @property
    def hold_reason(self) -> str | None:
        return decision.get("reason") if (decision := self.decision) else None

    def get_stance(self, since: float) -> Move | None:
        """Return the command's median stance, once enough stances have arrived after `since`."""
        plan_id = command["id"] if (command := self.command) else None
        samples = [
            (at, stance) for at, id, stance in self._stances if at >= since and id == plan_id
        ]
        if not samples:
            return None
        if len(samples) < STANCE_WINDOW and samples[-1][0] < since + STANCE_TIMEOUT_S:
            return None
        # Not the mean of the middle two, which would be 0 for turns near a half circle.
        columns = zip(*[stance for _, stance in samples], strict=True)
        return Move(*[sorted(column)[len(column) // 2] for column in columns])

    def report_result(self, command: Message, outcome: Outcome) -> None:
        self.client.report(command["id"], outcome)
        self.poll()
