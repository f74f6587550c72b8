"""Goals per match, summarized with 95 % confidence intervals."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy import special  # It imports in half the time of scipy.stats.

UPPER_QUANTILE = 0.975
NORMAL_QUANTILE = float(special.ndtri(UPPER_QUANTILE))
TEN_MINUTES_S = 600
SMALL_GOAL_COUNT = 50  # Below it, the sample variance alone gives intervals that are too narrow.


class Score(NamedTuple):
    """Goals are means per ten minutes. Each `_interval` is a 95 % confidence interval."""

    strategy: str
    against: str
    matches: int
    goals_for: float
    goals_for_interval: tuple[float, float]
    goals_against: float
    goals_against_interval: tuple[float, float]
    difference: float
    difference_interval: tuple[float, float]
    ratio: float | None  # None until both sides have scored.
    ratio_interval: tuple[float, float] | None
    won: int
    drawn: int
    lost: int


def compute_t_quantile(degrees_of_freedom: int) -> float:
    """Return Student's t for a two-sided 95 % interval."""
    return float(special.stdtrit(degrees_of_freedom, UPPER_QUANTILE))


def compute_mean_and_margin(samples: np.ndarray) -> tuple[float, float]:
    error = float(samples.std(ddof=1)) / math.sqrt(len(samples))
    return float(samples.mean()), compute_t_quantile(len(samples) - 1) * error


def compute_mean_interval(
    samples: np.ndarray, lower_limit: float = -math.inf
) -> tuple[float, tuple[float, float]]:
    mean, margin = compute_mean_and_margin(samples)
    return mean, (max(mean - margin, lower_limit), mean + margin)


def compute_poisson_interval(count: int) -> tuple[float, float]:
    """Return Garwood's exact interval for the mean of a Poisson count."""
    low = special.gammaincinv(count, 1 - UPPER_QUANTILE) if count else 0.0
    return float(low), float(special.gammaincinv(count + 1, UPPER_QUANTILE))


def compute_goal_rate(
    goals: np.ndarray, per_ten_minutes: float
) -> tuple[float, tuple[float, float]]:
    mean, (low, high) = compute_mean_interval(goals * per_ten_minutes, lower_limit=0.0)
    if (count := int(goals.sum())) < SMALL_GOAL_COUNT:
        bounds = [bound / len(goals) * per_ten_minutes for bound in compute_poisson_interval(count)]
        low, high = min(low, bounds[0]), max(high, bounds[1])
    return mean, (low, high)


def compute_goal_difference(
    goals: np.ndarray, per_ten_minutes: float
) -> tuple[float, tuple[float, float]]:
    mean, margin = compute_mean_and_margin((goals[:, 0] - goals[:, 1]) * per_ten_minutes)
    if (count := int(goals.sum())) < SMALL_GOAL_COUNT:
        margin = max(
            margin, (compute_poisson_interval(count)[1] - count) / len(goals) * per_ten_minutes
        )
    return mean, (mean - margin, mean + margin)


def compute_ratio_interval(goals: np.ndarray) -> tuple[float | None, tuple[float, float] | None]:
    """The interval is by the delta method, on the ratio's logarithm."""
    goals_for, goals_against = goals.mean(axis=0).tolist()
    if not (goals_for and goals_against):
        return None, None
    margin = compute_mean_and_margin(goals[:, 0] / goals_for - goals[:, 1] / goals_against)[1]
    if (counts := goals.sum(axis=0)).min() < SMALL_GOAL_COUNT:
        margin = max(margin, NORMAL_QUANTILE * math.sqrt((1 / counts).sum()))
    ratio, factor = goals_for / goals_against, math.exp(margin)
    return ratio, (ratio / factor, ratio * factor)


def compute_score(strategy: str, against: str, goals: np.ndarray, match_seconds: float) -> Score:
    """Summarize goals given as [match, team]."""
    per_ten_minutes, differences = TEN_MINUTES_S / match_seconds, goals[:, 0] - goals[:, 1]
    return Score(
        strategy,
        against,
        len(goals),
        *compute_goal_rate(goals[:, 0], per_ten_minutes),
        *compute_goal_rate(goals[:, 1], per_ten_minutes),
        *compute_goal_difference(goals, per_ten_minutes),
        *compute_ratio_interval(goals),
        won=int((differences > 0).sum()),
        drawn=int((differences == 0).sum()),
        lost=int((differences < 0).sum()),
    )


def get_ranking_key(score: Score) -> tuple[float, float]:
    """Order scores by goal ratio, also where a team has not scored, and then by difference."""
    if score.goals_against:
        return score.goals_for / score.goals_against, score.difference
    return (math.inf if score.goals_for else 1.0), score.difference


def compute_mean_ratio(scores: Sequence[Score]) -> float | None:
    """Return the geometric mean, which one lopsided world cannot dominate."""
    ratios = [score.ratio for score in scores if score.ratio]
    return float(np.exp(np.log(ratios).mean())) if len(ratios) == len(scores) else None
