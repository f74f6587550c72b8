"""One thread's job in a training: a few matches on frozen weights, and their transitions."""

from typing import NamedTuple

import numpy as np

from offline_sim.agents.base import CompiledAgent
from offline_sim.match.setup import create_matches, generate_match_seeds
from offline_sim.match.state import STEP_SECONDS
from offline_sim.rollout import collect_transitions
from offline_sim.training.config import TrainingConfig
from offline_sim.training.domain_randomization import randomize_parameters
from offline_sim.training.league import Pairing
from offline_sim.training.python_rollout import collect_python_transitions
from offline_sim.training.td_learning import TransitionBatch
from offline_sim.training.tile_table import TileTable
from strategy.profile import Profile, Walk


class RolloutWorker(NamedTuple):
    """What stays constant throughout one training."""

    profile: Profile
    settings: TrainingConfig
    tile_table: TileTable
    seed: int

    def collect_batch(
        self, agent: CompiledAgent, pairing: Pairing, first: int, count: int
    ) -> TransitionBatch:
        """Play `count` of the training's matches, from index `first`."""
        seeds = generate_match_seeds(self.seed, "train", first, count)
        matches = create_matches(pairing.profile, seeds)
        randomize_parameters(matches, self.settings.variation, np.random.default_rng(seeds))
        profile, opponent = pairing
        if isinstance(opponent, CompiledAgent):
            transitions = collect_transitions(matches, agent, opponent, self.settings.scatter)
        else:
            transitions = collect_python_transitions(profile, matches, agent, opponent)
        return encode_transitions(transitions, self.tile_table, self.profile, self.settings)


def encode_transitions(
    transitions: np.ndarray, tile_table: TileTable, profile: Profile, settings: TrainingConfig
) -> TransitionBatch:
    """Return the learner's form of these TRANSITION records."""
    # A slow robot's match is the same game on a longer time scale, and is discounted as such.
    time_scale = profile.walk.forward_m_s / Walk.forward_m_s
    seconds = transitions["duration_steps"] * (STEP_SECONDS * time_scale)
    discount = settings.discount**seconds
    chosen = tile_table.encode_features(transitions["chosen"])
    is_off_policy = settings.algorithm != "sarsa"
    return TransitionBatch(
        chosen=chosen,
        greedy=tile_table.encode_features(transitions["greedy"]) if is_off_policy else chosen,
        explored=transitions["explored"].copy(),
        reward=transitions["reward"] * discount,
        discount=transitions["has_next_state"] * discount,
        truncated=~transitions["has_next_state"] & (transitions["reward"] == 0),
    )
