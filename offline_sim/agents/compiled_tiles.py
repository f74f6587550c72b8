"""A `TileCoder` as the flat arrays that compiled code reads, and the loops that read them."""

from typing import NamedTuple

import numba
import numpy as np

from offline_sim.jit.decorators import Record, jit_helper
from strategy.tile_coding import REAL, TileCoder, quantize_feature
from strategy.tiling import Axis, Group, Tiling

BLOCK_SIZE = 64  # A loop over whole blocks of actions has no scalar remainder.


class CompiledTileCoder(NamedTuple):
    """The arrays of a `TileCoder`. An entry is one axis of one group."""

    scale: np.ndarray  # Per feature, like `shift` and `last_cell`.
    shift: np.ndarray
    last_cell: np.ndarray
    gates: np.ndarray  # Per group: the index of the feature that multiplies its weights.
    entry_bounds: np.ndarray  # Per group: its first entry. A last item ends the last group.
    entry_features: np.ndarray
    entry_strides: np.ndarray  # In the value table.
    table_starts: np.ndarray  # Per group.
    entry_offset_rows: np.ndarray  # Per entry: its first row in `weight_offsets`.
    weight_offsets: np.ndarray  # [cell of an entry, layer]
    weight_starts: np.ndarray  # Per group, like `weight_counts`.
    weight_counts: np.ndarray


def compile_tile_coder(coder: TileCoder) -> CompiledTileCoder:
    offsets = [axis_offsets for group in coder.weight_offsets for axis_offsets in group]
    return CompiledTileCoder(
        scale=coder.scale.ravel(),
        shift=coder.shift.ravel(),
        last_cell=coder.last_cell.ravel(),
        gates=coder.gates,
        entry_bounds=np.cumsum([0, *map(len, coder.rows)]),
        entry_features=np.concatenate(coder.rows),
        entry_strides=np.concatenate(coder.axis_strides).astype(REAL),
        table_starts=coder.table_starts.ravel(),
        entry_offset_rows=np.cumsum([0, *map(len, offsets)]),
        weight_offsets=np.concatenate(offsets).astype(np.uint64),
        weight_starts=coder.weight_starts.astype(np.uint64),
        weight_counts=coder.weight_counts.astype(np.uint64),
    )


# For agents without tiles. Its arrays have the types of any other, and it has no groups.
EMPTY_TILE_CODER = CompiledTileCoder(
    *(
        array[:0]
        for array in compile_tile_coder(
            TileCoder(Tiling({"always": Axis(0, 1, 1)}, (Group(("always",)),)), ["always"])
        )
    )
)


@jit_helper
def find_active_tiles(
    coder: CompiledTileCoder, features: Record, layer_sums: np.ndarray, tiles: np.ndarray
) -> None:
    """Write one action's weight indices to `tiles`, as `TileCoder.find_active_tiles` gives them.

    `features` is a tuple or an array. `layer_sums` is uint64 scratch space, with an item per layer.
    """
    layer_count = len(layer_sums)
    for group in range(len(coder.gates)):
        for layer in range(layer_count):
            layer_sums[layer] = 0
        for entry in range(coder.entry_bounds[group], coder.entry_bounds[group + 1]):
            row = coder.entry_features[entry]
            cell = quantize_feature(
                features[row], coder.scale[row], coder.shift[row], coder.last_cell[row]
            )
            offsets = coder.weight_offsets[coder.entry_offset_rows[entry] + int(cell)]
            for layer in range(layer_count):
                layer_sums[layer] += offsets[layer]
        start, count = coder.weight_starts[group], coder.weight_counts[group]
        for layer in range(layer_count):
            tiles[group * layer_count + layer] = start + layer_sums[layer] % count


@jit_helper
def add_action_values(
    coder: CompiledTileCoder, value_table: np.ndarray, scratch: Record, action_count: int
) -> None:
    """Add to each `scratch.score` what `TileCoder.compute_values` gives for `scratch.features`."""
    padded_count = (action_count + BLOCK_SIZE - 1) // BLOCK_SIZE * BLOCK_SIZE
    for row in range(len(coder.scale)):
        scale, shift, last_cell = coder.scale[row], coder.shift[row], coder.last_cell[row]
        for column in range(padded_count if last_cell else 0):
            feature = REAL(scratch.features[row, column])
            scratch.cells[row, column] = quantize_feature(feature, scale, shift, last_cell)
    for group in range(len(coder.gates)):
        start, gate = coder.table_starts[group], coder.gates[group]
        for column in range(padded_count):
            scratch.table_index[column] = start
        for entry in range(coder.entry_bounds[group], coder.entry_bounds[group + 1]):
            row, stride = coder.entry_features[entry], coder.entry_strides[entry]
            for column in range(padded_count if stride else 0):
                scratch.table_index[column] += stride * scratch.cells[row, column]
        # Lookups are scalar, and would stop the arithmetic from vectorizing in a shared loop.
        for column in range(action_count):
            index = numba.uint32(numba.int32(scratch.table_index[column]))
            scratch.group_value[column] = value_table[index]
        for column in range(padded_count):
            scratch.score[column] += scratch.features[gate, column] * scratch.group_value[column]
