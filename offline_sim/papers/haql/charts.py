"""The charts of the HAQL report."""

import numpy as np
from matplotlib.figure import Figure

from offline_sim.papers.haql.experiments import (
    HAQL,
    HEURISTIC_SIZES,
    PAPER_METHODS,
    Task,
    get_method_name,
)
from offline_sim.papers.haql.learner import Method
from offline_sim.papers.haql.results import Results
from offline_sim.papers.report import plot_band
from offline_sim.visualization.style import MUTED_COLOR, SERIES_COLORS, TEXT_COLOR, apply_style

METHOD_COLORS = dict(zip(PAPER_METHODS, SERIES_COLORS, strict=False))


def get_goal_label(task: Task) -> str:
    return f"Goals that it {'scores' if task.role == 'attacker' else 'concedes'}"


@apply_style
def draw_learning_curves(results: Results, task: Task) -> Figure:
    figure = Figure((9.5, 5))
    goal_axes, t_axes = figure.subplots(2, sharex=True, height_ratios=(5, 2))
    episodes = np.arange(1, results.episode_count + 1)
    for method, color in METHOD_COLORS.items():
        goals = results.get_goals(task, method)
        if goals.shape[1] < len(episodes):  # The heuristic alone, whose mean is constant.
            goals = goals.mean(axis=1, keepdims=True).repeat(len(episodes), axis=1)
        plot_band(goal_axes, episodes, goals, color, get_method_name(method))
    goal_axes.set(ylabel=get_goal_label(task), ylim=0)
    figure.legend(loc="outside upper right", ncols=3)
    t_axes.plot(episodes, results.compute_haql_t(task), ".-", color=TEXT_COLOR, linewidth=0.7)
    t_axes.axhspan(-results.critical_t, results.critical_t, color=MUTED_COLOR, alpha=0.2)
    t_axes.set(xlabel="Episode", ylabel="t", title="HAQL against Q-learning: better above the band")
    return figure


@apply_style
def draw_heuristic_sweep(results: Results) -> Figure:
    figure = Figure((9.5, 7.5))
    grid = figure.subplots(len(results.tasks) // 2, 2, sharex=True)
    for axes, task in zip(grid.flat, results.tasks, strict=True):
        for method, color in METHOD_COLORS.items():
            variants = [Method(size) if method == HAQL else method for size in HEURISTIC_SIZES]
            means = [results.get_goals(task, variant).mean(axis=1) for variant in variants]
            sizes = np.array(HEURISTIC_SIZES)
            plot_band(axes, sizes, np.array(means).T, color, get_method_name(method))
        axes.set(title=task.title, xscale="log", ylabel=get_goal_label(task), ylim=0)
        axes.xaxis.set_major_formatter("H = {x:g}")
    figure.legend(*axes.get_legend_handles_labels(), loc="outside upper right", ncols=3)
    return figure
