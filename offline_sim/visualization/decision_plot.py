"""Plots one decision: every action's landing area and value, and the reasons for the choice."""

from itertools import cycle
from textwrap import fill, wrap

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import PolyCollection
from matplotlib.colors import Normalize
from matplotlib.figure import Figure
from matplotlib.patheffects import withStroke

from offline_sim.analysis.explanation import MIN_ROLL_M, Explanation
from offline_sim.analysis.explanation_text import (
    describe_intent,
    format_action_table,
    format_comparison,
    format_guards,
    format_headline,
    format_set_play,
    list_notes,
)
from offline_sim.visualization.pitch import (
    compute_landing_area,
    draw_kicker,
    draw_other_robots,
    draw_pitch,
    to_xy,
)
from offline_sim.visualization.style import (
    BACKGROUND_COLOR,
    HIGHLIGHT_COLOR,
    MUTED_COLOR,
    OPPONENT_COLOR,
    TEAM_COLOR,
    TEXT_COLOR,
    VALUE_COLORMAP,
    apply_style,
)

RECEIVER_COLOR = "#e040c8"  # Visible on every color of the value scale.
GUARD_MARKERS = "x+1234"
MAX_GROUPS = 16
NOTE_WIDTH, REASON_WIDTH = 56, 40  # In characters.
BADGE_SPACING = 0.048  # As a fraction of half the axes' width.
SHADOW = [withStroke(linewidth=4.5, foreground=BACKGROUND_COLOR, alpha=0.6)]


@apply_style
def draw_explanation(explanation: Explanation, show_groups: bool = False) -> Figure:
    """With `show_groups`, the tile groups' contributions replace the reasons."""
    figure = Figure((14.5, 7.6))
    grid = figure.add_gridspec(1, 2, width_ratios=(1.9, 1))
    left, right = figure.add_subfigure(grid[0]), figure.add_subfigure(grid[1])
    pitch = left.subplots()
    draw_actions(pitch, explanation)
    pitch.set_title(format_headline(explanation), fontsize=15, fontweight="bold", pad=10)
    summary = describe_intent(explanation), format_set_play(explanation.situation).capitalize()
    pitch.set_xlabel("  ".join(summary), color=TEXT_COLOR)
    lines = [*format_action_table(explanation), "", *format_guards(explanation)]
    lines += [line for note in list_notes(explanation) for line in wrap(note, NOTE_WIDTH)]
    rows = right.add_gridspec(2, 1, height_ratios=(22, len(lines) + 3))
    upper, lower = right.add_subfigure(rows[0]), right.add_subfigure(rows[1])
    (draw_contributions if show_groups else draw_reasons)(upper.subplots(), explanation)
    size = min(10, 560 / max(map(len, lines)))
    lower.text(0.02, 0.96, "\n".join(lines), family="monospace", va="top", size=size)
    return figure


