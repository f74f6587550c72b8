"""The tables of playing strength, in Markdown, on seeds that nothing was trained or tuned on.

shipped    each policy against each opponent, in the nominal world and in every held-out world
harsh      each policy against each opponent, with `evaluate --harsh`
default    the default training against `objective`, in every held-out world
robosoc2d  trained here from the profile of robosoc2d, played there against the goal-centre rule
short      trained for as few matches as the thesis played
left-out   against an opponent that the training never met
"""

import argparse
import time
from collections.abc import Iterable, Sequence

import tilekick
from offline_sim.agents.loading import Strategy
from offline_sim.agents.registry import OPPONENTS
from offline_sim.evaluation.evaluator import WorldResult
from offline_sim.evaluation.statistics import Score, compute_mean_ratio, get_ranking_key
from offline_sim.evaluation.tables import format_ratio
from strategy.policy import Policy
from strategy.support.files import list_builtin_names
from tilekick.console import TRAINING_MATCHES

FRESH_SEED = 31_415
THESIS_MATCHES = 577
REFERENCE_OPPONENT = "objective"


def print_table(title: str, header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    print(f"\n{title}\n")
    for row in (header, ["---"] * len(header), *rows):
        print("|", " | ".join(map(str, row)), "|", flush=True)


def print_scores(title: str, scores: Iterable[tuple[str, Score]]) -> None:
    rows = [
        (
            label,
            f"`{score.against}`",
            score.matches,
            f"{score.goals_for:.2f} : {score.goals_against:.2f}",
            format_ratio(score),
        )
        for label, score in scores
    ]
    print_table(title, ["", "Against", "Matches", "Goals per ten minutes", "Ratio (95 %)"], rows)


def get_worst_score(result: WorldResult) -> Score:
    return min(result.scores, key=get_ranking_key)


def sort_worst_first(results: Iterable[WorldResult]) -> list[WorldResult]:
    return sorted(results, key=lambda result: get_ranking_key(get_worst_score(result)))


class Benchmark:
    def __init__(self, options: argparse.Namespace) -> None:
        self.options = options

    def evaluate_policy(
        self, policy: Strategy, against: object, world: str = "nominal", harsh: bool = False
    ) -> list[WorldResult]:
        options = self.options
        matches = {"held-out": options.held_out_matches, "robosoc2d": options.robosoc2d_matches}
        return tilekick.evaluate(
            policy,
            against,
            matches=matches.get(world, options.matches),
            seed=options.seed,
            worlds=world,
            harsh=harsh,
            cores=options.cores,
        ).worlds

    def train_policy(self, profile: object = "spl", seed: int = 1, **keywords: object) -> Policy:
        keywords.setdefault("matches", self.options.training_matches)
        start_time = time.process_time()
        policy = tilekick.train(profile, seed=seed, cores=self.options.cores, **keywords)
        seconds = time.process_time() - start_time
        print(f"\nTrained for {keywords['matches']:,} matches in {seconds:.0f} CPU-seconds.")
        return policy

    def measure_shipped(self) -> None:
        opponents, summary = self.options.against or OPPONENTS, []
        for policy in self.options.policies:
            [nominal] = self.evaluate_policy(policy, opponents)
            held_out = sort_worst_first(self.evaluate_policy(policy, opponents, "held-out"))
            print_table(
                f"`{policy}`: {self.options.matches:,} matches per opponent in the nominal world, "
                f"and {self.options.held_out_matches:,} in each other.",
                ["World", *(f"`{name}`" for name in opponents)],
                [(row.name, *map(format_ratio, row.scores)) for row in (*held_out, nominal)],
            )
            closest, worst = get_worst_score(nominal), get_worst_score(held_out[0])
            mean = compute_mean_ratio([get_worst_score(result) for result in held_out])
            summary.append(
                (
                    f"`{policy}`",
                    f"{format_ratio(closest)}, `{closest.against}`",
                    f"{format_ratio(worst)}, `{worst.against}` in {held_out[0].name}",
                    "-" if mean is None else f"{mean:.2f}",
                )
            )
        header = ["Policy", "Nominal world", "Worst held-out world", "Held-out geometric mean"]
        print_table("Goals for : against the strongest opponent in each world.", header, summary)

    def measure_harsh(self) -> None:
        for policy in self.options.policies:
            [result] = self.evaluate_policy(policy, self.options.against or OPPONENTS, harsh=True)
            print_scores("With --harsh.", [(f"`{policy}`", score) for score in result.scores])

    def measure_default(self) -> None:
        policy = self.train_policy()
        results = sort_worst_first(self.evaluate_policy(policy, REFERENCE_OPPONENT, "held-out"))
        results += self.evaluate_policy(policy, REFERENCE_OPPONENT)
        print_scores("The default training.", [(row.name, row.scores[0]) for row in results])

    def measure_robosoc2d(self) -> None:
        [result] = self.evaluate_policy(self.train_policy("robosoc2d"), "centre", "robosoc2d")
        print_scores("Trained here, played in robosoc2d.", [(result.name, result.scores[0])])

    def measure_short(self) -> None:
        scores = []
        for seed in (1, 2, 3):
            [result] = self.evaluate_policy(
                self.train_policy(seed=seed, matches=THESIS_MATCHES), REFERENCE_OPPONENT
            )
            scores.append((f"Seed {seed}", result.scores[0]))
        print_scores(f"After {THESIS_MATCHES} matches.", scores)

    def measure_left_out(self) -> None:
        policy = self.train_policy(
            settings={"opponents": [name for name in OPPONENTS if name != "rated"]}
        )
        [result] = self.evaluate_policy(policy, "rated")
        print_scores("Against an opponent that it never met.", [("", result.scores[0])])


PARTS = {
    name.removeprefix("measure_").replace("_", "-"): method
    for name, method in vars(Benchmark).items()
    if name.startswith("measure_")
}


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    league_policies = [name for name in list_builtin_names(".policy") if name != "naoqi"]
    parser.add_argument("parts", nargs="*", choices=PARTS, help="default: all")
    parser.add_argument("--policies", nargs="+", default=league_policies, help="names or files")
    parser.add_argument("--against", nargs="+", help="default: each opponent")
    parser.add_argument("--matches", type=int, default=2000, help="per pairing, nominal world")
    parser.add_argument("--held-out-matches", type=int, default=500, help="per pairing and world")
    parser.add_argument("--robosoc2d-matches", type=int, default=300)
    parser.add_argument("--training-matches", type=int, default=TRAINING_MATCHES)
    parser.add_argument("--seed", type=int, default=FRESH_SEED)
    parser.add_argument("--cores", type=int)
    options = parser.parse_args()
    for part in options.parts or PARTS:
        PARTS[part](Benchmark(options))


if __name__ == "__main__":
    main()
