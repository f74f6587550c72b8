"""Reads a profile from TOML, on top of the one that it extends."""

import cmath
import dataclasses
import json
import math
import os
import re
import tomllib
import typing
from pathlib import Path
from typing import Any

from strategy.motion.keyframe_io import read_keyframes
from strategy.motion.keyframes import BUILTIN_MOTIONS
from strategy.profile import Kick, Profile, get_bounds
from strategy.support.config import merge_tables, parse_dataclass
from strategy.support.errors import UserError, format_suggestion
from strategy.support.files import read_limited, resolve_path

FORMAT = 1  # Also of a file that names none.
TOP_LEVEL_KEYS = ("format", "extends", *Profile.__dataclass_fields__)
TOP_LEVEL = "above the first table"
KICK_LEVEL = "under [kicks.NAME]"
# Each table of a profile but [kicks], with its dataclass.
SECTIONS: dict[str, Any] = {
    field.name: section_type
    for field in dataclasses.fields(Profile)
    if field.name != "kicks"
    for section_type in (field.type, *typing.get_args(field.type))
    if dataclasses.is_dataclass(section_type)
}
KEYS_BY_LOCATION = {
    TOP_LEVEL: TOP_LEVEL_KEYS,
    **{f"under [{name}]": tuple(cls.__dataclass_fields__) for name, cls in SECTIONS.items()},
    KICK_LEVEL: tuple(Kick.__dataclass_fields__),
}
MIN_STANCE_ANGLE_DEG = 30
MAX_NAME_LENGTH = 255
INVISIBLE_CHARACTERS = str.maketrans("\xa0\u200d", "  ")  # No-break space, and the emoji joiner.
MAX_FILE_BYTES = 256 * 1024
MAX_ANCESTORS = 8


def load_profile(name: str | os.PathLike[str] = "spl") -> Profile:
    """Return the built-in profile of that name, or the one in that file."""
    path = resolve_path(name, ".toml")
    return parse_profile(read_toml(path), path)


def parse_profile(table: dict[str, Any], path: Path) -> Profile:
    """Return the profile that a table makes in a file at that path."""
    table = resolve_inheritance(table, path, MAX_ANCESTORS)
    try:
        if not table.get("kicks"):
            raise UserError('it has no kicks; add [kicks.NAME], or extends = "spl" at the top')
        profile = parse_dataclass(Profile, table)
        validate_profile(profile)
    except UserError as error:
        raise UserError(f"{path}: {error}") from None
    return profile


def format_profile_summary(profile: Profile) -> str:
    size = f"{profile.field.length_m:g} x {profile.field.width_m:g} m"
    return f"{profile.name}: {size}, {profile.team.players} a side"


def validate_profile(profile: Profile) -> None:
    """Refuse combinations of valid values with which no robot could play."""
    visible_name = profile.name.translate(INVISIBLE_CHARACTERS)
    if not (0 < len(visible_name) <= MAX_NAME_LENGTH and visible_name.isprintable()):
        raise UserError(
            f"name must be one line of 1 to {MAX_NAME_LENGTH} printable characters, "
            f"not {profile.name!r:.40}"
        )
    for name, kick in profile.kicks.items():
        stance, (low, high) = complex(*kick.stance_m), get_bounds(kick.direction_deg)
        stance_deg = math.degrees(cmath.phase(stance))
        nearest_deg = min(max(stance_deg, low), high)
        # A backward kick may be made with the heel, from the default stance.
        if abs(stance_deg - nearest_deg) < MIN_STANCE_ANGLE_DEG and abs(nearest_deg) <= 135:
            raise UserError(
                f"kicks.{name}.stance_m puts the robot in the ball's way; it is measured from "
                "the ball, so a robot behind it stands at about [-0.18, 0]"
            )
        if abs(stance) >= profile.team.possession_m:
            raise UserError(f"kicks.{name}.stance_m is farther off than team.possession_m")


def read_text(path: Path) -> str:
    """Read UTF-8, or the UTF-16 that PowerShell's `>` and Notepad's "Unicode" write."""
    content = read_limited(path, MAX_FILE_BYTES)
    try:
        return content.decode(json.detect_encoding(content))
    except UnicodeDecodeError as error:
        line_number = error.object.count(b"\n", 0, error.start) + 1
        raise UserError(
            f"{path} is not UTF-8 text (line {line_number}); save it with that encoding"
        ) from None


