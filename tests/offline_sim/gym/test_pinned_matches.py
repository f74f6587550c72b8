import json

import numpy as np
import pytest

from offline_sim.agents import registry

pytest.importorskip("gymnasium", reason="needs the gym extra")

from tests.offline_sim.gym import pin

PINNED = json.loads(pin.PIN_PATH.read_text())

pytestmark = [
    pytest.mark.slow,
    pytest.mark.skipif(
        pin.compute_rounding_checksum() != PINNED.pop("rounding"),
        reason="this machine's C library rounds differently from the one that recorded the matches",
    ),
]


def matches_recording(opponent):
    """NumPy's own rounding depends on the processor, so that an occasional match may diverge."""
    is_equal = np.isclose(pin.summarize_matches(opponent), PINNED[opponent], rtol=0, atol=1e-5)
    return is_equal.all(axis=1).sum() >= pin.MATCH_COUNT - 2


@pytest.mark.parametrize("opponent", PINNED)
def test_env_against_each_opponent_plays_the_recorded_matches(opponent):
    assert matches_recording(opponent), (
        "the physics, an opponent or an observation changed; see tests/offline_sim/gym/pin.py"
    )


def test_env_with_a_slightly_changed_opponent_differs_from_the_recording(monkeypatch):
    baseline = registry.BASELINES["objective"]

    def build_changed_agent(profile):
        agent = baseline.build_agent(profile)
        return agent._replace(constants=agent.constants * np.resize([1, 1.1], len(agent.constants)))

    monkeypatch.setitem(
        registry.BASELINES, "objective", baseline._replace(build_agent=build_changed_agent)
    )
    assert not matches_recording("objective")
