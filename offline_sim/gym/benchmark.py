"""Scores an agent on the very matches that `tilekick evaluate` plays."""

from collections.abc import Callable
from typing import Any

import numpy as np

from offline_sim.agents.loading import Strategy, get_strategy_name
from offline_sim.evaluation.evaluator import generate_evaluation_seeds
from offline_sim.evaluation.statistics import Score, compute_score
from offline_sim.gym import specification
from offline_sim.gym.batch import EpisodeBatch
from offline_sim.gym.stepping import TRUNCATED

type BatchAgent = Callable[[Any, np.ndarray], Any]
BATCH_SIZE = 250


def evaluate_agent(
    agent: BatchAgent,
    opponent: Strategy = specification.OPPONENT,
    matches: int = specification.EVALUATION_MATCHES,
    seed: int = specification.EVALUATION_SEED,
    **settings: Any,
) -> Score:
    """Play whole matches. `agent(observations, masks)` gets a row per match, and gives actions.

    `settings` are the environment's. No `reset`, whatever its seed, starts one of these matches.
    """
    seeds, goals = generate_evaluation_seeds(seed, matches), []
    for first in range(0, matches, BATCH_SIZE):
        batch_seeds = seeds[first : first + BATCH_SIZE]
        batch = EpisodeBatch(len(batch_seeds), opponent=opponent, **settings | {"episode": "match"})
        with batch.resources:
            goals.append(play_matches(agent, batch, batch_seeds))
    seconds = batch.profile.rules.match_seconds
    names = get_strategy_name(agent), get_strategy_name(opponent)
    return compute_score(*names, np.concatenate(goals), seconds)


def play_matches(agent: BatchAgent, batch: EpisodeBatch, seeds: np.ndarray) -> np.ndarray:
    for index, rng_state in enumerate(seeds):
        batch.reset_match(index, rng_state)
    observations, info = batch.advance()
    while (batch.phases != TRUNCATED).any():  # Stepping a finished match changes nothing.
        batch.set_actions(agent(observations, info["action_mask"]))
        observations, info = batch.advance()
    return batch.goals.copy()