def draw_actions(axes: Axes, explanation: Explanation) -> None:
    evaluation, actions = explanation.evaluation, explanation.evaluation.actions
    draw_pitch(axes, evaluation.profile, border=0.08)
    draw_other_robots(axes, explanation.situation, evaluation.profile)
    draw_kicker(axes, explanation.situation, evaluation.profile)
    ball, angles = evaluation.context.ball, np.angle(evaluation.prediction.unit)
    shapes = zip(angles, actions.angle_sd, actions.range, actions.range_sd, strict=True)
    areas = to_xy(ball + np.array([compute_landing_area(*shape) for shape in shapes]))

    allowed = evaluation.penalties == 0
    allowed[explanation.choice] = True
    order = np.flatnonzero(allowed)[np.argsort(evaluation.values[allowed])]
    scale = Normalize(evaluation.values[order[0]] - 1e-4, evaluation.values[order[-1]] + 1e-4)
    collection = PolyCollection(
        list(areas[order]), cmap=VALUE_COLORMAP, norm=scale, alpha=0.85, zorder=2
    )
    collection.set(array=evaluation.values[order], edgecolor=BACKGROUND_COLOR, linewidth=0.5)
    axes.add_collection(collection)
    axes.add_collection(
        PolyCollection(list(areas[~allowed]), fc="none", ec=MUTED_COLOR, alpha=0.22)
    )
    bar = axes.figure.colorbar(
        collection, ax=axes, location="bottom", shrink=0.6, aspect=45, pad=0.02
    )
    bar.set_label("Value of each option, over one standard deviation of its landing position")

    # A landing position outside the axes is marked where its path crosses their edge.
    offsets = evaluation.prediction.landing - ball
    (_, max_x), (_, max_y) = axes.get_xlim(), axes.get_ylim()
    fraction_x = (0.97 * max_x - np.sign(offsets.real) * ball.real) / (np.abs(offsets.real) + 1e-9)
    fraction_y = (0.96 * max_y - np.sign(offsets.imag) * ball.imag) / (np.abs(offsets.imag) + 1e-9)
    positions = ball + offsets * np.minimum(np.minimum(fraction_x, fraction_y), 1)
    for marker, (guard, mask) in zip(
        cycle(GUARD_MARKERS), explanation.removed.items(), strict=False
    ):
        x, y = to_xy(positions[mask]).T
        axes.plot(x, y, marker, color=MUTED_COLOR, ms=7, zorder=4, label=f"removed: {guard}")
    seen_ball = complex(*explanation.situation.ball)
    if abs(evaluation.ball - seen_ball) > MIN_ROLL_M:
        path = to_xy(np.array([seen_ball, ball])).T
        label = "where it meets the rolling ball"
        axes.plot(
            *path,
            "D:",
            color=TEXT_COLOR,
            mfc=BACKGROUND_COLOR,
            markevery=[1],
            zorder=8,
            label=label,
        )
    if (receiver := explanation.decision.receiver) is not None:
        x, y = explanation.situation.teammates[receiver]
        axes.plot(x, y, "o", color=RECEIVER_COLOR, mfc="none", mew=2, ms=30, label="receiver")
    if axes.get_legend_handles_labels()[0]:
        axes.legend(
            loc="lower left",
            ncols=3,
            markerscale=0.6,
            frameon=True,
            facecolor=BACKGROUND_COLOR,
            edgecolor="none",
        )

    occupied = [ball]
    for rank, action in enumerate(explanation.ranked_actions, 1):
        is_choice, anchor = rank == 1, positions[action]
        line: dict = {"linewidth": 2.2, "path_effects": SHADOW} if is_choice else {"linewidth": 0.9}
        axes.plot(*areas[action].T, color=TEXT_COLOR, zorder=5, **line)
        position = find_free_position(anchor, occupied, complex(max_x, max_y))
        occupied.append(position)
        path = to_xy(np.array([ball, anchor, position])).T
        axes.plot(*path, "-" if is_choice else ":", color=TEXT_COLOR, zorder=7, **line)
        badge = {
            "boxstyle": "circle,pad=0.22",
            "fc": TEXT_COLOR if is_choice else BACKGROUND_COLOR,
            "ec": TEXT_COLOR,
        }
        axes.text(
            position.real, position.imag, str(rank), bbox=badge, ha="center", va="center", size=9,
            color=BACKGROUND_COLOR if is_choice else TEXT_COLOR, weight="bold", zorder=10,
        )  # fmt: skip


def find_free_position(anchor: complex, occupied: list[complex], corner: complex) -> complex:
    """Return the first point of a spiral around `anchor` where a badge covers no other."""
    spacing, steps = BADGE_SPACING * corner.real, np.arange(500)
    spiral = anchor + spacing / 4 * np.sqrt(steps) * np.exp(2.4j * steps)
    is_free = np.abs(spiral[:, None] - occupied).min(axis=1) >= spacing
    is_inside = (np.abs(to_xy(spiral)) <= 0.975 * to_xy(np.array(corner))).all(axis=1)
    return spiral[(is_free & is_inside).argmax()]


def draw_reasons(axes: Axes, explanation: Explanation) -> None:
    axes.figure.suptitle(fill(format_comparison(explanation), 48), x=0.02, ha="left", size=11)
    if not explanation.reasons:
        axes.set_axis_off()
        return
    effects = [reason.effect for reason in explanation.reasons]
    colors = [TEAM_COLOR if effect > 0 else OPPONENT_COLOR for effect in effects]
    axes.barh(range(len(effects)), effects, 0.5, color=colors)
    labels = [fill(reason.text, REASON_WIDTH) for reason in explanation.reasons]
    axes.set_yticks(range(len(effects)), labels, size=9, color=TEXT_COLOR)
    axes.set_xlabel("Effect on its lead", size=9)
    format_bar_axes(axes)


def format_bar_axes(axes: Axes) -> None:
    axes.invert_yaxis()
    axes.axvline(0, color=MUTED_COLOR, linewidth=1)
    axes.grid(False, axis="y")
    axes.locator_params("x", nbins=3)


def draw_contributions(axes: Axes, explanation: Explanation) -> None:
    actions = [explanation.choice, *explanation.runners_up[:1]]
    contributions = explanation.contributions[:, actions]
    groups = np.argsort(-np.abs(contributions).max(axis=1), kind="stable")[:MAX_GROUPS]
    rows = np.arange(len(groups))
    for index, (action, color) in enumerate(
        zip(actions, (HIGHLIGHT_COLOR, TEAM_COLOR), strict=False)
    ):
        label = f"{index + 1}  {explanation.format_label(action)}"
        axes.barh(
            rows + 0.4 * index - 0.2, contributions[groups, index], 0.38, color=color, label=label
        )
    if len(explanation.groups) > MAX_GROUPS:
        axes.set_xlabel(f"The largest {MAX_GROUPS} of {len(explanation.groups)}", size=8.5)
    axes.set_yticks(rows, [explanation.groups[group][:48] for group in groups], size=8.5)
    format_bar_axes(axes)
    axes.figure.suptitle("What each group of tiles adds", x=0.02, ha="left", size=11)
    axes.figure.legend(loc="outside lower center", fontsize=9)
