"""Splits the score difference between two actions among the features in which they differ.

A feature's share is its Shapley value: the mean change in value when it is switched from the other
action's to the chosen one's, over a fixed sample of orders in which to switch the features. The
shares sum to the difference exactly.
"""

from functools import cache

import numpy as np

from strategy.action_evaluation import ActionEvaluation
from strategy.policy import Policy

ORDER_PAIR_COUNT = 16  # Each sampled order is also used in reverse, which halves the variance.
TIME_PENALTY = "time_penalty"  # The key of the share that comes from the policy's `haste`.
# Each key is the probability that none of its outcomes occurs, so it moves when one is switched.
COMPLEMENTS = {
    "stays": ("scores", "blocked", "out"),
    "no_goal": ("goal",),
    "rolls_free": ("goal", "blocked", "out", "hits_teammate"),
}


def compute_feature_shares(
    policy: Policy, evaluation: ActionEvaluation, choice: int, other: int
) -> dict[str, float]:
    """Return, by feature name, how much each adds to the score of `choice` over `other`."""
    names = policy.feature_set.names
    start, end = evaluation.features[:, other], evaluation.features[:, choice]
    seconds_saved = evaluation.seconds.item(other) - evaluation.seconds.item(choice)
    shares = {TIME_PENALTY: policy.config.haste * seconds_saved}
    # A complement takes a step even if it is equal, to return from where its outcomes moved it.
    rows = np.flatnonzero((start != end) | [name in COMPLEMENTS for name in names])
    if not rows.size:
        return shares

    positions = sample_switch_positions(rows.size)
    is_switched: np.ndarray = np.zeros((len(names), len(positions), rows.size + 1), bool)
    is_switched[rows] = positions.T[:, :, None] < np.arange(rows.size + 1)
    is_switched = is_switched.reshape(len(names), -1)
    hybrids = np.where(is_switched, end[:, None], start[:, None])
    for name in COMPLEMENTS.keys() & names:
        complement = names.index(name)
        for row in map(names.index, COMPLEMENTS[name]):
            switched = is_switched[complement].astype(float) - is_switched[row]
            hybrids[complement] += (end[row] - start[row]) * switched

    values = compute_values(policy, hybrids).reshape(len(positions), -1)
    means = np.take_along_axis(np.diff(values), positions, axis=1).mean(axis=0)
    return shares | {names[row]: mean for row, mean in zip(rows, means.tolist(), strict=True)}


@cache
def sample_switch_positions(feature_count: int) -> np.ndarray:
    """Return the step at which each feature is switched, as [order, feature]."""
    ranks = np.tile(np.arange(feature_count), (ORDER_PAIR_COUNT, 1))
    positions = np.random.default_rng(0).permuted(ranks, axis=1)
    return np.concatenate([positions, feature_count - 1 - positions])


def compute_values(policy: Policy, features: np.ndarray) -> np.ndarray:
    if policy.coder.fits_value_table:
        return policy.coder.compute_values(policy.value_table, features)
    return policy.coder.compute_contributions(policy.weights, features).sum(axis=0)
