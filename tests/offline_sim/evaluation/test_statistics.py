import numpy as np
import pytest

from offline_sim.evaluation.statistics import (
    compute_poisson_interval,
    compute_score,
    compute_t_quantile,
)


def test_quantiles_match_published_tables():
    assert [compute_t_quantile(1), compute_t_quantile(9)] == pytest.approx([12.706, 2.262], 1e-3)
    assert compute_poisson_interval(0) == pytest.approx((0, 3.689), 1e-3)
    assert compute_poisson_interval(10) == pytest.approx((4.795, 18.39), 1e-3)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("matches", "rates"), [(3, (1.5, 0.7)), (20, (3, 0.1)), (400, (2, 0.01)), (100, (1.5, 0.8))]
)
def test_compute_score_with_few_goals_covers_the_true_values(matches, rates):
    truths = {
        "goals_for": rates[0],
        "goals_against": rates[1],
        "difference": rates[0] - rates[1],
        "ratio": rates[0] / rates[1],
    }
    samples = np.random.default_rng(0).poisson(rates, (1000, matches, 2))
    results = [compute_score("a", "b", goals, 600) for goals in samples]
    for name, truth in truths.items():
        intervals = filter(None, (getattr(result, f"{name}_interval") for result in results))
        assert np.mean([low <= truth <= high for low, high in intervals]) > 0.925, name


def test_compute_score_with_identical_matches_has_nonzero_intervals():
    result = compute_score("a", "b", np.array([[1, 0], [1, 0]]), 300)
    assert (result.goals_for, result.won, result.ratio) == (2, 2, None)
    assert result.difference_interval[0] < 0
    assert result.goals_against_interval[1] == pytest.approx(3.69, abs=0.03)
