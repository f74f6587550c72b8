"""The evaluation of an action, in the order that every policy, learner and environment follows.

1. `assess_action` predicts the kick and checks the constraints.
2. A feature set turns the assessment into features.
3. The tile coder turns the features into a value.
4. `compute_action_score` gives the score that the greedy choice maximizes.
"""

from typing import NamedTuple

from strategy.actions import ActionTable
from strategy.array_math import PerAction, jit_compatible
from strategy.constraints import ConstraintViolations, compute_penalty, compute_violations
from strategy.context import DecisionContext
from strategy.kick_model import KickPrediction, estimate_kick_seconds, predict_kick
from strategy.obstruction import Obstruction, estimate_obstruction


class ActionAssessment(NamedTuple):
    """What is known of an action before any learned weight is read."""

    prediction: KickPrediction
    seconds: PerAction  # Until the kick is made.
    obstruction: Obstruction
    violations: ConstraintViolations
    penalty: PerAction  # 0 if every constraint holds.


@jit_compatible
def assess_action(context: DecisionContext, action: ActionTable) -> ActionAssessment:
    prediction = predict_kick(context, action)
    seconds = estimate_kick_seconds(context, action, prediction.angle)
    obstruction = estimate_obstruction(context, action, prediction.unit)
    violations = compute_violations(context, action, prediction, obstruction)
    return ActionAssessment(
        prediction, seconds, obstruction, violations, compute_penalty(violations)
    )


@jit_compatible
def compute_action_score(
    value: PerAction, seconds: PerAction, time_penalty: float, penalty: PerAction
) -> PerAction:
    return value - time_penalty * seconds - penalty
