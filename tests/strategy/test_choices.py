import numpy as np
import pytest

from strategy.policy_io import load_policy
from tests.support.choice_families import FAMILIES, stands_in_post, wastes_penalty
from tests.support.situations import create_random_policy

SITUATION_COUNT = 200


@pytest.mark.slow
@pytest.mark.parametrize("family", FAMILIES, ids=lambda family: family.__name__)
@pytest.mark.parametrize("name", ["spl", "spl7", "hsl_small", "hsl_middle"])
def test_builtin_policy_reported_family_fails_within_limit(name, family):
    policy, rng = load_policy(name), np.random.default_rng(0)
    count = SITUATION_COUNT // (2 if family is wastes_penalty else 1)
    assert np.mean([family(policy, rng) for _ in range(count)]) <= FAMILIES[family]


@pytest.mark.parametrize("profile", ["spl", "naoqi", "hsl_small"])
def test_stance_any_weights_is_never_inside_post(profile):
    policy, rng = create_random_policy(profile), np.random.default_rng(1)
    assert not any(stands_in_post(policy, rng) for _ in range(SITUATION_COUNT))
