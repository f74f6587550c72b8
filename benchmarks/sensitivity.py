"""A policy's goal ratio with each assumed constant of the match at both ends of its range.

Both teams get the changed value, and everything else is nominal. A ratio that collapses at one
end shows a constant that the policy exploits.
"""

import argparse

import numpy as np

from offline_sim.agents.base import build_policy_agent
from offline_sim.agents.registry import build_baseline_agent
from offline_sim.evaluation.statistics import compute_ratio_interval
from offline_sim.match.mechanisms import TEAM_MECHANISMS, WORLD_MECHANISMS
from offline_sim.match.setup import create_matches, generate_match_seeds
from offline_sim.parallel.executors import open_local_executor
from offline_sim.rollout import play_matches
from offline_sim.training.domain_randomization import set_mechanism
from strategy.policy_io import load_policy


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("policy", nargs="?", default="spl")
    parser.add_argument("--against", default="objective")
    parser.add_argument("--matches", type=int, default=400, help="per cell")
    parser.add_argument("--seed", type=int, default=31415)
    arguments = parser.parse_args()
    policy = load_policy(arguments.policy)
    profile = policy.profile
    agents = build_policy_agent(policy, profile), build_baseline_agent(arguments.against, profile)
    seeds = generate_match_seeds(arguments.seed, "sensitivity", 0, arguments.matches)
    mechanisms = TEAM_MECHANISMS | WORLD_MECHANISMS

    def format_cell(name: str, value: float) -> str:
        matches, mechanism = create_matches(profile, seeds), mechanisms[name]
        set_mechanism(
            matches["teams" if name in TEAM_MECHANISMS else "world"], name, mechanism, value
        )
        ratio, (low, high) = compute_ratio_interval(np.array(play_matches(matches, *agents)))
        return f"{value * mechanism.scale(profile):.3g} | {ratio:.2f} ({low:.2f}-{high:.2f})"

    def format_row(name: str) -> str:
        nominal, low, high, scale, *_ = mechanisms[name]
        cells = f"{nominal * scale(profile):.3g}", format_cell(name, low), format_cell(name, high)
        return f"| `{name}` | {' | '.join(cells)} |"

    print("| Constant | Nominal | Low | Ratio | High | Ratio |\n|---|---|---|---|---|---|")
    with open_local_executor() as executor:
        for row in executor.map(format_row, mechanisms):
            print(row, flush=True)


if __name__ == "__main__":
    main()
