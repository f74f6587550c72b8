"""Matches in which the home team updates its weights after every decision, as in the thesis.

`offline_sim.rollout` cannot play these: its policy is frozen for a whole match.
"""

from typing import NamedTuple

import numpy as np

from offline_sim.agents.base import CompiledAgent, build_belief_context
from offline_sim.agents.compiled_policy import ScratchBuffer
from offline_sim.agents.registry import select_action
from offline_sim.jit.decorators import Record, jit_helper, jit_kernel
from offline_sim.match.engine import advance_match
from offline_sim.match.rng import sample_index, sample_uniform
from offline_sim.match.state import AWAY, HOME, NO_INDEX, STEP_SECONDS, define_record
from offline_sim.match.striker import set_plan
from offline_sim.papers.thesis.polar_agent import (
    PREVIOUS_ACTION,
    PolarAgent,
    find_nearest_action,
    get_action_features,
    select_greedy_action,
    store_previous_action,
)
from offline_sim.rollout import GOAL_POLL_STEPS
from offline_sim.training.td_learning import (
    TDConfig,
    TDState,
    apply_td_update,
    update_weights_and_decay_traces,
)

# A schedule has one of these per match.
MATCH_SETTINGS = define_record(
    exploration=float,  # ε
    demonstration=np.bool_,  # The teacher selects the actions.
    learning=np.bool_,
)


class RewardConfig(NamedTuple):
    """Rewards are in units of a goal, which is 1,000 in the thesis."""

    per_kept_ball: float = 0.0  # For each decision that another of the team's follows.
    per_second: float = 0.0  # Of possession.
    ends_on_loss: bool = False  # An opponent's kick ends the episode, as a goal does.
    discount: float = 0.9  # Per decision.
    discount_per_second: float = 1.0


class TrainingContext(NamedTuple):
    agent: PolarAgent
    td_state: TDState
    td_config: TDConfig
    rewards: RewardConfig
    teacher: CompiledAgent
    opponent: CompiledAgent
    scratch: ScratchBuffer


@jit_kernel
def run_schedule(matches: np.ndarray, schedule: np.ndarray, training: TrainingContext) -> None:
    for index in range(len(matches)):
        run_match(matches[index], schedule[index], training)


@jit_helper
def run_match(match: Record, settings: Record, training: TrainingContext) -> None:
    rewards, home, away = training.rewards, match.teams[HOME], match.teams[AWAY]
    decision_step = NO_INDEX  # Of the decision that awaits its update.
    while match.step < match.world.match_steps:
        goal_difference, away_kicks = home.goals - away.goals, away.kicks
        team = advance_match(match, match.step + GOAL_POLL_STEPS)
        goal_reward = home.goals - away.goals - goal_difference
        lost_ball = rewards.ends_on_loss and away.kicks > away_kicks
        seconds = (match.step - decision_step) * STEP_SECONDS
        time_discount = rewards.discount_per_second**seconds
        if decision_step != NO_INDEX and (lost_ball or goal_reward):
            reward = rewards.per_second * seconds if lost_ball else goal_reward * time_discount
            update_previous_action(training, reward, 0.0, 0, 0)
            decision_step = NO_INDEX
        if team == AWAY:
            select_action(match, team, training.opponent, training.scratch)
        elif team == HOME:
            chosen, greedy = plan_kick(match, team, settings, training)
            if decision_step != NO_INDEX:
                reward = rewards.per_kept_ball + rewards.per_second * seconds
                discount = rewards.discount * time_discount
                update_previous_action(training, reward, discount, chosen, greedy)
            if settings.learning:
                store_previous_action(training.agent, chosen)
                decision_step = match.step
    update_weights_and_decay_traces(training.td_state, 0.0, 0.0)  # Clears the traces.


@jit_helper
def plan_kick(
    match: Record, team: int, settings: Record, training: TrainingContext
) -> tuple[int, int]:
    """Set the striker's plan. Return the action to update, and the greedy one."""
    agent = training.agent
    context = build_belief_context(match.belief, agent.model)
    chosen = greedy = select_greedy_action(context, agent, training.td_state.weights)
    if settings.demonstration:
        # The teacher aims and the learner cannot, so the learner's most similar action is updated.
        select_action(match, team, training.teacher, training.scratch)
        plan = match.teams[team]
        return find_nearest_action(agent, plan.aim * match.world.kicks[plan.kick].range), greedy
    if settings.exploration > 0 and sample_uniform(match) < settings.exploration:
        sampled = sample_index(match, len(agent.actions))
        chosen = sampled if agent.penalties[sampled] == 0 else greedy
    set_plan(match, team, agent.actions[chosen].kick, agent.aims[chosen])
    return chosen, greedy


@jit_helper
def update_previous_action(
    training: TrainingContext, reward: float, discount: float, next_chosen: int, next_greedy: int
) -> None:
    apply_td_update(
        training.td_state,
        training.td_config,
        get_action_features(training.agent, PREVIOUS_ACTION),
        reward,
        discount,
        get_action_features(training.agent, next_chosen),
        get_action_features(training.agent, next_greedy),
        next_chosen != next_greedy,
    )
