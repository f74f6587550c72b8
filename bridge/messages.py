"""Protocol version 1: the table of peers' messages, their parser, and the controller's answers.

To add a key, add one annotated field to its class and one row to docs/protocol.md. Validation and
logging follow from the field, and a key named like a field of `Situation` reaches the policy.
"""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Annotated, Any, Self, overload

import msgpack

from bridge.enums import HoldReason, MessageType, Outcome, Role
from bridge.events import Event
from bridge.validators import (
    Position,
    ValidationError,
    compute_limits,
    decode_text,
    format_value,
    make_choice_validator,
    make_optional,
    validate_age,
    validate_angle,
    validate_ball_position,
    validate_boolean,
    validate_confidence,
    validate_integer,
    validate_kick_names,
    validate_name,
    validate_pose,
    validate_range,
    validate_robot_positions,
    validate_score,
    validate_time,
    validate_velocity,
)
from strategy.situation import SET_PLAYS, Decision
from strategy.support.errors import UserError, format_suggestion

if TYPE_CHECKING:
    from strategy.profile import Profile

Message = dict[str, Any]  # A map as it is on the wire or in a log.

VERSION = 1
MAX_MESSAGE_BYTES = 16 * 1024
MAX_UNCHECKED_ARRAY_LENGTH = 32  # Nested to MessagePack's limit, these allocate about 0.3 MB.
PEER_TIMEOUT_S = 3.0  # For `hello` and `game`, which peers repeat every second.

Boolean = Annotated[bool, validate_boolean]
OptionalBoolean = Annotated[bool | None, make_optional(validate_boolean)]
Confidence = Annotated[float, validate_confidence]


class StreamInput(Event):
    simulated: Boolean = False


class SituationKeys(Event):
    pose: Annotated[tuple[float, float, float], validate_pose]
    ball: Annotated[Position | None, make_optional(validate_ball_position)]
    teammates: Annotated[Sequence[Position], validate_robot_positions] = ()
    opponents: Annotated[Sequence[Position], validate_robot_positions] = ()
    ball_velocity: Annotated[Position | None, make_optional(validate_velocity)] = None
    kicks: Annotated[list[str] | None, make_optional(validate_kick_names)] = None


class GameKeys(Event):
    may_score: OptionalBoolean = None
    set_play: Annotated[str | None, make_optional(make_choice_validator(SET_PLAYS))] = None
    score: Annotated[tuple[int, int] | None, make_optional(validate_score)] = None


class Hello(StreamInput, message_type=MessageType.HELLO):
    role: Annotated[Role, make_choice_validator(Role)]


class Localization(SituationKeys, StreamInput, message_type=MessageType.LOCALIZATION):
    t: Annotated[float, validate_time]
    late: bool = False  # Set by the control loop if the message may have waited too long.


class Vision(StreamInput, message_type=MessageType.VISION):
    ball_age: Annotated[float | None, make_optional(validate_age)]
    ball_confidence: Confidence
    pose_confidence: Confidence
    ball: Annotated[Position | None, make_optional(validate_ball_position)] = None
    robots: Annotated[list[Position] | None, make_optional(validate_robot_positions)] = None


class Game(GameKeys, StreamInput, message_type=MessageType.GAME):
    playing: Boolean
    opponent_set_play: OptionalBoolean = None
    may_touch: OptionalBoolean = None


class Result(StreamInput, message_type=MessageType.RESULT):
    id: Annotated[int, validate_integer]
    outcome: Annotated[Outcome, make_choice_validator(Outcome)]
    kick: Annotated[str | None, make_optional(validate_name)] = None
    direction: Annotated[float | None, make_optional(validate_angle)] = None
    range: Annotated[float | None, make_optional(validate_range)] = None
    foot: Annotated[str | None, make_optional(make_choice_validator(["left", "right"]))] = None

    @classmethod
    def from_fields(cls, fields: dict[str, Any]) -> Self:
        return super().from_fields({**fields, "outcome": Outcome(fields["outcome"])})


class Decide(SituationKeys, GameKeys, message_type=MessageType.DECIDE):
    t: Annotated[float | None, make_optional(validate_time)] = None
    ball_confidence: Confidence = 1.0
    pose_confidence: Confidence = 1.0


class Status(Event, message_type=MessageType.STATUS):
    """Has no keys of its own."""


PEER_MESSAGE_CLASSES: dict[str, type[Event]] = {
    message_class.message_type: message_class
    for message_class in (Hello, Localization, Vision, Game, Result, Decide, Status)
}
REQUIRED_KEYS = {
    message_class: [name for name, spec in message_class.field_specs.items() if spec.is_required]
    for message_class in PEER_MESSAGE_CLASSES.values()
}
ENVELOPE_KEYS = ("v", "type", "meta")
# Frames are unpacked with text as bytes. That serves Python 2's strings and leaves `meta` opaque.
KEY_NAMES = {
    name.encode(): name
    for message_class in PEER_MESSAGE_CLASSES.values()
    for name in (*ENVELOPE_KEYS, *message_class.field_specs)
}


