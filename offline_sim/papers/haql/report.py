"""The findings and tables of the HAQL report. Every verdict is computed from the episodes."""

from typing import NamedTuple

import numpy as np

from offline_sim.papers.haql.charts import draw_heuristic_sweep, draw_learning_curves
from offline_sim.papers.haql.experiments import (
    DEFAULT_HEURISTIC,
    HAQL,
    HEURISTIC_ALONE,
    HEURISTIC_ALONE_EPISODE_COUNT,
    HEURISTIC_SIZES,
    PAPER_METHODS,
    Q_LEARNING,
    Task,
    get_method_name,
)
from offline_sim.papers.haql.learner import Method
from offline_sim.papers.haql.results import CSV_HEADER, Results
from offline_sim.papers.haql.roles import ROLES
from offline_sim.papers.report import Report, Table
from offline_sim.papers.statistics import Estimate, estimate_mean
from strategy.support.csv_format import format_csv

VERDICTS = ("holds", "fails", "is unclear")
# Q-learning, HAQL, the heuristic alone, and the episodes with HAQL significantly better, and worse.
PAPER_RESULTS = {
    "keeper": ("13 → 8", "10 → 7", "21", "episodes 10-100", "none"),
    "attacker": ("7 → 18", "12 → 18", "almost 0", "episodes 1-18", "none"),
}


class LabelledTask(NamedTuple):
    label: str
    results: Results
    task: Task


def list_labelled_tasks(simulator: Results, server: Results | None) -> list[LabelledTask]:
    """Each of the server's tasks comes just before the same task in the simulator."""
    if server is None:
        return [LabelledTask(task.title, simulator, task) for task in simulator.tasks]
    return [
        LabelledTask(f"{task.title}, {results.environment}", results, task)
        for task in sorted(simulator.tasks, key=lambda task: task not in server.tasks)
        for results in (server, simulator)
        if task in results.tasks
    ]


def format_ranges(episodes: np.ndarray) -> str:
    groups = np.split(episodes, np.flatnonzero(np.diff(episodes) > 1) + 1) if len(episodes) else []
    ranges = (f"{group[0]}" if len(group) == 1 else f"{group[0]}-{group[-1]}" for group in groups)
    return ", ".join(ranges) or "none"


def describe_verdicts(results: Results, claim: str) -> str:
    titles: dict[str, list[str]] = {verdict: [] for verdict in VERDICTS}
    for task in results.tasks:
        verdict = results.evaluate_claims(task)[claim].select_label(*VERDICTS)
        titles[verdict].append(task.title.lower())
    return " ".join(
        f"It {verdict} for: {', '.join(group)}." for verdict, group in titles.items() if group
    )


def build_simulator_findings(results: Results) -> list[str]:
    smallest, largest = HEURISTIC_SIZES[0], HEURISTIC_SIZES[-1]
    changes = [
        f"{task.title.lower()} {change}"
        for task in results.tasks
        if (change := results.estimate_gain(task, Method(largest), Method(smallest))).is_significant
    ]
    return [
        "The paper leaves open whether a player in the ball's cell waits for the ball or fetches "
        "it, so both are run. A catcher is our addition: a keeper with no reward for carrying.",
        *(
            f"In the paper, {claim}. {describe_verdicts(results, claim)}"
            for claim in results.evaluate_claims(results.tasks[0])
        ),
        f"Raising H from {smallest:g} to {largest:,g} clearly changes the gain in goals per "
        f"episode for: {'; '.join(changes) or 'none'}.",
    ]


def build_server_findings(server: Results, simulator: Results) -> list[str]:
    """Return a sentence per player and claim, with the simulator's verdict on the same task."""
    findings = []
    for task in server.tasks:
        simulator_gains = simulator.evaluate_claims(task)
        findings += [
            f"{task.title}: the claim “{claim}” {format_verdict(gain)} on {server.environment}, "
            f"and {format_verdict(simulator_gains[claim])} in tilekick's simulator."
            for claim, gain in server.evaluate_claims(task).items()
        ]
    if server.missed_cycle_count:
        findings.append(
            f"The server ran {server.missed_cycle_count:,} cycles without waiting for the players' "
            "commands, because the machine was overloaded or suspended."
        )
    return findings


def format_verdict(gain: Estimate) -> str:
    return f"{gain.select_label(*VERDICTS)} ({gain:+.1f})"


def build_claim_table(labelled_tasks: list[LabelledTask]) -> Table:
    rows = []
    for label, results, task in labelled_tasks:
        gains = results.evaluate_claims(task)
        rows.append([label, *map(format_verdict, gains.values())])
    return Table(["Goals gained per episode", *gains], rows)


def format_comparison_cells(results: Results, task: Task) -> list[str]:
    """Return what `PAPER_RESULTS` holds, as measured."""
    learners = (
        "{:.1f} → {:.1f}".format(*results.estimate_first_and_last(task, method))
        for method in (Q_LEARNING, HAQL)
    )
    alone = estimate_mean(results.get_goals(task, HEURISTIC_ALONE).mean(axis=1))
    counts = (
        f"{len(episodes)} of {results.episode_count}"
        for episodes in results.find_significant_episodes(task)
    )
    return [*learners, f"{alone:.1f}", *counts]


def build_comparison_table(labelled_tasks: list[LabelledTask]) -> Table:
    rows = []
    for role in ROLES:
        if role in PAPER_RESULTS:
            rows.append([f"{role.capitalize()} in the paper", *PAPER_RESULTS[role]])
        rows += [
            [label, *format_comparison_cells(results, task)]
            for label, results, task in labelled_tasks
            if task.role == role
        ]
    method_names = map(get_method_name, PAPER_METHODS)
    return Table(["Goals per episode", *method_names, "HAQL better in", "Worse in"], rows)


def build_heuristic_table(results: Results) -> Table:
    header = ["Gain over Q-learning, all episodes", *(f"H = {size:g}" for size in HEURISTIC_SIZES)]
    rows = [
        [task.title, *(f"{results.estimate_gain(task, Method(size))}" for size in HEURISTIC_SIZES)]
        for task in results.tasks
    ]
    return Table(header, rows)


def build_task_section(label: str, results: Results, task: Task) -> dict[str, object]:
    better, worse = map(format_ranges, results.find_significant_episodes(task))
    chart = draw_learning_curves(results, task)
    return {"title": label, "chart": chart, "better": better, "worse": worse}


def build_report(simulator: Results, server: Results | None = None) -> Report:
    labelled_tasks = list_labelled_tasks(simulator, server)
    context = {
        "run_count": simulator.run_count,
        "episode_count": simulator.episode_count,
        "server": server and server.environment,
        "alone_episode_count": HEURISTIC_ALONE_EPISODE_COUNT,
        "default_heuristic": DEFAULT_HEURISTIC,
        "claim_table": build_claim_table(labelled_tasks),
        "comparison_table": build_comparison_table(labelled_tasks),
        "task_sections": [build_task_section(*labelled_task) for labelled_task in labelled_tasks],
        "heuristic_chart": draw_heuristic_sweep(simulator),
        "heuristic_table": build_heuristic_table(simulator),
    }
    rows = list(simulator.generate_csv_rows())
    if server:
        findings = build_server_findings(server, simulator)
        rows += server.generate_csv_rows()
    else:
        findings = build_simulator_findings(simulator)
    return Report("haql.html.jinja", findings, context, format_csv(CSV_HEADER, rows))
