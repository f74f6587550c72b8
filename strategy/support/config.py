"""Builds dataclasses from TOML or JSON tables, refusing unknown keys and impossible values."""

import dataclasses
import types
import typing
from collections.abc import Container
from typing import Any

from strategy.support.errors import UserError, format_suggestion

TYPE_NAMES = {float: "a number", int: "a whole number", bool: "true or false", str: "text"}


def bounded_field(
    low: float, high: float, default: Any = dataclasses.MISSING, *, doc: str = ""
) -> Any:
    """Declare a field whose numbers must lie in this range. `doc` is its comment in TOML files."""
    return dataclasses.field(default=default, metadata={"range": (low, high), "doc": doc})


def documented_field(default: Any, *, doc: str) -> Any:
    return dataclasses.field(default=default, metadata={"doc": doc})


def parse_dataclass[Record](value_type: type[Record], table: Any, key_path: str = "") -> Record:
    """Return the dataclass that a table describes; `key_path` is the table's dotted name."""
    fields = {field.name: field for field in dataclasses.fields(typing.cast(Any, value_type))}
    prefix = f"{key_path}." if key_path else ""
    for key in require_table(table, key_path):
        if key not in fields:
            raise UserError(f"unknown key {prefix}{key}; {format_suggestion(key, fields)}")
    values = {}
    for name, field in fields.items():
        if name in table:
            limits = field.metadata.get("range")
            values[name] = parse_value(field.type, table[name], prefix + name, limits)
        elif field.default is field.default_factory is dataclasses.MISSING:
            raise UserError(f"{prefix}{name} is missing")
    return value_type(**values)


def merge_tables(
    base: dict[str, Any], changes: dict[str, Any], replace_keys: Container[str] = ()
) -> dict[str, Any]:
    """Return `base` updated recursively; the tables named in `replace_keys` are replaced whole."""
    merged = base | changes
    for key, value in changes.items():
        if isinstance(value, dict) and isinstance(base.get(key), dict) and key not in replace_keys:
            merged[key] = merge_tables(base[key], value, replace_keys)
    return merged


def require_table(value: Any, key_path: str) -> dict[str, Any]:
    if not isinstance(value, dict):
        raise UserError(f"{key_path or 'the top level'} must be a table, not {value!r:.40}")
    return value


def select_union_member(members: tuple[Any, ...], value: Any) -> Any:
    """Return the tuple member for a list, if the union has one, and otherwise the first member."""
    tuples = [member for member in members if typing.get_origin(member) is tuple]
    return tuples[0] if tuples and isinstance(value, list | tuple) else members[0]


def parse_value(
    value_type: Any, value: Any, key_path: str, limits: tuple[float, float] | None
) -> Any:
    if isinstance(value_type, type) and value_type in TYPE_NAMES:
        return parse_scalar(value_type, value, key_path, limits)
    origin, type_arguments = typing.get_origin(value_type), typing.get_args(value_type)
    if value_type is Any:
        return value
    if origin in (types.UnionType, typing.Union):  # These differ before Python 3.14.
        if value is None and types.NoneType in type_arguments:
            return None
        return parse_value(select_union_member(type_arguments, value), value, key_path, limits)
    if origin is typing.Literal:
        if value not in type_arguments:
            suggestion = format_suggestion(str(value), type_arguments)
            raise UserError(f"{key_path} cannot be {value!r:.40}; {suggestion}")
        return value
    if origin is dict:
        entries = require_table(value, key_path).items()
        return {
            key: parse_value(type_arguments[1], item, f"{key_path}.{key}", limits)
            for key, item in entries
        }
    if origin is tuple:
        is_variadic = type_arguments[-1] is Ellipsis
        if not isinstance(value, list | tuple) or not (
            is_variadic or len(value) == len(type_arguments)
        ):
            expected = "a list" if is_variadic else f"a list of {len(type_arguments)}"
            raise UserError(f"{key_path} must be {expected}, not {value!r:.40}")
        return tuple(parse_value(type_arguments[0], item, key_path, limits) for item in value)
    return parse_dataclass(value_type, value, key_path)


def parse_scalar(
    value_type: type, value: Any, key_path: str, limits: tuple[float, float] | None
) -> Any:
    if type(value) not in ((int, float) if value_type is float else (value_type,)):
        raise UserError(f"{key_path} must be {TYPE_NAMES[value_type]}, not {value!r:.40}")
    if limits and not limits[0] <= value <= limits[1]:
        raise UserError(
            f"{key_path} must be from {limits[0]:g} to {limits[1]:g}, not {value!r:.40}"
        )
    return value_type(value)
