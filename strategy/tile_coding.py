"""Tile coding: from features to the indices of their weights, and on to a value per action.

A feature is first quantized to a *cell*, whose width is a tile's divided by the number of layers.
The cells determine the active tile of every layer. For a small tiling, the *value table* therefore
holds the sum over layers for each combination of cells, and a value costs one lookup per group.
"""

import math
import zlib
from collections.abc import Iterable, Sequence

import numpy as np

from strategy.array_math import PerAction, jit_compatible
from strategy.support.errors import UserError, format_suggestion
from strategy.tiling import Group, Tiling

MAX_VALUE_TABLE_SIZE = 1_000_000  # 4 MB
REAL = np.float32  # Exact for every index into the value table, and twice as fast as float64.


@jit_compatible
def quantize_feature(
    feature: PerAction, scale: PerAction, shift: PerAction, last_cell: PerAction
) -> PerAction:
    # NumPy is several times faster with an array of zeros than with a scalar zero.
    first_cell = last_cell - last_cell
    return np.minimum(np.maximum(np.rint(feature * scale + shift), first_cell), last_cell)


class TileCoder:
    """A tiling laid out for one feature set. Features come as rows, with a column per action."""

    def __init__(self, tiling: Tiling, features: Sequence[str]) -> None:
        for name in (*tiling.axes, *(group.gate for group in tiling.groups)):
            if name not in features:
                raise UserError(f"there is no feature {name}; {format_suggestion(name, features)}")
        self.tiling = tiling
        self._broadcast_cache: dict[int, tuple[np.ndarray, ...]] = {}
        self.gates = np.array([features.index(group.gate) for group in tiling.groups])
        self.rows = [[features.index(name) for name in group.features] for group in tiling.groups]

        self.scale, self.shift, self.last_cell = np.zeros((3, len(features), 1), REAL)
        for name, axis in tiling.axes.items():
            row = features.index(name)
            # On an axis that wraps, both ends fall in the same tile of every layer.
            self.last_cell[row] = tiling.count_cells(name) - (not axis.wraps)
            self.scale[row] = self.last_cell[row] / (axis.high - axis.low)
            self.shift[row] = -axis.low * self.scale[row]

        self.weight_counts = np.array([tiling.count_weights(group) for group in tiling.groups])
        self.weight_starts = self.weight_counts.cumsum() - self.weight_counts
        self.weight_offsets = [self._compute_weight_offsets(group) for group in tiling.groups]

        self.shapes = [[int(self.last_cell[row, 0]) + 1 for row in rows] for rows in self.rows]
        sizes = [math.prod(shape) for shape in self.shapes]
        self.value_table_size = sum(sizes)
        self.fits_value_table = self.value_table_size <= MAX_VALUE_TABLE_SIZE
        self.table_starts = np.array([[sum(sizes[:end])] for end in range(len(sizes))], REAL)
        # An axis with only one cell has a stride of 0, so that compiled code can skip it.
        self.axis_strides = [
            [float(math.prod(shape[axis + 1 :]) * (shape[axis] > 1)) for axis in range(len(shape))]
            for shape in self.shapes
        ]
        self.table_strides = np.zeros((len(sizes), len(features)), REAL)
        for group, rows in enumerate(self.rows):
            np.add.at(self.table_strides[group], rows, self.axis_strides[group])

        # The features that a value needs: first those that are only gates, then the axes.
        self._axis_rows = sorted({row for rows in self.rows for row in rows})
        self._input_rows = sorted(set(self.gates.tolist()) - set(self._axis_rows)) + self._axis_rows
        self._input_gates = np.array([self._input_rows.index(row) for row in self.gates])
        self._axis_table_strides = self.table_strides.take(self._axis_rows, 1)

    def quantize_features(self, features: np.ndarray) -> np.ndarray:
        return quantize_feature(features.astype(REAL), self.scale, self.shift, self.last_cell)

    def find_active_tiles(self, features: np.ndarray) -> np.ndarray:
        """Return indices into the weights, as [group, action, layer]."""
        cells = self.quantize_features(features).astype(np.intp)
        return np.array(
            [self._find_group_tiles(group, cells[rows]) for group, rows in enumerate(self.rows)]
        )

    def compute_contributions(self, weights: np.ndarray, features: np.ndarray) -> np.ndarray:
        """Return each group's term in each action's value, as [group, action]."""
        return weights[self.find_active_tiles(features)].sum(axis=-1) * features[self.gates]

    def list_tiles_by_cell(self, group: int) -> np.ndarray:
        """Return a group's weight indices, as [combination of cells, layer]."""
        all_cells = np.ix_(*map(range, self.shapes[group]))
        return self._find_group_tiles(group, all_cells).reshape(-1, self.tiling.layers)

    def build_value_table(
        self, weights: np.ndarray, tiles_by_group: Iterable[np.ndarray] = ()
    ) -> np.ndarray:
        """Return the value table. `tiles_by_group` may hold every group's `list_tiles_by_cell`."""
        weights, ones = weights.astype(REAL), np.ones(self.tiling.layers, REAL)
        groups = tiles_by_group or map(self.list_tiles_by_cell, range(len(self.rows)))
        return np.concatenate([weights.take(tiles) @ ones for tiles in groups])

    def compute_values(
        self,
        value_table: np.ndarray,
        features: Sequence[PerAction] | np.ndarray,
        action_count: int = 0,
    ) -> np.ndarray:
        """With `action_count`, a feature that all actions share may be given as a scalar."""
        action_count = action_count or len(features[0])
        inputs = np.empty((len(self._input_rows), action_count), REAL)
        for index, row in enumerate(self._input_rows):
            inputs[index] = features[row]
        scale, shift, last_cell, starts = self._get_broadcast_columns(action_count)
        cells = quantize_feature(inputs[-len(scale) :], scale, shift, last_cell)
        indices = self._axis_table_strides.dot(cells)
        indices += starts
        terms = value_table.take(indices.astype(np.intp))
        terms *= inputs.take(self._input_gates, 0)
        return np.add.reduce(terms).astype(float)  # Unlike a dot, this rounds all columns alike.

    def _compute_weight_offsets(self, group: Group) -> list[np.ndarray]:
        """Return, for each axis, what each [cell, layer] adds to the index of the weight."""
        tiling, layer = self.tiling, np.arange(self.tiling.layers)
        offsets, stride = [], tiling.layers
        for axis, name in enumerate(group.features):
            # Odd multiples keep the layers from all shifting along the diagonal.
            displacement = layer * (2 * axis + 1) % len(layer)
            cell = np.arange(tiling.count_cells(name) + 1)[:, None]
            tile = (cell + displacement) // len(layer) % tiling.count_tiles(name)
            if group.hashed:
                salt = zlib.crc32(name.encode()) << 16
                offsets.append(hash_tile_indices(tile * len(layer) + layer + salt))
            else:
                offsets.append(tile * stride + layer * (axis == 0))
                stride *= tiling.count_tiles(name)
        return offsets

    def _find_group_tiles(self, group: int, cells: Iterable[np.ndarray]) -> np.ndarray:
        axes = zip(self.weight_offsets[group], cells, strict=True)
        terms = (offsets.take(cell, 0) for offsets, cell in axes)
        if self.tiling.groups[group].hashed:
            return self.weight_starts[group] + sum(terms) % self.weight_counts[group]
        return sum(terms, self.weight_starts[group])

    def _get_broadcast_columns(self, action_count: int) -> tuple[np.ndarray, ...]:
        """NumPy takes twice as long over small arrays when it has to broadcast one."""
        if action_count not in self._broadcast_cache:
            rows = self._axis_rows
            columns = (self.scale[rows], self.shift[rows], self.last_cell[rows], self.table_starts)
            self._broadcast_cache[action_count] = tuple(
                column.repeat(action_count, 1) for column in columns
            )
        return self._broadcast_cache[action_count]


def hash_tile_indices(indices: np.ndarray) -> np.ndarray:
    """Hash integers to 40 bits, identically on every machine (SplitMix64's finalizer)."""
    mixed = indices.astype(np.uint64)
    mixed = (mixed ^ mixed >> 30) * 0xBF58476D1CE4E5B9
    mixed = (mixed ^ mixed >> 27) * 0x94D049BB133111EB
    return ((mixed ^ mixed >> 31) >> 24).astype(np.int64)
