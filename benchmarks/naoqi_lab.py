"""The game of `tilekick virtual-nao`, many times: how often it scores, and what it costs.

    python -m benchmarks.naoqi_lab [--times 30] [--speed 15] [--jobs 3]

Each game has its own seed, and the ball anywhere within 1.3 m of the centre along the field and
0.6 m across. It ends when the ball leaves the field or the robot halts.
"""

import argparse
import math
import random
import statistics
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from typing import Any

from scipy.stats import binomtest

from tilekick.nao.lab_game import GameSetup, play_lab_game

FIRST_SEED = 1000  # Tests use low ones.


def play_game(speed: float, seed: int) -> dict[str, Any]:
    rng = random.Random(seed)
    ball = start = GameSetup().start[:2]
    while math.dist(ball, start) < 0.3:
        ball = rng.uniform(-1.3, 1.3), rng.uniform(-0.6, 0.6)
    result = play_lab_game(GameSetup(ball=ball, speed=speed, seed=seed))
    return result.build_summary() | {"reflex": len(result.get_events("move_failed")), "seed": seed}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--times", type=int, default=30)
    parser.add_argument("--speed", type=float, default=15, help="1 is real time")
    parser.add_argument("--jobs", type=int, default=3)
    parser.add_argument("--seed", type=int, default=FIRST_SEED)
    arguments = parser.parse_args()
    seeds = range(arguments.seed, arguments.seed + arguments.times)
    with ThreadPoolExecutor(arguments.jobs) as pool:
        games = list(pool.map(partial(play_game, arguments.speed), seeds))

    endings = Counter(game["ending"] for game in games)
    low, high = binomtest(endings["goal"], len(games)).proportion_ci(method="wilson")
    print(f"Scored in {endings['goal']} of {len(games)} (95 %: {low:.0%} to {high:.0%})")
    for game in games:
        if game["ending"] != "goal":
            print(f"Seed {game['seed']}: {game['ending']}")
    for name in ("kicks", "moves"):
        print(f"Median {name}: {statistics.median(game[name] for game in games):.0f}")
    print(f"Games in which NAOqi ended a move early: {sum(game['reflex'] > 0 for game in games)}")
    print(f"Maximum resident memory: {max(game['memory_mb'] for game in games)} MB")
    print(f"Forbidden calls: {sum(len(game['violations']) for game in games)}")


if __name__ == "__main__":
    main()
