"""What `tune` varies, around whichever settings it starts from.

`opponents`, `self_play`, `variation`, `scatter` and `haste` are not searched. They improve play in
worlds and states that the score does not cover, so a search would only trade that away.
"""

import dataclasses
from collections.abc import Iterable
from typing import Any, NamedTuple

from optuna.distributions import (
    BaseDistribution,
    CategoricalDistribution,
    FloatDistribution,
    IntDistribution,
)

from offline_sim.training.config import TrainingConfig
from strategy.features.outcome import OutcomeFeatures
from strategy.support.errors import UserError, format_suggestion
from strategy.tile_coding import TileCoder
from strategy.tiling import Tiling

type TrialParameters = dict[str, Any]  # A value for each dimension that is searched.

# These are searched from a quarter to four times their starting value; one that is 0 stays off.
SCALE_FACTOR = 4
SCALED_SETTINGS = (
    "first_step", "last_step", "averaging", "exploration", "exploration_noise",
    "heuristic", "heuristic_matches", "early_boost",
)  # fmt: skip
BOOLEAN_DISTRIBUTION = CategoricalDistribution([True, False])
DEFAULT_FAMILIES = ("learning", "tiling")


class Dimension(NamedTuple):
    family: str
    start: Any
    distribution: BaseDistribution


def list_dimensions(start: TrainingConfig) -> dict[str, Dimension]:
    dimensions = {}
    for field in dataclasses.fields(start):
        if field.name in SCALED_SETTINGS and (value := getattr(start, field.name)):
            minimum, maximum = field.metadata["range"]
            dimensions[field.name] = build_log_dimension(
                "learning", value, SCALE_FACTOR, minimum, maximum
            )
    if start.discount < 1:
        # It is searched as 1 - γ.
        dimensions["discount"] = build_log_dimension(
            "learning", 1 - start.discount, SCALE_FACTOR, 0, 0.5
        )
    for name in ("trace_decay", "early_trace_decay"):
        decay = getattr(start, name)
        dimensions[name] = Dimension("learning", decay, FloatDistribution(0, max(0.95, decay)))
    algorithms = CategoricalDistribution(list(dict.fromkeys(["sarsa", "q", start.algorithm])))
    dimensions["algorithm"] = Dimension("learning", start.algorithm, algorithms)

    dimensions["layers"] = build_log_dimension("tiling", start.tiling.layers, 2, 1, 64)
    # `fineness` multiplies every axis's tiles.
    dimensions["fineness"] = build_log_dimension("tiling", 1.0, 1.6, 0, 2)
    for name, axis in start.tiling.axes.items():
        if any(name in group.features for group in start.tiling.groups):
            dimensions[f"axes.{name}"] = build_log_dimension("axes", axis.tiles, 2, 1, 256)
    for index in range(len(start.tiling.groups)):
        dimensions[f"groups.{index}"] = Dimension("groups", True, BOOLEAN_DISTRIBUTION)
    return dimensions


def build_log_dimension(
    family: str, start: float, factor: float, minimum: float, maximum: float
) -> Dimension:
    low, high = max(start / factor, minimum), min(start * factor, maximum)
    if isinstance(start, int):
        return Dimension(family, start, IntDistribution(max(int(low), 1), int(high), log=True))
    return Dimension(family, start, FloatDistribution(low, high, log=True))


def build_search_space(start: TrainingConfig, names: Iterable[str]) -> dict[str, Dimension]:
    """Return the dimensions that are named, alone or by their family."""
    dimensions, requested = list_dimensions(start), set(names)
    known = dict.fromkeys([*(dimension.family for dimension in dimensions.values()), *dimensions])
    for name in sorted(requested - set(known)):
        if name in (*SCALED_SETTINGS, "discount"):
            raise UserError(f"{name} is switched off in the starting settings, so it cannot vary")
        candidates = [other for other in known if "." not in other or "." in name]
        raise UserError(f"cannot vary {name}; {format_suggestion(name, candidates)}")
    return {
        name: dimension
        for name, dimension in dimensions.items()
        if requested & {name, dimension.family}
    }


def apply_parameters(start: TrainingConfig, parameters: TrialParameters) -> TrainingConfig:
    """Numbers are rounded first, so that what is tried is what is written."""
    changes = {
        name: round_parameter(value) for name, value in parameters.items() if hasattr(start, name)
    }
    if "discount" in changes:
        changes["discount"] = round(1 - changes["discount"], 12)
    return dataclasses.replace(
        start, **changes, tiling=apply_tiling_parameters(start.tiling, parameters)
    )


def round_parameter(value: Any) -> Any:
    return float(f"{value:.3g}") if isinstance(value, float) else value


def apply_tiling_parameters(tiling: Tiling, parameters: TrialParameters) -> Tiling:
    axes = {}
    for name, axis in tiling.axes.items():
        tiles = round(parameters.get(f"axes.{name}", axis.tiles) * parameters.get("fineness", 1))
        axes[name] = dataclasses.replace(axis, tiles=min(max(tiles, 1), 256))
    groups = [
        group
        for index, group in enumerate(tiling.groups)
        if parameters.get(f"groups.{index}", True)
    ]
    layers = parameters.get("layers", tiling.layers)
    return dataclasses.replace(tiling, axes=axes, groups=tuple(groups), layers=layers)


def can_train(start: TrainingConfig, parameters: TrialParameters) -> bool:
    """A tiling can have too many weights or cells, or no group left."""
    try:
        return TileCoder(
            apply_parameters(start, parameters).tiling, OutcomeFeatures._fields
        ).fits_value_table
    except UserError:
        return False
