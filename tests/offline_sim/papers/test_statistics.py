import numpy as np
import pytest

from offline_sim.papers.statistics import Estimate
from offline_sim.papers.thesis.results import estimate_over_runs


@pytest.mark.parametrize(("mean", "expected"), [(0.6, "up"), (-0.6, "down"), (0.5, "unclear")])
def test_estimate_label_requires_interval_excluding_zero(mean, expected):
    assert Estimate(mean, 0.5).select_label("up", "down", "unclear") == expected


def test_estimate_over_runs_equal_run_means_uses_variance_of_matches():
    assert estimate_over_runs(np.array([[3, -1], [-1, 3]])) == pytest.approx((1, 3.67), abs=0.01)
