"""A tiling, as data: which features are tiled together, and how finely."""

import math
from dataclasses import dataclass

from strategy.support.config import bounded_field
from strategy.support.errors import UserError

MAX_WEIGHTS = 4_000_000


@dataclass(frozen=True)
class Axis:
    """One feature's range. Values beyond it count as its ends, unless it wraps like an angle."""

    low: float = bounded_field(-1e3, 1e3)
    high: float = bounded_field(-1e3, 1e3)
    tiles: int = bounded_field(1, 256)
    wraps: bool = False


@dataclass(frozen=True)
class Group:
    """Features tiled jointly. Their weights count in proportion to the feature `gate`."""

    features: tuple[str, ...]
    gate: str = "always"
    hashed: int = bounded_field(
        0, MAX_WEIGHTS, 0
    )  # How many weights its tiles share; 0 for one each.


@dataclass(frozen=True)
class Tiling:
    axes: dict[str, Axis]
    groups: tuple[Group, ...]
    layers: int = bounded_field(
        1, 64, 4
    )  # Shifted copies of each group's grid, one tile active in each.

    def __post_init__(self) -> None:
        if not 1 <= len(self.groups) <= 64:
            raise UserError(f"a tiling has 1 to 64 groups, not {len(self.groups)}")
        for name, axis in self.axes.items():
            if axis.high - axis.low < 1e-6:
                raise UserError(f"the axis {name} must end above its start")
        for group in self.groups:
            if not 1 <= len(group.features) <= 16 or not set(group.features) <= set(self.axes):
                raise UserError(f"the group {group.features} must name 1 to 16 of the axes")
        if self.size > MAX_WEIGHTS:
            raise UserError(f"the tiling needs {self.size:,} weights; {MAX_WEIGHTS:,} at most")

    def count_cells(self, feature: str) -> int:
        """Return how many values of a feature the layers tell apart between them."""
        return self.axes[feature].tiles * self.layers

    def count_tiles(self, feature: str) -> int:
        """Return the tiles along an axis in one layer: shifting needs one more, unless it wraps."""
        return self.axes[feature].tiles + (not self.axes[feature].wraps)

    def count_weights(self, group: Group) -> int:
        return group.hashed or self.layers * math.prod(map(self.count_tiles, group.features))

    @property
    def size(self) -> int:
        return sum(map(self.count_weights, self.groups))


OUTCOME_TILING = Tiling(
    axes={
        "ball_x": Axis(-1, 1, 6),
        "ball_y": Axis(0, 1, 3),
        "landing_x": Axis(-1, 1, 6),
        "landing_y": Axis(0, 1, 4),
        "danger": Axis(-1.3, 1.3, 6),
        "range": Axis(0, 1.3, 4),
        "angle": Axis(0, math.pi, 5),
        "lane": Axis(-1, 1, 4),
        "toward_rival": Axis(-1, 1, 4),
        "may_score": Axis(0, 1, 1),
        "stance_to_rival": Axis(-1, 1, 4),
        "robot_to_rival": Axis(-1, 1, 3),
        "rival_x": Axis(-1, 1, 3),
        "robot_x": Axis(-1, 1, 3),
        "approach": Axis(0, 0.65, 4),
        "backup": Axis(0.3, 2.7, 3),
        "delay": Axis(0.1, 1.3, 4),
        "pressure": Axis(0.12, 1.4, 5),
        "margin": Axis(-0.8, 0.8, 5),
        "space": Axis(0, 2.5, 4),
        "support": Axis(0, 3, 4),
        "race": Axis(-1.5, 1.5, 5),
        "set_play": Axis(0, 6, 6),
    },
    groups=(
        # An open goal's value does not depend on the kick, so the quickest one is chosen.
        Group(("danger",), "open_goal"),
        Group(("danger", "margin", "range"), "contested_goal"),
        Group(("margin", "stance_to_rival", "robot_to_rival"), "contested_goal"),
        Group(("lane", "rival_x", "pressure"), "contested_goal"),
        Group(("may_score", "rival_x", "approach"), "contested_goal"),
        Group(("set_play", "range"), "contested_goal"),
        # The state's value. Without these, its variance would leak into the actions' groups.
        Group(("rival_x", "pressure", "approach"), "no_goal"),
        Group(("ball_y", "robot_x", "pressure"), "no_goal"),
        Group(("ball_x", "ball_y", "approach"), "no_goal"),
        Group(("ball_x", "ball_y", "robot_x"), "no_goal"),
        Group(("ball_x", "ball_y", "pressure"), "no_goal"),
        Group(("danger", "may_score", "backup"), "no_goal"),
        Group(("danger", "pressure", "approach"), "no_goal"),
        Group(("robot_to_rival", "pressure", "approach"), "no_goal"),
        Group(("danger", "rival_x", "robot_x"), "no_goal"),
        # The duel for the ball.
        Group(("set_play", "range", "may_score"), "no_goal"),
        Group(("delay", "pressure", "stance_to_rival"), "no_goal"),
        Group(("ball_x", "angle", "rival_x"), "no_goal"),
        Group(("danger", "lane", "rival_x"), "no_goal"),
        Group(("ball_x", "range", "margin"), "no_goal"),
        Group(("danger", "backup", "margin"), "no_goal"),
        Group(("toward_rival", "robot_to_rival", "margin"), "no_goal"),
        Group(("angle", "delay", "space"), "no_goal"),
        Group(("danger", "margin", "race"), "no_goal"),
        Group(("margin", "stance_to_rival", "robot_to_rival"), "no_goal"),
        Group(("approach", "margin", "lane"), "no_goal"),
        Group(("danger", "stance_to_rival", "robot_x"), "no_goal"),
        # The other outcomes of the kick.
        Group(("landing_x", "landing_y", "race"), "rolls_free"),
        Group(("landing_x", "support", "may_score"), "rolls_free"),
        Group(("space", "support", "range"), "rolls_free"),
        Group(("approach", "margin", "landing_x"), "rolls_free"),
        Group(("danger", "angle", "approach"), "rolls_free"),
        Group(("ball_x", "ball_y", "range"), "blocked"),
        Group(("ball_x", "robot_x", "approach"), "blocked"),
        Group(("approach", "margin", "toward_rival"), "blocked"),
        Group(("ball_x", "range"), "hits_teammate"),
        Group(("landing_x", "landing_y"), "out"),
    ),
)
