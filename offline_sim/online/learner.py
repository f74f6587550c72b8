"""The state that all simulators share: the weights, the evidence, and the policy to hand back."""

import logging
from dataclasses import dataclass, field
from enum import StrEnum

import numpy as np

from offline_sim.agents.sessions import AgentSession
from offline_sim.online.config import OnlineConfig
from offline_sim.online.evidence import Behavior, Goal, compute_probability_worse, count_goals
from offline_sim.online.imitation import ImitationModel
from offline_sim.online.report import LearningReport, build_curve
from offline_sim.training.config import TrainingConfig
from offline_sim.training.least_squares import LeastSquaresLearner
from offline_sim.training.rollout_worker import encode_transitions
from offline_sim.training.tile_table import TileTable
from offline_sim.training.trainer import check_trainable, get_initial_weights
from strategy.policy import Policy
from strategy.policy_io import compute_policy_id

logger = logging.getLogger(__name__)

# The weights are updated when the transitions have grown by this fraction, within these limits.
UPDATE_FRACTION, MIN_TRANSITIONS_PER_UPDATE, MAX_TRANSITIONS_PER_UPDATE = 0.25, 64, 1000
MIN_EVIDENCE_WINDOW = 200  # In goals. The window is otherwise the later half of all goals.
# The trial is tested after every goal, so an early end needs a strict threshold.
EARLY_TRIAL_PROBABILITY, FINAL_TRIAL_PROBABILITY = 0.99, 0.85
MAX_TRIAL_GOALS = 140


class StartStatus(StrEnum):
    """How the starting policy compares with the heuristic. Checkpoints store these values."""

    ON_TRIAL = "on_trial"
    KEPT = "kept"  # There is no heuristic, or it is no longer used.
    DROPPED = "dropped"


def parse_cycle(initials: str) -> list[Behavior]:
    behaviors = {behavior[0]: behavior for behavior in Behavior}
    return [behaviors[initial] for initial in initials]


# The behaviours of successive episodes, by their initials.
BEHAVIOR_CYCLES = {
    StartStatus.ON_TRIAL: parse_cycle("hhhs"),
    StartStatus.KEPT: parse_cycle("eeleese"),
    StartStatus.DROPPED: parse_cycle("eeleeeheel"),
}


@dataclass
class LearningHistory:
    start_status: StartStatus
    decision_count: int = 0
    episode_count: int = 0
    transition_count: int = 0  # Those that the current weights were learned from.
    goals: list[Goal] = field(default_factory=list)
    match_scores: list[tuple[int, int]] = field(default_factory=list)


