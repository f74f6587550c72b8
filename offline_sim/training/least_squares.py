"""Least-squares TD, LSTD(λ), which adapts trained weights with few matches.

It fits two linear functions at once, in a Fourier basis:

- the critic, V(s) = θ · φ(s, g), where g is the greedy action;
- the advantage, A(s, a) = w · (φ(s, a) - φ(s, g)), which decides the choice.

Another world changes V far more than A. With one set of weights, as in Q(λ), that change reaches
only the actions that were taken, and so distorts the choice. Here w is fitted to what exploration
shows, and a Gaussian prior keeps it near the start wherever the data is weak.

The sums below hold all that the transitions say, so there is no learning rate and no replay.
"""

import numpy as np

from offline_sim.training.fourier_basis import FourierBasis
from offline_sim.training.td_learning import SparseFeatures, TransitionBatch
from offline_sim.training.tile_table import TileTable

TRACE_DECAY = 0.5  # λ, per decision.
# Prior variances are in units of a TD error's variance, so each is 1 / a number of transitions.
CONSTANT_VARIANCE = 0.012  # Of a group's constant term.
COSINE_VARIANCE = 0.0015  # Of a half period along one axis. It falls as the frequency rises.
START_SCALE_VARIANCE = 10.0  # Of the factor by which the start's advantages carry over.
FIXED_VARIANCE = 1e-6  # Of one group's share of the start, which is thus not learned.
# The result goes only this far from the start toward the fit. Where perception is noisy, the start
# knows much that the fit cannot confirm, and the whole step is often worse than none.
STEP_FRACTION = 0.7
VALUE_WEIGHT = 0.01  # Of matching the critic, against keeping the advantages. See `solve_weights`.


class LeastSquaresLearner:
    def __init__(
        self, tile_table: TileTable, start_weights: np.ndarray, variance_scale: float = 1.0
    ) -> None:
        self.basis = basis = FourierBasis(tile_table, start_weights)
        size = basis.size
        # Sums over the transitions, in one record, which is all that a checkpoint must store.
        self.equations = np.zeros((), [
            ("matrix", float, (2 * size, 2 * size)),  # The unknowns are θ and then w.
            ("vector", float, 2 * size),
            ("greedy_gram", float, (size, size)),
        ])  # fmt: skip
        frequencies = basis.squared_frequencies
        cosines = np.where(
            frequencies, COSINE_VARIANCE * (2 / (1 + frequencies)) ** 1.5, CONSTANT_VARIANCE
        )
        self._variances = np.insert(variance_scale * cosines, 0, FIXED_VARIANCE, axis=1).ravel()
        start = np.insert(np.zeros_like(cosines), 0, 1, axis=1).ravel()
        # θ and w share one change from the start, and θ has a second one of its own.
        covariance = np.kron([[2, 1], [1, 1]], np.diag(self._variances))
        covariance[size:, size:] += START_SCALE_VARIANCE * np.outer(start, start)
        self._precision, self._mean = np.linalg.inv(covariance), np.tile(start, 2)

    def add_transitions(self, batch: TransitionBatch) -> None:
        explored = batch.explored & ~batch.truncated
        greedy = self.basis.project_features(batch.greedy)
        chosen = SparseFeatures(batch.chosen.tiles[explored], batch.chosen.values[explored])
        deviations = self.basis.project_features(chosen) - greedy[explored]
        discount = batch.discount.astype(np.float32)
        differences = greedy - discount[:, None] * np.roll(greedy, -1, axis=0)
        differences[batch.truncated] = 0
        traces = accumulate_traces(greedy, discount * np.float32(TRACE_DECAY))
        reward = batch.reward.astype(np.float32)

        # The TD error is reward - differences · θ - deviations · w. The solution leaves it
        # uncorrelated with the traces and with the deviations.
        equations = self.equations
        equations["matrix"] += np.block([
            [traces.T @ differences, traces[explored].T @ deviations],
            [deviations.T @ differences[explored], deviations.T @ deviations],
        ])  # fmt: skip
        equations["vector"] += np.concatenate([reward @ traces, reward[explored] @ deviations])
        equations["greedy_gram"] += greedy.T @ greedy

    def solve_weights(self) -> np.ndarray:
        """Return tile weights that choose as w does, and whose greedy value is nearly V."""
        equations, size = self.equations, self.basis.size
        solution = np.linalg.solve(
            equations["matrix"] + self._precision,
            equations["vector"] + self._precision @ self._mean,
        )
        critic, advantage = np.split(solution, 2)
        advantage = STEP_FRACTION * advantage + (1 - STEP_FRACTION) * self._mean[size:]
        # A decision reports its value, so w moves toward θ wherever that changes no advantage.
        value_gram = VALUE_WEIGHT * equations["greedy_gram"]
        advantage_precision = equations["matrix"][size:, size:] + np.diag(1 / self._variances)
        shift = np.linalg.solve(value_gram + advantage_precision, value_gram @ (critic - advantage))
        return self.basis.expand_coefficients(advantage + shift)


def accumulate_traces(features: np.ndarray, decays: np.ndarray) -> np.ndarray:
    """Return each row's eligibility trace. A row's decay applies on the way to the next row."""
    traces = features.copy()
    for row in range(1, len(traces)):
        traces[row] += decays[row - 1] * traces[row - 1]
    return traces
