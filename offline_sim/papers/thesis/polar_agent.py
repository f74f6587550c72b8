"""A polar policy's action selection, compiled, on weights that change after every decision."""

from typing import NamedTuple

import numpy as np

from offline_sim.agents.base import build_action_records
from offline_sim.agents.compiled_tiles import (
    CompiledTileCoder,
    compile_tile_coder,
    find_active_tiles,
)
from offline_sim.jit.decorators import jit_helper
from offline_sim.jit.vectors import get_squared_norm
from offline_sim.training.td_learning import SparseFeatures, compute_value
from strategy.context import DecisionContext, ModelParameters
from strategy.features.polar import VARIANTS, append_action_features, build_polar_state
from strategy.pipeline import assess_action, compute_action_score
from strategy.policy import Policy

PREVIOUS_ACTION = -1  # The row of `PolarAgent.tiles` for the action that awaits its update.


class PolarAgent(NamedTuple):
    model: ModelParameters
    actions: np.ndarray
    teammate_count: int
    mirrored: bool
    constrained: bool  # Actions that violate a constraint are penalized.
    time_penalty: float
    coder: CompiledTileCoder
    tile_values: np.ndarray
    # Written at each decision:
    aims: np.ndarray
    penalties: np.ndarray
    tiles: np.ndarray  # [action, active tile], and then the row PREVIOUS_ACTION.
    layer_sums: np.ndarray


def create_polar_agent(policy: Policy, constrained: bool) -> PolarAgent:
    actions, tiling = build_action_records(policy.get_actions()), policy.config.tiling
    active_tile_count = len(tiling.groups) * tiling.layers
    return PolarAgent(
        policy.model,
        actions,
        *VARIANTS[policy.config.features],
        constrained,
        policy.config.haste,
        compile_tile_coder(policy.coder),
        tile_values=np.ones(active_tile_count),
        aims=np.zeros(len(actions), complex),
        penalties=np.zeros(len(actions)),
        tiles=np.zeros((len(actions) + 1, active_tile_count), np.uint32),
        layer_sums=np.zeros(tiling.layers, np.uint64),
    )


@jit_helper
def get_action_features(agent: PolarAgent, action_index: int) -> SparseFeatures:
    return SparseFeatures(agent.tiles[action_index], agent.tile_values)


@jit_helper
def store_previous_action(agent: PolarAgent, action_index: int) -> None:
    for column in range(len(agent.tile_values)):
        agent.tiles[PREVIOUS_ACTION, column] = agent.tiles[action_index, column]


@jit_helper
def select_greedy_action(context: DecisionContext, agent: PolarAgent, weights: np.ndarray) -> int:
    """Evaluate every action. Once the weights are NaN the first one wins, as in the thesis."""
    state = build_polar_state(context, agent.teammate_count, agent.mirrored)
    greedy_index, best_score = 0, -np.inf
    for index in range(len(agent.actions)):
        action = agent.actions[index]
        assessment = assess_action(context, action)
        penalty = assessment.penalty if agent.constrained else 0.0
        agent.aims[index], agent.penalties[index] = assessment.prediction.unit, penalty
        features = append_action_features(state, action)
        find_active_tiles(agent.coder, features, agent.layer_sums, agent.tiles[index])
        value = compute_value(weights, get_action_features(agent, index))
        score = compute_action_score(value, assessment.seconds, agent.time_penalty, penalty)
        if score > best_score:
            greedy_index, best_score = index, score
    return greedy_index


@jit_helper
def find_nearest_action(agent: PolarAgent, displacement: complex) -> int:
    """Return the action that comes closest to moving the ball by `displacement`."""
    nearest_index, min_error = 0, np.inf
    for index in range(len(agent.actions)):
        error = get_squared_norm(agent.aims[index] * agent.actions[index].range - displacement)
        if error < min_error:
            nearest_index, min_error = index, error
    return nearest_index
