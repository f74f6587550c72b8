"""Renders a recording, the scripts and the style sheet into one HTML file."""

import base64
import gzip
import json
from collections.abc import Callable
from pathlib import Path

from jinja2 import Environment, FileSystemLoader, StrictUndefined

from offline_sim.visualization.viewer.recording import Recording
from offline_sim.visualization.viewer.serialization import serialize_recording
from strategy.support.errors import UserError
from strategy.support.files import check_output_path, write_atomically

TEMPLATE_DIRECTORY = Path(__file__).parent
GENERATOR_TAG = b'<meta name="generator" content="tilekick">'


def check_page_path(path: Path) -> None:
    """Raise unless `path` is writable, and is new, empty or an earlier match page."""
    if check_output_path(path).exists():
        with path.open("rb") as file:
            if (head := file.read(500)) and GENERATOR_TAG not in head:
                raise UserError(f"{path} exists and is not a match page; choose another name")


def save_page(
    recording: Recording, path: Path, on_progress: Callable[[int], object] | None = None
) -> None:
    """`on_progress` is called with the number of plans that have been explained."""
    check_page_path(path)
    # All user text is inside the payload, and the scripts insert it only as text nodes.
    content = json.dumps(serialize_recording(recording, on_progress), separators=(",", ":"))
    payload = base64.b64encode(gzip.compress(content.encode(), 5, mtime=0)).decode()
    environment = Environment(
        loader=FileSystemLoader(TEMPLATE_DIRECTORY), autoescape=True, undefined=StrictUndefined
    )
    template = environment.get_template("page.html.jinja")
    page = template.render(payload=payload, is_ground_truth=recording.is_ground_truth)
    write_atomically(path, page.encode())
