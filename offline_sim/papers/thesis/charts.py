"""The charts of the thesis's report."""

import numpy as np
from matplotlib.figure import Figure

from offline_sim.papers.report import plot_band
from offline_sim.papers.thesis.experiments import ABLATIONS, FORECAST_MATCHES, THESIS_MATCHES
from offline_sim.papers.thesis.results import Results
from offline_sim.visualization.style import (
    MUTED_COLOR,
    SERIES_COLORS,
    TEAM_COLOR,
    TEXT_COLOR,
    apply_style,
)

MATCHES_PER_BIN = 90
MARKERS = (
    (THESIS_MATCHES, "Where the thesis stopped", ":"),
    (FORECAST_MATCHES, "Its forecast of wins", "--"),
)


@apply_style
def draw_curves(results: Results, names: list[str], title: str, greedy_only: bool = True) -> Figure:
    figure = Figure((9.5, 4.4))
    axes = figure.subplots()
    max_match_count = max(results.experiments[name].checkpoints[-1] for name in names)
    for name, color in zip(names, SERIES_COLORS, strict=False):
        experiment = results.experiments[name]
        bin_count = min(max(experiment.checkpoints[-1] // MATCHES_PER_BIN, 6), 40)
        curve = results.compute_curve(name, bin_count, greedy_only)
        plot_band(axes, *curve, color, experiment.title)
    axes.axhline(0, color=TEXT_COLOR, linewidth=1)
    for full_count, label, linestyle in MARKERS:
        if (match_count := results.scale.reduce_count(full_count)) <= max_match_count:
            axes.axvline(
                match_count, color=MUTED_COLOR, linestyle=linestyle, linewidth=1, label=label
            )
    axes.set(title=title, xlabel="Matches played", ylabel="Goal difference per match", xlim=0)
    figure.legend(loc="outside lower center", ncols=min(len(names), 3))
    return figure


@apply_style
def draw_ablations(results: Results) -> Figure:
    names = ["sarsa", *ABLATIONS]
    means, margins = np.array([results.estimate_difference(name) for name in names]).T
    figure = Figure((9.5, 4))
    axes = figure.subplots()
    titles = ["The thesis, corrected", *(experiment.title for experiment in ABLATIONS.values())]
    axes.errorbar(means, titles, xerr=margins, fmt="o-", color=TEAM_COLOR, capsize=4)
    axes.axvline(0, color=TEXT_COLOR, linewidth=1)
    axes.invert_yaxis()
    match_count = results.scale.reduce_count(THESIS_MATCHES)
    axes.set_xlabel(f"Goal difference per match, after {match_count:,} matches")
    return figure
