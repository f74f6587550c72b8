import math

import numpy as np
import pytest

from strategy.features.outcome import OutcomeFeatures
from strategy.support.errors import UserError
from strategy.tile_coding import TileCoder
from strategy.tiling import OUTCOME_TILING, Axis, Group, Tiling


def count_shared_tiles(coder, one, other):
    tiles = coder.find_active_tiles(np.array([[1, 1], [one, other]], float))[0]
    return len(set(tiles[0]) & set(tiles[1]))


def build_line_coder(axis, hashed=0):
    return TileCoder(Tiling({"x": axis}, (Group(("x",), hashed=hashed),), 8), ("always", "x"))


@pytest.mark.parametrize("hashed", [0, 100_000])
def test_tiles_distant_values_share_fewer(hashed):
    coder = build_line_coder(Axis(0, 79, 10), hashed)
    assert [count_shared_tiles(coder, 20, 20 + gap) for gap in range(10)] == [*range(8, -1, -1), 0]


def test_tiles_value_beyond_axis_clips_unless_it_wraps():
    assert count_shared_tiles(build_line_coder(Axis(0, 1, 4)), 1, 50) == 8
    assert count_shared_tiles(build_line_coder(Axis(-math.pi, math.pi, 6)), -math.pi, math.pi) == 0
    assert (
        count_shared_tiles(
            build_line_coder(Axis(-math.pi, math.pi, 6, wraps=True)), -math.pi, math.pi
        )
        == 8
    )


def test_value_table_equals_sum_of_tiles():
    coder, rng = TileCoder(OUTCOME_TILING, OutcomeFeatures._fields), np.random.default_rng(0)
    weights = rng.normal(size=OUTCOME_TILING.size)
    features = rng.normal(size=(len(OutcomeFeatures._fields), 500))
    expected = coder.compute_contributions(weights, features).sum(axis=0)
    assert coder.compute_values(coder.build_value_table(weights), features) == pytest.approx(
        expected, abs=1e-4
    )


def test_compute_values_scalar_features_equal_repeated_features():
    coder, rng = TileCoder(OUTCOME_TILING, OutcomeFeatures._fields), np.random.default_rng(0)
    table = coder.build_value_table(rng.normal(size=OUTCOME_TILING.size))
    features = rng.normal(size=(len(OutcomeFeatures._fields), 50))
    features[::2] = features[::2, :1]
    rows = [row if index % 2 else row.item(0) for index, row in enumerate(features)]
    assert (coder.compute_values(table, rows, 50) == coder.compute_values(table, features)).all()


def test_tiles_of_group_stay_within_its_weights():
    coder = TileCoder(OUTCOME_TILING, OutcomeFeatures._fields)
    for group, (start, size) in enumerate(
        zip(coder.weight_starts, coder.weight_counts, strict=True)
    ):
        tiles = coder.list_tiles_by_cell(group)
        assert start <= tiles.min() <= tiles.max() < start + size


def test_tile_coder_unknown_feature_suggests_nearest():
    with pytest.raises(UserError, match="did you mean landing_x"):
        TileCoder(
            Tiling({"landingx": Axis(0, 1, 2)}, (Group(("landingx",)),)), OutcomeFeatures._fields
        )
