"""The goals of each behaviour policy in the user's simulator, and comparisons between them.

An episode lasts until the next goal, and one behaviour plays all of it. Behaviours take turns in a
fixed order, so each meets the same opponents and kick-offs, and its goals are binomial.
"""

from collections import Counter
from enum import StrEnum
from typing import NamedTuple, override

import numpy as np
from scipy import special

from offline_sim.evaluation.statistics import UPPER_QUANTILE

QUANTILES = (np.arange(1000) + 0.5) / 1000
JEFFREYS_PRIOR = 0.5


class Behavior(StrEnum):
    """Checkpoints store these values."""

    EXPLORING = "exploring"
    LEARNED = "learned"  # Greedy play by the weights that would be saved.
    START = "start"
    HEURISTIC = "heuristic"


class GoalCount(NamedTuple):
    goals_for: int
    goals_against: int

    @property
    def total(self) -> int:
        return self.goals_for + self.goals_against

    @property
    def posterior(self) -> tuple[float, float]:
        """The parameters of the beta distribution of the probability that a goal is ours."""
        return self.goals_for + JEFFREYS_PRIOR, self.goals_against + JEFFREYS_PRIOR

    @override
    def __str__(self) -> str:
        goals = f"{self.goals_for}:{self.goals_against}"
        if not (self.goals_for and self.goals_against):
            return goals
        bounds = special.betaincinv(*self.posterior, [1 - UPPER_QUANTILE, UPPER_QUANTILE])
        low, high = bounds / (1 - bounds)
        return f"{goals}, ratio {self.goals_for / self.goals_against:.2f} ({low:.2f}-{high:.2f})"


class Goal(NamedTuple):
    behavior: Behavior
    is_ours: bool


def count_goals(goals: list[Goal]) -> dict[Behavior, GoalCount]:
    counts = Counter(goals)
    return {
        behavior: GoalCount(counts[Goal(behavior, True)], counts[Goal(behavior, False)])
        for behavior in Behavior
    }


def compute_probability_worse(first: GoalCount, second: GoalCount) -> float:
    """Return the posterior probability that the first has the lower goal ratio."""
    second_quantiles = special.betaincinv(*second.posterior, QUANTILES)
    return float(special.betainc(*first.posterior, second_quantiles).mean())
