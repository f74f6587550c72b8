"""A built-in opponent that answers single situations, as a `Policy` does."""

import dataclasses
import threading
import zlib
from collections.abc import Sequence
from functools import lru_cache

import numpy as np

from offline_sim.agents.registry import build_baseline_agent, check_baseline_name
from offline_sim.agents.sessions import CompiledSession
from strategy.policy import Policy, PolicyConfig
from strategy.profile import Profile
from strategy.situation import Decision, Situation

MAX_CACHED_KICK_SETS = 16


class OpponentPolicy:
    """It has no state: an opponent that draws random numbers is seeded by the situation."""

    def __init__(self, name: str, profile: Profile) -> None:
        check_baseline_name(name)
        self.name, self.profile = name, profile
        self._get_session = lru_cache(MAX_CACHED_KICK_SETS)(self._create_session)
        self._lock = threading.Lock()

    def decide(self, situation: Situation) -> Decision:
        """Return the opponent's kick. Its `value` is None, since nothing was learned."""
        allowed = self.profile.kicks if situation.kicks is None else situation.kicks
        coordinates = np.array([*situation.pose, *situation.ball], float)
        with self._lock:
            session, predictor = self._get_session(
                tuple(name for name in self.profile.kicks if name in allowed)
            )
            session.record["rng_state"] = zlib.crc32(coordinates.tobytes())
            command = session.choose_kick(situation)
        evaluation = predictor.evaluate_command(situation, command)
        return evaluation.build_decision(-1)._replace(value=None)  # type: ignore[arg-type]

    def _create_session(self, kick_names: Sequence[str]) -> tuple[CompiledSession, Policy]:
        """Return the opponent with these kicks, and a policy that predicts their outcomes."""
        kicks = {name: self.profile.kicks[name] for name in kick_names}
        profile = dataclasses.replace(self.profile, kicks=kicks)
        config = PolicyConfig(profile, directions_deg=())
        session = CompiledSession(build_baseline_agent(self.name, profile), profile)
        return session, Policy(config, np.zeros(config.tiling.size))
