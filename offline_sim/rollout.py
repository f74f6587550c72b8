"""Whole matches between two compiled agents, recording the home agent's transitions."""

from typing import NamedTuple

import numpy as np

from offline_sim.agents.base import CompiledAgent
from offline_sim.agents.compiled_policy import FEATURE_COUNT, ScratchBuffer, create_scratch_buffer
from offline_sim.agents.registry import select_action
from offline_sim.jit.decorators import Record, jit_helper, jit_kernel
from offline_sim.match.engine import advance_match
from offline_sim.match.exploring_starts import reset_to_random_state
from offline_sim.match.rng import sample_uniform
from offline_sim.match.state import AWAY, HOME, NO_INDEX, define_record

TRANSITION = define_record(
    step=np.int64,
    duration_steps=np.int64,  # Until the next decision, or the goal.
    reward=float,
    has_next_state=np.bool_,  # The next transition continues the same episode.
    explored=np.bool_,
    chosen=(np.float32, FEATURE_COUNT),  # The features of the chosen action,
    greedy=(np.float32, FEATURE_COUNT),  # and those of the greedy one.
)
MIN_STEPS_PER_TRANSITION = 8  # Sizes the buffer. Every match has far longer transitions.
GOAL_POLL_STEPS = 20  # The resolution of a goal's time.


class RolloutBuffer(NamedTuple):
    transitions: np.ndarray
    reset_probability: float  # At each decision, of truncating the episode for an exploring start.


def play_matches(matches: np.ndarray, home: CompiledAgent, away: CompiledAgent) -> np.ndarray:
    """Play the matches to their end, in place, and return their goals as [match, team]."""
    buffer = RolloutBuffer(np.empty(0, TRANSITION), 0.0)
    run_matches(matches, home, away, create_scratch_buffer(), buffer)
    return matches["teams"]["goals"]


def collect_transitions(
    matches: np.ndarray, home: CompiledAgent, away: CompiledAgent, reset_probability: float
) -> np.ndarray:
    """Play the matches to their end, in place, and return a TRANSITION per decision of `home`."""
    capacity = matches["world"]["match_steps"].sum() // MIN_STEPS_PER_TRANSITION
    buffer = RolloutBuffer(np.empty(capacity, TRANSITION), reset_probability)
    count = run_matches(matches, home, away, create_scratch_buffer(), buffer)
    return buffer.transitions[:count]


@jit_kernel
def run_matches(
    matches: np.ndarray,
    home: CompiledAgent,
    away: CompiledAgent,
    scratch: ScratchBuffer,
    buffer: RolloutBuffer,
) -> int:
    """Return the number of transitions written to `buffer`."""
    count = 0
    for match in matches:
        open_index, goal_difference = NO_INDEX, 0
        while match.step < match.world.match_steps:
            team = advance_match(match, match.step + GOAL_POLL_STEPS)
            reward = match.teams[HOME].goals - match.teams[AWAY].goals - goal_difference
            goal_difference += reward
            if reward and open_index != NO_INDEX:
                complete_transition(buffer.transitions[open_index], match.step, reward)
                open_index = NO_INDEX
            if team == NO_INDEX:
                continue
            select_action(match, team, home if team == HOME else away, scratch)
            if team == HOME and count < len(buffer.transitions):
                if open_index != NO_INDEX:
                    complete_transition(buffer.transitions[open_index], match.step, reward)
                record_transition(buffer.transitions[count], match.step, scratch)
                open_index, count = count, count + 1
                if sample_uniform(match) < buffer.reset_probability:
                    reset_to_random_state(match)
                    open_index = NO_INDEX
    return count


@jit_helper
def record_transition(transition: Record, step: int, scratch: ScratchBuffer) -> None:
    chosen, greedy = scratch.chosen, scratch.greedy
    transition.step, transition.duration_steps, transition.reward = step, 0, 0.0
    transition.has_next_state, transition.explored = False, chosen != greedy
    for row in range(FEATURE_COUNT):
        transition.chosen[row] = scratch.features[row, chosen]
        transition.greedy[row] = scratch.features[row, greedy]


@jit_helper
def complete_transition(transition: Record, step: int, reward: int) -> None:
    transition.duration_steps, transition.reward = step - transition.step, reward
    transition.has_next_state = reward == 0
