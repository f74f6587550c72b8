"""An outside library's agent: pycma evolves a linear rating of the options. `pip install cma`."""

import sys

import cma
import gymnasium
import numpy as np

from tilekick.gym import FEATURES, evaluate_agent

GENERATIONS = int(sys.argv[1]) if sys.argv[1:] else 15
POPULATION, MATCHES_PER_CANDIDATE = 16, 4


def select_actions(weights, options, masks):
    """Take each match's best allowed option. `weights` is one row, or a row per match."""
    ratings = (options @ weights[..., None].astype(np.float32))[..., 0]
    return np.where(masks, ratings, -np.inf).argmax(axis=1)


def measure_goal_differences(envs, weights, seeds):
    options, info = envs.reset(seed=seeds)
    totals, playing = np.zeros(envs.num_envs), np.ones(envs.num_envs, bool)
    while playing.any():
        options, rewards, _, truncated, info = envs.step(
            select_actions(weights, options, info["action_mask"])
        )
        totals += rewards * playing
        playing &= ~truncated
    return totals


envs = gymnasium.make_vec("tilekick.gym:Tilekick-v1", POPULATION * MATCHES_PER_CANDIDATE)
search = cma.CMAEvolutionStrategy(
    np.zeros(len(FEATURES)), 1.0, {"popsize": POPULATION, "seed": 1, "verbose": -9}
)
for generation in range(GENERATIONS):
    candidates = search.ask()
    seeds = [
        generation * MATCHES_PER_CANDIDATE + match for match in range(MATCHES_PER_CANDIDATE)
    ] * POPULATION
    results = measure_goal_differences(
        envs, np.repeat(candidates, MATCHES_PER_CANDIDATE, axis=0), seeds
    )
    search.tell(candidates, list(-results.reshape(POPULATION, -1).mean(axis=1)))
    print(f"generation {generation}: goal difference {results.mean():+.2f}")

score = evaluate_agent(
    lambda options, masks: select_actions(search.mean, options, masks), matches=100
)
low, high = score.difference_interval
print(f"against {score.against}: difference {score.difference:+.2f} ({low:+.2f} to {high:+.2f})")
