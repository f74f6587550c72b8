"""The Matplotlib style of all charts, and saving a figure."""

import io
from pathlib import Path

import matplotlib
from matplotlib.colors import LinearSegmentedColormap, to_hex
from matplotlib.figure import Figure

from strategy.support.errors import UserError
from strategy.support.files import check_output_path, write_atomically

BACKGROUND_COLOR, PANEL_COLOR, GRID_COLOR = "#0f1720", "#16212d", "#2a3949"
TEXT_COLOR, MUTED_COLOR = "#e8eef4", "#93a4b5"
FIELD_COLOR, LINE_COLOR = "#122a27", "#7fa399"
TEAM_COLOR, OPPONENT_COLOR, HIGHLIGHT_COLOR = "#5cb8ff", "#ff7a6b", "#ffd866"
VALUE_COLORMAP = LinearSegmentedColormap.from_list(  # Distinct from both teams' colors.
    "values", ["#274b63", "#1f8483", "#46b877", "#b4dc55", "#fff09a"]
)
SERIES_COLORS = (
    "#5cb8ff", "#ffd866", "#ff7a6b", "#62d6a8", "#c79bff", "#ffa94d", "#f78fc7", "#b7c4d1",
)  # fmt: skip
IMAGE_SUFFIXES = (".png", ".svg", ".pdf")

STYLE = {
    "figure.facecolor": BACKGROUND_COLOR,
    "figure.constrained_layout.use": True,
    "figure.constrained_layout.h_pad": 0.1,
    "figure.constrained_layout.w_pad": 0.12,
    "figure.titleweight": "bold",
    "axes.facecolor": PANEL_COLOR,
    "axes.edgecolor": GRID_COLOR,
    "axes.labelcolor": MUTED_COLOR,
    "axes.titlelocation": "left",
    "axes.titlesize": 11,
    "axes.grid": True,
    "axes.axisbelow": True,
    "grid.color": GRID_COLOR,
    "text.color": TEXT_COLOR,
    "text.parse_math": False,  # Kick and profile names are user text, not TeX.
    "xtick.color": MUTED_COLOR,
    "ytick.color": MUTED_COLOR,
    "legend.frameon": False,
    "font.size": 10,
    "svg.hashsalt": "tilekick",
}
apply_style = matplotlib.rc_context(STYLE)  # type: ignore[arg-type]


def get_series_color(index: int, count: int) -> str:
    """Return the color of series `index` out of `count`."""
    if count <= len(SERIES_COLORS):
        return SERIES_COLORS[index]
    return to_hex(matplotlib.colormaps["turbo"](0.05 + 0.9 * index / (count - 1)))


def check_picture_path(path: Path) -> None:
    if path.suffix.lower() not in IMAGE_SUFFIXES:
        raise UserError(f"the image path {path} must end in one of {', '.join(IMAGE_SUFFIXES)}")
    check_output_path(path)


@apply_style
def save_figure(figure: Figure, path: Path, dots_per_inch: int = 110) -> None:
    check_picture_path(path)
    content = io.BytesIO()
    figure.savefig(content, format=path.suffix.lower()[1:], dpi=dots_per_inch)
    write_atomically(path, content.getvalue())
