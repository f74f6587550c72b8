import csv

import pytest
from matplotlib.image import imread

from offline_sim.visualization.curve import draw_curve, save_curve
from strategy.policy import Policy
from tests.bridge.support import load_spl_policy

CURVE = [
    {"matches": 100, "goals_for": 1.0, "goals_against": 1.5, "difference": -0.5, "margin": 0.25},
    {"matches": 200, "goals_for": 2.0, "goals_against": 1.0, "difference": 1.0, "margin": 0.5},
]


def build_trained_policy(curve):
    return Policy(
        load_spl_policy().config, load_spl_policy().weights, {"curve": curve, "best_after": 200}
    )


@pytest.mark.parametrize("point_count", [1, 2])
def test_save_curve_writes_image_and_csv_beside_policy(tmp_path, point_count):
    image_path, csv_path = save_curve(
        build_trained_policy(CURVE[:point_count]), tmp_path / "lab.v2.policy"
    )
    assert (image_path.name, csv_path.name) == ("lab.v2.curve.png", "lab.v2.curve.csv")
    assert imread(image_path).std() > 0.05
    rows = list(csv.DictReader(csv_path.read_text().splitlines()))
    assert len(rows) == point_count
    band = {"difference_low": -0.75, "difference_high": -0.25}
    assert {key: float(value) for key, value in rows[0].items()} == CURVE[0] | band


def test_draw_curve_shows_interval_and_marks_saved_policy():
    axes = draw_curve(build_trained_policy(CURVE)).axes[0]
    corners = set(map(tuple, axes.collections[0].get_paths()[0].vertices.tolist()))
    assert corners == {(100, -0.75), (100, -0.25), (200, 0.5), (200, 1.5)}
    assert axes.lines[-1].get_xydata().tolist() == [[200, 1]]
