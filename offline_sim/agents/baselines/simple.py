"""`random`, `centre` and `shoot` (after rUNSWift): strategies that ignore every other robot."""

import cmath
import math

from offline_sim.agents.base import CompiledAgent, KickChoice, build_base_agent
from offline_sim.jit.decorators import Record, jit_helper
from offline_sim.jit.vectors import normalize_vector
from offline_sim.match.rng import sample_index, sample_uniform
from strategy.context import DecisionContext
from strategy.profile import Profile

BEHIND_GOAL_M = 0.3


def build_agent(profile: Profile) -> CompiledAgent:
    """Return an agent that computes its own aim, and so needs each variant exactly once."""
    agent = build_base_agent(profile, ())
    return agent._replace(group_members=agent.group_members[:0])


@jit_helper
def select_random_action(
    match: Record, team: int, context: DecisionContext, agent: CompiledAgent, scratch: Record
) -> KickChoice:
    aim = cmath.rect(1.0, math.tau * sample_uniform(match))
    return KickChoice(sample_index(match, len(agent.variants)), aim)


@jit_helper
def select_shoot_action(
    match: Record, team: int, context: DecisionContext, agent: CompiledAgent, scratch: Record
) -> KickChoice:
    return kick_hardest(context, agent, context.model.half_length + BEHIND_GOAL_M)


@jit_helper
def select_centre_action(
    match: Record, team: int, context: DecisionContext, agent: CompiledAgent, scratch: Record
) -> KickChoice:
    return kick_hardest(context, agent, context.model.half_length)


@jit_helper
def kick_hardest(context: DecisionContext, agent: CompiledAgent, target_x: float) -> KickChoice:
    """Kick as far as possible, toward that point of the field's long axis."""
    longest = agent.actions[0]
    for action in agent.actions:
        if action.range > longest.range:
            longest = action
    return KickChoice(longest.variant, normalize_vector(target_x - context.ball))
