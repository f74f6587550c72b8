"""Parses Webots' `.motion` files.

The first line is `#WEBOTS_MOTION,V1.0` and the joint names. Each other line is a time as
`minutes:seconds:milliseconds`, a pose name, and one angle or `*` (no key) for each joint.
"""

import re

from strategy.motion.keyframes import LEAD_IN_S, Keyframes, Track
from strategy.support.config import parse_dataclass
from strategy.support.errors import UserError

HEADER = "#WEBOTS_MOTION"
TIME = re.compile(r"(\d{1,4}):(\d{1,4}):(\d{1,6})", re.ASCII)
FINGER = re.compile(r"[LR]Phalanx\d")  # Webots' model has these in place of LHand and RHand.


def parse_webots_motion(text: str) -> Keyframes:
    rows = [
        (line_number, [cell.strip() for cell in line.strip().rstrip(",").split(",")])
        for line_number, line in enumerate(text.splitlines(), 1)
        if line.strip()
    ]
    (_, header), *poses = rows
    if header[1:2] != ["V1.0"]:
        raise UserError(f"its first line must start with {HEADER},V1.0")
    tracks: dict[str, dict[str, list[float]]] = {}
    for name in header[2:]:
        if name in tracks:
            raise UserError(f"{name:.40} comes twice in its first line")
        tracks[name] = {"times": [], "angles": []}
    for line_number, cells in poses:
        time = TIME.fullmatch(cells[0])
        if not time or len(cells) != len(header):
            raise UserError(
                f"line {line_number} must have a time like 00:01:200, a pose name "
                f"and {len(tracks)} angles"
            )
        seconds = 60 * int(time[1]) + int(time[2]) + int(time[3]) / 1000
        for (name, track), cell in zip(tracks.items(), cells[2:], strict=True):
            if cell != "*":
                try:
                    track["angles"].append(float(cell))
                except ValueError:
                    raise UserError(
                        f"line {line_number}: {name:.40} must be an angle or *, not {cell!r:.40}"
                    ) from None
                track["times"].append(round(LEAD_IN_S + seconds, 3))
    return {
        name: parse_dataclass(Track, track, name[:40])
        for name, track in tracks.items()
        if track["times"] and not FINGER.fullmatch(name)
    }
