"""Any number of matches that wait for an agent's kicks: the core of both Gymnasium forms."""

import itertools
import os
from collections.abc import Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np

from offline_sim.agents.base import CompiledAgent, build_base_agent
from offline_sim.agents.compiled_policy import create_scratch_buffer
from offline_sim.agents.loading import Strategy, load_agent
from offline_sim.agents.sessions import open_agent
from offline_sim.gym import specification
from offline_sim.gym.observing import ObservationBuffers, get_raw_limits
from offline_sim.gym.stepping import (
    ACTION_SET,
    EPISODE_STATE,
    OPPONENT_TURN,
    PLAYING,
    EnvConfig,
    step_matches,
)
from offline_sim.match.live import Match
from offline_sim.match.setup import create_matches
from offline_sim.match.state import AWAY, HOME, NO_INDEX, STEP_SECONDS
from strategy.kick_variants import KickVariant, list_variants
from strategy.profile import Profile
from strategy.profile_io import load_profile
from strategy.support.config import parse_dataclass
from strategy.support.errors import UserError

MAX_ENVS = 16_384
MAX_TOTAL_ACTIONS = 10_000_000  # Over all environments. Their `options` then take 1.2 GB.


@dataclass(frozen=True)
class EnvSettings:
    observation: Literal["options", "raw", "both"] = "options"
    episode: Literal["match", "goal"] = "match"
    guards: bool = True


def describe_actions(profile: Profile) -> tuple[list[KickVariant], list[tuple[str, Any]]]:
    """Return each action's variant, and its kick and aim."""
    targets = specification.TARGET_AIMS if profile.has_variants else ()
    aims = (*specification.DIRECTIONS_DEG, *targets, None)
    pairs = list(itertools.product(list_variants(profile), aims))
    return [variant for variant, _ in pairs], [(variant.name, aim) for variant, aim in pairs]


class EpisodeBatch:
    def __init__(
        self,
        count: int,
        profile: str | os.PathLike[str] | Profile = specification.PROFILE,
        opponent: Strategy = specification.OPPONENT,
        **settings: Any,
    ) -> None:
        if not 1 <= count <= MAX_ENVS:
            raise UserError(f"num_envs must be from 1 to {MAX_ENVS:,}, not {count}")
        self.settings = parse_dataclass(EnvSettings, settings)
        self.profile = profile if isinstance(profile, Profile) else load_profile(profile)
        agent = build_base_agent(
            self.profile, specification.DIRECTIONS_DEG, self.profile.has_variants
        )
        self.variants, self.actions = describe_actions(self.profile)
        if count > (max_count := MAX_TOTAL_ACTIONS // len(self.actions)):
            raise UserError(
                f"num_envs must be at most {max_count:,} with the {len(self.actions):,} actions "
                f"of the profile {self.profile.name}, not {count}"
            )

        self.resources = ExitStack()
        opponent_agent = load_agent(opponent, self.profile, is_away=True)
        self.opponent = self.resources.enter_context(open_agent(opponent_agent, self.profile))
        self.config = EnvConfig(
            agent,
            opponent_agent if isinstance(opponent_agent, CompiledAgent) else agent,
            isinstance(opponent_agent, CompiledAgent),
            self.settings.guards,
            self.settings.episode == "goal",
            get_raw_limits(self.profile),
        )
        self.scratch = create_scratch_buffer()
        self.initial_match = create_matches(self.profile, [0])
        self.matches = np.repeat(self.initial_match, count)
        self.episodes = np.zeros(count, EPISODE_STATE)
        self.penalties = np.zeros((count, len(self.actions)))
        self.phases = self.episodes["phase"]
        self.goals = self.matches["teams"]["goals"]
        self.is_reset = False

    def set_actions(self, actions: Any) -> None:
        if not self.is_reset:
            raise UserError("call reset() before step()")
        actions, max_action = np.asarray(actions), len(self.actions) - 1
        if actions.shape != self.episodes.shape:
            raise UserError(f"step() takes {len(self.episodes)} actions, not shape {actions.shape}")
        if actions.dtype.kind not in "iu" or actions.min() < 0 or actions.max() > max_action:
            raise UserError(f"an action is an integer from 0 to {max_action}, not {actions!s:.60}")
        self.episodes["action"] = actions
        self.phases[:] = ACTION_SET

    def reset_match(self, index: int, rng_state: int) -> None:
        self.matches[index] = self.initial_match[0]
        self.matches["rng_state"][index] = rng_state
        self.episodes[index] = 0
        self.phases[index], self.episodes["action"][index] = PLAYING, NO_INDEX
        self.is_reset = True

    def advance(self) -> tuple[Any, dict[str, np.ndarray]]:
        """Advance every match to its next decision or its end. Return observations and `info`."""
        (count, action_count), kind = self.penalties.shape, self.settings.observation
        buffers = ObservationBuffers(
            np.empty((count, len(self.config.raw_limits) * (kind != "options")), np.float32),
            np.empty(
                (count, action_count * (kind != "raw"), len(specification.FEATURES)), np.float32
            ),
            np.empty((count, action_count), np.int8),
        )
        while step_matches(
            self.matches, self.episodes, self.penalties, self.config, self.scratch, buffers
        ):
            self._ask_opponent(np.flatnonzero(self.phases == OPPONENT_TURN).tolist())
        info = {
            "action_mask": buffers.mask,
            "seconds": self.episodes["steps"] * STEP_SECONDS,
            "clock": self.episodes["decision_step"] * STEP_SECONDS,
            "action": self.episodes["action"].copy(),
            "goals_for": self.goals[:, HOME].copy(),
            "goals_against": self.goals[:, AWAY].copy(),
        }
        observations = {"options": buffers.options, "raw": buffers.raw}
        return observations.get(kind, observations), info

    def _ask_opponent(self, indices: Sequence[int]) -> None:
        for index in indices:
            self.opponent.plan_kick(Match(self.profile, records=self.matches[index:]), AWAY)
            self.phases[index] = PLAYING

    def get_masks(self) -> np.ndarray:
        return self.penalties == 0
