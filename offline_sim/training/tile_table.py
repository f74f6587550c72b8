"""A cache of the tile coder's weight indices for every combination of cells."""

import numpy as np

from offline_sim.training.td_learning import SparseFeatures
from strategy.tile_coding import TileCoder


class TileTable:
    def __init__(self, coder: TileCoder) -> None:
        self.coder = coder
        self.tiles_by_group = [coder.list_tiles_by_cell(group) for group in range(len(coder.rows))]
        self.tiles_by_table_index = np.concatenate(self.tiles_by_group).astype(np.uint32)

    def build_value_table(self, weights: np.ndarray) -> np.ndarray:
        return self.coder.build_value_table(weights, self.tiles_by_group)

    def encode_features(self, features: np.ndarray) -> SparseFeatures:
        """Return the sparse form of each row of `features`, which is [action, feature]."""
        coder = self.coder
        cells = coder.quantize_features(features.T.copy())
        # A matrix product of this size would start BLAS's threads, which then busy-wait.
        indices = np.einsum("gf,fr->gr", coder.table_strides, cells) + coder.table_starts
        values = features.take(coder.gates.repeat(coder.tiling.layers), axis=1)
        tiles = self.tiles_by_table_index.take(indices.T.astype(np.intp), axis=0)
        return SparseFeatures(tiles.reshape(values.shape), values)
