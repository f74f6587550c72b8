"""Tunes the constants of `rated` or `objective` by the cross-entropy method.

Every candidate of a generation plays the same randomized matches against the same opponents. The
result is compared with the present constants on fresh seeds, and printed as Python source.
"""

import argparse

import numpy as np

from offline_sim.agents.base import CompiledAgent
from offline_sim.agents.baselines import objective, rated_constants
from offline_sim.agents.registry import build_baseline_agent
from offline_sim.evaluation.statistics import compute_mean_and_margin
from offline_sim.match.setup import create_matches, generate_match_seeds
from offline_sim.parallel.executors import open_local_executor
from offline_sim.rollout import play_matches
from offline_sim.training.domain_randomization import randomize_parameters
from strategy.profile_io import load_profile

CONSTANT_NAMES = {"rated": list(rated_constants.CONSTANTS), "objective": list(objective.CONSTANTS)}
# Two of these repeat what pass_worth does, and two only set a scale.
FIXED = {"rated": ("pass_least_m", "pass_most_m"), "objective": ("landing_x", "seconds_per_m")}
SIGNED = ("race", "teammate_distance", "open_goal", "duel_front", "pass_lead_m")
POPULATION, ELITE = 120, 30  # Goals are noisy: many short trials beat a few long ones.
MATCHES_PER_OPPONENT = 8


class Search:
    def __init__(self, name: str, profile_name: str, opponents: list[str]) -> None:
        self.name, self.profile = name, load_profile(profile_name)
        self.agent = build_baseline_agent(name, self.profile)
        self.opponents = [build_baseline_agent(opponent, self.profile) for opponent in opponents]

    def build_candidate(self, offsets: np.ndarray) -> CompiledAgent:
        """Most constants are multiplied, and so keep their sign."""
        start, is_signed = self.agent.constants, np.isin(CONSTANT_NAMES[self.name], SIGNED)
        constants = np.where(is_signed, start + offsets, start * np.exp(offsets))
        return self.agent._replace(constants=constants)

    def play_candidate(self, agent: CompiledAgent, seeds: np.ndarray) -> np.ndarray:
        """Return the mean goal difference on each seed."""
        matches = create_matches(self.profile, seeds)
        randomize_parameters(matches, 1.0, np.random.default_rng(seeds))
        goals = [play_matches(matches.copy(), agent, opponent) for opponent in self.opponents]
        return np.mean(goals, axis=0) @ [1, -1]

    def run_generations(self, arguments: argparse.Namespace) -> CompiledAgent:
        rng, means = np.random.default_rng(arguments.seed), []
        spread = arguments.spread * ~np.isin(CONSTANT_NAMES[self.name], FIXED[self.name])
        mean = np.zeros(len(spread))
        with open_local_executor(arguments.cores) as executor:
            for generation in range(arguments.generations):
                first = generation * MATCHES_PER_OPPONENT
                seeds = generate_match_seeds(arguments.seed, "tune", first, MATCHES_PER_OPPONENT)
                noise = rng.normal(size=(POPULATION // 2, len(mean)))
                candidates = mean + spread * np.concatenate([noise, -noise])
                agents = map(self.build_candidate, candidates)
                jobs = [executor.submit(self.play_candidate, agent, seeds) for agent in agents]
                results = np.array([job.result().mean() for job in jobs])
                elite = candidates[np.argsort(-results, kind="stable")[:ELITE]]
                mean, spread = elite.mean(axis=0), 0.6 * spread + 0.4 * elite.std(axis=0, ddof=1)
                means.append(mean)
                print(
                    f"generation {generation + 1}: {results.mean():+.2f} goals a match", flush=True
                )
        return self.build_candidate(np.mean(means[-3:], axis=0))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("opponent", choices=CONSTANT_NAMES)
    parser.add_argument("--profile", default="spl")
    parser.add_argument("--against", nargs="+", default=["objective", "rated"])
    parser.add_argument("--generations", type=int, default=10)
    parser.add_argument("--spread", type=float, default=0.5, help="of the first generation")
    parser.add_argument("--confirm", type=int, default=600, help="fresh matches per opponent")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--cores", type=int)
    arguments = parser.parse_args()

    search = Search(arguments.opponent, arguments.profile, arguments.against)
    tuned = search.run_generations(arguments)
    constants = tuned.constants.copy()
    if arguments.opponent == "objective":  # The source holds its values for a 9 m field.
        constants[objective.TERMS :] *= search.profile.field.scale
    for name, value in zip(CONSTANT_NAMES[arguments.opponent], constants, strict=True):
        print(f'    "{name}": {value:.3g},')
    seeds = generate_match_seeds(arguments.seed, "confirm", 0, arguments.confirm)
    before, after = (search.play_candidate(agent, seeds) for agent in (search.agent, tuned))
    gain, margin = compute_mean_and_margin(after - before)
    print(
        f"On fresh seeds: {after.mean():+.2f} goals a match, a gain of {gain:+.2f} ± {margin:.2f}"
    )


if __name__ == "__main__":
    main()
