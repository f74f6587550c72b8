"""Simulated play between the stronger opponents, beside the figures of real matches.

A second table shows a learned policy's own kick lengths against the same opponents.
"""

import argparse
import itertools
from collections.abc import Iterator, Sequence

import numpy as np

from offline_sim.agents.loading import load_agent
from offline_sim.evaluation.realism import (
    MIN_KICK_M,
    REAL_MATCH_METRICS,
    RealismMetrics,
    aggregate_metrics,
    detect_kicks,
    measure_match,
)
from offline_sim.evaluation.statistics import compute_t_quantile
from offline_sim.match.recording import record_states
from offline_sim.match.setup import create_matches, generate_match_seeds
from offline_sim.match.state import HOME
from strategy.profile import Profile
from strategy.profile_io import load_profile

GROUPS = 10  # The intervals come from how much these groups of matches differ.


def print_row(name: str, figures: Sequence[float] | np.ndarray) -> None:
    print(f"{name:22}", *(f"{figure:7.2f}" for figure in figures), flush=True)


def compute_margins(groups: Sequence[Sequence[float]]) -> np.ndarray:
    return compute_t_quantile(GROUPS - 1) * np.std(groups, axis=0, ddof=1) / GROUPS**0.5


def record_matches(
    profile: Profile, home: str, away: str, seeds: np.ndarray
) -> Iterator[np.ndarray]:
    agents = load_agent(home, profile), load_agent(away, profile, is_away=True)
    return (record_states(create_matches(profile, [seed]), *agents) for seed in seeds)


def print_match_metrics(profile: Profile, opponents: Sequence[str], seeds: np.ndarray) -> None:
    print("Columns:", ", ".join(RealismMetrics._fields))
    all_samples = []
    for home, away in itertools.combinations(opponents, 2):
        samples = list(map(measure_match, record_matches(profile, home, away, seeds)))
        print_row(f"{home} v {away}", aggregate_metrics(samples))
        all_samples += samples
    groups = [aggregate_metrics(all_samples[group::GROUPS]) for group in range(GROUPS)]
    print_row("all", aggregate_metrics(all_samples))
    print_row("± (95 %)", compute_margins(groups))
    print_row("real", REAL_MATCH_METRICS)
    print_row("all / real", np.divide(aggregate_metrics(all_samples), REAL_MATCH_METRICS))


def summarize_kick_lengths(lengths_by_match: Sequence[np.ndarray]) -> list[float]:
    lengths = np.concatenate(lengths_by_match)
    return [
        *np.percentile(lengths[lengths >= MIN_KICK_M], [10, 50, 90]),
        np.mean(lengths < MIN_KICK_M),
    ]


def print_kick_lengths(
    profile: Profile, policy: str, opponents: Sequence[str], seeds: np.ndarray
) -> None:
    matches = [
        lengths[teams == HOME]
        for opponent in opponents
        for _, lengths, teams in map(detect_kicks, record_matches(profile, policy, opponent, seeds))
    ]
    groups = [summarize_kick_lengths(matches[group::GROUPS]) for group in range(GROUPS)]
    print_row(policy, summarize_kick_lengths(matches))
    print_row("± (95 %)", compute_margins(groups))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("opponents", nargs="*", default=["objective", "rated", "targets"])
    parser.add_argument("--policies", nargs="+", default=["spl"], help="names or files")
    parser.add_argument("--profile", default="spl")
    parser.add_argument("--matches", type=int, default=200, help="per pairing")
    parser.add_argument("--seed", type=int, default=0)
    arguments = parser.parse_args()
    profile = load_profile(arguments.profile)
    seeds = generate_match_seeds(arguments.seed, "realism", 0, arguments.matches)
    print_match_metrics(profile, arguments.opponents, seeds)

    print(
        f"\nOwn kicks of {MIN_KICK_M} m or more: the 10th, 50th and 90th percentile in metres; "
        "then the fraction of all touches that are shorter."
    )
    for policy in arguments.policies:
        print_kick_lengths(profile, policy, arguments.opponents, seeds)
    real = REAL_MATCH_METRICS
    print_row("real", [real.short_kick_m, real.median_kick_m, real.long_kick_m])


if __name__ == "__main__":
    main()
