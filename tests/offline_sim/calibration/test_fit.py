import numpy as np
import pytest

from offline_sim.calibration.calibration import calibrate_kicks
from offline_sim.calibration.fit import fit_kick
from offline_sim.calibration.landing import KickSetting, Landing
from strategy.profile_io import load_profile
from strategy.support.errors import UserError

TRUTH = {
    "direction_deg": 15,
    "direction_sd_deg": 8,
    "range_m": 2,
    "range_sd_m": 0.4,
    "failure_rate": 0.15,
}


def sample_kicks(count, seed=0, **changes):
    rng, kick = np.random.default_rng(seed), TRUTH | changes
    distances = rng.normal(kick["range_m"], kick["range_sd_m"], count)
    is_failed = rng.random(count) < kick["failure_rate"]
    distances[is_failed] = rng.uniform(0, 0.1 * kick["range_m"], is_failed.sum())
    degrees = rng.normal(kick["direction_deg"], kick["direction_sd_deg"], count)
    return distances * np.exp(1j * np.radians(degrees))


def build_landings(positions, kick="forward", logged=False):
    return [
        Landing(kick, position, f"row {row}", logged) for row, position in enumerate(positions, 2)
    ]


def fit_positions(positions):
    estimates = fit_kick("forward", build_landings(positions)).estimates
    return {key: estimate for key, (estimate,) in estimates.items()}


@pytest.mark.parametrize(
    "changes",
    [{}, {"failure_rate": 0}, {"failure_rate": 0.7}, {"direction_deg": -178}, {"range_sd_m": 0.6}],
)
def test_fit_kick_large_sample_recovers_parameters(changes):
    estimates = fit_positions(sample_kicks(5000, **changes))
    for key, true in (TRUTH | changes).items():
        tolerance = {"direction_deg": 0.6, "failure_rate": 0.02}.get(key, 0.06 * true)
        assert estimates[key].value == pytest.approx(true, abs=tolerance), key


@pytest.mark.slow
def test_fit_kick_twenty_samples_intervals_have_nominal_coverage():
    fits = [fit_positions(sample_kicks(20, seed)) for seed in range(600)]
    for key, true in TRUTH.items():
        covered = np.mean([fit[key].low <= true <= fit[key].high for fit in fits])
        assert 0.92 < covered < (1 if key == "failure_rate" else 0.98), key


def sample_adjustable_landings(seed, count, range_sd_m=(0.15, 0.8)):
    """The range runs from 0.6 to 4 m, and the direction from 0 to 40 degrees."""
    rng = np.random.default_rng(seed)
    strength, steering = np.resize([0, 0.5, 1], count), rng.random(count)
    ranges = rng.normal(0.6 + 3.4 * strength, np.interp(strength, (0, 1), range_sd_m))
    ranges *= np.where(rng.random(count) < 0.1, 0.05, 1)
    positions = ranges * np.exp(1j * np.radians(rng.normal(40 * steering, 5)))
    return [
        landing._replace(setting=KickSetting(*setting))
        for landing, *setting in zip(build_landings(positions), strength, steering, strict=True)
    ]


@pytest.mark.slow
@pytest.mark.parametrize("range_sd_m", [(0.15, 0.8), (0.15, 0.15)])
def test_fit_kick_several_settings_intervals_cover_both_ends(range_sd_m):
    expected = {
        "range_m": (0.6, 4),
        "range_sd_m": range_sd_m,
        "direction_deg": (0, 40),
        "direction_sd_deg": (5,),
        "failure_rate": (0.1,),
    }
    fits = [
        fit_kick("turn", sample_adjustable_landings(seed, 45, range_sd_m), ["strength", "steering"])
        for seed in range(150)
    ]
    for key, ends in expected.items():
        for index, true in enumerate(ends):
            values, lows, highs = np.array([fit.estimates[key][index] for fit in fits]).T
            assert np.mean((lows <= true) & (true <= highs)) > 0.88, (key, index)
            assert values.mean() == pytest.approx(true, rel=0.08, abs=0.4 * (true == 0))


def test_fit_kick_identical_samples_give_minimum_deviations():
    estimates = fit_positions([1.5] * 6)
    assert estimates["range_m"] == pytest.approx((1.5, 1.484, 1.516), abs=1e-3)
    assert (estimates["direction_sd_deg"].value, estimates["range_sd_m"].value) == (0.5, 0.015)


@pytest.mark.parametrize("outlier", [20 + 1j, -2 - 0.5j])
def test_fit_kick_outlier_is_error_unless_logged(outlier):
    positions = [*sample_kicks(12, failure_rate=0), outlier]
    with pytest.raises(UserError, match=r"row 14: .* nowhere near the other forward"):
        fit_positions(positions)
    fit = fit_kick("forward", build_landings(positions, logged=True))
    assert (len(fit.good), list(fit.outliers)) == (12, [outlier])


def test_fit_kick_short_backward_roll_counts_as_failed():
    assert list(fit_kick("forward", build_landings([1, 1.5, 2, 2.5, 3, 2.2, -0.8])).failed) == [
        -0.8
    ]


def test_fit_kick_too_few_good_kicks_raises():
    with pytest.raises(UserError, match=r"row 2: forward has 4 of 7 .* 5 are needed"):
        fit_positions([2, 2.1, 1.9, 2.2, 0, 0, 0.1])


@pytest.mark.parametrize(
    ("mistake", "message"),
    [
        (lambda positions: positions / 100, "Check the unit"),
        (lambda positions: positions * 10, "Check the unit"),
        (np.conj, "y seems to be measured to the right"),
        (lambda positions: 1j * np.conj(positions), "x and y seem to be swapped"),
    ],
)
def test_calibrate_kicks_wrong_unit_or_axis_raises(mistake, message):
    ahead, aside = (
        sample_kicks(20, range_m=2.5),
        sample_kicks(20, direction_deg=95, range_m=1.2, range_sd_m=0.2),
    )
    assert (
        len(
            calibrate_kicks(
                load_profile(), build_landings(ahead) + build_landings(aside, "side_left")
            ).fits
        )
        == 2
    )
    with pytest.raises(UserError, match=message):
        calibrate_kicks(
            load_profile(),
            build_landings(mistake(ahead)) + build_landings(mistake(aside), "side_left"),
        )
