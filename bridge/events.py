"""The base class of the controller's inputs, and the inputs that come from its own process."""

from typing import Annotated, Any, ClassVar, NamedTuple, Self, dataclass_transform, get_origin

from bridge.enums import MessageType
from bridge.validators import Validator, make_optional, validate_integer


class FieldSpec(NamedTuple):
    name: str
    validate: Validator
    is_required: bool


EVENT_CLASSES: dict[str, type["Event"]] = {}


@dataclass_transform(kw_only_default=True)
class Event:
    """One typed input. A field that is `Annotated` with a validator is a key that peers may send.

    Defaults are class attributes, so `vars(event)` holds `type` and only the keys that were given.
    That map is what the log stores. Field names are therefore part of the log's format.
    """

    message_type: ClassVar[MessageType]
    field_specs: ClassVar[dict[str, FieldSpec]] = {
        "seq": FieldSpec("seq", make_optional(validate_integer), False)
    }
    seq: int | None = None

    def __init_subclass__(cls, message_type: MessageType | None = None) -> None:
        """A subclass without `message_type` is a group of keys that several messages share."""
        specs: dict[str, FieldSpec] = {}
        for base in cls.__bases__:
            specs |= getattr(base, "field_specs", {})
        for name, annotation in cls.__annotations__.items():
            if get_origin(annotation) is Annotated:
                specs[name] = FieldSpec(name, annotation.__metadata__[0], not hasattr(cls, name))
        cls.field_specs = specs
        if message_type:
            cls.message_type = message_type
            EVENT_CLASSES[message_type] = cls

    def __init__(self, **fields: Any) -> None:
        self.__dict__ = {"type": self.message_type, **fields}

    @classmethod
    def from_fields(cls, fields: dict[str, Any]) -> Self:
        """Wrap a valid map that includes `type`, without copying it."""
        event = cls.__new__(cls)
        event.__dict__ = fields
        return event

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Event) and vars(self) == vars(other)

    def __repr__(self) -> str:
        return f"{type(self).__name__}({vars(self)})"


class Tick(Event, message_type=MessageType.TICK):
    """The control loop has completed a cycle, so timeouts are due to be checked."""


class Button(Event, message_type=MessageType.BUTTON):
    playing: bool | None  # None toggles.


class GameControllerPacket(Event, message_type=MessageType.GAME_CONTROLLER):
    playing: bool
    penalised: bool
    restart: str | None
    ours: bool  # Both this and `theirs` are false if the packet names no kicking team.
    theirs: bool = False
    indirect: bool
    hsl: bool = False  # It comes from the Humanoid Soccer League's GameController.
    robot_count: int | None = None  # Ours that are not penalised.
    countdown: int = 0  # Seconds until the restart expires.
    score: tuple[int, int] | None = None


class GameControllerConflict(Event, message_type=MessageType.GAME_CONTROLLER_CONFLICT):
    """Several GameControllers disagree about this robot."""

    addresses: list[str]


class Handover(Event, message_type=MessageType.HANDOVER):
    """Another Actuation peer has become the active one."""


class SimulationOver(Event, message_type=MessageType.SIMULATION_OVER):
    """The simulated input that the planner holds no longer applies."""


class Shutdown(Event, message_type=MessageType.SHUTDOWN):
    """The process is stopping."""


class Rejected(Event, message_type=MessageType.REJECTED):
    """A peer's message failed validation."""

    reason: str
    seq: int | None = None


class Disconnected(Event, message_type=MessageType.DISCONNECTED):
    """A peer's connection has closed."""
