"""SARSA(λ) and Watkins's Q(λ) over tile weights, with replacing traces. It knows nothing of soccer.

A heuristic (HAQL) or any other exploration belongs to the behaviour policy. The learner is told
only which action was chosen, and which one was greedy.
"""

from typing import NamedTuple

import numpy as np

from offline_sim.jit.decorators import jit_helper, jit_kernel

MIN_ELIGIBILITY_TRACE = 0.01


class TDConfig(NamedTuple):
    learning_rate: float  # Per weight: α divided by the number of active tiles.
    trace_decay: float  # λ
    off_policy: bool  # Q(λ) rather than SARSA(λ).


class SparseFeatures(NamedTuple):
    """One action's feature vector: the indices of its active tiles, and their values in 0..1."""

    tiles: np.ndarray
    values: np.ndarray


class TDState(NamedTuple):
    weights: np.ndarray
    traces: np.ndarray  # One per weight.
    traced_indices: np.ndarray  # The first `traced_count[0]` are the weights with a nonzero trace.
    traced_count: np.ndarray


class TransitionBatch(NamedTuple):
    """Transitions in chronological order, a row each. A row's next state is the following row."""

    chosen: SparseFeatures
    greedy: SparseFeatures
    explored: np.ndarray  # The chosen action is not the greedy one.
    reward: np.ndarray
    discount: np.ndarray  # Of the next row's value; 0 at a terminal transition.
    truncated: np.ndarray  # The outcome is unknown, so the row serves only as a next state.


def create_td_state(weights: np.ndarray) -> TDState:
    """Return a state whose updates change these float64 weights in place."""
    size = len(weights)
    return TDState(weights, np.zeros(size), np.zeros(size, np.uint32), np.zeros(1, np.int64))


@jit_helper
def compute_value(weights: np.ndarray, features: SparseFeatures) -> float:
    total = 0.0
    for index in range(len(features.tiles)):
        total += weights[features.tiles[index]] * features.values[index]
    return total


@jit_helper
def apply_td_update(
    state: TDState,
    config: TDConfig,
    chosen: SparseFeatures,
    reward: float,
    discount: float,
    next_chosen: SparseFeatures,
    next_greedy: SparseFeatures,
    next_explored: bool,
) -> None:
    next_action = next_greedy if config.off_policy else next_chosen
    target = reward + discount * compute_value(state.weights, next_action)
    td_error = target - compute_value(state.weights, chosen)
    replace_traces(state, chosen)
    decay = 0.0 if config.off_policy and next_explored else discount * config.trace_decay
    update_weights_and_decay_traces(state, config.learning_rate * td_error, decay)


@jit_helper
def replace_traces(state: TDState, features: SparseFeatures) -> None:
    count = state.traced_count[0]
    for index in range(len(features.tiles)):
        tile, value = features.tiles[index], features.values[index]
        if state.traces[tile] == 0 and value > 0:
            state.traced_indices[count] = tile
            count += 1
        state.traces[tile] = max(state.traces[tile], value)
    state.traced_count[0] = count


@jit_helper
def update_weights_and_decay_traces(state: TDState, step: float, decay: float) -> None:
    """Add `step` times its trace to each weight, then multiply the traces by `decay`."""
    count = 0
    for index in range(state.traced_count[0]):
        tile = state.traced_indices[index]
        state.weights[tile] += step * state.traces[tile]
        trace = state.traces[tile] * decay
        is_eligible = trace >= MIN_ELIGIBILITY_TRACE
        state.traces[tile] = trace * is_eligible
        state.traced_indices[count] = tile
        count += is_eligible
    state.traced_count[0] = count


@jit_helper
def get_row(rows: SparseFeatures, row: int) -> SparseFeatures:
    return SparseFeatures(rows.tiles[row], rows.values[row])


@jit_kernel
def apply_td_updates(state: TDState, config: TDConfig, batch: TransitionBatch) -> None:
    row_count = len(batch.reward)
    for row in range(row_count):
        if batch.truncated[row]:
            update_weights_and_decay_traces(state, 0.0, 0.0)
            continue
        next_row = min(row + 1, row_count - 1)
        apply_td_update(
            state,
            config,
            get_row(batch.chosen, row),
            batch.reward[row],
            batch.discount[row],
            get_row(batch.chosen, next_row),
            get_row(batch.greedy, next_row),
            batch.explored[next_row],
        )
