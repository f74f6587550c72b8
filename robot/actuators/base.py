"""The interface of an actuator: an Actuation peer that runs inside the controller's process."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from typing import Any

from bridge.messages import Message
from robot.settings import Settings
from strategy.profile import Profile

# True starts play, False stops it, and None toggles. Any thread may call it.
ButtonCallback = Callable[[bool | None], None]


class Actuator(ABC):
    """The lifecycle is `validate`, construction, `start` and `stop`."""

    def __init__(
        self, settings: Settings, profile: Profile, endpoint: str, on_button: ButtonCallback
    ) -> None:
        """`endpoint` is the address at which a `Client` reaches the controller."""
        self.settings, self.profile = settings, profile
        self.endpoint, self.on_button = endpoint, on_button

    @classmethod
    @abstractmethod
    def validate(cls, settings: Settings, profile: Profile) -> None:
        """Raise UserError if the actuator cannot run. This must not contact the robot."""

    @abstractmethod
    def start(self) -> None:
        """Begin to obey the stream in another thread, and return at once."""

    @abstractmethod
    def stop(self) -> None:
        """Return once the robot is safe."""

    def handle_decision(self, decision: Message) -> None:  # noqa: B027
        """Take a streamed decision in the control loop's thread, before any peer is sent it.

        A hold that arrives here prevents a motion with no network delay. This must not block.
        """

    @property
    @abstractmethod
    def is_fallen(self) -> bool: ...

    @abstractmethod
    def get_status(self) -> dict[str, Any]:
        """Return plain data for `detail` in `status`, without waiting on the robot."""
