"""The outputs of a search: settings files for `train`, the table of trials, and a summary."""

import dataclasses
import textwrap
from pathlib import Path
from typing import Any

import tomlkit

from offline_sim.training.config import TrainingConfig
from offline_sim.tuning.search import ConfirmationResult, Search
from strategy.support.csv_format import format_csv
from strategy.support.errors import UserError
from strategy.support.files import write_atomically

HEADER = "# Written by tilekick tune."


def check_settings_path(out: Path) -> None:
    """Refuse to overwrite a file that `tune` did not write."""
    if out.exists():
        with out.open("rb") as file:
            if not HEADER.encode().startswith(file.read(len(HEADER))):
                raise UserError(f"{out} exists and was not written by tune; choose another --out")


def save_settings(settings: TrainingConfig, description: str, path: Path) -> None:
    """Every key is written, so the file means the same when the defaults change."""
    table = dataclasses.asdict(settings)
    tiling = table["tiling"]
    tiling["axes"] = {name: build_inline_table(axis) for name, axis in tiling["axes"].items()}
    groups = tomlkit.array()
    groups.extend(map(build_inline_table, tiling["groups"]))
    tiling["groups"] = groups.multiline(True)
    comment = textwrap.fill(description, 100, initial_indent="# ", subsequent_indent="# ")
    write_atomically(path, f"{HEADER}\n{comment}\n\n{tomlkit.dumps(table)}".encode())


def build_inline_table(table: dict[str, Any]) -> tomlkit.items.InlineTable:
    row = tomlkit.inline_table()
    row.update(table)
    return row


def save_trials(search: Search) -> None:
    """Write each trial's score and settings, and the best one's as a file for `train`."""
    rows = [
        {"trial": trial, "score": round(score, 4), **flatten_settings(search.get_settings(trial))}
        for trial, score in search.get_trial_scores().items()
    ]
    if (best := search.get_best_trial()) is not None:
        header = list(rows[0])
        text = format_csv(header, [[row.get(key, "False") for key in header] for row in rows])
        write_atomically(search.directory / "trials.csv", text.encode())
        description = f"Trial {best}, the best of {len(rows)} by the search's own noisy scores."
        save_settings(search.get_settings(best), description, search.directory / "best.toml")


def flatten_settings(settings: TrainingConfig) -> dict[str, Any]:
    tiling = settings.tiling
    scalars = {
        key: value for key, value in vars(settings).items() if type(value) in (int, float, str)
    }
    axes = {f"axes.{name}": axis.tiles for name, axis in tiling.axes.items()}
    groups = {f"{group.gate}({' '.join(group.features)})": True for group in tiling.groups}
    return scalars | {"layers": tiling.layers} | axes | groups


def format_differences(start: TrainingConfig, other: TrainingConfig) -> list[str]:
    before, after = flatten_settings(start), flatten_settings(other)
    return [
        f"{key}: {value} -> {after[key]}" if key in after else f"{key}: dropped"
        for key, value in before.items()
        if value != after.get(key)
    ]


def format_confirmation(result: ConfirmationResult, matches: int) -> str:
    low, high = result.gain_interval
    conclusion = (
        "beats" if result.is_confirmed else "is worse than" if high < 0 else "is not shown to beat"
    )
    return (
        f"Trial {result.trial} {conclusion} the starting settings: {result.gain:+.2f} goals per "
        f"ten minutes (95 %: {low:+.2f} to {high:+.2f}; goal difference {result.trial_score:+.2f} "
        f"against {result.start_score:+.2f}), over {result.repeats} fresh trainings of "
        f"{matches:,} matches each."
    )
