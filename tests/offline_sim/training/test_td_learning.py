import numpy as np
import pytest

from offline_sim.training.td_learning import (
    SparseFeatures,
    TDConfig,
    TransitionBatch,
    apply_td_updates,
    create_td_state,
)


def build_features(tiles, value=1.0):
    tiles = np.array(tiles, np.uint32)[:, None]
    return SparseFeatures(tiles, np.full(tiles.shape, value, np.float32))


def learn_episode(
    chosen, *, greedy=None, weights=(0, 0, 0, 0), truncated=(), off_policy=False, value=1.0
):
    """Learn from one episode that is rewarded at its end, with α 0.5, λ 0.5 and γ 0.8."""
    state, last = (
        create_td_state(np.array(weights, float)),
        np.arange(len(chosen)) == len(chosen) - 1,
    )
    batch = TransitionBatch(
        chosen=build_features(chosen, value),
        greedy=build_features(greedy or chosen, value),
        explored=np.not_equal(chosen, greedy or chosen),
        reward=1.0 * last,
        discount=0.8 * ~last,
        truncated=np.isin(range(len(chosen)), truncated),
    )
    apply_td_updates(state, TDConfig(0.5, 0.5, off_policy), batch)
    assert not state.traces.any()
    return state.weights.tolist()


def test_td_reward_reaches_earlier_actions_through_traces():
    assert learn_episode([0, 1, 2]) == pytest.approx([0.08, 0.2, 0.5, 0])


def test_td_repeated_tile_has_trace_replaced():
    assert learn_episode([0, 0, 0]) == pytest.approx([0.5, 0, 0, 0])


def test_td_partial_feature_learns_in_proportion():
    assert learn_episode([0], value=0.25) == pytest.approx([0.125, 0, 0, 0])


def test_td_truncation_stops_propagation():
    assert learn_episode([0, 1, 2], truncated=[1], weights=(0, 1, 0, 0)) == pytest.approx(
        [0.4, 1, 0.5, 0]
    )


def test_q_learning_exploration_uses_greedy_target_and_clears_traces():
    episode = {"chosen": [0, 1], "greedy": [0, 3], "weights": (0, 0, 0, 2)}
    assert learn_episode(**episode, off_policy=True) == pytest.approx([0.8, 0.5, 0, 2])
    assert learn_episode(**episode) == pytest.approx([0.2, 0.5, 0, 2])
