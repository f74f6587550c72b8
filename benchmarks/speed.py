"""Simulated matches against `robosoc2d`'s, which only plays: five a side, ten minutes each.

The two are timed by turns, and the interval comes from the turns' ratios. It needs Linux.
"""

import argparse
import os
import time
from collections.abc import Callable

import numpy as np
import robosoc2d

import tilekick
from offline_sim.evaluation.statistics import compute_mean_and_margin

PEER_MATCHES = 20
CORES = sorted(os.sched_getaffinity(0))


def time_per_match(matches: int, work: Callable[[], object]) -> float:
    started = time.perf_counter()
    work()
    return (time.perf_counter() - started) / matches


def play_peer() -> None:
    for _ in range(PEER_MATCHES):
        simulator = robosoc2d.build_simpleplayer_simulator([], 5, [], 5)
        robosoc2d.simulator_play_game(simulator)
        robosoc2d.simulator_delete(simulator)


def time_beside_peer(matches: int, work: Callable[[], object]) -> tuple[float, float]:
    """Return the seconds per match of the peer, timed before and after, and of the work."""
    before, ours = time_per_match(PEER_MATCHES, play_peer), time_per_match(matches, work)
    return (before + time_per_match(PEER_MATCHES, play_peer)) / 2, ours


def run_round(seed: int, training: int) -> list[float]:
    def play_simple() -> None:
        tilekick.evaluate("shoot", "random", matches=1000, seed=seed, cores=1, worlds="nominal")

    def prepare_training(cores: int) -> Callable[[], object]:
        # Learning has a thread of its own, which must not have a core of its own.
        os.sched_setaffinity(0, CORES[:cores])
        return lambda: tilekick.train(matches=training, seed=seed, cores=cores)

    two_cores = time_per_match(training, prepare_training(2))
    return [
        *time_beside_peer(training, prepare_training(1)),
        *time_beside_peer(1000, play_simple),
        two_cores,
    ]


def print_ratio(name: str, slower: np.ndarray, faster: np.ndarray) -> None:
    ratio, margin = compute_mean_and_margin(slower / faster)
    print(f"{name}: {1000 * faster.mean():.2f} ms, {ratio:.2f} ± {margin:.2f} times as fast")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--turns", type=int, default=6)
    parser.add_argument("--matches", type=int, default=6000, help="of each whole training")
    arguments = parser.parse_args()
    tilekick.train(matches=10)
    turns = [run_round(seed, arguments.matches) for seed in range(arguments.turns)]
    peer, one_core, later_peer, simple, two_cores = np.transpose(turns)
    print(f"robosoc2d: {1000 * peer.mean():.1f} ms a match")
    print_ratio("shoot v random, against it", later_peer, simple)
    print_ratio("Training on one core, against it", peer, one_core)
    print_ratio("Training on two cores, against one", one_core, two_cores)


if __name__ == "__main__":
    main()
