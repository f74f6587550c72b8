"""Registers `Tilekick-v1` with Gymnasium: `gymnasium.make("tilekick.gym:Tilekick-v1")`."""

# ruff: noqa: E402

from strategy.support.errors import require_extra

require_extra("gym", "gymnasium")

import gymnasium

from offline_sim.gym import specification
from offline_sim.gym.benchmark import evaluate_agent
from offline_sim.gym.environments import TilekickEnv, TilekickVectorEnv

__all__ = ["FEATURES", "TilekickEnv", "TilekickVectorEnv", "evaluate_agent"]

FEATURES = tuple(specification.FEATURES)  # The columns of the `options` observation.

gymnasium.register(
    "Tilekick-v1",
    entry_point="tilekick.gym:TilekickEnv",
    vector_entry_point="tilekick.gym:TilekickVectorEnv",
)
