"""Draws the field, the robots and a kick's landing area."""

import numpy as np
from matplotlib.axes import Axes
from matplotlib.patches import Circle, Rectangle
from matplotlib.patheffects import withStroke

from offline_sim.visualization.style import (
    BACKGROUND_COLOR,
    FIELD_COLOR,
    LINE_COLOR,
    OPPONENT_COLOR,
    TEAM_COLOR,
    TEXT_COLOR,
)
from strategy.profile import Profile
from strategy.situation import Situation

UNIT_CIRCLE = np.exp(1j * np.linspace(0, 2 * np.pi, 49))


def draw_pitch(axes: Axes, profile: Profile, border: float = 0.06) -> None:
    field = profile.field
    x, y, margin = field.length_m / 2, field.width_m / 2, border * field.length_m
    axes.set(xlim=(-x - margin, x + margin), ylim=(-y - margin, y + margin), aspect=1)
    axes.set_facecolor(FIELD_COLOR)
    axes.grid(False)
    for side, color, label in ((-1, TEAM_COLOR, "our goal"), (1, OPPONENT_COLOR, "their goal")):
        position = side * (x + 0.3 * margin), 0
        axes.text(
            *position, label, color=color, size=8, rotation=90, ha="center", va="center",
            path_effects=[withStroke(linewidth=2, foreground=FIELD_COLOR)],
        )  # fmt: skip
    line_style: dict = {"fill": False, "edgecolor": LINE_COLOR, "linewidth": 1.1, "zorder": 3}
    axes.add_patch(Rectangle((-x, -y), 2 * x, 2 * y, **line_style))
    axes.add_patch(Rectangle((-x, -y), x, 2 * y, **line_style))
    axes.add_patch(Circle((0, 0), field.circle_diameter_m / 2, **line_style))
    goal = field.goal_width_m
    for side, color in ((-1, TEAM_COLOR), (1, OPPONENT_COLOR)):
        for depth, width in (field.penalty_area_m, field.goal_area_m):
            axes.add_patch(Rectangle((side * x, -width / 2), -side * depth, width, **line_style))
        axes.add_patch(Circle((side * (x - field.penalty_mark_m), 0), 0.02, **line_style))
        goal_style: dict = line_style | {"edgecolor": color, "linewidth": 1.8}
        axes.add_patch(Rectangle((side * x, -goal / 2), side * 0.6 * margin, goal, **goal_style))


def draw_other_robots(axes: Axes, situation: Situation, profile: Profile) -> None:
    radius = profile.team.robot_radius_m
    for robots, color in ((situation.teammates, TEAM_COLOR), (situation.opponents, OPPONENT_COLOR)):
        for x, y in robots:
            axes.add_patch(Circle((x, y), radius, fc=color, ec=BACKGROUND_COLOR, lw=1.2, zorder=6))


def draw_kicker(axes: Axes, situation: Situation, profile: Profile) -> None:
    (x, y, heading), radius = situation.pose, profile.team.robot_radius_m
    axes.add_patch(Circle((x, y), radius, fc=TEAM_COLOR, ec=TEXT_COLOR, lw=1.8, zorder=8))
    heading_tip = complex(x, y) + radius * np.exp(1j * heading)
    axes.plot(
        [x, heading_tip.real], [y, heading_tip.imag], color=BACKGROUND_COLOR, linewidth=2, zorder=8
    )
    x, y = situation.ball
    axes.add_patch(
        Circle((x, y), 1.3 * profile.ball.radius_m, fc="white", ec=BACKGROUND_COLOR, zorder=9)
    )


def compute_landing_area(
    angle: float, angle_sd: float, range_m: float, range_sd: float
) -> np.ndarray:
    """Return an ellipse in polar coordinates around the ball, as complex offsets from it."""
    distances = np.maximum(range_m + range_sd * UNIT_CIRCLE.real, 0)
    return distances * np.exp(1j * (angle + angle_sd * UNIT_CIRCLE.imag))


def to_xy(positions: np.ndarray) -> np.ndarray:
    return np.stack([positions.real, positions.imag], axis=-1)
