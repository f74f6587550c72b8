import numpy as np
import pytest

from offline_sim.training.fourier_basis import FourierBasis
from offline_sim.training.least_squares import LeastSquaresLearner
from offline_sim.training.td_learning import TransitionBatch
from offline_sim.training.tile_table import TileTable
from strategy.tile_coding import TileCoder
from strategy.tiling import Axis, Group, Tiling

FEATURES = ("always", "state", "action")
AXES = {"state": Axis(0, 1, 8), "action": Axis(0, 1, 8)}
TABLE = TileTable(TileCoder(Tiling(AXES, (Group(("state", "action")),)), FEATURES))
ZERO_WEIGHTS = np.zeros(TABLE.coder.tiling.size)
GRID = np.linspace(0, 1, 21)


def encode_actions(states, actions):
    rows = np.column_stack(np.broadcast_arrays(1, states, actions))
    return TABLE.encode_features(rows.astype(np.float32))


def compute_values(weights, states, actions):
    tiles, values = encode_actions(states, actions)
    return (weights[tiles] * values).sum(axis=1)


def build_batch(states, chosen, greedy, reward, discount=0.0, truncated=False):
    states, chosen, greedy, reward, discount, truncated = np.broadcast_arrays(
        states, chosen, greedy, reward, discount, truncated
    )
    return TransitionBatch(
        encode_actions(states, chosen),
        encode_actions(states, greedy),
        chosen != greedy,
        reward,
        discount,
        truncated,
    )


def learn_weights(*batches, start=ZERO_WEIGHTS):
    learner = LeastSquaresLearner(TABLE, start)
    for batch in batches:
        learner.add_transitions(batch)
    return learner.solve_weights()


@pytest.mark.parametrize("hashed", [0, 50])
def test_fourier_basis_projection_gives_value_of_expanded_weights(hashed):
    rng = np.random.default_rng(0)
    axes = AXES | {"state": Axis(0, 1, 3, wraps=True)}
    groups = Group(("state", "action"), hashed=hashed), Group(("action",), gate="state")
    table = TileTable(TileCoder(Tiling(axes, groups), FEATURES))
    basis = FourierBasis(table, rng.normal(size=table.coder.tiling.size))
    features, coefficients = rng.random((200, 3), np.float32), rng.normal(size=basis.size)
    weights = basis.expand_coefficients(coefficients)
    expected = table.coder.compute_contributions(weights, features.T).sum(axis=0)
    actual = basis.project_features(table.encode_features(features)) @ coefficients
    assert actual == pytest.approx(expected, abs=1e-4)


def test_least_squares_without_transitions_returns_start():
    start = np.random.default_rng(0).normal(size=len(ZERO_WEIGHTS))
    assert learn_weights(start=start) == pytest.approx(start, abs=1e-5)


def test_least_squares_finds_best_action_of_each_state():
    rng = np.random.default_rng(0)
    states, actions = rng.random((2, 50_000))
    reward = -((actions - states) ** 2) + rng.normal(0, 0.1, len(states))
    weights = learn_weights(build_batch(states, actions, 0.5, reward))
    for state in (0.3, 0.5, 0.7):
        assert GRID[compute_values(weights, state, GRID).argmax()] == pytest.approx(state, abs=0.11)


def test_least_squares_state_reward_does_not_change_choice():
    """The greedy action follows the state, so a single regression would credit the action."""
    rng = np.random.default_rng(0)
    states = rng.uniform(0.2, 0.8, 50_000)
    chosen = states + rng.uniform(-0.2, 0.2, len(states))
    weights = learn_weights(build_batch(states, chosen, states, reward=states - 0.5))
    assert np.ptp(compute_values(weights, 0.5, np.linspace(0.3, 0.7, 9))) < 0.1


def test_least_squares_greedy_value_is_discounted_return():
    states = np.tile([0.0, 0.5, 1.0], 100_000)
    weights = learn_weights(build_batch(states, 0.5, 0.5, 1.0 * (states == 1), 0.5 * (states < 1)))
    assert compute_values(weights, [0, 0.5, 1], 0.5) == pytest.approx([0.25, 0.5, 1], abs=0.1)


def test_least_squares_truncated_transitions_change_nothing():
    states, actions = np.random.default_rng(0).random((2, 1000))
    start = np.linspace(-1, 1, len(ZERO_WEIGHTS))
    batch = build_batch(states, actions, 0.5, 0.0, truncated=True)
    assert learn_weights(batch, start=start) == pytest.approx(start, abs=1e-5)