def read_toml(path: Path) -> dict[str, Any]:
    if path.suffix == ".policy":
        raise UserError(f"{path} is a policy, where a TOML file is needed")
    text = read_text(path)
    try:
        return tomllib.loads(text)
    except (ValueError, RecursionError) as error:
        position = re.search(r"at line (\d+)", str(error))
        line = text.split("\n")[int(position[1]) - 1].strip() if position else ""
        quoted = f": {line[:60]!r}" if line else ""
        raise UserError(f"{path} is not valid TOML: {error}{quoted}") from None


def resolve_inheritance(table: dict[str, Any], path: Path, remaining_depth: int) -> dict[str, Any]:
    table = {"name": path.stem, **table}
    if (version := table.pop("format", FORMAT)) != FORMAT:
        advice = "upgrade" if isinstance(version, int) and version > FORMAT else "correct it"
        raise UserError(f"{path} has format {version!r:.20}, and this tilekick {FORMAT}; {advice}")
    validate_key_sections(table, path)
    embed_keyframes(table, path.parent)
    parent = table.pop("extends", None)
    if parent is None:
        return table
    if not isinstance(parent, str):
        raise UserError(f"{path}: extends must be a built-in name or a file")
    if not remaining_depth:
        raise UserError(f"{path}: extends forms a cycle, or a chain of over {MAX_ANCESTORS} files")
    try:
        parent_path = resolve_path(parent, ".toml", path.parent)
    except UserError as error:
        raise UserError(f"{path}: extends: {error}") from None
    inherited = resolve_inheritance(read_toml(parent_path), parent_path, remaining_depth - 1)
    try:
        validate_new_kicks(table.get("kicks"), inherited.get("kicks"))
        remove_disabled_tables(inherited, table)
    except UserError as error:
        raise UserError(f"{path}: {error}") from None
    return merge_tables(inherited, table, replace_keys=("keyframes",))


def validate_key_sections(table: dict[str, Any], path: Path) -> None:
    """In TOML a key belongs to the last table above it, which is easy to overlook."""
    sections = [(TOP_LEVEL, table), *((f"under [{name}]", table.get(name)) for name in SECTIONS)]
    if isinstance(kicks := table.get("kicks"), dict):
        sections += [(KICK_LEVEL, kick) for kick in kicks.values()]
    for location, section in sections:
        for key in section if isinstance(section, dict) else ():
            if key in KEYS_BY_LOCATION[location]:
                continue
            if expected := [name for name, keys in KEYS_BY_LOCATION.items() if key in keys]:
                raise UserError(f"{path}: {key} belongs {' or '.join(expected)}, not {location}")
            if location == TOP_LEVEL:
                suggestion = format_suggestion(key, TOP_LEVEL_KEYS)
                raise UserError(f"{path}: unknown key {key:.40}; {suggestion}")


def validate_new_kicks(kicks: Any, inherited: Any) -> None:
    """A new kick with no direction is likelier to be a change to a misspelt one."""
    if isinstance(kicks, dict) and isinstance(inherited, dict) and inherited:
        for name, kick in kicks.items():
            if name not in inherited and isinstance(kick, dict) and "direction_deg" not in kick:
                suggestion = format_suggestion(name, inherited)
                raise UserError(f"kicks.{name:.40} is new, and lacks direction_deg; {suggestion}")


def embed_keyframes(table: dict[str, Any], directory: Path) -> None:
    """Read the keyframe files that a profile's own kicks name, from beside it."""
    kicks = table.get("kicks")
    for kick in kicks.values() if isinstance(kicks, dict) else ():
        motion = kick.get("motion") if isinstance(kick, dict) else None
        if not isinstance(motion, str) or "keyframes" in kick:
            continue
        path = directory / motion.replace("\\", "/")
        kick["keyframes"] = None  # A new motion replaces an inherited one whole.
        if motion not in BUILTIN_MOTIONS and os.path.isfile(path):
            kick["keyframes"] = {name: vars(track) for name, track in read_keyframes(path).items()}


def remove_disabled_tables(base: dict[str, Any], changes: dict[str, Any]) -> None:
    """Delete from both each table of `base`, such as a kick, that `changes` sets to false."""
    table_names = [key for key, value in base.items() if isinstance(value, dict)]
    for key, value in list(changes.items()):
        if key in table_names and isinstance(value, dict) and key != "keyframes":
            remove_disabled_tables(base[key], value)
        elif key in table_names and value is False:
            del base[key], changes[key]
        elif value is False and table_names and len(table_names) == len(base):
            raise UserError(f"there is no {key} to remove; {format_suggestion(key, table_names)}")
