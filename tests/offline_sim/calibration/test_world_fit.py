from pathlib import Path

import numpy as np
import pytest

from bridge.log.format import list_log_files
from bridge.log.writer import attach_log_writer
from offline_sim.agents.loading import load_agent
from offline_sim.calibration import opponent_motion
from offline_sim.calibration.estimates import bootstrap_estimate
from offline_sim.calibration.recording import Recording
from offline_sim.calibration.report import get_profile_value
from offline_sim.calibration.world_fit import WorldFit, get_median
from offline_sim.match.live import Match
from offline_sim.streaming.runner import play_streamed
from offline_sim.streaming.transports import InProcessTransport
from strategy.policy_io import load_policy
from strategy.profile import Field
from strategy.profile_io import load_profile
from tests.support.cli import run_cli

TRUE_PROFILE = """extends = "spl"
walk = { forward_m_s = 0.2, sideways_m_s = 0.14, turn_deg_s = 75, orbit_deg_s = 35 }
ball.deceleration_m_s2 = 0.42
opponent.speed_m_s = 0.31
"""
OWN_KICKS = [(0.7, 0.18), (1.5, 0.35), (2.7, 0.65), (5.4, 1.1)]


def build_walk_recording(speed, jitter, duration_s=400):
    """The robot walks straight ahead, far from the ball and from any other robot."""
    seconds = np.arange(0, duration_s, 0.1)
    noise = np.random.default_rng(0).normal(0, jitter, (len(seconds), 2)) @ [1, 1j]
    absent = np.full((len(seconds), 1), np.nan, complex)
    position = speed * seconds + noise
    return Recording(
        Path(), Field(), [], False, seconds, position, 0 * seconds, position + 3, absent, absent
    )


def fit_recording(recording):
    world = WorldFit()
    world.add_recording(recording)
    world.fit_walk(load_profile())
    world.fit_friction()
    world.fit_opponent(OWN_KICKS)
    return world


@pytest.mark.parametrize("jitter", [0, 0.01])
def test_world_fit_straight_walk_gives_only_forward_speed(jitter):
    world = fit_recording(build_walk_recording(0.18, jitter))
    assert list(world.fits) == ["walk.forward_m_s"]
    assert world.fits["walk.forward_m_s"].estimate == pytest.approx((0.18, 0.171, 0.189), abs=0.004)
    assert world.missing["walk.turn_deg_s"] == "0 turns, of 20 needed"
    assert world.missing["opponent.kick_range_scale"] == "the deceleration is unknown"


def test_world_fit_short_recording_gives_no_estimate():
    world = fit_recording(build_walk_recording(0.18, 0, duration_s=60))
    assert not world.fits
    assert "from under 240 s of play" in world.missing["walk.forward_m_s"]


def test_bootstrap_estimate_correlated_samples_interval_has_nominal_coverage():
    rng, blocks = np.random.default_rng(0), np.arange(12).repeat(10)
    estimates = [
        bootstrap_estimate(rng.normal(5, 1, 12)[blocks], blocks, np.mean, 0) for _ in range(100)
    ]
    assert 88 <= sum(low < 5 < high for _, low, high in estimates) < 100
    assert bootstrap_estimate(np.full(120, 5.0), blocks, get_median, 0.1) == (5, 4.5, 5.5)


@pytest.mark.parametrize("scale", [0.6, 1.4])
@pytest.mark.parametrize("weights", [[0.4, 0.3, 0.2, 0.1], [0, 0, 0, 1]])
def test_fit_range_scale_any_mixture_with_longest_kick_recovers_scale(scale, weights):
    rng = np.random.default_rng(0)
    ranges = scale * rng.normal(*rng.choice(OWN_KICKS, 500, p=weights).T)
    densities = opponent_motion.compute_range_densities(ranges[ranges > 0.7], OWN_KICKS, 0.7)
    assert opponent_motion.fit_range_scale(densities) == pytest.approx(scale, rel=0.08)


@pytest.mark.parametrize("delay", [0.2, 0.8, 1.6])
def test_fit_reaction_delay_noisy_responses_recover_mean_delay(delay):
    rng, edges = np.random.default_rng(0), opponent_motion.RESPONSE_EDGES_S
    start_s = delay * rng.uniform(0.5, 1.5, (400, 1)) + rng.uniform(0, 0.5, (400, 1))
    positions = 0.2 * np.maximum(edges - start_s, 0) + rng.normal(0, 0.05, (400, len(edges)))
    responses = np.stack(np.broadcast_arrays(np.diff(positions), np.diff(edges)), axis=1)
    assert opponent_motion.fit_reaction_delay(responses) == pytest.approx(delay, abs=0.1)


@pytest.mark.slow
def test_calibrate_logged_matches_write_true_parameters(tmp_path):
    (tmp_path / "true.toml").write_text(TRUE_PROFILE)
    true = load_profile(tmp_path / "true.toml")
    for seed in range(3):
        transport = InProcessTransport(load_policy())
        writer = attach_log_writer(transport.router, tmp_path / "logs" / str(seed), 10**9)
        play_streamed(Match(true, seed), transport, load_agent("objective", true, is_away=True))
        writer.close(60)
    repeated_log = list_log_files(tmp_path / "logs" / "0")[0]
    output_path = tmp_path / "fitted.toml"
    report = run_cli("calibrate", tmp_path / "logs", "--out", output_path, "--no-picture")
    fitted = load_profile(output_path)
    for key in (
        "walk.forward_m_s",
        "walk.sideways_m_s",
        "walk.turn_deg_s",
        "walk.orbit_deg_s",
        "walk.near_ball_pace",
        "ball.deceleration_m_s2",
        "opponent.speed_m_s",
    ):
        expected = pytest.approx(get_profile_value(true, key), rel=0.12)
        assert get_profile_value(fitted, key) == expected, key
    assert "line-up time (s)" in report
    assert "# speed_m_s is unset" not in output_path.read_text()
    assert fitted.field == true.field

    arguments = tmp_path / "logs", repeated_log, "--out", tmp_path / "again.toml", "--no-picture"
    assert run_cli("calibrate", *arguments).splitlines()[:-1] == report.splitlines()[:-1]
