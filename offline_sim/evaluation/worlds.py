"""The interface of a world in which agents are evaluated, and the nominal world."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import override

import numpy as np

from offline_sim.agents.base import CompiledAgent
from offline_sim.agents.sessions import Agent, AgentSession, open_agent
from offline_sim.jit.decorators import Record
from offline_sim.match.engine import advance_match
from offline_sim.match.live import Match
from offline_sim.match.setup import create_matches
from offline_sim.rollout import play_matches
from strategy.profile import Profile

# Plays a MATCH record until a team must choose or until a step, as `advance_match` does.
type AdvanceFunction = Callable[[Record, int], int]


class World(ABC):
    """The mechanisms of a match. The profile gives the field, the teams and the kicks.

    An instance is pickled into jobs: refer to kernels from methods, never from attributes.
    """

    name: str  # For `evaluate --world`.
    description: str  # One short line on how it differs from the nominal world.
    is_compiled = True  # Whether matches between compiled agents run without Python.

    @abstractmethod
    def play_matches(
        self, profile: Profile, home: Agent, away: Agent, seeds: np.ndarray
    ) -> np.ndarray:
        """Return the goals as [match, team]. A match depends on its own seed alone."""


class SimulatedWorld(World):
    """A world on MATCH records. As it stands, this is the profile's nominal world."""

    name = "nominal"
    description = "the simulator as the profile describes it"

    def create_matches(self, profile: Profile, seeds: np.ndarray) -> np.ndarray:
        return create_matches(profile, seeds)

    def get_advance_function(self, match: Record) -> AdvanceFunction:
        """This is called once per match, so the function may close over extra per-match state."""
        return advance_match

    def run_compiled_matches(
        self, matches: np.ndarray, home: CompiledAgent, away: CompiledAgent
    ) -> None:
        """Play whole matches in place, exactly as `get_advance_function` would play them."""
        play_matches(matches, home, away)

    @override
    def play_matches(
        self, profile: Profile, home: Agent, away: Agent, seeds: np.ndarray
    ) -> np.ndarray:
        matches = self.create_matches(profile, seeds)
        if isinstance(home, CompiledAgent) and isinstance(away, CompiledAgent):
            self.run_compiled_matches(matches, home, away)
        else:
            with open_agents(home, away, profile) as sessions:
                for index in range(len(matches)):
                    self.play_match(profile, matches[index : index + 1], sessions)
        return matches["teams"]["goals"].copy()

    def play_match(
        self, profile: Profile, records: np.ndarray, sessions: Sequence[AgentSession]
    ) -> None:
        """Play the one match in `records`, returning to Python for each decision."""
        match = Match(profile, records=records, advance=self.get_advance_function(records[0]))
        while (team := match.advance()) is not None:
            sessions[team].plan_kick(match, team)


NOMINAL_WORLD = SimulatedWorld()


@contextmanager
def open_agents(home: Agent, away: Agent, profile: Profile) -> Iterator[Sequence[AgentSession]]:
    with open_agent(home, profile) as home_session, open_agent(away, profile) as away_session:
        yield home_session, away_session
