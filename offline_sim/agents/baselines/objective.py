"""`objective`: a linear rating of what each action leads to. It stands in for the thesis's own."""

import numpy as np

from offline_sim.agents.base import CompiledAgent, build_base_agent
from offline_sim.agents.baselines.tunings import select_constants
from offline_sim.jit.decorators import jit_inline
from strategy.array_math import PerAction, clip_value
from strategy.features.outcome import OutcomeFeatures
from strategy.profile import Profile

# As benchmarks/tune_opponents.py found them, in the order in which `compute_rating` uses them.
CONSTANTS = {
    "landing_x": 1.3,
    "goal": 5.33,
    "out": -0.587,
    "race": 0.715,
    "blocked": -0.221,
    "duel_margin": 1.66,
    "seconds": -0.467,
    "teammate_distance": 0.0628,
    "open_goal": 0.224,
    # What scales the metres in four of those terms, on a 9 m field:
    "race_per_m": 0.284,
    "duel_margin_per_m": 4.01,
    "seconds_per_m": 0.67,
    "teammate_distance_per_m": 0.159,
}
TERMS = 9


def build_agent(profile: Profile) -> CompiledAgent:
    return build_base_agent(profile, target_aims=profile.has_variants)._replace(
        constants=get_objective_constants(profile)
    )


def get_objective_constants(profile: Profile) -> np.ndarray:
    constants = select_constants("objective", CONSTANTS, profile)
    constants[TERMS:] /= profile.field.scale
    return constants


@jit_inline
def clip_to_unit(value: PerAction) -> PerAction:
    return clip_value(value, -1.0, 1.0)


@jit_inline
def compute_rating(outcome: OutcomeFeatures, constants: np.ndarray | tuple) -> PerAction:
    race_per_m, margin_per_m = constants[TERMS], constants[TERMS + 1]
    delay_per_m, support_per_m = constants[TERMS + 2], constants[TERMS + 3]
    x = clip_to_unit(outcome.landing_x)
    to_goal = (1 - x) ** 2 + (outcome.landing_y * 2 / 3) ** 2
    open_goal = np.minimum(0.2 * (1 - x) / (to_goal + 1e-6), 0.67)
    terms = (
        x * (1 - outcome.blocked) + outcome.ball_x * outcome.blocked,
        outcome.scores,
        outcome.out,
        clip_to_unit(outcome.race * race_per_m) * outcome.stays,
        outcome.blocked,
        clip_to_unit(outcome.margin * margin_per_m),
        outcome.delay * delay_per_m,
        np.minimum(outcome.support * support_per_m, 1.0) * outcome.stays,
        open_goal * outcome.stays,
    )
    total = 0.0
    for index in range(TERMS):
        total += constants[index] * terms[index]
    return total
