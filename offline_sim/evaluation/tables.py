"""Evaluation results as tables for a terminal, and as rows of JSON."""

from collections import defaultdict
from collections.abc import Sequence
from typing import Any

import numpy as np
from rich import box
from rich.console import Console
from rich.table import Column, Table

from offline_sim.evaluation.evaluator import Comparison, WorldResult, rank_worlds
from offline_sim.evaluation.statistics import Score, compute_mean_ratio, get_ranking_key


def build_json_rows(results: Sequence[WorldResult]) -> list[dict[str, Any]]:
    """Return the first world's row for each pairing, with all worlds' under `worlds`."""
    comparisons = {result.name: result.comparison for result in results}

    def build_row(world: str, score: Score) -> dict[str, Any]:
        comparison = comparisons[world]
        extra = {"comparison": comparison._asdict()} if comparison else {}
        return score._asdict() | extra | {"world": world}

    return [
        build_row(results[0].name, score)
        | {"worlds": [build_row(*item) for item in rank_worlds(results, index)]}
        for index, score in enumerate(results[0].scores)
    ]


def print_results(results: Sequence[WorldResult], is_league: bool) -> None:
    first = results[0]
    if len(results) > 1:
        print_table(build_range_table(results))
        print_table(build_world_table(results))
    if len(results) > 1 or first.name != "nominal":
        print(f"In the {first.name} world alone:")
    print_table(build_score_table(first.scores))
    if is_league:
        print_table(build_league_table(first.scores))
    comparisons = {result.name: result.comparison for result in results if result.comparison}
    for world in sorted(comparisons, key=lambda name: comparisons[name].gain):
        prefix = f"In {world}: " if len(results) > 1 else ""
        print(prefix + format_comparison(comparisons[world]))


def print_table(table: Table) -> None:
    # Names are the user's own text, and a figure is never cut to fit.
    Console(markup=False, emoji=False, highlight=False, width=200).print(table)


def create_table(names: Sequence[str], figures: Sequence[str], caption: str) -> Table:
    columns = [Column(figure, justify="right") for figure in figures]
    return Table(*names, *columns, box=box.SIMPLE_HEAD, caption=caption, pad_edge=False)


def format_with_margin(mean: float, interval: tuple[float, float]) -> str:
    return f"{mean:.2f} ± {interval[1] - mean:.2f}"


def format_ratio(score: Score) -> str:
    if score.ratio_interval is None:
        return "-"
    return f"{score.ratio:.2f} ({score.ratio_interval[0]:.2f}-{score.ratio_interval[1]:.2f})"


def build_range_table(results: Sequence[WorldResult]) -> Table:
    """Return a row per pairing, with the range of its goal ratio across the worlds, worst first."""
    caption = f"Goals for : against across {len(results)} worlds, with 95 % intervals."
    table = create_table(["Strategy", "Against", "Worst world"], ["Worst", "Mean", "Best"], caption)
    rankings = [rank_worlds(results, index) for index in range(len(results[0].scores))]
    for ranked in sorted(rankings, key=lambda ranked: get_ranking_key(ranked[0][1])):
        (worst_world, worst), (_, best) = ranked[0], ranked[-1]
        mean = compute_mean_ratio([score for _, score in ranked])
        table.add_row(
            worst.strategy,
            worst.against,
            worst_world,
            format_ratio(worst),
            "-" if mean is None else f"{mean:.2f}",
            format_ratio(best),
        )
    return table


def build_world_table(results: Sequence[WorldResult]) -> Table:
    """Return a row per world, for the first strategy against its strongest opponent there."""
    strategy = results[0].scores[0].strategy
    rows = [
        (
            result,
            min((row for row in result.scores if row.strategy == strategy), key=get_ranking_key),
        )
        for result in results
    ]
    caption = f"{strategy} against the strongest opponent in each world, worst first."
    table = create_table(["World", "Against"], ["Ratio", "Matches"], caption)
    table.add_column("Mechanisms")
    for result, score in sorted(rows, key=lambda row: get_ranking_key(row[1])):
        ratio = format_ratio(score)
        table.add_row(result.name, score.against, ratio, f"{score.matches:,}", result.description)
    return table


def build_score_table(scores: Sequence[Score]) -> Table:
    caption = f"Per ten minutes, over {scores[0].matches:,} matches each, with 95 % intervals."
    figures = ["Goals for", "Goals against", "Ratio", "Won-drawn-lost"]
    table = create_table(["Strategy", "Against"], figures, caption)
    for score in scores:
        table.add_row(
            score.strategy,
            score.against,
            format_with_margin(score.goals_for, score.goals_for_interval),
            format_with_margin(score.goals_against, score.goals_against_interval),
            format_ratio(score),
            f"{score.won}-{score.drawn}-{score.lost}",
        )
    return table


def build_league_table(scores: Sequence[Score]) -> Table:
    results = defaultdict(list)
    for score in scores:
        points = [(3 * wins + score.drawn) / score.matches for wins in (score.won, score.lost)]
        results[score.strategy].append((points[0], score.goals_for, score.goals_against))
        results[score.against].append((points[1], score.goals_against, score.goals_for))
    means = {name: np.mean(rows, axis=0).tolist() for name, rows in results.items()}
    caption = "Points per match; goals per ten minutes."
    table = create_table(["League"], ["Points", "Goals for", "Goals against"], caption)
    for name in sorted(means, key=means.__getitem__, reverse=True):
        table.add_row(name, *(f"{mean:.2f}" for mean in means[name]))
    return table


def format_comparison(comparison: Comparison) -> str:
    strategy, other, gain, (low, high), real = comparison
    figures = f"{gain:+.2f} goals per ten minutes (95 %: {low:+.2f} to {high:+.2f})"
    if not real:
        return f"These matches do not tell {strategy} from {other}: {figures}."
    return f"{strategy} is {'better' if gain > 0 else 'worse'} than {other}: {figures}."
