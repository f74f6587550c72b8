"""The policy that a simulator is answered by: tile values, exploration noise and the HAQL bonus."""

from typing import override

import numpy as np

from offline_sim.agents.sessions import MatchStatus
from offline_sim.online.evidence import Behavior
from offline_sim.online.learner import OnlineLearner
from strategy.action_evaluation import ActionEvaluation
from strategy.actions import ActionTable
from strategy.context import DecisionContext
from strategy.kick_variants import KickCommand
from strategy.policy import Policy
from strategy.situation import Situation

DOMINANT_BONUS = 5.0  # Above any difference in value, and below any constraint's penalty.
SAME_LANDING_FRACTION = 0.1  # Of the kick's range.


class BehaviorPolicy(Policy):
    """The noise stays fixed until `resample_noise`, so that a robot can finish lining up."""

    def __init__(self, learner: OnlineLearner) -> None:
        super().__init__(learner.start.config, learner.start.weights)
        self.learner = learner
        self.behavior = Behavior.START
        self.status: MatchStatus | None = None  # Passed to the heuristic.
        self.heuristic_index: int | None = None  # Of its choice, in the last evaluation.
        self.offsets: np.ndarray | float = 0.0  # What the last evaluation added to the scores.
        self._noise: np.ndarray | None = None
        self._heuristic_command: KickCommand | None = None

    def resample_noise(self) -> None:
        config, rng = self.learner.config, self.learner.rng
        self._noise = None
        if self.behavior is Behavior.EXPLORING and rng.random() < config.exploration:
            action_count = len(self.get_actions().kick) + 2  # With the heuristic's and the plan.
            self._noise = config.exploration_noise * rng.random(action_count)

    @override
    def evaluate_actions(
        self, situation: Situation, also: KickCommand | tuple[str, float] | None = None
    ) -> ActionEvaluation:
        """The heuristic's choice follows the policy's own actions, and precedes `also`."""
        learner = self.learner
        self.value_table = learner.get_value_table(self.behavior)
        command = None
        if learner.heuristic and self.behavior in (Behavior.EXPLORING, Behavior.HEURISTIC):
            command = learner.heuristic.choose_kick(situation, self.status)
        self._heuristic_command = command if also else None
        evaluation = super().evaluate_actions(situation, also or command)
        self._heuristic_command = None
        self.heuristic_index = None if command is None else -2 if also else -1
        if command is None and self._noise is None:
            self.offsets = 0.0
            return evaluation
        self.offsets = self._compute_offsets(evaluation, has_plan=also is not None)
        return evaluation._replace(scores=evaluation.scores + self.offsets)

    def _compute_offsets(self, evaluation: ActionEvaluation, has_plan: bool) -> np.ndarray:
        learner, count = self.learner, len(evaluation.scores)
        offsets = np.zeros(count) if self._noise is None else self._noise[:count].copy()
        if self.heuristic_index is not None:
            bonus = learner.config.heuristic_bonus * learner.get_heuristic_factor()
            is_dominant = self.behavior is Behavior.HEURISTIC
            offsets[self.heuristic_index] += DOMINANT_BONUS if is_dominant else bonus
        if has_plan:  # It keeps the offset for which it was chosen, or hysteresis would end it.
            landings = evaluation.prediction.landing
            distances = abs(landings[:-1] - landings[-1])
            tolerance = max(distances.min(), SAME_LANDING_FRACTION * evaluation.actions.range[-1])
            offsets[-1] = offsets[:-1][distances <= tolerance].max()
        return offsets

    @override
    def _append_action(
        self, context: DecisionContext, actions: ActionTable, rows: np.ndarray, command: KickCommand
    ) -> ActionTable:
        if self._heuristic_command is None:
            return super()._append_action(context, actions, rows, command)
        first = super()._append_action(context, actions, rows, self._heuristic_command)
        last = super()._append_action(context, actions, rows[:0], command)
        return ActionTable(*map(np.concatenate, zip(first, last, strict=True)))