class OnlineLearner:
    def __init__(
        self, start: Policy, heuristic: AgentSession | None, seed: int, config: OnlineConfig
    ) -> None:
        check_trainable(start)
        self.start, self.config, self._heuristic = start, config, heuristic
        self.rng = np.random.default_rng(seed)
        self.tile_table = TileTable(start.coder)
        self.imitation = ImitationModel(self.tile_table)
        self.history = LearningHistory(StartStatus.ON_TRIAL if heuristic else StartStatus.KEPT)
        self._new_segments: list[np.ndarray] = []
        self._value_table: np.ndarray | None = None
        self.reset_weights()

    @property
    def heuristic(self) -> AgentSession | None:
        return None if self.history.start_status is StartStatus.KEPT else self._heuristic

    @property
    def is_start_dropped(self) -> bool:
        return self.history.start_status is StartStatus.DROPPED

    def get_heuristic_factor(self) -> float:
        """Return 1 at the start, falling toward 0 as the learned values become reliable."""
        if self.heuristic is None:
            return 0.0
        return 1 / (1 + self.history.transition_count / self.config.heuristic_transitions)

    def get_value_table(self, behavior: Behavior) -> np.ndarray:
        if behavior is Behavior.START:
            return self.start.value_table
        if self._value_table is None:
            self._value_table = self.tile_table.build_value_table(self._compute_policy_weights())
        return self._value_table

    def reset_weights(self) -> None:
        """Learn anew: from the start's weights, or from untrained ones if the start is dropped."""
        self.weights, variance_scale = self.start.weights.astype(float), 1.0
        if self.is_start_dropped:
            self.weights = get_initial_weights(self.start.config.tiling)
            variance_scale = self.config.cold_variance_scale
        self.least_squares = LeastSquaresLearner(self.tile_table, self.weights, variance_scale)

    def start_episode(self) -> Behavior:
        history = self.history
        cycle = BEHAVIOR_CYCLES[history.start_status]
        history.episode_count += 1
        return cycle[(history.episode_count - 1) % len(cycle)]

    def add_segment(self, segment: np.ndarray) -> None:
        """`segment` has consecutive TRANSITION records, of which the last has no next state."""
        self._new_segments.append(segment)
        growth = max(UPDATE_FRACTION * self.history.transition_count, MIN_TRANSITIONS_PER_UPDATE)
        if sum(map(len, self._new_segments)) >= min(growth, MAX_TRANSITIONS_PER_UPDATE):
            self.update_weights()

    def update_weights(self) -> None:
        segments, self._new_segments = self._new_segments, []
        if segments:
            transitions, settings = np.concatenate(segments), TrainingConfig(algorithm="lstd")
            self.least_squares.add_transitions(
                encode_transitions(transitions, self.tile_table, self.start.profile, settings)
            )
            self.history.transition_count += len(transitions)
            self.weights = self.least_squares.solve_weights()
            self.imitation.update_weights()
            self._value_table = None

    def add_goal(self, goal: Goal) -> None:
        self.history.goals.append(goal)
        if self.history.start_status is StartStatus.ON_TRIAL:
            self._review_trial()

    def build_report(self) -> LearningReport:
        history = self.history
        goal_count = len(history.goals)
        first = max(min(goal_count // 2, goal_count - MIN_EVIDENCE_WINDOW), 0)
        counts = count_goals(history.goals[first:])
        # A behaviour that is no longer played keeps the goals of its trial.
        if history.start_status is not StartStatus.ON_TRIAL:
            retired = Behavior.START if self.is_start_dropped else Behavior.HEURISTIC
            counts[retired] = count_goals(history.goals)[retired]
        return LearningReport(
            len(history.match_scores),
            history.decision_count,
            self.is_start_dropped,
            **{str(behavior): count for behavior, count in counts.items()},
        )

    def build_learned_policy(self) -> Policy:
        """Return the learned weights, whatever the evidence on them is."""
        report = self.build_report()
        metadata = {
            "learned_from": compute_policy_id(self.start),
            "matches_played": report.matches,
            "evidence": report._asdict(),
            "curve": build_curve(self.history.match_scores),
        }
        return Policy(self.start.config, self._compute_policy_weights(), metadata)

    def select_policy(self) -> Policy:
        """Return the learned policy if the evidence supports it, and else the start."""
        return self.build_learned_policy() if self.build_report().is_accepted else self.start

    def _compute_policy_weights(self) -> np.ndarray:
        """The least-squares fit never sees the imitation term."""
        scale = self.config.imitation_scale * self.get_heuristic_factor()
        return self.weights + scale * self.imitation.weights

    def _review_trial(self) -> None:
        history = self.history
        counts = count_goals(history.goals)
        start, heuristic = counts[Behavior.START], counts[Behavior.HEURISTIC]
        probability_worse = compute_probability_worse(start, heuristic)
        is_final = len(history.goals) >= MAX_TRIAL_GOALS
        if probability_worse > (FINAL_TRIAL_PROBABILITY if is_final else EARLY_TRIAL_PROBABILITY):
            history.start_status, history.transition_count = StartStatus.DROPPED, 0
            self.reset_weights()
            outcome = "The starting policy is dropped; learning continues from the heuristic."
        elif is_final or probability_worse < 1 - EARLY_TRIAL_PROBABILITY:
            history.start_status = StartStatus.KEPT
            outcome = "The starting policy is kept; learning continues without the heuristic."
        else:
            return
        self._value_table = None
        logger.info("Start %s; heuristic %s. %s", start, heuristic, outcome)
