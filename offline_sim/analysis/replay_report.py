"""Formats the report of a replay as text or JSON."""

import json
import math
from pathlib import Path

from bridge.log.comparison import Choice, Discrepancy, ReplayReport

HEADINGS = {
    "mismatch": "Decisions that were not reproduced (logged, then now)",
    "version_change": "Changes between the version that wrote the log and this one (then, now)",
    "near_tie": "Near-ties that rounding on this machine turns the other way (logged, then now)",
    "other_policy": "Where the other policy differs, by its own values (logged, then its choice)",
    "shadow": "Where the team's own kick differs, worst first (theirs, then the policy's)",
}
CHRONOLOGICAL_KINDS = ("mismatch", "version_change", "near_tie")


def sort_findings(report: ReplayReport) -> list[Discrepancy]:
    """Rank by value lost, but forbidden kicks first, since their values were never learned."""

    def get_sort_key(finding: Discrepancy) -> tuple[bool, float]:
        if finding.kind in CHRONOLOGICAL_KINDS:
            return False, 0
        return not finding.guard, math.inf if finding.gain is None else -finding.gain

    return sorted(report.findings, key=get_sort_key)


def format_report_json(report: ReplayReport) -> str:
    totals = {name: value for name, value in vars(report).items() if name != "policy"}
    totals["findings"] = [
        finding._asdict()
        | {"logged": finding.logged._asdict(), "preferred": finding.preferred._asdict()}
        for finding in sort_findings(report)
    ]
    return json.dumps(totals)


def format_report_text(report: ReplayReport, max_rows: int, show_file_names: bool) -> str:
    findings = sort_findings(report)
    by_kind = {kind: [item for item in findings if item.kind == kind] for kind in HEADINGS}
    counts = {kind: len(items) for kind, items in by_kind.items()}
    lines = [f"{report.seconds:,.1f} s, {report.decisions:,} decisions, {report.plans:,} plans."]
    if report.policy:
        lines.append(f"The other policy differs in {counts['other_policy']:,} places.")
    elif report.exact == report.decisions:
        lines.append("Every decision is reproduced exactly.")
    else:
        lines.append(
            f"Reproduced: {report.exact:,} exactly and {report.rounded:,} but for rounding. "
            f"Near-ties: {counts['near_tie']:,}. Not reproduced: {counts['mismatch']:,}."
        )
    if counts["version_change"]:
        lines.append(
            f"Changed between versions: {counts['version_change']:,}. Another version of tilekick "
            "wrote the log, so these are not faults."
        )
    if report.shadow_kicks:
        lines.append(f"Of {report.shadow_kicks:,} kicks reported, {counts['shadow']:,} differ.")
    for kind, items in by_kind.items():
        if items and max_rows:
            rows = [format_finding(item, show_file_names) for item in items]
            lines += ["", f"{HEADINGS[kind]}:", *rows[:max_rows]]
            if len(rows) > max_rows:
                lines.append(f"  and {len(rows) - max_rows:,} more; --top or --json shows them")
    return "\n".join(lines)


def format_finding(finding: Discrepancy, show_file_name: bool) -> str:
    ball = "ball {:+.2f} {:+.2f}".format(*finding.ball) if finding.ball else ""
    gain = "no value" if finding.gain is None else f"value {finding.gain:+.3f}"
    guard = f"  (the first breaks the guard {finding.guard})" if finding.guard else ""
    file_name = f"{Path(finding.log).name} " if show_file_name else ""
    return (
        f"  {file_name}{finding.seconds:8.2f} s  {ball:16}  "
        f"{format_choice(finding.logged):20} {format_choice(finding.preferred):20} {gain}{guard}"
    )


def format_choice(choice: Choice) -> str:
    kick = choice.kick if choice.kick.isprintable() else ascii(choice.kick)
    if choice.direction is None:
        return kick
    return f"{kick} {math.degrees(math.remainder(choice.direction, math.tau)):+.0f} deg"
