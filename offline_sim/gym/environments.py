"""The two Gymnasium forms: one match, and many that are stepped in one compiled call."""

from collections.abc import Sequence
from typing import Any

import gymnasium
import numpy as np
from gymnasium import spaces
from gymnasium.utils.seeding import np_random
from gymnasium.vector import AutoresetMode, VectorEnv
from gymnasium.vector.utils import batch_space

from offline_sim.agents.loading import build_decide_message
from offline_sim.gym.batch import EpisodeBatch
from offline_sim.gym.observing import FEATURE_HIGH, FEATURE_LOW
from offline_sim.gym.stepping import TERMINATED, TRUNCATED
from offline_sim.match.live import convert_belief_to_situation
from strategy.support.errors import UserError

METADATA: dict[str, Any] = {"render_modes": ["rgb_array"], "render_fps": 4}


class TilekickEnv(gymnasium.Env[Any, Any]):
    """A step is one kick decision by the team that attacks +x."""

    metadata = METADATA

    def __init__(self, render_mode: str | None = None, **settings: Any) -> None:
        self.render_mode = validate_render_mode(render_mode)
        self.batch = EpisodeBatch(1, **settings)
        self.actions, self.variants = self.batch.actions, self.batch.variants
        self.profile = self.batch.profile
        self.observation_space = build_observation_space(self.batch)
        self.action_space = spaces.Discrete(len(self.actions))
        self.is_done = False

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Any, dict[str, Any]]:
        reject_options(options)
        super().reset(seed=seed)
        self.batch.reset_match(0, self.np_random.bit_generator.random_raw())
        self.is_done = False
        return self._advance()

    def step(self, action: Any) -> tuple[Any, float, bool, bool, dict[str, Any]]:
        if self.is_done:
            raise UserError("the episode is over; call reset()")
        self.batch.set_actions(np.ravel(action))
        observation, info = self._advance()
        phase, reward = self.batch.phases.item(), self.batch.episodes["reward"].item()
        self.is_done = phase >= TERMINATED
        return observation, reward, phase == TERMINATED, phase == TRUNCATED, info

    def _advance(self) -> tuple[Any, dict[str, Any]]:
        observations, infos = self.batch.advance()
        info = {key: rows.item() if rows.ndim == 1 else rows[0] for key, rows in infos.items()}
        if isinstance(observations, dict):
            return {key: rows[0] for key, rows in observations.items()}, info
        return observations[0], info

    def action_masks(self) -> np.ndarray:
        """Return the mask as booleans, under the name that sb3-contrib looks for."""
        return self.batch.get_masks()[0]

    def situation(self) -> dict[str, Any]:
        """Return what the striker believes, as the keys of the protocol's `decide`."""
        return build_decide_message(convert_belief_to_situation(self.batch.matches[0]["belief"]))

    def render(self) -> Any:
        return render_frames(self.batch)[0] if self.render_mode else None

    def close(self) -> None:
        self.batch.resources.close()


class TilekickVectorEnv(VectorEnv[Any, Any, Any]):
    """It gives what `SyncVectorEnv` would: an episode that has ended restarts on the next step."""

    metadata = METADATA | {"autoreset_mode": AutoresetMode.NEXT_STEP}

    def __init__(self, num_envs: int = 1, render_mode: str | None = None, **settings: Any) -> None:
        self.render_mode = validate_render_mode(render_mode)
        self.batch = EpisodeBatch(num_envs, **settings)
        self.actions, self.variants = self.batch.actions, self.batch.variants
        self.num_envs, self.profile = num_envs, self.batch.profile
        self.single_observation_space = build_observation_space(self.batch)
        self.single_action_space = spaces.Discrete(len(self.actions))
        self.observation_space = batch_space(self.single_observation_space, num_envs)
        self.action_space = batch_space(self.single_action_space, num_envs)
        self.generators = [np_random()[0] for _ in range(num_envs)]
        self.ended_indices: list[int] = []
        self.info_mask = np.ones(num_envs, bool)

    def reset(
        self,
        *,
        seed: int | Sequence[int | None] | None = None,
        options: dict[str, Any] | None = None,
    ) -> tuple[Any, dict[str, Any]]:
        reject_options(options)
        if isinstance(seed, int | np.integer):
            super().reset(seed=int(seed))
            seed = range(seed, seed + self.num_envs)
        if seed is not None:
            if len(seed) != self.num_envs:
                raise UserError(f"reset() takes one seed or {self.num_envs}, not {len(seed)}")
            pairs = zip(seed, self.generators, strict=True)
            self.generators = [old if new is None else np_random(new)[0] for new, old in pairs]
        self.ended_indices = []
        return self._advance(range(self.num_envs))

    def step(self, actions: Any) -> tuple[Any, np.ndarray, np.ndarray, np.ndarray, dict[str, Any]]:
        self.batch.set_actions(actions)
        observations, infos = self._advance(self.ended_indices)
        # A match in which the agent never gets to choose still takes one step to end.
        phases = self.batch.phases * (infos["action"] >= 0)
        self.ended_indices = np.flatnonzero(phases >= TERMINATED).tolist()
        rewards = self.batch.episodes["reward"].copy()
        return observations, rewards, phases == TERMINATED, phases == TRUNCATED, infos

    def _advance(self, reset_indices: Sequence[int]) -> tuple[Any, dict[str, Any]]:
        for index in reset_indices:
            self.batch.reset_match(index, self.generators[index].bit_generator.random_raw())
        observations, infos = self.batch.advance()
        return observations, infos | {f"_{key}": self.info_mask.copy() for key in infos}

    def action_masks(self) -> np.ndarray:
        return self.batch.get_masks()

    def render(self) -> Any:
        return render_frames(self.batch) if self.render_mode else None

    def close_extras(self, **_: Any) -> None:
        self.batch.resources.close()


def build_observation_space(batch: EpisodeBatch) -> spaces.Space[Any]:
    limits, rows = batch.config.raw_limits, (len(batch.actions), 1)
    both: dict[str, spaces.Space[Any]] = {
        "options": spaces.Box(np.tile(FEATURE_LOW, rows), np.tile(FEATURE_HIGH, rows)),
        "raw": spaces.Box(-limits, limits),
    }
    kind = batch.settings.observation
    return spaces.Dict(both) if kind == "both" else both[kind]


def validate_render_mode(render_mode: str | None) -> str | None:
    if render_mode not in (None, *METADATA["render_modes"]):
        raise UserError(f"render_mode is rgb_array or None, not {render_mode!r:.40}")
    return render_mode


def reject_options(options: dict[str, Any] | None) -> None:
    if options:
        raise UserError(f"reset() takes no options, but was given {', '.join(options)}")


def render_frames(batch: EpisodeBatch) -> tuple[np.ndarray, ...]:
    from offline_sim.gym.drawing import render_frame

    return tuple(render_frame(match, batch.profile) for match in batch.matches)
