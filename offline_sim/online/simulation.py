"""One simulator's episodes: its times, scores and decisions become transitions."""

import logging
import math

import numpy as np

from bridge.control.requests import (
    build_request_answer,
    build_request_situation,
    get_request_hold_reason,
)
from bridge.messages import Decide, Message, build_hold_decision
from offline_sim.agents.sessions import MatchStatus
from offline_sim.match.state import STEP_SECONDS
from offline_sim.online.behavior import BehaviorPolicy
from offline_sim.online.evidence import Behavior, Goal
from offline_sim.online.learner import OnlineLearner
from offline_sim.rollout import TRANSITION
from strategy.action_evaluation import ActionEvaluation
from strategy.situation import Situation

logger = logging.getLogger(__name__)

MAX_SEGMENT_LENGTH = 64
MAX_EPISODE_DECISIONS = 1000  # Or a behaviour that neither scores nor concedes would play forever.
DEFAULT_TRANSITION_S = 3.0  # For a simulator that sends no `t`.
MAX_TRANSITION_S = 120.0
MAX_GOAL_TRANSITION_S = 10.0  # A goal is often reported only after the next kick-off.
MAX_SCORE_STEP = 10  # A greater rise between two messages is another match's score.
UNSCORED_WARNING_DECISIONS = 20
# A simulator may ask on every frame. Within these limits, a request repeats the last decision.
REPEAT_DISTANCE_M, REPEAT_SECONDS = 0.25, 2.0
GREEDY_TOLERANCE = 1e-4  # An action whose score is this near to the best counts as greedy.


class Simulation:
    def __init__(self, learner: OnlineLearner) -> None:
        self.learner = learner
        self._policy = BehaviorPolicy(learner)
        self._time: float | None = None
        self._score: tuple[int, int] | None = None
        self._match_goals = [0, 0]
        self._has_match_begun = self._has_episode_begun = False
        self._episode_decision_count = self._unscored_decision_count = 0
        self._segment = np.zeros(MAX_SEGMENT_LENGTH, TRANSITION)
        self._segment_length = 0  # The last row is open: its outcome is not known yet.
        self._decision_time: float | None = None
        self._decision_situation: Situation | None = None

    def get_policy(self) -> BehaviorPolicy:
        """Return the policy for the next decision, starting an episode if none is running."""
        if not self._has_episode_begun or self._episode_decision_count >= MAX_EPISODE_DECISIONS:
            self._has_episode_begun, self._episode_decision_count = True, 0
            self._policy.behavior = self.learner.start_episode()
            self._policy.resample_noise()
        return self._policy

    def observe_status(self, time: float | None, score: tuple[int, int] | None) -> None:
        """Take the `t` and `score` of a message. None leaves a value unchanged."""
        steps = [0, 0]
        if score and self._score:
            steps = [new - old for new, old in zip(score, self._score, strict=True)]
        has_time_reset = time is not None and self._time is not None and time < self._time
        self._time, self._score = self._time if time is None else time, score or self._score
        if has_time_reset or min(steps) < 0 or max(steps) > MAX_SCORE_STEP:
            self._finish_match()
        elif any(steps):
            self._add_goals(*steps)
        if self._score:
            self._policy.status = MatchStatus(self._time or 0.0, self._score)

    def end_match(self) -> None:
        self._finish_match()
        self._time = self._score = None

    def answer_request(self, request: Decide) -> Message:
        self.observe_status(request.t, request.score)
        profile = self._policy.profile
        if hold_reason := get_request_hold_reason(request, profile):
            return build_hold_decision(hold_reason, request.seq)
        situation, policy = build_request_situation(request, profile), self.get_policy()
        if is_new := not self._is_repeat(situation):
            policy.resample_noise()
        evaluation = policy.evaluate_actions(situation)
        action = evaluation.best_index
        if is_new:
            self.record_decision(situation, evaluation, action)
        return build_request_answer(request, situation, evaluation.build_decision(action))

    def record_decision(
        self, situation: Situation, evaluation: ActionEvaluation, action: int
    ) -> None:
        """`evaluation` is the latest one of `get_policy()`, and `action` is an index into it."""
        learner, policy = self.learner, self._policy
        if self._score is None:
            self._unscored_decision_count += 1
            if self._unscored_decision_count == UNSCORED_WARNING_DECISIONS:
                logger.warning("A simulator sends no `score`, so nothing is learned from it.")
            return
        scores, features = evaluation.scores - policy.offsets, evaluation.features
        target_table = learner.get_value_table(Behavior.EXPLORING)
        if policy.value_table is not target_table:
            target_values = policy.coder.compute_values(target_table, features)
            scores += target_values - evaluation.values
        greedy = scores.argmax()
        if policy.heuristic_index is not None:
            learner.imitation.add_sample(evaluation, policy.heuristic_index, learner.rng)

        if self._segment_length:
            self._complete_transition(0, MAX_TRANSITION_S)
        row = self._segment[self._segment_length]
        row["chosen"], row["greedy"] = features.T[[action, greedy]]
        row["explored"] = scores[greedy] > scores[action] + GREEDY_TOLERANCE
        self._segment_length += 1
        if self._segment_length == MAX_SEGMENT_LENGTH:
            self._flush_segment()  # The open row is its last next state, and starts the next one.
            self._segment[0], self._segment_length = row, 1
        self._decision_time, self._decision_situation = self._time, situation
        self._has_match_begun = True
        self._episode_decision_count += 1
        learner.history.decision_count += 1

    def _is_repeat(self, situation: Situation) -> bool:
        previous = self._decision_situation
        return (
            previous is not None
            and math.dist(previous.ball, situation.ball) < REPEAT_DISTANCE_M
            and math.dist(previous.pose[:2], situation.pose[:2]) < REPEAT_DISTANCE_M
            and self._get_elapsed_seconds(default=0.0) < REPEAT_SECONDS
        )

    def _get_elapsed_seconds(self, default: float) -> float:
        if self._time is None or self._decision_time is None:
            return default
        return self._time - self._decision_time

    def _complete_transition(self, reward: int, max_seconds: float) -> None:
        seconds = min(self._get_elapsed_seconds(DEFAULT_TRANSITION_S), max_seconds)
        row = self._segment[self._segment_length - 1]
        row["duration_steps"] = round(seconds / STEP_SECONDS)
        row["reward"], row["has_next_state"] = reward, reward == 0

    def _add_goals(self, ours: int, theirs: int) -> None:
        self._match_goals[0] += ours
        self._match_goals[1] += theirs
        # If both teams have scored, the order is unknown, and the episode is only truncated.
        if self._segment_length and not (ours and theirs):
            self._complete_transition(1 if ours else -1, MAX_GOAL_TRANSITION_S)
            self.learner.add_goal(Goal(self._policy.behavior, ours > 0))
        self._end_episode()

    def _finish_match(self) -> None:
        self._end_episode()
        if self._has_match_begun:
            self.learner.history.match_scores.append((self._match_goals[0], self._match_goals[1]))
        self._has_match_begun, self._match_goals = False, [0, 0]

    def _end_episode(self) -> None:
        if self._segment_length:
            self._flush_segment()
            self._has_episode_begun = False
        self._decision_situation = None

    def _flush_segment(self) -> None:
        segment = self._segment[: self._segment_length].copy()
        self._segment, self._segment_length = np.zeros(MAX_SEGMENT_LENGTH, TRANSITION), 0
        self.learner.add_segment(segment)
