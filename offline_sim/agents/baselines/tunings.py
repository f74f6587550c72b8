"""The constants of `objective` and `rated` for games unlike that of the `spl` profile.

benchmarks/tune_opponents.py found them on `hsl_small` and `hsl_middle`. On `hsl_small` it found
nothing better for `rated`.
"""

from collections.abc import Mapping

import numpy as np

from strategy.profile import Profile

MIN_FAST_WALK_M_S = 0.6

ADJUSTABLE_KICK_CONSTANTS = {
    "objective": {
        "landing_x": 1.3,
        "goal": 3.39,
        "out": -0.627,
        "race": 1.07,
        "blocked": -0.176,
        "duel_margin": 1.7,
        "seconds": -0.622,
        "teammate_distance": -0.318,
        "open_goal": 0.297,
        "race_per_m": 0.288,
        "duel_margin_per_m": 4.59,
        "seconds_per_m": 0.67,
        "teammate_distance_per_m": 0.124,
    },
}
FAST_WALK_CONSTANTS = {
    "objective": {
        "landing_x": 1.3,
        "goal": 12.9,
        "out": -0.731,
        "race": 0.518,
        "blocked": -0.0701,
        "duel_margin": 1.78,
        "seconds": -0.598,
        "teammate_distance": -1.68,
        "open_goal": -0.179,
        "race_per_m": 0.165,
        "duel_margin_per_m": 2.42,
        "seconds_per_m": 0.67,
        "teammate_distance_per_m": 0.392,
    },
    "rated": {
        "widening_m": 0.047,
        "open_angle": 0.15,
        "shoot_above": 0.0856,
        "trim": 0.15,
        "shot_reserve": 0.945,
        "shot_worth": 3.14,
        "dribble_m": 2.96,
        "dribble_worth": 1.04,
        "pass_worth": 0.865,
        "pass_least_m": 1.5,
        "pass_most_m": 4.5,
        "pass_lead_m": 0.158,
        "interception": 1.1,
        "seconds_per_m": 2.87,
        "clear_worth": 3.41,
        "clear_until_m": 7.7,
        "duel_m": 0.204,
        "duel_front": 0.043,
        "haste": 0.698,
        "blocked_seconds": 0.359,
        "crowded_seconds": 1.97,
        "out_seconds": 0.337,
        "goal_seconds": 7.29,
        "gain_seconds": 0.404,
        "race_seconds": 0.318,
        "same_kick_seconds": 0.0948,
        "same_pass": 1.31,
    },
}


def select_constants(name: str, defaults: Mapping[str, float], profile: Profile) -> np.ndarray:
    """Return the named baseline's constants for the tuned game that is most like `profile`."""
    tuned: Mapping[str, float] = {}
    if profile.has_variants:
        is_fast = profile.walk.forward_m_s >= MIN_FAST_WALK_M_S
        tuned = (FAST_WALK_CONSTANTS if is_fast else ADJUSTABLE_KICK_CONSTANTS).get(name, {})
    return np.array([tuned.get(key, value) for key, value in defaults.items()])
