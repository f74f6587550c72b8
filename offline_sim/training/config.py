"""How a policy is trained. A TOML file with any of these keys replaces the defaults."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal

from offline_sim.agents.registry import OPPONENTS, check_baseline_name
from strategy.actions import DIRECTIONS_DEG
from strategy.profile_io import read_toml
from strategy.support.config import bounded_field, parse_dataclass
from strategy.support.errors import UserError
from strategy.tiling import OUTCOME_TILING, Tiling

# Every opponent, and the two strongest more often: a weak one teaches little.
DEFAULT_LEAGUE = (*OPPONENTS, *["objective"] * 7, *["rated"] * 3)


@dataclass(frozen=True)
class TrainingConfig:
    """Settings files and policy files store these names."""

    algorithm: Literal["sarsa", "q", "lstd"] = "q"  # A training from a policy has "lstd".
    # The learning rate α falls geometrically from the first to the last. The active tiles share it.
    first_step: float = bounded_field(0, 1, 0.25)
    last_step: float = bounded_field(1e-5, 1, 0.06)
    trace_decay: float = bounded_field(0, 1, 0.2)  # λ, per decision.
    discount: float = bounded_field(0.5, 1, 0.998)  # γ, per second, at a walk of 0.25 m/s.
    # The saved weights are a moving average over this last fraction of the training.
    averaging: float = bounded_field(0, 1, 0.3)

    # With this probability, uniform noise of this width is added to the values before choosing.
    exploration: float = bounded_field(0, 1, 0.4)
    exploration_noise: float = bounded_field(0, 10, 0.08)

    # During a warm-up, `objective`'s rating biases the choice (HAQL) instead of exploration noise,
    # and α and λ are larger. All of this fades linearly over `heuristic_matches`.
    heuristic: float = bounded_field(0, 10, 0.1)
    heuristic_matches: int = bounded_field(0, 10**8, 4000)
    early_trace_decay: float = bounded_field(0, 1, 0.85)
    early_boost: float = bounded_field(1, 10, 2.0)  # Multiplies α.

    opponents: tuple[str, ...] = DEFAULT_LEAGUE
    self_play: float = bounded_field(0, 1, 0.2)  # The fraction of matches against snapshots.
    variation: float = bounded_field(0, 2, 1.0)  # The amount of domain randomization.
    scatter: float = bounded_field(0, 0.5, 0.02)  # Per decision: the exploring-start probability.

    # The time penalty: the value that the policy gives up to kick a second sooner.
    haste: float = bounded_field(0, 1, 0.005)
    directions_deg: tuple[float, ...] = bounded_field(-180, 180, DIRECTIONS_DEG)
    target_aims: bool = False  # Always true if a kick is adjustable or mirrored.
    tiling: Tiling = field(default_factory=lambda: OUTCOME_TILING)

    def __post_init__(self) -> None:
        if not self.opponents:
            raise UserError("training needs at least one opponent")
        for name in self.opponents:
            check_baseline_name(name)


def load_training_config(path: Path, defaults: Mapping[str, Any] = {}) -> TrainingConfig:
    table = read_toml(path)
    try:
        return parse_dataclass(TrainingConfig, {**defaults, **table})
    except UserError as error:
        raise UserError(f"{path}: {error}") from None
