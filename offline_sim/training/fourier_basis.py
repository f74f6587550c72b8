"""A few smooth patterns over each group's tiles, in which a trained policy's weights are changed.

A tiling has tens of thousands of weights, and a few hundred matches cannot determine them. The
differences between two worlds are mostly smooth, so some hundred coefficients describe them.
"""

from itertools import chain, combinations_with_replacement, count, islice

import numpy as np
from scipy import sparse

from offline_sim.training.td_learning import SparseFeatures
from offline_sim.training.tile_table import TileTable

COSINES_PER_GROUP = 16


class FourierBasis:
    """A group's first pattern is its starting weights, and the others are products of cosines."""

    def __init__(self, tile_table: TileTable, start_weights: np.ndarray) -> None:
        coder = tile_table.coder
        self._layers, self._weight_counts = coder.tiling.layers, coder.weight_counts
        frequencies = [list_frequencies(len(shape)) for shape in coder.shapes]
        # As [group, cosine]. A smoother pattern has a lower one.
        self.squared_frequencies = np.array([(rows**2).sum(axis=1) for rows in frequencies])
        cosines = [
            compute_cosine_weights(
                tiles - coder.weight_starts[group],
                coder.shapes[group],
                frequencies[group],
                coder.weight_counts[group],
            )
            for group, tiles in enumerate(tile_table.tiles_by_group)
        ]
        self._patterns = np.column_stack([start_weights, np.concatenate(cosines)]).astype(
            np.float32
        )

    def project_features(self, features: SparseFeatures) -> np.ndarray:
        """Return each pattern's term in each action's value, as [action, coefficient]."""
        row_starts = np.arange(0, features.tiles.size + 1, self._layers)
        by_group = sparse.csr_array(
            (features.values.ravel(), features.tiles.ravel(), row_starts),
            shape=(len(row_starts) - 1, len(self._patterns)),
        )
        return (by_group @ self._patterns).reshape(-1, self.size)

    @property
    def size(self) -> int:
        return len(self._weight_counts) * self._patterns.shape[1]

    def expand_coefficients(self, coefficients: np.ndarray) -> np.ndarray:
        """Return the tile weights that these coefficients stand for."""
        by_group = coefficients.reshape(len(self._weight_counts), -1)
        return np.vecdot(self._patterns, by_group.repeat(self._weight_counts, axis=0))


def list_frequencies(axis_count: int) -> np.ndarray:
    """Return the lowest frequencies as [cosine, axis], in half periods over the axis."""
    by_degree = chain.from_iterable(
        sorted(combinations_with_replacement(range(axis_count), degree), key=lambda c: -len(set(c)))
        for degree in count()
    )
    terms = islice(by_degree, COSINES_PER_GROUP)
    return np.array([np.bincount(np.array(term, int), minlength=axis_count) for term in terms])


def compute_cosine_weights(
    tiles: np.ndarray, shape: list[int], frequencies: np.ndarray, weight_count: int
) -> np.ndarray:
    """Return [weight, cosine]: each cosine's mean over a tile, shared among the layers.

    `tiles` is [combination of cells, layer], and counts from the group's first weight.
    """
    positions = (np.indices(shape).reshape(len(shape), -1).T + 0.5) / shape
    cosines = np.cos(np.pi * positions[:, None] * frequencies).prod(axis=2)
    sums = np.zeros((weight_count, len(frequencies)))
    np.add.at(sums, tiles, cosines[:, None])
    cell_counts = np.bincount(tiles.ravel(), minlength=weight_count)
    return sums / (np.maximum(cell_counts, 1)[:, None] * tiles.shape[1])
