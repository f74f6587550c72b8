"""A report: one self-contained HTML page from a template in templates/, and the CSV behind it."""

import base64
import io
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from jinja2 import Environment, FileSystemLoader, StrictUndefined
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from offline_sim.papers.statistics import estimate_mean
from offline_sim.visualization import style

TEMPLATE_DIRECTORY = Path(__file__).parent / "templates"


class Table(NamedTuple):
    header: list[str]
    rows: list[list[str]]


class Report(NamedTuple):
    template_name: str
    findings: list[str]  # Plain sentences, for the page and the terminal.
    context: dict[str, Any]  # The template's other variables.
    csv: str


def render_report(report: Report, command: str, quick: bool) -> str:
    environment = Environment(
        loader=FileSystemLoader(TEMPLATE_DIRECTORY),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters["svg_base64"] = encode_svg
    return environment.get_template(report.template_name).render(
        report.context, findings=report.findings, command=command, quick=quick, style=style
    )


@style.apply_style
def encode_svg(figure: Figure) -> str:
    buffer = io.BytesIO()
    figure.savefig(buffer, format="svg", metadata={"Date": None})
    return base64.b64encode(buffer.getvalue()).decode()


def plot_band(axes: Axes, x: np.ndarray, samples: np.ndarray, color: str, label: str) -> None:
    """Plot the mean of `samples`, which is [run, x], with its confidence interval."""
    mean, margin = np.array([estimate_mean(column) for column in samples.T]).reshape(-1, 2).T
    axes.fill_between(x, mean - margin, mean + margin, color=color, alpha=0.15, linewidth=0)
    axes.plot(x, mean, color=color, label=label, marker="o" if len(x) == 1 else None)
