"""The opponents of a training: baselines with various bodies, snapshots, and the user's own."""

import dataclasses
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from offline_sim.agents.base import CompiledAgent
from offline_sim.agents.loading import Strategy, load_agent
from offline_sim.agents.registry import build_baseline_agent
from offline_sim.agents.sessions import Agent
from offline_sim.training.config import TrainingConfig
from strategy.profile import Profile, get_opponent_profile

# Multiples of the opponents' walking speed and kick range, each drawn equally often.
BODY_VARIANTS = ((1, 1), (1, 1), (1, 1), (1, 1), (1, 1), (1.2, 1), (1, 1.25), (1, 0.85))
USER_OPPONENT_FRACTION = 0.5  # The other matches keep the policy from specializing too far.


class Pairing(NamedTuple):
    profile: Profile  # Its `[opponent]` table describes the opponent's body.
    opponent: Agent


class League:
    def __init__(
        self, profile: Profile, settings: TrainingConfig, against: Sequence[Strategy] = ()
    ) -> None:
        self.profile, self.settings = profile, settings
        # A dict, not `functools.cache`: `tune` pickles the league for its workers.
        self._pairings: dict[tuple[str, float, float], Pairing] = {}
        self.opponents = [self.get_pairing(name, 1, 1).opponent for name in settings.opponents]
        self.user_opponents = [load_agent(strategy, profile, is_away=True) for strategy in against]
        if against:  # Validation weights them about as training does.
            self.opponents += self.user_opponents * max(len(self.opponents) // len(against), 1)

    def sample_pairing(
        self, snapshots: Sequence[CompiledAgent], rng: np.random.Generator
    ) -> Pairing:
        if self.user_opponents and rng.random() < USER_OPPONENT_FRACTION:
            index = int(rng.integers(len(self.user_opponents)))
            return Pairing(self.profile, self.user_opponents[index])
        if snapshots and rng.random() < self.settings.self_play:
            # A snapshot predicts by our own profile, so it gets our kicks.
            opponent = dataclasses.replace(self.profile.opponent, kick_range_scale=1.0)
            profile = dataclasses.replace(self.profile, opponent=opponent)
            return Pairing(profile, snapshots[int(rng.integers(len(snapshots)))])
        name = self.settings.opponents[rng.integers(len(self.settings.opponents))]
        variant = BODY_VARIANTS[rng.integers(len(BODY_VARIANTS))]
        return self.get_pairing(name, *(factor**self.settings.variation for factor in variant))

    def get_pairing(self, name: str, speed_scale: float, range_scale: float) -> Pairing:
        key = name, speed_scale, range_scale
        if key not in self._pairings:
            self._pairings[key] = self._build_pairing(*key)
        return self._pairings[key]

    def _build_pairing(self, name: str, speed_scale: float, range_scale: float) -> Pairing:
        opponent = dataclasses.replace(
            self.profile.opponent,
            speed_m_s=get_opponent_profile(self.profile).walk.forward_m_s * speed_scale,
            kick_range_scale=self.profile.opponent.kick_range_scale * range_scale,
        )
        profile = dataclasses.replace(self.profile, opponent=opponent)
        return Pairing(profile, build_baseline_agent(name, get_opponent_profile(profile)))
