"""Statistics of many matches: neither team is favoured, and no pairing of agents jams."""

import functools
import itertools

import numpy as np
import pytest

from offline_sim.agents.registry import OPPONENTS, build_baseline_agent
from offline_sim.match.setup import create_matches, generate_match_seeds
from offline_sim.rollout import play_matches
from tests.offline_sim.match.profiles import WORLDS

pytestmark = pytest.mark.slow


def play_baselines(world, home, away, match_count):
    matches = create_matches(WORLDS[world], generate_match_seeds(0, "test", 0, match_count))
    play_matches(matches, *(get_agent(name, world) for name in (home, away)))
    return matches


@functools.cache
def get_agent(name, world):
    return build_baseline_agent(name, WORLDS[world])


@pytest.mark.parametrize("world", ["spl", "spl7", "hsl_middle", "table_keeper"])
def test_match_equal_agents_favours_neither_team(world):
    matches = play_baselines(world, "targets", "targets", 300)
    for counter in ("goals", "kicks", "outs", "falls", "removals"):
        lead = matches["teams"][counter] @ [1, -1]
        assert abs(lead.mean()) < 3.5 * lead.std() / np.sqrt(len(lead)), counter


@pytest.mark.parametrize("world", WORLDS)
def test_match_every_pairing_does_not_jam(world):
    goal_count, stall_rates = 0, []
    for pairing in itertools.combinations_with_replacement(OPPONENTS, 2):
        matches = play_baselines(world, *pairing, 3)
        goal_count += matches["teams"]["goals"].sum()
        stall_rates.append(matches["stalls"].mean() * 600 / WORLDS[world].rules.match_seconds)
        assert stall_rates[-1] < 1.5, pairing
        assert matches["teams"]["kicks"].mean(axis=0).min() > 3, pairing
    assert np.mean(stall_rates) < 0.2
    assert goal_count > 40


def test_match_with_contact_has_falls_and_removals():
    teams = play_baselines("spl", "shoot", "shoot", 40)["teams"]
    assert 8 < teams["falls"].mean() < 30
    assert 0.05 < teams["removals"].mean() < 1
