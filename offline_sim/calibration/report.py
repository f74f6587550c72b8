"""Formats a calibration as a table for the terminal, and as entries of a profile."""

import dataclasses
from typing import Any

import tomlkit

from offline_sim.calibration.calibration import Calibration
from offline_sim.calibration.estimates import Estimate
from offline_sim.calibration.profile_text import build_table, get_kicks_table, set_value
from offline_sim.calibration.recording import SIMULATED
from offline_sim.calibration.world_fit import LINE_UP, WorldFit
from strategy.profile import Kick, Profile, get_bounds
from strategy.profile_io import SECTIONS, format_profile_summary

END_NAMES = ("low", "high")
RECOMMENDED_KICK_COUNT = 15  # With these, a deviation is known to within a factor of 1.6.


def get_decimal_count(key: str) -> int:
    return 1 if "_deg" in key else 3


def round_value(key: str, value: float) -> float:
    return round(value, get_decimal_count(key)) + 0.0  # The addition turns -0.0 into 0.0.


def format_value(key: str, value: float) -> str:
    return f"{round_value(key, value):.{get_decimal_count(key)}f}"


def format_interval(key: str, *ends: Estimate) -> str:
    limits = [f"{format_value(key, low)} to {format_value(key, high)}" for _, low, high in ends]
    return f"95 %: {', and '.join(limits)}"


def write_estimate(table: Any, key: str, ends: list[Estimate], samples: str) -> None:
    values = [round_value(key, estimate.value) for estimate in ends]
    comment = f"Measured on {samples}; {format_interval(key, *ends)}."
    set_value(table, key, values if len(values) > 1 else values[0], comment)


def write_kick_estimates(calibration: Calibration, document: tomlkit.TOMLDocument) -> None:
    """Put the fitted values into a profile, and leave the rest of it unchanged."""
    for name, fit in calibration.fits.items():
        kicks = get_kicks_table(document)
        if name not in calibration.base.kicks:
            kicks[name] = build_table(calibration.build_kick(name))
            for key in ("seconds", "stance_m"):
                kicks[name][key].comment("Not measured: taken from the most similar kick.")
        table = kicks.setdefault(name, tomlkit.table())
        for key, ends in fit.estimates.items():
            sample_count = len(fit.good) + len(fit.failed) * (key == "failure_rate")
            write_estimate(table, key, ends, f"{sample_count} kicks")


def format_kick_summary(calibration: Calibration) -> str:
    lines = [f"Based on {format_profile_summary(calibration.base)}."]
    for name, fit in calibration.fits.items():
        outliers = f", {len(fit.outliers)} left out as deflected" if len(fit.outliers) else ""
        lines.append(f"{name}: {len(fit.good)} good kicks, {len(fit.failed)} failed{outliers}")
        original = calibration.base.kicks.get(name)
        for key, ends in fit.estimates.items():
            for index, estimate in enumerate(ends):
                label = f"{key} {END_NAMES[index]}" if len(ends) > 1 else key
                previous = (
                    f"was {get_bounds(getattr(original, key))[index]:g}" if original else "new"
                )
                value, interval = format_value(key, estimate.value), format_interval(key, estimate)
                lines.append(f"  {label:<18}{value:>7}   {interval:<24} {previous}")
    names = [
        name for name, fit in calibration.fits.items() if len(fit.good) < RECOMMENDED_KICK_COUNT
    ]
    if names:
        lines.append(
            f"Spreads are rough below {RECOMMENDED_KICK_COUNT} good kicks: {', '.join(names)}."
        )
    if counts := [f"{name} ({count})" for name, count in calibration.insufficient_counts.items()]:
        lines.append(f"Too few in the logs to fit: {', '.join(counts)}.")
    if names := [name for name in calibration.base.kicks if name not in calibration.fits]:
        lines.append(f"Left as they were: {', '.join(names)}. Remove any that your robot lacks.")
    return "\n".join(lines)


def write_world_estimates(world: WorldFit, document: tomlkit.TOMLDocument) -> None:
    is_simulated = any(match.recording.is_simulated for match in world.matches)
    for dotted_key, (estimate, samples) in world.fits.items():
        if dotted_key == LINE_UP:
            continue
        section, *kick_names, key = dotted_key.split(".")
        table = document.setdefault(section, tomlkit.table(is_super_table=bool(kick_names)))
        for name in kick_names:
            table = table.setdefault(name, tomlkit.table())
        fields = {field.name: field for field in dataclasses.fields(SECTIONS.get(section, Kick))}
        low, high = fields[key].metadata["range"]
        estimate = estimate._replace(value=min(max(estimate.value, low), high))
        write_estimate(table, key, [estimate], samples + " in simulated matches" * is_simulated)


def get_profile_value(profile: Profile, dotted_key: str) -> Any:
    section, *kick_names, key = dotted_key.split(".")
    return getattr(profile.kicks[kick_names[0]] if kick_names else getattr(profile, section), key)


def format_world_summary(world: WorldFit, base: Profile) -> str:
    lines = ["From the logs:"] if world.fits else []
    width = max(map(len, [*world.fits, *world.missing]))
    for key, (estimate, samples) in world.fits.items():
        previous = None if key == LINE_UP else get_profile_value(base, key)
        value, interval = format_value(key, estimate.value), format_interval(key, estimate)
        change = "" if previous is None else f"was {previous:g}"
        lines.append(f"  {key:<{width}}{value:>8}   {interval:<24} {change:<9} {samples}")
    if world.missing:
        lines.append("The logs hold too little to fit these, which are unchanged:")
        lines += [f"  {key:<{width}}   {reason}" for key, reason in world.missing.items()]
    return "\n".join(lines)


def format_empty_result(calibration: Calibration, world: WorldFit | None) -> str:
    if world and not world.matches and world.skipped[SIMULATED]:
        return "the logs are of simulated matches; add --simulated to rehearse on them"
    counts = [f"{count} {name}" for name, count in calibration.insufficient_counts.items()]
    return f"the logs hold too little play, and too few clear kicks: {', '.join(counts) or 'none'}"
