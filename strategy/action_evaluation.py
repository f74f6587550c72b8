"""The evaluation of every action in one situation, and the decision for any one of them."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from strategy.actions import ActionTable
from strategy.array_math import PerAction
from strategy.constraints import ConstraintViolations
from strategy.context import DecisionContext
from strategy.decision_geometry import INTENTS, DecisionGeometry, compute_decision_geometry
from strategy.kick_model import KickPrediction
from strategy.kick_variants import KickVariant
from strategy.obstruction import Obstruction, estimate_goal_probability
from strategy.profile import Profile
from strategy.situation import Decision


class ActionEvaluation(NamedTuple):
    """Arrays hold an entry per action."""

    profile: Profile
    variants: Sequence[KickVariant]  # `actions.variant` indexes these.
    context: DecisionContext
    actions: ActionTable
    prediction: KickPrediction
    seconds: np.ndarray
    obstruction: Obstruction
    feature_rows: Sequence[PerAction]  # A state feature is one scalar.
    violations: ConstraintViolations
    penalties: np.ndarray  # 0 where the guards hold, infinite for a kick that is not allowed now.
    values: np.ndarray
    scores: np.ndarray  # What the greedy choice maximizes.

    @property
    def features(self) -> np.ndarray:
        """As [feature, action]."""
        return stack_features(self.feature_rows, len(self.seconds))

    @property
    def ball(self) -> complex:
        """Where the ball will be kicked: where it lies, is met, or stops rolling."""
        return self.context.observed_ball

    @property
    def best_index(self) -> int:
        return int(self.scores.argmax())

    def build_decision(self, action: int) -> Decision:
        actions, variant = self.actions, self.variants[self.actions.variant.item(action)]
        shot_probability = self.prediction.goal.item(action)
        geometry = compute_decision_geometry(
            self.context,
            self.prediction.unit.item(action),
            actions.kick_angle.item(action),
            actions.stance_offset.item(action),
            variant.range_m,
            shot_probability,
        )
        goal_probability = estimate_goal_probability(
            shot_probability * self.context.may_score,
            self.obstruction.opponents.item(action),
            self.obstruction.teammates.item(action),
        )
        value, seconds = self.values.item(action), self.seconds.item(action)
        return assemble_decision(variant, geometry, value, goal_probability, seconds)


def stack_features(rows: Sequence[PerAction], action_count: int) -> np.ndarray:
    features = np.empty((len(rows), action_count))
    for index, row in enumerate(rows):
        features[index] = row
    return features


def assemble_decision(
    variant: KickVariant,
    geometry: DecisionGeometry,
    value: float,
    goal_probability: float,
    seconds: float,
) -> Decision:
    heading, direction, target, move, turn, intent, receiver = geometry
    return Decision(
        variant.name,
        heading,
        direction,
        (target.real, target.imag),
        (move.real, move.imag, turn),
        INTENTS[intent],
        value,
        variant.range_m,
        variant.foot,
        None if receiver < 0 else receiver,
        goal_probability,
        seconds,
    )
