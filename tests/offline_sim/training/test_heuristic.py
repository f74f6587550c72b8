import numpy as np

from offline_sim.agents.baselines.objective import compute_rating, get_objective_constants
from offline_sim.training.heuristic import fit_heuristic_weights, sample_situation
from offline_sim.training.tile_table import TileTable
from strategy.features.outcome import OutcomeFeatures
from strategy.policy import Policy, PolicyConfig
from strategy.profile_io import load_profile


def test_heuristic_weights_new_situations_correlate_with_objective():
    config, rng = PolicyConfig(load_profile("spl")), np.random.default_rng(99)
    untrained = Policy(config, np.zeros(config.tiling.size))
    policy = Policy(config, fit_heuristic_weights(untrained, TileTable(untrained.coder)))
    evaluations = [
        policy.evaluate_actions(sample_situation(config.profile, rng)) for _ in range(100)
    ]
    constants = get_objective_constants(config.profile)
    agreement = [
        np.corrcoef(
            evaluation.values, compute_rating(OutcomeFeatures(*evaluation.features), constants)
        )[0, 1]
        for evaluation in evaluations
    ]
    assert np.median(agreement) > 0.9
