"""Validators for the values in messages.

A validator takes the sent value and the profile's limits. It returns the value in its plain form,
or raises `ValidationError`, whose text follows the key's name. NaN fails every comparison.
"""

import math
from collections.abc import Callable, Collection, Iterable
from contextlib import suppress
from typing import TYPE_CHECKING, Any, NamedTuple

from strategy.support.errors import format_suggestion

if TYPE_CHECKING:  # Importing a profile loads NumPy, which a client does not need.
    from strategy.profile import Profile

MAX_ROBOTS = 32
MAX_KICK_NAMES = 64
MAX_NAME_LENGTH = 40
FIELD_MARGIN_M = 3.0  # The carpet's border, plus the error of a poor estimate.
MAX_DETECTION_M = 50.0  # Along an axis. Most positions in centimetres exceed this.
MAX_ANGLE = 8 * math.pi  # Angles need not be wrapped, but most angles in degrees exceed this.
MAX_BALL_SPEED_M_S = 20.0
NUMBER_TYPES = (float, int)  # Matched exactly, because bool is a subclass of int.
LIST_TYPES = (list, tuple)

Position = tuple[float, float]


class Limits(NamedTuple):
    """What validation needs from a profile."""

    field_frame: Position  # The largest |x| and |y|.
    kick_names: Collection[str]


Validator = Callable[[Any, Limits], Any]


class ValidationError(Exception):
    def __init__(self, expected: str, value: Any = ...) -> None:
        text = expected if value is ... else f"must be {expected}, not {format_value(value)}"
        super().__init__(text)


def compute_limits(profile: "Profile") -> Limits:
    field = profile.field
    field_frame = field.length_m / 2 + FIELD_MARGIN_M, field.width_m / 2 + FIELD_MARGIN_M
    return Limits(field_frame, profile.kicks)


def format_value(value: Any) -> str:
    """Return the start of a value, however large or deeply nested it is."""
    import reprlib

    return reprlib.repr(decode_text(value)).replace("(", "[").replace(")", "]")[:60]


def decode_text(value: Any) -> Any:
    return value.decode(errors="replace") if type(value) is bytes else value


def make_number_validator(minimum: float, maximum: float, expected: str) -> Validator:
    def validate_number(value: Any, _: Limits) -> float:
        if type(value) in NUMBER_TYPES and minimum <= value <= maximum:
            return float(value)
        raise ValidationError(expected, value)

    return validate_number


def make_choice_validator(choices: Iterable[str]) -> Validator:
    """`choices` may be a StrEnum, and the validator then returns its members."""
    members = {str(choice): choice for choice in choices}

    def validate_choice(value: Any, _: Limits) -> str:
        if isinstance(text := decode_text(value), str) and text in members:
            return members[text]
        raise ValidationError(f"one of {', '.join(members)}", value)

    return validate_choice


def make_optional(validate: Validator) -> Validator:
    return lambda value, limits: None if value is None else validate(value, limits)


validate_time = make_number_validator(-1e300, 1e300, "a finite number of seconds")
validate_age = make_number_validator(0, 1e300, "a finite number of seconds, 0 or more")
validate_range = make_number_validator(0, MAX_DETECTION_M, "a distance in metres")
validate_confidence = make_number_validator(0, 1, "a number from 0 to 1")
validate_angle = make_number_validator(-MAX_ANGLE, MAX_ANGLE, "an angle in radians")


def validate_score(value: Any, _: Limits) -> tuple[int, int]:
    is_pair = type(value) in LIST_TYPES and len(value) == 2
    if is_pair and all(
        type(goals) in NUMBER_TYPES and 0 <= goals < 2**63 and goals % 1 == 0 for goals in value
    ):
        return int(value[0]), int(value[1])
    raise ValidationError("[ours, theirs], two whole numbers of goals", value)


def validate_integer(value: Any, _: Limits) -> int:
    if type(value) is int and -(2**63) <= value < 2**64:
        return value
    raise ValidationError("an integer", value)


def validate_boolean(value: Any, _: Limits) -> bool:
    if type(value) is bool:
        return value
    raise ValidationError("true or false", value)


def validate_pair(value: Any, max_x: float, max_y: float, unit: str = "metres") -> Position:
    if type(value) in LIST_TYPES and len(value) == 2:
        x, y = value
        if type(x) in NUMBER_TYPES and type(y) in NUMBER_TYPES:
            if -max_x <= x <= max_x and -max_y <= y <= max_y:
                return float(x), float(y)
            expected = f"finite and in {unit}, at most {max_x:g} in x and {max_y:g} in y"
            raise ValidationError(expected, value)
    raise ValidationError("[x, y]", value)


def validate_ball_position(value: Any, _: Limits) -> Position:
    return validate_pair(value, MAX_DETECTION_M, MAX_DETECTION_M)


def validate_robot_positions(value: Any, limits: Limits) -> list[Position]:
    """Accept a false detection at any distance, but not a list that is in another unit."""
    if type(value) not in LIST_TYPES or len(value) > MAX_ROBOTS:
        raise ValidationError(f"a list of up to {MAX_ROBOTS} [x, y]", value)
    try:
        return [validate_pair(position, MAX_DETECTION_M, MAX_DETECTION_M) for position in value]
    except ValidationError:
        if not any(is_plausible_pair(position, limits) for position in value):
            raise
    return [validate_pair(position, 1e300, 1e300) for position in value]


def is_plausible_pair(value: Any, limits: Limits) -> bool:
    with suppress(ValidationError):
        return bool(validate_pair(value, *limits.field_frame))
    return False


def validate_pose(value: Any, limits: Limits) -> tuple[float, float, float]:
    if type(value) in LIST_TYPES and len(value) == 3:
        x, y, heading = value
        if type(x) in NUMBER_TYPES and type(y) in NUMBER_TYPES and type(heading) in NUMBER_TYPES:
            x, y = validate_pair((x, y), *limits.field_frame)
            try:
                return x, y, validate_angle(heading, limits)
            except ValidationError as error:
                raise ValidationError(f"heading {error}") from None
    raise ValidationError("[x, y, heading]", value)


def validate_velocity(value: Any, _: Limits) -> Position:
    return validate_pair(value, MAX_BALL_SPEED_M_S, MAX_BALL_SPEED_M_S, "metres per second")


def validate_name(value: Any, _: Limits) -> str:
    if type(text := decode_text(value)) is str and 0 < len(text) <= MAX_NAME_LENGTH:
        return text
    raise ValidationError(f"a name of 1 to {MAX_NAME_LENGTH} characters", value)


def validate_kick_names(value: Any, limits: Limits) -> list[str]:
    if type(value) not in LIST_TYPES or len(value) > MAX_KICK_NAMES:
        raise ValidationError(f"a list of up to {MAX_KICK_NAMES} names", value)
    names = [validate_name(name, limits) for name in value]
    for name in names:
        if name not in limits.kick_names:
            suggestion = format_suggestion(name, limits.kick_names)
            raise ValidationError(f"has {name!r}, which the profile lacks; {suggestion}")
    return sorted(set(names))
