"""The validation matches after each stage, and the choice of the best weights by them."""

import math
from collections import Counter
from collections.abc import Sequence
from concurrent.futures import Executor

import numpy as np

from offline_sim.agents.base import CompiledAgent
from offline_sim.agents.sessions import Agent
from offline_sim.evaluation.match_runner import MatchBatch, play_batches
from offline_sim.evaluation.statistics import compute_mean_and_margin
from offline_sim.match.setup import generate_match_seeds
from strategy.profile import Profile

MIN_MATCHES_PER_OPPONENT = 4

type CurvePoint = dict[str, float]  # Its keys are stored in policy files.


def run_validation(
    profile: Profile,
    agent: CompiledAgent,
    opponents: Sequence[Agent],
    match_count: int,
    seed: int,
    executor: Executor,
) -> CurvePoint:
    counts = allocate_matches(opponents, match_count)
    seeds = np.split(generate_match_seeds(seed, "test", 0, sum(counts)), np.cumsum(counts)[:-1])
    batches = [
        MatchBatch(profile, agent, opponent, opponent_seeds)
        for opponent, opponent_seeds in zip(opponents, seeds, strict=True)
    ]
    return summarize_goals(np.concatenate(play_batches(batches, executor)))


def allocate_matches(opponents: Sequence[Agent], match_count: int) -> list[int]:
    """Return each entry's match count. The entries of a repeated opponent share its minimum."""
    entry_counts, share = Counter(map(id, opponents)), match_count // len(opponents)
    return [
        max(share, math.ceil(MIN_MATCHES_PER_OPPONENT / entry_counts[id(opponent)]))
        for opponent in opponents
    ]


def summarize_goals(goals: np.ndarray) -> CurvePoint:
    """Return the means per match of goals given as [match, team]."""
    difference, margin = compute_mean_and_margin(goals[:, 0] - goals[:, 1])
    goals_for, goals_against = goals.mean(axis=0).tolist()
    return {
        "goals_for": goals_for,
        "goals_against": goals_against,
        "difference": difference,
        "margin": margin,
    }


def is_clearly_worse(point: CurvePoint, curve: Sequence[CurvePoint]) -> bool:
    """The maximum of many noisy results is biased upward, so the intervals must not overlap."""
    upper_bound = point["difference"] + point["margin"]
    return any(earlier["difference"] - earlier["margin"] > upper_bound for earlier in curve)
