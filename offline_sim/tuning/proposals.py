"""Asks Optuna's tree-structured Parzen estimator for the next trials."""

import warnings
from collections.abc import Sequence

import numpy as np
import optuna

from offline_sim.training.config import TrainingConfig
from offline_sim.tuning.space import Dimension, TrialParameters, can_train
from strategy.support.errors import UserError

RANDOM_TRIAL_COUNT = 8
MAX_REJECTED_PROPOSALS = 200


def propose_trials(
    start: TrainingConfig,
    space: dict[str, Dimension],
    history: Sequence[tuple[TrialParameters, float]],
    count: int,
    seed: int,
) -> list[TrialParameters]:
    """The result depends on the arguments alone, so a resumed search proposes the same."""
    optuna.logging.set_verbosity(optuna.logging.ERROR)
    with warnings.catch_warnings(action="ignore", category=optuna.exceptions.ExperimentalWarning):
        sampler = optuna.samplers.TPESampler(
            seed=int(np.random.default_rng([seed, len(history)]).integers(2**32)),
            n_startup_trials=RANDOM_TRIAL_COUNT,
            multivariate=True,
            constant_liar=True,  # The trials of one batch avoid each other.
        )
    study = optuna.create_study(direction="maximize", sampler=sampler)
    distributions = {name: dimension.distribution for name, dimension in space.items()}
    for parameters, score in history:
        filled = {name: dimension.start for name, dimension in space.items()} | parameters
        study.add_trial(
            optuna.create_trial(params=filled, distributions=distributions, value=score)
        )

    proposals: list[TrialParameters] = []
    rejection_count = 0
    while len(proposals) < count:
        trial = study.ask(distributions)
        if can_train(start, trial.params):
            proposals.append(trial.params)
            rejection_count = 0
        elif (rejection_count := rejection_count + 1) > MAX_REJECTED_PROPOSALS:
            raise UserError(
                f"{rejection_count} proposed tilings in a row had too many cells to train; "
                "start from settings with fewer tiles or layers"
            )
        else:
            study.tell(trial, state=optuna.trial.TrialState.FAIL)
    return proposals
