"""Tabular Q-learning with a heuristic in the action selection (HAQL), for any environment."""

from typing import NamedTuple

import numpy as np

from offline_sim.jit.decorators import Record, jit_helper
from offline_sim.match.rng import sample_index, sample_uniform
from offline_sim.papers.haql.roles import (
    INTERCEPT,
    FieldSize,
    Role,
    get_cell_index,
    is_ball_action,
    is_heuristic_action,
)
from offline_sim.training.td_learning import (
    SparseFeatures,
    TDConfig,
    TDState,
    apply_td_update,
    create_td_state,
)

DISCOUNT = 0.9
LEARNING_RATE = 0.125
EPSILON = 0.05


class Method(NamedTuple):
    heuristic: float  # H, for an action that the heuristic suggests.
    learns: bool = True
    # The paper does not define a ball action when the ball is in the player's cell but out of
    # range. It has no effect, or with `fetches`, it intercepts the ball.
    fetches: bool = False


class TabularAgent(NamedTuple):
    """A table is a tiling with one active tile, which is a row of `tiles`."""

    role: Role
    method: Method
    td_state: TDState  # Its weights are Q, by own cell, then the ball's cell, then action.
    td_config: TDConfig
    tiles: np.ndarray
    tile_values: np.ndarray


class Observation(NamedTuple):
    first_index: int  # In the Q table, of this state's first action.
    same_cell: bool  # The player and the ball are in one cell of the grid.


def create_tabular_agent(role: Role, method: Method) -> TabularAgent:
    size = role.cell_count**2 * role.action_count
    td_config = TDConfig(LEARNING_RATE * method.learns, 0.0, True)
    tiles = np.arange(size, dtype=np.uint32)[:, None]
    return TabularAgent(role, method, create_td_state(np.zeros(size)), td_config, tiles, np.ones(1))


@jit_helper
def build_observation(
    field: FieldSize, role: Role, position: complex, ball: complex, ball_in_range: bool
) -> Observation:
    own_cell = get_cell_index(field, role, position)
    # A ball in range counts as in the player's cell, on whichever side of an edge it lies.
    ball_cell = own_cell if ball_in_range else get_cell_index(field, role, ball)
    same_cell = own_cell == ball_cell and ball_cell != role.cell_count - 1
    return Observation((own_cell * role.cell_count + ball_cell) * role.action_count, same_cell)


@jit_helper
def select_haql_action(rng: Record, agent: TabularAgent, observation: Observation) -> int:
    """The paper's equation 3, with ties broken uniformly. `rng` is a record with `rng_state`."""
    if sample_uniform(rng) < EPSILON:
        return sample_index(rng, agent.role.action_count)
    selected, best_score, tie_count = 0, -np.inf, 0
    for action in range(agent.role.action_count):
        suggested = is_heuristic_action(agent.role, observation.same_cell, action)
        value = agent.td_state.weights[observation.first_index + action]
        score = value + agent.method.heuristic * suggested
        tie_count = 1 if score > best_score else tie_count + (score == best_score)
        if score > best_score or (score == best_score and sample_index(rng, tie_count) == 0):
            selected, best_score = action, score
    return selected


@jit_helper
def resolve_action(agent: TabularAgent, action: int, same_cell: bool, ball_in_range: bool) -> int:
    """Return the action to execute, which differs from `action` only under `Method.fetches`."""
    out_of_range = same_cell and not ball_in_range and is_ball_action(agent.role.player, action)
    return INTERCEPT if agent.method.fetches and out_of_range else action


@jit_helper
def update_q_value(
    agent: TabularAgent, index: int, reward: float, terminal: bool, next_observation: Observation
) -> None:
    """Update the Q table at `index`. The target uses Q alone, never the heuristic."""
    values, first_index = agent.td_state.weights, next_observation.first_index
    greedy_index = first_index
    for next_index in range(first_index, first_index + agent.role.action_count):
        if values[next_index] > values[greedy_index]:
            greedy_index = next_index
    selected = SparseFeatures(agent.tiles[index], agent.tile_values)
    greedy = SparseFeatures(agent.tiles[greedy_index], agent.tile_values)
    discount = 0.0 if terminal else DISCOUNT
    apply_td_update(
        agent.td_state, agent.td_config, selected, reward, discount, greedy, greedy, False
    )
