"""What a run has shown so far: the evidence on the learned weights, and the learning curve."""

from typing import NamedTuple

import numpy as np

from offline_sim.online.evidence import GoalCount, compute_probability_worse
from offline_sim.training.validation import CurvePoint, summarize_goals

MIN_EVIDENCE_GOALS = 10  # For the learned weights, and for the start.
CLEAR_PROBABILITY = 0.95
MAX_CURVE_POINTS, MIN_MATCHES_PER_POINT = 20, 10


class LearningReport(NamedTuple):
    """Each GoalCount is of one behaviour's recent episodes. Policy files store these names."""

    matches: int
    decisions: int
    is_start_dropped: bool
    exploring: GoalCount
    learned: GoalCount
    start: GoalCount
    heuristic: GoalCount

    @property
    def has_evidence(self) -> bool:
        is_start_measured = self.is_start_dropped or self.start.total >= MIN_EVIDENCE_GOALS
        return is_start_measured and self.learned.total >= MIN_EVIDENCE_GOALS

    @property
    def is_accepted(self) -> bool:
        """Whether the learned weights are handed back, rather than the start."""
        probability_worse = compute_probability_worse(self.learned, self.start)
        return self.has_evidence and probability_worse <= CLEAR_PROBABILITY

    def format_progress(self) -> str:
        counts = [f"learned {self.learned}", f"start {self.start}"]
        if self.heuristic.total:
            counts.append(f"heuristic {self.heuristic}")
        return f"{self.matches:,} matches, {self.decisions:,} decisions: {'; '.join(counts)}"

    def format_verdict(self) -> str:
        if not self.has_evidence:
            return (
                "The result is the starting policy, because a comparison needs "
                f"{MIN_EVIDENCE_GOALS} goals in the episodes of each policy."
            )
        if not self.is_accepted:
            return "The result is the starting policy, because the learned one is clearly worse."
        if compute_probability_worse(self.start, self.learned) > CLEAR_PROBABILITY:
            return "The result is the learned policy, which is clearly better than the start."
        return "The result is the learned policy. These goals do not yet tell it from the start."


def build_curve(match_scores: list[tuple[int, int]]) -> list[CurvePoint]:
    """Summarize consecutive groups of matches, whichever behaviours played them."""
    point_count = min(len(match_scores) // MIN_MATCHES_PER_POINT, MAX_CURVE_POINTS)
    curve, match_count = [], 0
    for goals in np.array_split(match_scores, point_count) if point_count else ():
        match_count += len(goals)
        curve.append({"matches": match_count, **summarize_goals(goals)})
    return curve
