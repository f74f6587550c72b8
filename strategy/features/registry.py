"""The feature sets that a policy can name."""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

from strategy.actions import ActionTable
from strategy.array_math import PerAction
from strategy.context import DecisionContext
from strategy.features import outcome, polar
from strategy.pipeline import ActionAssessment


class FeatureSet(NamedTuple):
    names: tuple[str, ...]
    compute_features: Callable[
        [DecisionContext, ActionTable, ActionAssessment], tuple[PerAction, ...]
    ]


FEATURE_SETS = {
    "outcomes": FeatureSet(outcome.OutcomeFeatures._fields, outcome.compute_features),
    **{
        name: FeatureSet(polar.PolarFeatures._fields, partial(polar.compute_features, *variant))
        for name, variant in polar.VARIANTS.items()
    },
}
