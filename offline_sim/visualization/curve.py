"""The learning curve stored in a policy, as a PNG image and a CSV file."""

from pathlib import Path

import numpy as np
from matplotlib.figure import Figure

from offline_sim.visualization.style import (
    HIGHLIGHT_COLOR,
    MUTED_COLOR,
    OPPONENT_COLOR,
    TEAM_COLOR,
    apply_style,
    save_figure,
)
from strategy.policy import Policy
from strategy.support.csv_format import format_csv
from strategy.support.files import write_atomically


def save_curve(policy: Policy, policy_path: Path) -> tuple[Path, Path]:
    """Write NAME.curve.png and NAME.curve.csv beside NAME.policy, and return the two paths."""
    image_path, csv_path = (
        policy_path.with_name(f"{policy_path.stem}.curve.{suffix}") for suffix in ("png", "csv")
    )
    write_atomically(csv_path, format_curve_csv(policy.training["curve"]).encode())
    save_figure(draw_curve(policy), image_path)
    return image_path, csv_path


def format_curve_csv(curve: list[dict[str, float]]) -> str:
    rows = []
    for point in curve:
        interval = point["difference"] - point["margin"], point["difference"] + point["margin"]
        rows.append([round(value, 4) for value in (*(point[key] for key in curve[0]), *interval)])
    return format_csv([*curve[0], "difference_low", "difference_high"], rows)


@apply_style
def draw_curve(policy: Policy) -> Figure:
    curve = policy.training["curve"]
    columns = {key: np.array([point[key] for point in curve]) for key in curve[0]}
    matches, difference, margin = columns["matches"], columns["difference"], columns["margin"]
    figure = Figure((9, 6))
    difference_axes, goals_axes = figure.subplots(2, sharex=True, height_ratios=(2, 1))

    difference_axes.axhline(0, color=MUTED_COLOR, linewidth=1)
    band_label = "95 % confidence"
    difference_axes.fill_between(
        matches,
        difference - margin,
        difference + margin,
        color=TEAM_COLOR,
        alpha=0.2,
        label=band_label,
    )
    difference_axes.errorbar(
        matches, difference, margin if len(curve) == 1 else None, fmt="o-", color=TEAM_COLOR, ms=4
    )
    if (is_saved := matches == policy.training.get("best_after")).any():
        difference_axes.plot(
            matches[is_saved],
            difference[is_saved],
            "o",
            color=HIGHLIGHT_COLOR,
            markersize=9,
            label="the policy saved",
        )
    difference_axes.set_ylabel("Goal difference per match")
    subject = "tests against the training opponents"
    if "learned_from" in policy.training:
        subject = "all play in your simulator, exploration included"
    difference_axes.set_title(f"{policy.profile.name}: {subject}", weight="bold", size=13)
    difference_axes.legend(loc="best")

    for key, color in (("goals_for", TEAM_COLOR), ("goals_against", OPPONENT_COLOR)):
        goals_axes.plot(matches, columns[key], ".-", color=color, label=key.removeprefix("goals_"))
    goals_axes.set(xlabel="Matches trained", ylabel="Goals per match", xlim=0, ylim=0)
    goals_axes.xaxis.set_major_formatter("{x:,.0f}")
    goals_axes.legend(loc="best", ncols=2)
    return figure
