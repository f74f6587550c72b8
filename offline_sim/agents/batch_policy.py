"""Decides many situations at once with the compiled policy, as `Policy.decide` does one by one."""

from collections import defaultdict
from collections.abc import Collection, Sequence
from functools import lru_cache
from itertools import chain
from typing import Any

import numpy as np

from offline_sim.agents.base import (
    CompiledAgent,
    build_action_records,
    build_belief_context,
    build_policy_agent,
)
from offline_sim.agents.compiled_policy import (
    MAX_TEAMMATES,
    ScratchBuffer,
    create_scratch_buffer,
    preselect_actions,
    write_action_features,
)
from offline_sim.agents.compiled_tiles import add_action_values
from offline_sim.jit.decorators import jit_kernel
from offline_sim.match.state import BELIEF, define_record
from strategy.action_evaluation import assemble_decision
from strategy.array_math import ABSENT_POSITION
from strategy.decision_geometry import DecisionGeometry, compute_decision_geometry
from strategy.obstruction import estimate_goal_probability
from strategy.pipeline import assess_action, compute_action_score
from strategy.policy import CONFIDENCE_LEVELS, Policy
from strategy.profile import MAX_PLAYERS
from strategy.rules import parse_set_play
from strategy.situation import SET_PLAYS, Decision, Point, Situation

MAX_CACHED_AGENTS = 64
# The two implementations sum float32 weights in different orders, so a closer runner-up might win.
MIN_SCORE_MARGIN = 2e-6
SET_PLAY_CODES = {name: parse_set_play(name).value for name in (None, *SET_PLAYS)}

CHOICE = define_record(
    **DecisionGeometry.__annotations__,
    variant=np.int64,
    value=float,
    goal_probability=float,
    seconds=float,
    margin=float,  # Of the best score over the second best.
)


@jit_kernel
def decide_beliefs(
    beliefs: np.ndarray, agent: CompiledAgent, scratch: ScratchBuffer, choices: np.ndarray
) -> None:
    for row in range(len(beliefs)):
        context, choice = build_belief_context(beliefs[row], agent.model), choices[row]
        candidates = preselect_actions(context, agent, scratch)
        action_count = len(candidates.actions)
        write_action_features(context, candidates, scratch)
        add_action_values(agent.coder, agent.value_table, scratch, action_count)
        best_index, second_score = 0, -np.inf
        for column in range(1, action_count):
            second_score = max(second_score, min(scratch.score[column], scratch.score[best_index]))
            if scratch.score[column] > scratch.score[best_index]:
                best_index = column
        action, score = candidates.actions[best_index], scratch.score[best_index]
        prediction, seconds, obstruction, _, penalty = assess_action(context, action)
        geometry = compute_decision_geometry(
            context,
            prediction.unit,
            action.kick_angle,
            action.stance_offset,
            action.range,
            prediction.goal,
        )
        choice.heading, choice.direction, choice.target, choice.move, choice.turn = geometry[:5]
        choice.intent, choice.receiver = geometry.intent, geometry.receiver
        choice.variant, choice.seconds, choice.margin = (
            action.variant,
            seconds,
            score - second_score,
        )
        choice.value = score - compute_action_score(0.0, seconds, agent.time_penalty, penalty)
        choice.goal_probability = estimate_goal_probability(
            prediction.goal * context.may_score, obstruction.opponents, obstruction.teammates
        )


class BatchPolicy:
    """Not thread-safe. What the kernel cannot decide exactly goes to `Policy.decide`."""

    def __init__(self, policy: Policy) -> None:
        self.policy = policy
        self._agent = build_policy_agent(policy, policy.profile)
        self._scratch = create_scratch_buffer()
        self._get_agent = lru_cache(MAX_CACHED_AGENTS)(self._build_agent)

    def decide_batch(self, situations: Sequence[Situation]) -> list[Decision]:
        indices_by_actions = defaultdict(list)
        for index, item in enumerate(situations):
            if len(item.teammates) <= MAX_TEAMMATES and len(item.opponents) <= MAX_PLAYERS:
                level = round((1 - item.ball_confidence * item.pose_confidence) * CONFIDENCE_LEVELS)
                kicks = None if item.kicks is None else frozenset(item.kicks)
                indices_by_actions[level, kicks].append(index)
        decisions: list[Decision | None] = [None] * len(situations)
        variants, field_count = self.policy.variants, len(DecisionGeometry._fields)
        for key, indices in indices_by_actions.items():
            beliefs = build_beliefs([situations[index] for index in indices])
            choices = np.empty(len(indices), CHOICE)
            decide_beliefs(beliefs, self._get_agent(*key), self._scratch, choices)
            columns = [choices[name].tolist() for name in CHOICE.names or ()]
            geometries = map(DecisionGeometry._make, zip(*columns[:field_count], strict=True))
            for index, geometry, variant, value, goal_probability, seconds, margin in zip(
                indices, geometries, *columns[field_count:], strict=True
            ):
                if margin > MIN_SCORE_MARGIN:
                    decisions[index] = assemble_decision(
                        variants[variant], geometry, value, goal_probability, seconds
                    )
        return [
            decision or self.policy.decide(situation)
            for decision, situation in zip(decisions, situations, strict=True)
        ]

    def _build_agent(self, level: int, kicks: Collection[str] | None) -> CompiledAgent:
        actions = build_action_records(self.policy.get_actions(1 - level / CONFIDENCE_LEVELS))
        members = self._agent.group_members
        if kicks is not None:
            is_allowed = np.array([name in kicks for name in self.policy.profile.kicks])
            if len(members):
                groups = [group[is_allowed[actions["kick"][group]]] for group in members]
                members = np.array([np.resize(row, members.shape[1]) for row in groups if len(row)])
            else:
                actions = actions[is_allowed[actions["kick"]]]
        return self._agent._replace(actions=actions, group_members=members)


def build_beliefs(situations: Sequence[Situation]) -> np.ndarray:
    beliefs = np.empty(len(situations), BELIEF)
    columns: Any = Situation._make(zip(*situations, strict=True))  # Each field holds a column.
    x, y, beliefs["heading"] = np.fromiter(chain(*columns.pose), float).reshape(-1, 3).T
    beliefs["position"], beliefs["ball"] = x + 1j * y, convert_points(columns.ball)
    velocities = [velocity or (0.0, 0.0) for velocity in columns.ball_velocity]
    beliefs["ball_velocity"] = convert_points(velocities)
    beliefs["may_score"] = columns.may_score
    beliefs["set_play"] = [SET_PLAY_CODES[name] for name in columns.set_play]
    for name, teams in (("teammate", columns.teammates), ("opponent", columns.opponents)):
        beliefs[f"{name}_count"] = counts = np.fromiter(map(len, teams), int)
        beliefs[f"{name}s"] = ABSENT_POSITION
        is_present = np.arange(MAX_PLAYERS) < counts[:, None]
        beliefs[f"{name}s"][is_present] = convert_points(list(chain(*teams)))
    return beliefs


def convert_points(points: Sequence[Point]) -> np.ndarray:
    return np.fromiter(chain.from_iterable(points), float, 2 * len(points)).view(complex)
