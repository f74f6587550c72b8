"""The cost of one decision in NumPy, guards included, on situations that it has never seen.

A unit is the time of `a + a` on 100 float64 values, taken between the decisions.
"""

import argparse
import time
import timeit

import numpy as np

from offline_sim.evaluation.statistics import compute_mean_and_margin
from strategy.policy import Policy
from strategy.policy_io import load_policy
from strategy.situation import Situation

BATCHES, BATCH = 40, 500


def measure_unit_seconds() -> float:
    return float(np.median(timeit.repeat("a + a", globals={"a": np.ones(100)}, number=100))) / 100


def sample_situation(policy: Policy, rng: np.random.Generator) -> Situation:
    """Every robot of both teams is seen."""
    field, players = policy.profile.field, policy.profile.team.players
    positions = rng.uniform(-0.5, 0.5, (2 * players, 2)) * [field.length_m, field.width_m]
    pose = [*(positions[0] + rng.uniform(-0.5, 0.5, 2)).tolist(), rng.uniform(-3, 3)]
    ball, *robots = positions.tolist()
    return Situation(pose, ball, robots[: players - 1], robots[players - 1 :])


def time_batch(policy: Policy, rng: np.random.Generator) -> np.ndarray:
    situations, seconds = [sample_situation(policy, rng) for _ in range(BATCH)], []
    before = measure_unit_seconds()
    for situation in situations:
        started = time.perf_counter()
        policy.decide(situation)
        seconds.append(time.perf_counter() - started)
    return np.array(seconds) / ((before + measure_unit_seconds()) / 2)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("policies", nargs="*", default=["spl", "spl7", "hsl_small", "hsl_middle"])
    for name in parser.parse_args().policies:
        policy, rng = load_policy(name), np.random.default_rng(0)
        time_batch(policy, rng)
        units = np.array([time_batch(policy, rng) for _ in range(BATCHES)])
        median, margin = compute_mean_and_margin(np.median(units, axis=1))
        print(
            f"{name}, {len(policy.get_actions().kick)} actions: median {median:.0f} ± {margin:.0f}"
            f" units of {measure_unit_seconds() * 1e6:.2f} µs;"
            f" p99 {np.percentile(units, 99) / np.median(units):.2f}x the median"
        )


if __name__ == "__main__":
    main()
