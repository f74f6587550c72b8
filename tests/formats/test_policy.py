"""Policies as format 1 was first written, with their decisions. Never rewrite them.

Their weights are random, and between them they tile every feature, directly and hashed.
"""

import json
from pathlib import Path

import numpy as np
import pytest

import tilekick
from strategy.situation import Situation

HERE = Path(__file__).parent


@pytest.mark.parametrize("name", ["version_1_outcomes", "version_1_polar"])
def test_policy_version_1_keeps_values_and_decisions(name):
    policy = tilekick.load_policy(HERE / f"{name}.policy")
    assert policy.training == {"weights": "random"}
    rows = [json.loads(line) for line in (HERE / f"{name}.jsonl").read_text().splitlines()]
    assert len(rows) == 15
    overridden_count = 0
    for row in rows:
        situation = Situation(**row["situation"])
        recorded = policy.evaluate_actions(situation, also=(row["kick"], row["direction"]))
        assert recorded.values[-1] == pytest.approx(row["value"], abs=1e-5)
        decision = tilekick.decide(policy, row["situation"])
        if decision["kick"] != row["kick"]:
            # These two constraints are newer than the samples, and apply to every policy.
            assert np.ravel(recorded.violations.stance)[-1] or recorded.violations.obstructed[-1]
            overridden_count += 1
        else:
            assert decision["direction"] == pytest.approx(row["direction"], abs=1e-5)
    assert overridden_count <= 3


@pytest.mark.parametrize("name", ["version_1_outcomes", "version_1_polar"])
def test_policy_version_1_saved_again_keeps_its_bytes(name, tmp_path):
    tilekick.save_policy(tilekick.load_policy(HERE / f"{name}.policy"), tmp_path / "copy.policy")
    assert (tmp_path / "copy.policy").read_bytes() == (HERE / f"{name}.policy").read_bytes()
