"""The state and the tile coder on Sutton and Barto's Mountain Car, against published figures."""

import math

import numpy as np
import pytest

from offline_sim.jit.decorators import jit_helper, jit_kernel
from offline_sim.training.td_learning import (
    SparseFeatures,
    TDConfig,
    apply_td_update,
    compute_value,
    create_td_state,
)
from strategy.tile_coding import TileCoder, quantize_feature
from strategy.tiling import Axis, Group, Tiling

LEFT, GOAL, TOP_SPEED = -1.2, 0.5, 0.07
LAYERS, ACTION_COUNT, EPISODES, RUNS = 8, 3, 50, 200
# Nine of our tiles span 71 cells, so on axes this much longer a tile is the book's eighth.
STRETCH = 71 / 64
TILING = Tiling(
    {
        "position": Axis(LEFT, LEFT + (GOAL - LEFT) * STRETCH, 9),
        "speed": Axis(-TOP_SPEED, -TOP_SPEED + 2 * TOP_SPEED * STRETCH, 9),
    },
    (Group(("position", "speed")),),
    LAYERS,
)


@jit_helper
def select_greedy_action(weights, coding, position, speed):
    tiles, values, scale, shift, last = coding
    row = int(quantize_feature(position, scale[0], shift[0], last[0]))
    column = int(quantize_feature(speed, scale[1], shift[1], last[1]))
    best, max_value = 0, -np.inf
    for action in range(ACTION_COUNT):
        value = compute_value(weights, SparseFeatures(tiles[row, column, action], values))
        if value > max_value:
            best, max_value = action, value
    return best, SparseFeatures(tiles[row, column, best], values)


@jit_kernel
def run_episodes(state, config, coding, starts):
    steps = 0
    for position in starts:
        speed = 0.0
        action, chosen = select_greedy_action(state.weights, coding, position, speed)
        while position < GOAL:
            speed += 0.001 * (action - 1) - 0.0025 * math.cos(3 * position)
            speed = min(max(speed, -TOP_SPEED), TOP_SPEED)
            position += speed
            if position <= LEFT:
                position, speed = LEFT, 0.0
            action, next_features = select_greedy_action(state.weights, coding, position, speed)
            apply_td_update(
                state,
                config,
                chosen,
                -1.0,
                1.0 * (position < GOAL),
                next_features,
                next_features,
                False,
            )
            chosen, steps = next_features, steps + 1
    return steps


def compute_mean_steps(step, trace_decay):
    coder = TileCoder(TILING, ("position", "speed", "always"))
    by_cell = coder.list_tiles_by_cell(0).reshape(*coder.shapes[0], 1, LAYERS)
    tiles = (by_cell + TILING.size * np.arange(ACTION_COUNT)[:, None]).astype(np.uint32)
    coding = (
        tiles,
        np.ones(LAYERS),
        coder.scale.ravel(),
        coder.shift.ravel(),
        coder.last_cell.ravel(),
    )
    config = TDConfig(step / LAYERS, trace_decay, False)
    starts = np.random.default_rng(0).uniform(-0.6, -0.4, (RUNS, EPISODES))
    runs = [
        run_episodes(create_td_state(np.zeros(ACTION_COUNT * TILING.size)), config, coding, s)
        for s in starts
    ]
    return np.mean(runs) / EPISODES


# The figures and margins are a public reproduction's. Our own mean is good to about one step.
@pytest.mark.slow
@pytest.mark.parametrize(
    ("step", "trace_decay", "published", "margin"), [(1.25, 0.0, 231, 2), (1.0, 0.9, 192, 8)]
)
def test_sarsa_mountain_car_takes_published_step_count(step, trace_decay, published, margin):
    steps = compute_mean_steps(step, trace_decay)
    assert steps == pytest.approx(published, abs=margin + 1)
