"""Parses what Choregraphe's "Export motion to clipboard" gives for Python, simplified or Bézier.

The export is a Python 2 program. It is never run: only the literals that it appends to `names`,
`times` and `keys` are taken from it.
"""

import ast
import re
from typing import Any

from strategy.motion.keyframes import LEAD_IN_S, Keyframes, Track, delay_keyframes
from strategy.support.config import parse_dataclass
from strategy.support.errors import UserError

APPEND = re.compile(r"\b(names|times|keys)\.append[ \t]*\(([^()]*)(\)?)")
RELATIVE = re.compile(r"angleInterpolation\([^()]*\bFalse\b")
EXPORT_HINT = (
    "in Choregraphe's timeline, choose Export motion to clipboard, then Python; "
    "or give a Webots .motion file"
)


def parse_choregraphe_export(text: str) -> Keyframes:
    code = "\n".join(line.partition("#")[0] for line in text.splitlines())
    if RELATIVE.search(code):
        raise UserError("its angles are relative, and must be absolute")
    lists: dict[str, list[Any]] = {"names": [], "times": [], "keys": []}
    for call in APPEND.finditer(code):
        try:
            lists[call[1]].append(ast.literal_eval(call[2].strip() if call[3] else ""))
        except (ValueError, TypeError, SyntaxError, RecursionError, MemoryError):
            line = code.count("\n", 0, call.start()) + 1
            raise UserError(f"line {line} must append plain values, as exported") from None
    names, times, keys = lists.values()
    if not names:
        raise UserError(f"it has no names.append lines in UTF-8; {EXPORT_HINT}")
    if not len(names) == len(times) == len(keys):
        raise UserError(f"it has {len(names)} names, {len(times)} times and {len(keys)} keys")
    keyframes: Keyframes = {}
    for name, *track in zip(map(str, names), times, keys, strict=True):
        if name in keyframes:
            raise UserError(f"{name:.40} comes twice; keep one motion to a file")
        keyframes[name] = parse_track(name[:40], *track)
    starts_at_zero = any(track.times[:1] == (0,) for track in keyframes.values())
    return delay_keyframes(keyframes, LEAD_IN_S) if starts_at_zero else keyframes


def parse_track(name: str, times: Any, keys: Any) -> Track:
    if not (isinstance(keys, list) and keys and isinstance(keys[0], list)):
        return parse_dataclass(Track, {"times": times, "angles": keys}, name)
    angles, handles = [], []
    for key in keys:
        match key:
            case [angle, [_, time_before, angle_before], [_, time_after, angle_after]]:
                angles.append(angle)
                handles.append([time_before, angle_before, time_after, angle_after])
            case _:
                raise UserError(f"{name} has a key that is not an angle with two handles")
    return parse_dataclass(Track, {"times": times, "angles": angles, "handles": handles}, name)
