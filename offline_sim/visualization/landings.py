"""Plots measured ball stop positions against the fitted and the previous kick models."""

import math

import numpy as np
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from offline_sim.calibration.calibration import Calibration
from offline_sim.visualization.pitch import compute_landing_area
from offline_sim.visualization.style import MUTED_COLOR, TEXT_COLOR, apply_style, get_series_color
from strategy.profile import Kick, get_bounds

SDS_OF_95_PERCENT = 2.448  # In two dimensions.
LEGEND_ROWS = 13
MAX_POINTS = 2000  # Per kick; more markers would only overlap.


def compute_kick_outlines(kick: Kick) -> list[np.ndarray]:
    """Return the 95 % landing area; of an adjustable kick, one for each end of each setting."""
    ranges = zip(get_bounds(kick.range_m), get_bounds(kick.range_sd_m), strict=True)
    angle_radius = SDS_OF_95_PERCENT * math.radians(kick.direction_sd_deg)
    return [
        compute_landing_area(math.radians(degrees), angle_radius, range_m, SDS_OF_95_PERCENT * sd)
        for range_m, sd in dict.fromkeys(ranges)
        for degrees in dict.fromkeys(get_bounds(kick.direction_deg))
    ]


def format_bounds(value: float | tuple[float, float], number_format: str) -> str:
    return " to ".join(dict.fromkeys(format(bound, number_format) for bound in get_bounds(value)))


@apply_style
def draw_landings(calibration: Calibration) -> Figure:
    column_count = math.ceil((len(calibration.fits) + 2) / LEGEND_ROWS)
    figure = Figure((8.5 + column_count * (2 + 0.07 * max(map(len, calibration.fits))), 5.8))
    axes = figure.subplots()
    for index, (name, fit) in enumerate(calibration.fits.items()):
        color, kick = get_series_color(index, len(calibration.fits)), calibration.build_kick(name)
        if name in calibration.base.kicks:
            for area in compute_kick_outlines(calibration.base.kicks[name]):
                axes.plot(area.real, area.imag, "--", color=color, linewidth=1, alpha=0.55)
        for area in compute_kick_outlines(kick):
            axes.fill(area.real, area.imag, color=color, alpha=0.13)
            axes.plot(area.real, area.imag, color=color, linewidth=1.5)
        successes, failures = fit.good[:MAX_POINTS], fit.failed[:MAX_POINTS]
        label = (
            f"{name}: {len(fit.good)} good, {len(fit.failed)} failed\n"
            f"{format_bounds(kick.range_m, '.2f')} ± {format_bounds(kick.range_sd_m, '.2f')} m, "
            f"{format_bounds(kick.direction_deg, '+.0f')} ± {kick.direction_sd_deg:.0f}°"
        )
        axes.plot(successes.real, successes.imag, "o", color=color, markersize=4, label=label)
        axes.plot(failures.real, failures.imag, "x", color=color, markersize=6)
    axes.plot(0, 0, "o", color=TEXT_COLOR, markersize=8, zorder=1)
    axes.set(xlabel="x: metres ahead of where the ball lay", ylabel="y: metres to the left")
    axes.set_aspect(1, adjustable="datalim")
    axes.set_title("Where the ball stopped", fontweight="bold", fontsize=13)
    legend_handles = [
        Line2D([], [], color=MUTED_COLOR, label="fitted: 95 % of good kicks"),
        Line2D([], [], color=MUTED_COLOR, linestyle="--", label="the profile before"),
        Line2D([], [], color=MUTED_COLOR, linestyle="", marker="x", label="failed"),
    ]
    handles = [*axes.get_legend_handles_labels()[0], *legend_handles]
    figure.legend(
        handles=handles, loc="outside right upper", ncols=column_count, fontsize=9
    ).set_alignment("left")
    return figure
