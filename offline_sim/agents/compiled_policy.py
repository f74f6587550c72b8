"""The policy's choice, compiled: loops over the same functions that the robot runs on arrays.

The loops have no branches and write to one record of fixed shape, so that LLVM vectorizes them.
"""

import numpy as np
from numba.np.unsafe.ndarray import to_fixed_tuple

from offline_sim.agents.base import ACTION, MAX_ACTIONS, CompiledAgent, KickChoice
from offline_sim.agents.baselines.objective import CONSTANTS, compute_rating
from offline_sim.agents.compiled_tiles import add_action_values
from offline_sim.jit.decorators import Record, jit_helper, jit_inline, jit_noinline, jit_vectorized
from offline_sim.jit.overloads import write_column
from offline_sim.match.rng import sample_uniform
from offline_sim.match.state import define_record
from strategy.array_math import ABSENT_POSITION
from strategy.context import DecisionContext
from strategy.features.outcome import OutcomeFeatures, compute_features
from strategy.kick_model import estimate_kick_seconds, get_action_angle, predict_kick
from strategy.pipeline import assess_action, compute_action_score
from strategy.profile import MAX_PLAYERS
from strategy.tile_coding import REAL

FEATURE_COUNT = len(OutcomeFeatures._fields)
MAX_TEAMMATES = MAX_PLAYERS - 1
CONSTANT_COUNT = len(CONSTANTS)

# One thread's working memory. A column is an action.
SCRATCH_BUFFER = define_record(
    actions=(ACTION, MAX_ACTIONS),  # The preselected ones.
    features=(float, (FEATURE_COUNT, MAX_ACTIONS)),
    cells=(REAL, (FEATURE_COUNT, MAX_ACTIONS)),
    score=(float, MAX_ACTIONS),
    table_index=(REAL, MAX_ACTIONS),
    group_value=(REAL, MAX_ACTIONS),
    constants=(float, CONSTANT_COUNT),
    teammates=(complex, MAX_PLAYERS),
    opponents=(complex, MAX_PLAYERS),
    chosen=np.int64,
    greedy=np.int64,  # The action that would be chosen without exploration.
)
type ScratchBuffer = Record


def create_scratch_buffer() -> ScratchBuffer:
    return np.zeros(1, SCRATCH_BUFFER)[0]


ACTIONS_INDEX = CompiledAgent._fields.index("actions")
AFTER_ACTIONS_INDEX = ACTIONS_INDEX + 1


@jit_helper
def preselect_actions(
    context: DecisionContext, agent: CompiledAgent, scratch: ScratchBuffer
) -> CompiledAgent:
    """Return the agent with only the actions that `strategy.preselection` keeps."""
    members = agent.group_members
    if not len(members):
        return agent
    for group in range(len(members)):
        first = best = members[group, 0]
        min_seconds = np.inf
        for member in range(members.shape[1]):
            index = members[group, member]
            if member and index == first:  # A short group is padded with repeats.
                break
            action = agent.actions[index]
            seconds = estimate_kick_seconds(context, action, get_action_angle(context, action))
            if seconds < min_seconds:
                best, min_seconds = index, seconds
        scratch.actions[group] = agent.actions[best]
    actions = scratch.actions[: len(members)]
    fields: tuple = agent[:ACTIONS_INDEX] + (actions,) + agent[AFTER_ACTIONS_INDEX:]  # noqa: RUF005
    return CompiledAgent(*fields)


@jit_noinline
def write_action_features(
    context: DecisionContext, agent: CompiledAgent, scratch: ScratchBuffer
) -> None:
    """Write each action's features, and its score without the tiles' value.

    That score includes `objective`'s rating, which is 0 for an agent without constants.
    """
    # Loops over tuples of fixed length are unrolled, which lets the loop over actions vectorize.
    for index in range(MAX_PLAYERS):
        scratch.teammates[index] = get_position(context.teammates, index)
        scratch.opponents[index] = get_position(context.opponents, index)
    for index in range(CONSTANT_COUNT):
        scratch.constants[index] = agent.constants[index] if len(agent.constants) else 0.0
    teammates = to_fixed_tuple(scratch.teammates, MAX_TEAMMATES)
    opponents = to_fixed_tuple(scratch.opponents, MAX_PLAYERS)
    constants = to_fixed_tuple(scratch.constants, CONSTANT_COUNT)
    write_columns(replace_robots(context, teammates, opponents), agent, constants, scratch)


@jit_vectorized
def write_columns(
    context: DecisionContext, agent: CompiledAgent, constants: tuple, scratch: ScratchBuffer
) -> None:
    for column in range(len(agent.actions)):
        action = agent.actions[column]
        assessment = assess_action(context, action)
        features = compute_features(context, action, assessment)
        write_column(scratch.features, column, features)
        rating = compute_rating(features, constants)
        scratch.score[column] = compute_action_score(
            rating, assessment.seconds, agent.time_penalty, assessment.penalty
        )


@jit_inline
def get_position(robots: np.ndarray, index: int) -> complex:
    return robots[index] if index < len(robots) else ABSENT_POSITION


TEAMMATES_INDEX = DecisionContext._fields.index("teammates")
AFTER_OPPONENTS_INDEX = DecisionContext._fields.index("opponents") + 1


@jit_inline
def replace_robots(context: DecisionContext, teammates: tuple, opponents: tuple) -> DecisionContext:
    """Do `context._replace(teammates=..., opponents=...)`, which Numba lacks."""
    before, after = context[:TEAMMATES_INDEX], context[AFTER_OPPONENTS_INDEX:]
    fields: tuple = before + (teammates, opponents) + after  # noqa: RUF005
    return DecisionContext(*fields)


@jit_helper
def select_policy_action(
    match: Record, team: int, context: DecisionContext, agent: CompiledAgent, scratch: ScratchBuffer
) -> KickChoice:
    action_count = len(agent.actions)
    write_action_features(context, agent, scratch)
    add_action_values(agent.coder, agent.value_table, scratch, action_count)
    scratch.chosen = scratch.greedy = np.argmax(scratch.score[:action_count])
    if agent.exploration > 0 and sample_uniform(match) < agent.exploration:
        max_score = -np.inf
        for column in range(action_count):
            noisy_score = scratch.score[column] + agent.exploration_noise * sample_uniform(match)
            if noisy_score > max_score:
                scratch.chosen, max_score = column, noisy_score
    action = agent.actions[scratch.chosen]
    return KickChoice(action.variant, predict_kick(context, action).unit)
