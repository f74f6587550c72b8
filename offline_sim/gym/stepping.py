"""One step of many matches: make the agent's kick, and advance to its next decision."""

from typing import NamedTuple

import numpy as np

from offline_sim.agents.base import CompiledAgent, build_belief_context
from offline_sim.agents.compiled_policy import ScratchBuffer
from offline_sim.agents.registry import select_action
from offline_sim.gym.observing import (
    ObservationBuffers,
    write_action_features,
    write_raw_observation,
)
from offline_sim.jit.decorators import Record, jit_helper, jit_kernel
from offline_sim.jit.vectors import get_squared_norm
from offline_sim.match.engine import advance_match
from offline_sim.match.perception import update_belief
from offline_sim.match.state import AWAY, HOME, NO_INDEX, define_record
from offline_sim.match.striker import set_plan
from strategy.kick_model import predict_kick

# The phases of an episode. `step_matches` advances those in the first two.
ACTION_SET, PLAYING, OPPONENT_TURN, AGENT_TURN, TERMINATED, TRUNCATED = range(6)

EPISODE_STATE = define_record(
    phase=np.int64,
    action=np.int64,  # As requested, and then as applied; NO_INDEX before the first.
    striker=np.int64,  # The robot that chose last.
    decision_step=np.int64,
    steps=np.int64,  # From that decision to the next.
    goal_difference=np.int64,  # The part that has already been rewarded.
    reward=float,
)


class EnvConfig(NamedTuple):
    agent: CompiledAgent
    opponent: CompiledAgent
    opponent_is_compiled: bool  # If not, a match stops for Python to answer.
    guards: bool
    ends_at_goal: bool
    raw_limits: np.ndarray


@jit_kernel
def step_matches(
    matches: np.ndarray,
    episodes: np.ndarray,
    penalties: np.ndarray,
    config: EnvConfig,
    scratch: ScratchBuffer,
    buffers: ObservationBuffers,
) -> int:
    """Return how many matches wait for an opponent that runs in Python."""
    waiting_count = 0
    for index in range(len(matches)):
        match, episode = matches[index], episodes[index]
        if episode.phase > PLAYING:
            continue
        if episode.phase == ACTION_SET:
            apply_action(match, episode, config.agent, penalties[index])
        episode.phase = advance_episode(match, episode, config, scratch)
        if episode.phase == OPPONENT_TURN:
            waiting_count += 1
            continue
        compute_reward(match, episode, config.ends_at_goal)
        if buffers.raw.shape[1]:
            write_raw_observation(match, config.raw_limits, buffers.raw[index])
        write_action_features(
            match, config.agent, config.guards, penalties[index], buffers.options[index]
        )
        write_mask(penalties[index], buffers.mask[index])
    return waiting_count


@jit_helper
def write_mask(penalties: np.ndarray, mask: np.ndarray) -> None:
    """If every action violates a constraint, the lowest penalty is allowed, and becomes 0."""
    min_penalty = np.inf
    for penalty in penalties:
        min_penalty = min(min_penalty, penalty)
    for index in range(len(penalties)):
        penalties[index] -= min_penalty
        mask[index] = penalties[index] == 0


@jit_helper
def apply_action(
    match: Record, episode: Record, agent: CompiledAgent, penalties: np.ndarray
) -> None:
    """A masked action is replaced by the allowed one whose ball would stop nearest."""
    context = build_belief_context(match.belief, agent.model)
    if penalties[episode.action] > 0:
        target, min_distance = predict_kick(context, agent.actions[episode.action]).landing, np.inf
        for index in range(len(penalties)):
            distance = get_squared_norm(
                predict_kick(context, agent.actions[index]).landing - target
            )
            if penalties[index] == 0 and distance < min_distance:
                episode.action, min_distance = index, distance
    action = agent.actions[episode.action]
    variant, aim = agent.variants[action.variant], predict_kick(context, action).unit
    set_plan(match, HOME, action.kick, aim, variant.strength, variant.steering, variant.is_mirrored)


@jit_helper
def get_goal_difference(match: Record) -> int:
    return match.teams[HOME].goals - match.teams[AWAY].goals


@jit_helper
def advance_episode(
    match: Record, episode: Record, config: EnvConfig, scratch: ScratchBuffer
) -> int:
    stops_at_goal = config.ends_at_goal and episode.action != NO_INDEX
    while match.step < match.world.match_steps:
        team = advance_match(match, match.step + 1 if stops_at_goal else match.world.match_steps)
        if team == HOME:
            return AGENT_TURN
        if team == AWAY:
            if not config.opponent_is_compiled:
                return OPPONENT_TURN
            select_action(match, AWAY, config.opponent, scratch)
        elif stops_at_goal and get_goal_difference(match) != episode.goal_difference:
            return TERMINATED
    return TRUNCATED


@jit_helper
def compute_reward(match: Record, episode: Record, ends_at_goal: bool) -> None:
    if episode.phase == AGENT_TURN:
        episode.striker = match.teams[HOME].striker
    else:
        update_belief(match, episode.striker)
    if episode.action != NO_INDEX:
        episode.reward = get_goal_difference(match) - episode.goal_difference
        episode.steps = match.step - episode.decision_step
    # A goal before the agent's first choice counts toward a match, but ends no episode.
    if episode.action != NO_INDEX or ends_at_goal:
        episode.goal_difference = get_goal_difference(match)
    episode.decision_step = match.step