class MessageError(UserError):
    """Names the invalid key, and keeps the message's `seq` for the answer."""

    def __init__(self, reason: str, seq: int | None = None) -> None:
        super().__init__(reason)
        self.seq = seq

    def build_answer(self) -> Message:
        return build_error(str(self), self.seq)


class MessageValidator:
    """Parses a peer's message into its class, or raises MessageError."""

    def __init__(self, profile: "Profile") -> None:
        self.limits = compute_limits(profile)

    def parse_frame(self, frame: bytes | memoryview) -> Event:
        if len(frame) > MAX_MESSAGE_BYTES:
            raise MessageError(f"the message is over the limit of {MAX_MESSAGE_BYTES // 1024} KB")
        try:
            sent = unpack_value(frame, raw=True, use_list=False, strict_map_key=False)
        except (ValueError, TypeError):
            raise MessageError("the message is not one MessagePack value") from None
        if type(sent) is dict:
            sent = {KEY_NAMES.get(name, name): value for name, value in sent.items()}
        return self.parse_map(sent)

    @overload
    def parse_map(self, sent: Any) -> Event: ...

    @overload
    def parse_map[T: Event](self, sent: Any, message_class: type[T]) -> T: ...

    def parse_map(self, sent: Any, message_class: type[Event] | None = None) -> Event:
        """With `message_class`, the map may omit `v` and `type`."""
        if type(sent) is not dict:
            raise MessageError(f"the message must be a map, not {format_value(sent)}")
        limits, seq, name = self.limits, None, "seq"
        try:
            if "seq" in sent:
                seq = Event.field_specs["seq"].validate(sent["seq"], limits)
            name, version = "v", sent.get("v", VERSION if message_class else None)
            if type(version) is not int or version != VERSION:
                raise ValidationError(str(VERSION), version)
            if "type" in sent or message_class is None:
                name = "type"
                message_class = get_message_class(sent.get("type"), message_class)
            specs = message_class.field_specs
            fields: Message = {"type": message_class.message_type}
            for name, value in sent.items():
                if spec := specs.get(name):
                    fields[name] = spec.validate(value, limits)
                elif name not in ENVELOPE_KEYS:
                    key = format_value(name).strip("'")
                    suggestion = format_suggestion(key, [*specs, "meta"])
                    raise MessageError(f"unknown key {key}; {suggestion}", seq)
            for name in REQUIRED_KEYS[message_class]:
                if name not in fields:
                    raise ValidationError("is missing")
        except ValidationError as error:
            raise MessageError(f"{name} {error}", seq) from None
        return message_class.from_fields(fields)


def get_message_class(sent_type: Any, expected_class: type[Event] | None) -> type[Event]:
    name = decode_text(sent_type)
    message_class = PEER_MESSAGE_CLASSES.get(name) if isinstance(name, str) else None
    if expected_class and message_class is not expected_class:
        raise ValidationError(expected_class.message_type, name)
    if message_class is None:
        raise ValidationError(f"one of {', '.join(PEER_MESSAGE_CLASSES)}", name)
    return message_class


def build_message(message_type: str, seq: int | None = None, /, **fields: Any) -> Message:
    """Enum members become plain strings, since the Python API returns these maps to users."""
    message = {"v": VERSION, "type": str(message_type), **fields}
    if seq is not None:
        message["seq"] = seq
    return message


def build_kick_decision(decision: Decision, seq: int | None = None, **fields: Any) -> Message:
    """`fields` are added to the decision's own, or replace them."""
    message = build_message(MessageType.DECISION, seq, action="kick")
    message.update(zip(Decision._fields, decision, strict=True), **fields)
    return message


def build_hold_decision(reason: HoldReason, seq: int | None = None) -> Message:
    return build_message(MessageType.DECISION, seq, action="hold", reason=str(reason))


def build_error(reason: str, seq: int | None = None) -> Message:
    return build_message(MessageType.ERROR, seq, reason=reason)


def pack_message(message: Message) -> bytes:
    return msgpack.packb(message, default=convert_numpy_value)


def unpack_value(content: bytes | memoryview, **options: bool) -> Any:
    """MessagePack allocates an array before it reads it, so check that a long one is complete."""
    try:
        return msgpack.unpackb(content, max_array_len=MAX_UNCHECKED_ARRAY_LENGTH, **options)
    except ValueError:
        pass
    scanner = msgpack.Unpacker(max_buffer_size=len(content) + 1)
    scanner.feed(content)
    try:
        scanner.skip()
    except msgpack.OutOfData:
        raise ValueError("the value is truncated") from None
    return msgpack.unpackb(content, **options)


def convert_numpy_value(value: Any) -> Any:
    """Callers' positions are often NumPy arrays or scalars."""
    if hasattr(value, "tolist"):
        return value.tolist()
    raise TypeError(f"a message cannot hold {format_value(value)}")
