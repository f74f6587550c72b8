"""The one interface through which every kind of agent is asked for a kick.

An `Agent` is a picklable description. The job that plays it opens an `AgentSession`, on whichever
machine that job runs.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext
from typing import NamedTuple, override

import numpy as np

from offline_sim.agents.base import CompiledAgent
from offline_sim.agents.compiled_policy import create_scratch_buffer
from offline_sim.agents.registry import select_action
from offline_sim.jit.decorators import Record
from offline_sim.match.live import Match, read_plan
from offline_sim.match.setup import create_matches
from offline_sim.match.state import HOME, NO_INDEX, RESTARTS
from strategy.array_math import ABSENT_POSITION
from strategy.kick_variants import KickCommand, build_variant, resolve_command
from strategy.profile import MAX_PLAYERS, Profile
from strategy.situation import Situation

HOLD_STEPS = 3  # An agent that holds is asked again after this many simulation steps.


class MatchStatus(NamedTuple):
    """The keys of `decide` from which a learner takes its rewards."""

    t: float  # Seconds since the match began.
    score: tuple[int, int]  # Ours, theirs.


class AgentSession(ABC):
    profile: Profile  # The one by which the agent's commands are meant.

    @abstractmethod
    def choose_kick(
        self, situation: Situation, status: MatchStatus | None = None
    ) -> KickCommand | None:
        """Return the kick for a situation from any simulator, or None to hold."""

    def plan_kick(self, match: Match, team: int) -> None:
        """Give a plan to the team for which `match.advance` has just stopped."""
        goals = match.goals
        status = MatchStatus(match.seconds, (goals[team], goals[1 - team]))
        if command := self.choose_kick(match.get_situation(), status):
            match.set_plan(team, *self.convert_command(command, match.profile))
        else:
            match.clear_plan(team, HOLD_STEPS)

    def convert_command(self, command: KickCommand, world: Profile) -> KickCommand:
        """Keep the command's strength, and give the range that this strength has in `world`."""
        strength = resolve_command(self.profile, command).strength
        return command._replace(range=build_variant(world, command.kick, strength).range_m)


class PythonAgent(NamedTuple):
    """A function, an endpoint, or a policy that has no compiled form."""

    open_session: Callable[[], AbstractContextManager[AgentSession]]
    is_stateful: bool = False  # If so, it plays one match at a time in each process.


type Agent = CompiledAgent | PythonAgent


def open_agent(agent: Agent, profile: Profile) -> AbstractContextManager[AgentSession]:
    """`profile` is the one that the agent was loaded for. A session serves one thread."""
    if isinstance(agent, CompiledAgent):
        return nullcontext(CompiledSession(agent, profile))
    return agent.open_session()


class CompiledSession(AgentSession):
    def __init__(self, agent: CompiledAgent, profile: Profile) -> None:
        self.agent, self.profile = agent, profile
        self.scratch = create_scratch_buffer()
        self.record = create_matches(profile, [0])[0]  # Carries a foreign situation to the kernel.

    @override
    def choose_kick(self, situation: Situation, status: MatchStatus | None = None) -> KickCommand:
        team = self.record["teams"][HOME]
        team["kick"] = NO_INDEX
        write_belief(self.record["belief"], situation)
        select_action(self.record, HOME, self.agent, self.scratch)
        return read_plan(self.profile, team)

    @override
    def plan_kick(self, match: Match, team: int) -> None:
        select_action(match.state, team, self.agent, self.scratch)


def write_belief(belief: Record, situation: Situation) -> None:
    x, y, belief["heading"] = situation.pose
    belief["position"], belief["ball"] = complex(x, y), complex(*situation.ball)
    belief["ball_velocity"] = complex(*situation.ball_velocity or ())
    belief["may_score"] = situation.may_score
    belief["set_play"] = RESTARTS.index(situation.set_play)
    for name, robots, capacity in (
        ("teammate", situation.teammates, MAX_PLAYERS - 1),
        ("opponent", situation.opponents, MAX_PLAYERS),
    ):
        positions: np.ndarray = belief[f"{name}s"]
        positions[:] = ABSENT_POSITION
        points = [complex(*robot[:2]) for robot in robots]
        if len(points) > capacity:  # False detections can add robots.
            points = sorted(points, key=lambda point: abs(point - belief["ball"]))[:capacity]
        positions[: len(points)] = points
        belief[f"{name}_count"] = len(points)
