"""Plots value against one variable: a part of the situation, or a feature of the policy."""

import cmath
import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from offline_sim.analysis.attribution import compute_values
from offline_sim.analysis.explanation import Explanation
from offline_sim.visualization.style import (
    HIGHLIGHT_COLOR,
    MUTED_COLOR,
    TEXT_COLOR,
    apply_style,
    get_series_color,
)
from strategy.action_evaluation import ActionEvaluation
from strategy.policy import Policy
from strategy.situation import Situation
from strategy.support.errors import UserError, format_suggestion

SAMPLE_COUNT = 241


class SweepVariable(NamedTuple):
    label: str
    low: float
    high: float
    current: float | None
    apply: Callable[[float], Situation]


def move_ball(situation: Situation, ball: complex) -> Situation:
    """Move the ball, and the robot with it."""
    x, y, heading = situation.pose
    robot = complex(x, y) + ball - complex(*situation.ball)
    return situation._replace(ball=(ball.real, ball.imag), pose=(robot.real, robot.imag, heading))


def build_sweep_variables(policy: Policy, situation: Situation) -> dict[str, SweepVariable]:
    x, y = policy.profile.field.length_m / 2, policy.profile.field.width_m / 2
    ball, heading = complex(*situation.ball), situation.pose[2]
    offsets = sorted((complex(*robot) - ball for robot in situation.opponents), key=abs)

    def set_heading(degrees: float) -> Situation:
        turn = cmath.rect(1, math.radians(degrees) - heading)
        robot = ball + (complex(*situation.pose[:2]) - ball) * turn
        return situation._replace(pose=(robot.real, robot.imag, math.radians(degrees)))

    def set_opponent_distance(distance: float) -> Situation:
        moved = [cmath.rect(distance, cmath.phase(offsets[0]) if offsets else 0), *offsets[1:]]
        return situation._replace(
            opponents=[((ball + offset).real, (ball + offset).imag) for offset in moved]
        )

    return {
        "x": SweepVariable(
            "The ball's x, in metres; the robot moves with it", -x, x, ball.real,
            lambda value: move_ball(situation, complex(value, ball.imag)),
        ),
        "y": SweepVariable(
            "The ball's y, in metres; the robot moves with it", -y, y, ball.imag,
            lambda value: move_ball(situation, complex(ball.real, value)),
        ),
        "heading": SweepVariable(
            "The robot's heading as it orbits the ball, in degrees", -180, 180,
            math.degrees(math.remainder(heading, math.tau)), set_heading,
        ),
        "opponent": SweepVariable(
            "The nearest opponent's distance from the ball, in metres", 0.2, max(x / 1.5, 1),
            abs(offsets[0]) if offsets else None, set_opponent_distance,
        ),
        "confidence": SweepVariable(
            "Confidence in the pose", 0.15, 1, situation.pose_confidence,
            lambda value: situation._replace(pose_confidence=value),
        ),
    }  # fmt: skip


def get_best_value_per_kick(evaluation: ActionEvaluation) -> np.ndarray:
    """Return the value of each kick's best action; NaN if all violate a constraint."""
    values = np.full(len(evaluation.profile.kicks), np.nan)
    ranking = np.argsort(-evaluation.scores, kind="stable")
    allowed = ranking[evaluation.penalties[ranking] == 0]
    kicks, first_indices = np.unique(evaluation.actions.kick[allowed], return_index=True)
    values[kicks] = evaluation.values[allowed[first_indices]]
    return values


@apply_style
def draw_sweep(policy: Policy, explanation: Explanation, name: str) -> Figure:
    variables, features = (
        build_sweep_variables(policy, explanation.situation),
        policy.config.tiling.axes,
    )
    if name not in variables and name not in features:
        raise UserError(
            f"there is no variable {name}; {format_suggestion(name, [*variables, *features])}"
        )
    figure = Figure((10.5, 5.6))
    axes = figure.subplots()
    if name in variables:
        current = plot_variable(axes, policy, variables[name])
    else:
        current = plot_feature(axes, policy, explanation, name)
    if current is not None and axes.get_xlim()[0] <= current <= axes.get_xlim()[1]:
        axes.axvline(
            current, color=MUTED_COLOR, linestyle="--", linewidth=1, label="this situation"
        )
    axes.set_ylabel("Value")
    figure.legend(loc="outside right upper", ncols=1 + len(axes.lines) // 24)
    return figure


def plot_variable(axes: Axes, policy: Policy, variable: SweepVariable) -> float | None:
    samples = np.linspace(variable.low, variable.high, SAMPLE_COUNT)
    evaluations = [policy.evaluate_actions(variable.apply(sample)) for sample in samples.tolist()]
    values = np.array([get_best_value_per_kick(evaluation) for evaluation in evaluations])
    best = [evaluation.values[evaluation.best_index] for evaluation in evaluations]
    axes.plot(samples, best, color=TEXT_COLOR, linewidth=6, alpha=0.25, label="the choice")
    for index, kick in enumerate(policy.profile.kicks):
        axes.plot(
            samples, values[:, index], color=get_series_color(index, values.shape[1]), label=kick
        )
    axes.set_xlabel(variable.label)
    axes.set_title("Each kick's best option, where the guards allow it", weight="bold", size=13)
    return variable.current


def plot_feature(axes: Axes, policy: Policy, explanation: Explanation, name: str) -> float:
    axis, row = policy.config.tiling.axes[name], policy.feature_set.names.index(name)
    features = np.repeat(
        explanation.evaluation.features[:, [explanation.choice]], SAMPLE_COUNT, axis=1
    )
    features[row] = np.linspace(axis.low, axis.high, SAMPLE_COUNT)
    values = compute_values(policy, features)
    axes.plot(
        features[row],
        values,
        color=HIGHLIGHT_COLOR,
        label=explanation.format_label(explanation.choice),
    )
    axes.set_xlabel(f"The feature {name}")
    axes.set_title("The choice's value, with its other features held", weight="bold", size=13)
    return explanation.evaluation.features.item(row, explanation.choice)
