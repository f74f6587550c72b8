"""Maps a policy's value and greedy kick over all ball positions."""

import math

import numpy as np
from matplotlib.colors import ListedColormap
from matplotlib.figure import Figure
from matplotlib.patches import Patch

from offline_sim.visualization.pitch import draw_other_robots, draw_pitch
from offline_sim.visualization.style import (
    BACKGROUND_COLOR,
    VALUE_COLORMAP,
    apply_style,
    get_series_color,
)
from offline_sim.visualization.sweeps import move_ball
from strategy.policy import Policy
from strategy.situation import Decision, Situation

COLUMN_COUNT = 63
ARROW_STRIDE = 3
LEGEND_WIDTH_CHARACTERS = 80


def compute_decision_grid(
    policy: Policy, situation: Situation
) -> tuple[np.ndarray, list[Decision]]:
    """Return ball positions as [row, column], and the decision at each; other robots stay fixed."""
    field = policy.profile.field
    row_count = ARROW_STRIDE * max(
        round(COLUMN_COUNT / ARROW_STRIDE * field.width_m / field.length_m), 1
    )
    x, y = ((np.arange(count) + 0.5) / count - 0.5 for count in (COLUMN_COUNT, row_count))
    positions = x * field.length_m + 1j * field.width_m * y[:, None]
    return positions, [policy.decide(move_ball(situation, position)) for position in positions.flat]


@apply_style
def draw_maps(policy: Policy, situation: Situation) -> Figure:
    positions, decisions = compute_decision_grid(policy, situation)
    names = list(policy.profile.kicks)
    rows = [(item.value, names.index(item.kick), item.direction, item.range) for item in decisions]
    values, kicks, directions, ranges = (
        np.reshape(column, positions.shape) for column in zip(*rows, strict=True)
    )
    used_kicks = np.unique(kicks)
    legend_columns = LEGEND_WIDTH_CHARACTERS // (max(map(len, names)) + 6)
    legend_height = max(0.7, 0.25 * math.ceil(len(used_kicks) / legend_columns))  # Inches.
    figure = Figure((14.5, 5.7 + legend_height))
    (value_axes, kick_axes), (colorbar_axes, legend_axes) = figure.subplots(
        2, 2, height_ratios=(5, legend_height)
    )
    colorbar_axes.set_axis_off()
    legend_axes.set_axis_off()
    for axes in (value_axes, kick_axes):
        draw_pitch(axes, policy.profile)
        draw_other_robots(axes, situation, policy.profile)

    mesh = value_axes.pcolormesh(
        positions.real, positions.imag, values, cmap=VALUE_COLORMAP, rasterized=True
    )
    figure.colorbar(
        mesh,
        colorbar_axes.inset_axes((0.15, 0.8, 0.7, 0.14 / legend_height)),
        orientation="horizontal",
    )
    value_axes.set_title("Value of having the ball there", fontweight="bold", fontsize=13)

    colors = [get_series_color(index, len(names)) for index in range(len(names))]
    kick_axes.pcolormesh(
        positions.real, positions.imag, kicks, cmap=ListedColormap(colors),
        vmin=-0.5, vmax=len(names) - 0.5, rasterized=True,
    )  # fmt: skip
    arrow_cells = (slice(ARROW_STRIDE // 2, None, ARROW_STRIDE),) * 2
    lengths = 0.45 + 0.75 * ranges / ranges.max()
    origins, arrows = positions[arrow_cells], (lengths * np.exp(1j * directions))[arrow_cells]
    kick_axes.quiver(
        origins.real, origins.imag, arrows.real, arrows.imag,
        color=BACKGROUND_COLOR, pivot="middle", scale=34, width=0.003, zorder=4,
    )  # fmt: skip
    kick_axes.set_title("The kick chosen there, its aim and range", fontweight="bold", fontsize=13)
    legend_handles = [Patch(color=colors[kick], label=names[kick]) for kick in used_kicks]
    legend_axes.legend(
        handles=legend_handles, loc="upper center", ncols=legend_columns, fontsize=9, borderpad=0
    )
    return figure
