import numpy as np
import pytest

from offline_sim.agents.batch_policy import BatchPolicy
from strategy.policy import Policy, PolicyConfig
from strategy.policy_io import load_policy
from strategy.profile_io import load_profile
from strategy.situation import SET_PLAYS, Situation

pytestmark = pytest.mark.slow


def sample_situation(rng, profile):
    """Any optional field may be set, and a team may have too many robots for the kernel."""
    limits = np.array([profile.field.length_m, profile.field.width_m]) / 2
    ball, teammates, opponents = (
        rng.uniform(-limits, limits, (count, 2)).tolist() for count in (1, *rng.integers(9, size=2))
    )
    optional = {
        "ball_velocity": tuple(rng.normal(0, 0.7, 2).tolist()),
        "kicks": rng.choice(list(profile.kicks), 2).tolist(),
        "may_score": False,
        "set_play": SET_PLAYS[rng.integers(len(SET_PLAYS))],
        "ball_confidence": rng.uniform(0.4, 1),
    }
    pose = (*rng.normal(ball[0], 0.4).tolist(), rng.uniform(-3, 3))
    changes = {name: value for name, value in optional.items() if rng.random() < 0.25}
    return Situation(pose, ball[0], teammates, opponents, **changes)


def create_adjustable_policy():
    config = PolicyConfig(load_profile("hsl_small"), target_aims=True)
    return Policy(config, np.random.default_rng(0).normal(0, 0.01, config.tiling.size))


@pytest.mark.parametrize("create_policy", [load_policy, create_adjustable_policy])
def test_decide_batch_random_situations_equal_single_decisions(create_policy, monkeypatch):
    policy, rng = create_policy(), np.random.default_rng(1)
    situations = [sample_situation(rng, policy.profile) for _ in range(1500)]
    expected = list(map(policy.decide, situations))
    fallbacks, decide = [], policy.decide
    monkeypatch.setattr(policy, "decide", lambda item: fallbacks.append(item) or decide(item))
    decisions = BatchPolicy(policy).decide_batch(situations)
    assert 0 < len(fallbacks) < 0.4 * len(situations)
    for decision, single in zip(decisions, expected, strict=True):
        for name, value in single._asdict().items():
            assert getattr(decision, name) == pytest.approx(value, abs=1e-6), name
