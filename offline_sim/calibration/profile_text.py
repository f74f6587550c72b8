"""Writes editable profiles, with the keys and descriptions that the dataclasses declare."""

import dataclasses
import os
import tomllib
from collections.abc import Callable
from pathlib import Path
from typing import Any

import tomlkit
from tomlkit.items import Comment, InlineTable, Null, Table

from strategy.profile import Field, Profile, Team
from strategy.profile_io import FORMAT, SECTIONS, load_profile, parse_profile, read_text
from strategy.support.config import parse_dataclass
from strategy.support.errors import UserError
from strategy.support.files import list_builtin_names

DERIVED_FIELD_KEYS = [key.name for key in dataclasses.fields(Field) if key.default in (0, (0, 0))]
EMBEDDED_KEYS = ("keyframes",)  # Read from the file that `motion` names, so never written.


def format_title_comment(base: str) -> str:
    return f"# A tilekick profile, based on {tomlkit.string(base).as_string()}."


def format_base_reference(base: str, output_path: Path) -> str:
    """Return how the profile at `output_path` names its base."""
    if base in list_builtin_names(".toml"):
        return base
    try:
        path = Path(os.path.relpath(Path(base).resolve(), output_path.resolve().parent)).as_posix()
    except ValueError:  # The base is on another Windows drive.
        return Path(base).resolve().as_posix()
    return f"./{path}" if path in list_builtin_names(".toml") else path


def create_document(base: str, output_path: Path, extend: bool = False) -> tomlkit.TOMLDocument:
    """Copy a built-in in full. A user's own file is extended, so that it stays the only copy."""
    profile, reference = load_profile(base), format_base_reference(base, output_path)
    document = tomlkit.parse(format_title_comment(reference) + "\n")
    document["format"] = FORMAT
    document["name"] = output_path.stem
    if extend or base not in list_builtin_names(".toml"):
        document["extends"] = reference
        document.add(tomlkit.comment("Keys written here replace those of the profile extended."))
        return document
    for section in (*SECTIONS, "kicks"):
        if (value := getattr(profile, section)) is not None:
            document[section] = build_table(value)
    return document


def open_or_create_document(
    base: str | None, output_path: Path, get_default_base: Callable[[], str]
) -> tuple[Profile, tomlkit.TOMLDocument]:
    """Return the profile to change, and its text: that of `output_path`, if it has any."""
    if not output_path.exists() or not output_path.stat().st_size:
        base = base or get_default_base()
        return load_profile(base), create_document(base, output_path)
    try:
        profile = load_profile(output_path)
    except UserError as error:
        raise UserError(f"--out exists, and is not a profile to update: {error}") from None
    document = tomlkit.parse(read_text(output_path))
    if base is not None:
        reference = format_base_reference(base, output_path)
        copied = document.as_string().startswith(format_title_comment(reference))
        if not copied and reference not in (output_path.name, document.get("extends")):
            raise UserError(
                f"{output_path} exists, and is not based on {base}; "
                "leave out --profile to update it, or choose another --out"
            )
    return profile, document


def set_player_count(document: tomlkit.TOMLDocument, count: int) -> None:
    description = get_descriptions(Team)["players"]
    set_value(document.setdefault("team", tomlkit.table()), "players", count, description)


def resize_field(
    document: tomlkit.TOMLDocument, base: Profile, length: float, width: float
) -> None:
    """The goal and the markings follow the new size, whatever they were in the base."""
    size = {"length_m": length, "width_m": width}
    kept = {key: value for key, value in vars(base.field).items() if key not in DERIVED_FIELD_KEYS}
    field = parse_dataclass(Field, kept | size, "field")
    document["field"] = build_table(field, include_derived="extends" in document)


def remove_kicks(document: tomlkit.TOMLDocument, names: list[str]) -> None:
    for name in names:
        if "extends" in document:
            get_kicks_table(document)[name] = False
        else:
            del get_kicks_table(document)[name]


def get_kicks_table(document: tomlkit.TOMLDocument) -> Any:
    return document.setdefault("kicks", tomlkit.table(is_super_table=True))


def build_table(record: Any, include_derived: bool = False) -> Table:
    """Return every field of a dataclass with its description, or a table of such records."""
    if isinstance(record, dict):
        return build_super_table(record)
    table, descriptions = tomlkit.table(), get_descriptions(type(record))
    for key, description in descriptions.items():
        value = getattr(record, key)
        if key in EMBEDDED_KEYS:
            continue
        if value is None:
            table.add(tomlkit.comment(f"{key} is unset. {description}"))
        elif isinstance(value, dict) or dataclasses.is_dataclass(value):
            table[key] = build_table(value)
        elif not include_derived and is_derived_from_size(record, key):
            line = f"{key} = {tomlkit.item(value).as_string()}"
            table.add(tomlkit.comment(f"{line}  # {description} Unset, it follows the size."))
        else:
            set_value(table, key, value, description)
    return table


def build_super_table(records: dict[str, Any]) -> Table:
    table = tomlkit.table(is_super_table=True)
    for name, record in records.items():
        table[name] = build_table(record)
    return table


def get_descriptions(record_type: type) -> dict[str, str]:
    return {field.name: field.metadata.get("doc", "") for field in dataclasses.fields(record_type)}


def is_derived_from_size(record: Any, key: str) -> bool:
    if key not in DERIVED_FIELD_KEYS:
        return False
    return getattr(record, key) == getattr(Field(record.length_m, record.width_m), key)


def set_value(table: Any, key: str, value: Any, comment: str) -> None:
    item = tomlkit.item(value)
    if comment and not isinstance(table, InlineTable):  # TOML allows no comment in those.
        item.comment(comment)
        item.trivia.comment_ws = "  "
    table[key] = item
    remove_unset_comment(table, key)


def remove_unset_comment(table: Any, key: str) -> None:
    if isinstance(table, Table):
        for index, (_, item) in enumerate(body := table.value.body):
            if isinstance(item, Comment) and item.as_string().startswith(f"# {key} is unset."):
                body[index] = None, Null()


def serialize_document(document: tomlkit.TOMLDocument, output_path: Path) -> bytes:
    """Return the file's content, after checking that it loads from the path `output_path`."""
    content = tomlkit.dumps(document)
    try:
        parse_profile(tomllib.loads(content), output_path)
    except UserError as error:
        raise UserError(f"{error}; nothing was written") from None
    return content.encode()
