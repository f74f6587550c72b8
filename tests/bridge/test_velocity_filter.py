import math

import numpy as np
import pytest

from bridge.control.velocity_filter import VelocityFilter
from tests.bridge.support import ControllerHarness

FRAME_S, DECELERATION = 1 / 30, 0.3


def filter_samples(samples):
    velocity_filter = VelocityFilter()
    return np.array(
        [velocity_filter.filter_sample(tuple(sample), FRAME_S, DECELERATION) for sample in samples]
    )


def build_roll(speed, still_frames=45):
    speeds = np.maximum(speed - DECELERATION * FRAME_S * np.arange(60), 0)
    return np.outer(np.concatenate([np.zeros(still_frames), speeds]), [1, 0])


@pytest.mark.parametrize("speed", [0.25, 0.5, 1.5])
@pytest.mark.parametrize("still_frames", [0, 45])
def test_filter_noiseless_velocity_is_unchanged(speed, still_frames):
    samples = build_roll(speed, still_frames)
    assert filter_samples(samples) == pytest.approx(samples, abs=0.01)


@pytest.mark.parametrize(("speed", "max_frames"), [(1.8, 0), (0.8, 8)])
def test_filter_kick_under_noise_is_followed(speed, max_frames):
    truth = build_roll(speed)
    estimates = filter_samples(np.random.default_rng(1).normal(truth, 0.2))
    assert not estimates[10:45].any()
    assert math.hypot(*estimates[45 + max_frames]) > speed / 2
    assert np.abs(estimates - truth)[55:70].mean() < 0.1


@pytest.mark.slow
def test_stream_still_ball_with_noisy_velocity_keeps_one_plan():
    """A plan made on the controller's very first sample may be corrected once."""
    for seed in range(20):
        harness, noise = ControllerHarness(), np.random.default_rng(seed).normal(0, 0.2, (84, 2))
        ids = [harness.localize(ball_velocity=velocity)["id"] for velocity in noise.tolist()]
        assert len(set(ids)) <= 2
        assert len(set(ids[48:])) == 1
