"""`objective`'s rating as tile weights, so that a policy file can hold the remaining HAQL bias.

The weights are fitted by regression on random situations. No match is played for them.
"""

import cmath

import numpy as np

from offline_sim.agents.baselines.objective import compute_rating, get_objective_constants
from offline_sim.training.td_learning import (
    TDConfig,
    TransitionBatch,
    apply_td_updates,
    create_td_state,
)
from offline_sim.training.tile_table import TileTable
from strategy.features.outcome import OutcomeFeatures
from strategy.policy import Policy
from strategy.profile import Profile
from strategy.situation import Situation

SITUATION_COUNT, ACTIONS_PER_SITUATION = 1000, 30
LEARNING_RATES = (0.5, 0.5, 0.3, 0.1)  # One epoch with each.


def fit_heuristic_weights(policy: Policy, table: TileTable) -> np.ndarray:
    """Return weights for `policy`'s tiling whose values approximate `objective`'s rating."""
    rng, samples = np.random.default_rng(0), []
    for _ in range(SITUATION_COUNT):
        features = policy.evaluate_actions(sample_situation(policy.profile, rng)).features.T
        samples.append(features[rng.integers(len(features), size=ACTIONS_PER_SITUATION)])
    features = rng.permutation(np.concatenate(samples))
    ratings = compute_rating(OutcomeFeatures(*features.T), get_objective_constants(policy.profile))

    # Each sample is an episode of one transition, with its rating as the reward.
    chosen, all_false = (
        table.encode_features(features.astype(np.float32)),
        np.zeros(len(ratings), bool),
    )
    batch = TransitionBatch(chosen, chosen, all_false, ratings, np.zeros(len(ratings)), all_false)
    state = create_td_state(np.zeros(len(policy.weights)))
    for learning_rate in LEARNING_RATES:
        apply_td_updates(state, TDConfig(learning_rate / chosen.tiles.shape[1], 0.0, False), batch)
    return state.weights


def sample_situation(profile: Profile, rng: np.random.Generator) -> Situation:
    """Return a situation with the robot near the ball, and usually an opponent too."""
    players, size = profile.team.players, (profile.field.length_m, profile.field.width_m)
    ball, *robots = rng.uniform(-0.5, 0.5, (2 * players - 1, 2)) * size
    own_offset, opponent_offset, bearing, opponent_bearing, turn = rng.random(5).tolist()
    position = complex(*ball) - cmath.rect(0.18 + 0.5 * own_offset**2, bearing * cmath.tau)
    opponent = complex(*ball) + cmath.rect(
        0.18 + 2 * opponent_offset**3, opponent_bearing * cmath.tau
    )
    pose = (position.real, position.imag, bearing * cmath.tau + turn - 0.5)
    opponents = [(opponent.real, opponent.imag), *robots[players - 1 :]]
    return Situation(pose, ball, robots[: players - 1], opponents)
