"""The findings and tables of the thesis's report. Every verdict is computed from the matches."""

from functools import partial
from itertools import pairwise

from offline_sim.papers.report import Report, Table
from offline_sim.papers.statistics import estimate_mean
from offline_sim.papers.thesis.charts import draw_ablations, draw_curves
from offline_sim.papers.thesis.experiments import ABLATIONS, REPLICAS, TEST_MATCHES
from offline_sim.papers.thesis.results import CSV_HEADER, GOAL_SIGNS, Results
from strategy.support.csv_format import format_csv

TEST_HEADER = ("Matches", "For", "Against", "Difference")
ABLATION_PAIRS = tuple(pairwise(["sarsa", *ABLATIONS]))


def build_findings(results: Results) -> list[str]:
    def describe_outcome(name: str, checkpoint_index: int = 0) -> str:
        difference = results.estimate_difference(name, checkpoint_index)
        label = difference.select_label("wins", "loses", "cannot be told from a draw")
        return f"{label} ({difference})"

    def describe_gain(name: str, reference: str, checkpoint_index: int = 0) -> str:
        gain = results.estimate_gain(name, reference, checkpoint_index)
        return f"{gain} ({gain.select_label('a real gain', 'a real loss', 'within noise')})"

    format_diverged = results.format_diverged_count
    original, forecast, longest = results.experiments["sarsa"].checkpoints
    significant_steps = [
        f"{ABLATIONS[name].title}: {gain}"
        for previous, name in ABLATION_PAIRS
        if (gain := results.estimate_gain(name, previous)).is_significant
    ]
    return [
        f"After {original:,} matches, the thesis's last method {describe_outcome('listed')} as "
        f"listed, and {describe_outcome('sarsa')} with its errata corrected. In 2009 it lost.",
        f"Dividing the step among the tiles is worth {describe_gain('divided', 'listed')}. With 32 "
        f"tilings, both corrections are worth {describe_gain('sarsa_32', 'listed_32')}. As listed, "
        f"{format_diverged('listed')} runs diverged with 8 tilings, and "
        f"{format_diverged('listed_32')} with 32. Once the variables are tiled in small groups, "
        f"the listed step is worth {describe_gain('grouped_listed', 'grouped')} beside ours, and "
        f"{format_diverged('grouped_listed')} runs diverge.",
        f"After {forecast:,} matches, when it was forecast to win, it "
        f"{describe_outcome('listed', 1)} as listed and {describe_outcome('sarsa', 1)} corrected. "
        f"After {longest:,} it {describe_outcome('sarsa', 2)}; the change since {original:,} is "
        f"{describe_gain('sarsa', 'sarsa', 2)}, and its gain over a kick drawn by lot is "
        f"{describe_gain('sarsa', 'chance', 2)}. Against a rival that cannot aim either, after "
        f"{forecast:,} it {describe_outcome('unaimed', 1)}.",
        f"Of its future work, mirroring is worth {describe_gain('mirrored', 'sarsa')}, and Q(λ) "
        f"{describe_gain('q_lambda', 'sarsa')}.",
        f"After the same {original:,} matches, our default {describe_outcome('default')}. The "
        f"steps on the way that stand out from noise: {'; '.join(significant_steps) or 'none'}.",
    ]


def format_test_cells(results: Results, name: str, checkpoint_index: int = 0) -> list[str]:
    mean_goals = results.get_test_goals(name, checkpoint_index).mean(axis=(0, 1))
    return [
        f"{results.experiments[name].checkpoints[checkpoint_index]:,}",
        *(f"{goals:.2f}" for goals in mean_goals),
        f"{results.estimate_difference(name, checkpoint_index)}",
    ]


def build_test_table(results: Results, names: list[str]) -> Table:
    rows = [
        [results.experiments[name].title, *format_test_cells(results, name, index)]
        for name in names
        for index in range(len(results.experiments[name].checkpoints))
    ]
    return Table(["Method", *TEST_HEADER], rows)


def build_baseline_table(results: Results) -> Table:
    rows = [
        [
            name,
            *(f"{goals:.2f}" for goals in arrays["goals"].mean(axis=0)),
            f"{estimate_mean(arrays['goals'] @ GOAL_SIGNS)}",
            f"{arrays['kicks'].mean():.0f}",
            f"{arrays['stalls'].mean():.2f}",
        ]
        for name, arrays in results.baselines.items()
    ]
    return Table(["Opponent", "For", "Against", "Difference", "Kicks", "Stalls"], rows)


def build_replica_table(results: Results) -> Table:
    rows = [
        [
            experiment.title,
            *format_test_cells(results, name),
            f"{results.estimate_training_difference(name)}",
            experiment.reported,
        ]
        for name, experiment in REPLICAS.items()
    ]
    return Table(["Method", *TEST_HEADER, "While training", "The thesis"], rows)


def build_ablation_table(results: Results) -> Table:
    rows = [["The thesis, corrected", *format_test_cells(results, "sarsa"), ""]]
    for previous, name in ABLATION_PAIRS:
        gain = results.estimate_gain(name, previous)
        rows.append([ABLATIONS[name].title, *format_test_cells(results, name), f"{gain}"])
    return Table(["Step", *TEST_HEADER, "Worth"], rows)


def build_report(results: Results) -> Report:
    context = {
        "run_count": results.scale.run_count,
        "test_match_count": results.scale.reduce_count(TEST_MATCHES),
        "draw_curves": partial(draw_curves, results),
        "build_test_table": partial(build_test_table, results),
        "replica_names": list(REPLICAS),
        "replica_table": build_replica_table(results),
        "ablation_chart": draw_ablations(results),
        "ablation_table": build_ablation_table(results),
        "baseline_table": build_baseline_table(results),
    }
    csv = format_csv(CSV_HEADER, results.generate_csv_rows())
    return Report("thesis.html.jinja", build_findings(results), context, csv)
