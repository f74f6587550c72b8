"""The constants of `rated`, as benchmarks/tune_opponents.py found them for a 9 m field."""

import numpy as np

from offline_sim.agents.base import CompiledAgent
from offline_sim.jit.decorators import Record, jit_helper

DIRECTIONS_DEG = (0, 12, -12, 28, -28, 48, -48, 72, -72, 100, -100, 140, -140)  # From the goal's.
CONSTANTS = {
    "widening_m": 0.0461,  # Of an opponent before the goal.
    "open_angle": 0.126,  # A gap this wide is as good as an empty goal.
    "shoot_above": 0.159,
    "trim": 0.138,  # Radians kept from each side of the gap.
    "shot_reserve": 0.73,  # Deviations of range that a shot should have to spare.
    "shot_worth": 2.95,  # Against dribbling and clearing.
    "dribble_m": 2.36,
    "dribble_worth": 1.31,
    "pass_worth": 0.783,
    "pass_least_m": 1.5,
    "pass_most_m": 4.5,
    "pass_lead_m": -0.0947,  # From the teammate toward the goal.
    "interception": 1.49,
    "seconds_per_m": 1.94,  # What a kick is charged for missing the intended distance.
    "clear_worth": 2.64,  # In our own goal.
    "clear_until_m": 6.69,  # From there; beyond it, clearing is worth nothing.
    "duel_m": 0.882,
    "duel_front": -0.414,  # The cosine, from the goal's bearing, within which an opponent is ahead.
    "haste": 0.968,  # What a second counts for in a search, outside a duel.
    # What a search adds to a kick's seconds:
    "blocked_seconds": 0.339,
    "crowded_seconds": 1.53,  # If the nearest opponent is where the robot must stand.
    "out_seconds": 0.286,
    "goal_seconds": 3.13,  # Taken off, like the next two.
    "gain_seconds": 0.539,  # Per metre nearer the goal.
    "race_seconds": 0.329,  # Per metre that we are nearer than they to where the ball stops.
    "same_kick_seconds": 0.0893,
    "same_pass": 1.52,  # Scales the cost of dropping a planned pass.
}
LAYOUT = np.dtype([(name, float) for name in CONSTANTS])


@jit_helper
def get_rated_constants(agent: CompiledAgent) -> Record:
    return agent.constants.view(LAYOUT)[0]
