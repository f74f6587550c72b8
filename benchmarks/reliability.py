"""Compares each decision's `value` with what followed: the discounted sign of the next goal.

The matches are played greedily in the nominal world, against the training's own opponents.
"""

import argparse
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure

from offline_sim.agents.base import build_policy_agent
from offline_sim.agents.registry import build_baseline_agent
from offline_sim.match.setup import create_matches, generate_match_seeds
from offline_sim.match.state import STEP_SECONDS
from offline_sim.rollout import collect_transitions
from strategy.policy import Policy
from strategy.policy_io import load_policy
from strategy.profile import Walk

BIN_EDGES = np.linspace(-0.6, 1.0, 9)
MIN_BIN_MATCHES = 30


def play_match(policy: Policy, agents: tuple, seed: int) -> tuple[np.ndarray, np.ndarray]:
    """Return the values of the match's decisions, and their discounted returns."""
    matches = create_matches(policy.profile, [seed])
    regular_steps = int(matches["world"]["match_steps"][0])
    matches["world"]["match_steps"] *= 2  # So that the end seldom cuts off the next goal.
    transitions = collect_transitions(matches, *agents, 0.0)
    time_scale = policy.profile.walk.forward_m_s / Walk.forward_m_s
    step_discount = policy.training["settings"]["discount"] ** (STEP_SECONDS * time_scale)
    returns, next_return = np.zeros(len(transitions)), 0.0
    for index in reversed(range(len(transitions))):
        row = transitions[index]
        next_return = row["reward"] + row["has_next_state"] * next_return
        returns[index] = next_return = next_return * step_discount ** row["duration_steps"]
    kept = transitions["step"] < regular_steps
    features = np.ascontiguousarray(transitions["chosen"][kept].T)
    values = policy.coder.compute_contributions(policy.weights, features).sum(axis=0)
    return values, returns[kept]


def summarize_bin(matches: list[tuple[np.ndarray, np.ndarray]]) -> tuple[float, float, float]:
    """Return the mean value, the mean return, and its 95 % margin with matches as clusters."""
    counts = np.array([len(values) for values, _ in matches])
    totals = np.array([(values.sum(), returns.sum()) for values, returns in matches])
    value, outcome = totals.sum(axis=0) / counts.sum()
    return value, outcome, 1.96 * np.linalg.norm(totals[:, 1] - outcome * counts) / counts.sum()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("policy", nargs="?", default="spl")
    parser.add_argument("--matches", type=int, default=1600)
    parser.add_argument("--seed", type=int, default=31415)
    parser.add_argument("--out", type=Path, default=Path("reliability.png"))
    arguments = parser.parse_args()
    policy = load_policy(arguments.policy)
    agent = build_policy_agent(policy, policy.profile)
    names = policy.training["settings"]["opponents"]
    opponents = [build_baseline_agent(name, policy.profile) for name in names]
    seeds = generate_match_seeds(arguments.seed, "reliability", 0, arguments.matches)
    played = [
        play_match(policy, (agent, opponents[index % len(opponents)]), seed)
        for index, seed in enumerate(seeds)
    ]
    points = []
    for index in range(len(BIN_EDGES) + 1):
        masks = [np.digitize(values, BIN_EDGES) == index for values, _ in played]
        rows = [
            (values[mask], returns[mask])
            for (values, returns), mask in zip(played, masks, strict=True)
            if mask.any()
        ]
        if len(rows) >= MIN_BIN_MATCHES:
            points.append(summarize_bin(rows))
            print("value {:+.2f}: outcome {:+.2f} ± {:.2f}".format(*points[-1]))

    figure = Figure(figsize=(4.6, 4.2), layout="constrained")
    axes = figure.subplots()
    diagonal = np.array([-0.8, 1.05])
    axes.fill_between(diagonal, diagonal - 0.1, diagonal + 0.1, color="0.88", label="Within 0.1")
    axes.errorbar(*np.transpose(points), fmt="o-", capsize=3, label=f"{arguments.policy}, 95 %")
    axes.set(xlabel="Mean value of the decision", ylabel="Mean discounted sign of the next goal")
    axes.legend()
    figure.savefig(arguments.out, dpi=100)


if __name__ == "__main__":
    main()
