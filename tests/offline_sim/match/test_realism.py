"""Simulated play, against measurements of real matches."""

from itertools import combinations

import numpy as np
import pytest

from offline_sim.agents.registry import build_baseline_agent
from offline_sim.evaluation.realism import REAL_MATCH_METRICS, aggregate_metrics, measure_match
from offline_sim.match.recording import record_states
from offline_sim.match.setup import create_matches, generate_match_seeds
from offline_sim.match.state import HOME
from tests.offline_sim.match.profiles import SPL
from tests.offline_sim.match.scenarios import (
    build_match,
    place_fallen_robot,
)

pytestmark = pytest.mark.slow


def test_measure_match_two_kicks_gives_lengths_and_pressure():
    match = build_match(robots={1: -0.2})
    place_fallen_robot(match, 6, 0.8j)
    frames, rest_positions = [], []
    for step in range(300):
        if step in (10, 160):
            rest_positions.append(match.state["ball"])
            match.set_plan(HOME, "dribble", 0.0)
        match.advance(step)
        frames.append(match.state.copy())
    samples = measure_match(np.array(frames))
    assert samples.kick_lengths == pytest.approx(
        np.abs(np.diff([*rest_positions, match.state["ball"]])), abs=0.01
    )
    assert samples.kick_intervals == pytest.approx([15], abs=1)
    assert samples.pressures[0] == pytest.approx(0.8)
    assert samples.goals_per_20_minutes == 0


def test_metrics_strong_baselines_resemble_real_matches():
    strong_agents = [build_baseline_agent(name, SPL) for name in ("objective", "rated", "targets")]
    metrics = aggregate_metrics(
        [
            measure_match(record_states(create_matches(SPL, [seed]), *agents))
            for agents in combinations(strong_agents, 2)
            for seed in generate_match_seeds(0, "test", 0, 50)
        ]
    )
    for name, ratio in zip(
        REAL_MATCH_METRICS._fields, np.divide(metrics, REAL_MATCH_METRICS), strict=True
    ):
        assert 1 / 1.5 < ratio < 1.5, name
