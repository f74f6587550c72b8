"""The heuristic's choices as tile weights, since a policy file cannot hold the user's code.

The model is a softmax over the actions' tile values, fitted by stochastic gradient ascent on the
likelihood of the heuristic's choice. Added to the action values, its logits keep the saved policy
away from actions that were never tried.
"""

import numpy as np

from offline_sim.training.tile_table import TileTable
from strategy.action_evaluation import ActionEvaluation

LEARNING_RATE = 0.2  # The active tiles share it.
SAMPLES_PER_UPDATE = 128


class ImitationModel:
    def __init__(self, tile_table: TileTable) -> None:
        self.tile_table = tile_table
        self.weights = np.zeros(tile_table.coder.tiling.size)
        self.value_table = tile_table.build_value_table(self.weights)
        self._pairs: list[np.ndarray] = []  # The features of the heuristic's and a sampled action.

    def add_sample(
        self, evaluation: ActionEvaluation, action: int, rng: np.random.Generator
    ) -> None:
        """Store that the heuristic chose `action`, unless a constraint forbids that action."""
        if evaluation.penalties[action] > evaluation.penalties.min():
            return
        features = evaluation.features
        logits = self.tile_table.coder.compute_values(self.value_table, features)
        sampled = (logits - evaluation.penalties + rng.gumbel(size=len(logits))).argmax()
        self._pairs.append(features.T[[action, sampled]])
        if len(self._pairs) >= SAMPLES_PER_UPDATE:
            self.update_weights()

    def update_weights(self) -> None:
        if not self._pairs:
            return
        tiles, values = self.tile_table.encode_features(np.concatenate(self._pairs))
        values[1::2] *= -1
        gradient = np.bincount(tiles.ravel(), values.ravel(), len(self.weights))
        self.weights += LEARNING_RATE / tiles.shape[1] * gradient
        self.value_table = self.tile_table.build_value_table(self.weights)
        self._pairs.clear()
