"""The thesis's tilings of its polar state, and one that breaks the state into small groups."""

import math
from typing import NamedTuple

from strategy.tiling import Axis, Group, Tiling

WEIGHT_COUNT = 51_200 * 6
# Tiles so narrow that no two of the profile's kicks share one.
KICK_AXES = {"kick_angle": Axis(-math.pi, math.pi, 12, wraps=True), "kick_range": Axis(0, 0.5, 4)}


class Resolution(NamedTuple):
    distance_tiles: int  # Tiles along the field's diagonal.
    angle_tiles: int  # Tiles around a circle.
    layers: int


FINE = Resolution(5, 10, 32)
MEDIUM = Resolution(4, 8, 32)
COARSE = Resolution(6, 8, 8)


def build_state_axes(resolution: Resolution, teammate_count: int) -> dict[str, Axis]:
    """Return 13 axes for two teammates and three opponents, or 9 for one and two."""
    angle = Axis(-math.pi, math.pi, resolution.angle_tiles, wraps=True)
    axes = {"heading": angle}
    for name in ("goal", *list_player_names(teammate_count)):
        axes |= {f"{name}_distance": Axis(0, 1, resolution.distance_tiles), f"{name}_angle": angle}
    return axes


def list_player_names(teammate_count: int) -> list[str]:
    counts = {"teammate": teammate_count, "opponent": teammate_count + 1}
    return [f"{role}{rank + 1}" for role, count in counts.items() for rank in range(count)]


def build_joint_tiling(resolution: Resolution, teammate_count: int = 2) -> Tiling:
    axes = build_state_axes(resolution, teammate_count) | KICK_AXES
    return Tiling(axes, (Group(tuple(axes), hashed=WEIGHT_COUNT),), resolution.layers)


def build_grouped_tiling(resolution: Resolution, teammate_count: int = 2) -> Tiling:
    variable_groups = [
        ("goal_distance", "goal_angle", "heading"),
        ("goal_distance", "goal_angle"),
        *((f"{name}_distance", f"{name}_angle") for name in list_player_names(teammate_count)),
    ]
    groups = tuple(
        Group((*variables, *KICK_AXES), hashed=WEIGHT_COUNT // len(variable_groups))
        for variables in variable_groups
    )
    return Tiling(
        build_state_axes(resolution, teammate_count) | KICK_AXES, groups, resolution.layers
    )
