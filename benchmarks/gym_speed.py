"""Matches per second through the Gymnasium forms, relative to the simulator's own, on one core.

The simulator plays the built-in policy. The environments replay that policy's recorded actions, so
both play the same kind of match and no agent's time is counted.
"""

import dataclasses
import time

import gymnasium
import numpy as np

from offline_sim.agents.base import build_policy_agent
from offline_sim.agents.registry import build_baseline_agent
from offline_sim.gym import specification
from offline_sim.match.setup import create_matches, generate_match_seeds
from offline_sim.rollout import play_matches
from strategy.policy import Policy
from strategy.policy_io import load_policy
from strategy.situation import Situation

ENV_ID = "tilekick.gym:Tilekick-v1"
MATCHES, ROUNDS = 16, 3  # The matches are repeated to fill larger vectors.


def record_actions(policy: Policy, opponent: str) -> list[list[int]]:
    config = dataclasses.replace(policy.config, directions_deg=specification.DIRECTIONS_DEG)
    policy, env, matches = (
        Policy(config, policy.weights),
        gymnasium.make(ENV_ID, opponent=opponent),
        [],
    )
    for seed in range(MATCHES):
        env.reset(seed=seed)
        actions, is_done = [], False
        while not is_done:
            actions.append(
                policy.evaluate_actions(Situation(**env.unwrapped.situation())).best_index
            )
            is_done = env.step(actions[-1])[3]
        matches.append(actions)
    return matches


def create_simulator_run(policy: Policy, opponent: str):
    agents = (
        build_policy_agent(policy, policy.profile),
        build_baseline_agent(opponent, policy.profile),
    )

    def run_workload() -> float:
        return len(
            play_matches(
                create_matches(policy.profile, generate_match_seeds(0, "speed", 0, 64)), *agents
            )
        )

    return run_workload


def create_vector_run(actions: list[list[int]], count: int, **settings):
    envs, seeds = gymnasium.make_vec(ENV_ID, count, **settings), [n % MATCHES for n in range(count)]
    table = np.array([actions[seed][: min(map(len, actions))] for seed in seeds]).T.copy()

    def run_workload() -> float:
        envs.reset(seed=seeds)
        for row in table:
            info = envs.step(row)[4]
        return info["clock"].sum() / envs.unwrapped.profile.rules.match_seconds

    return run_workload


def create_single_run(actions: list[list[int]], **settings):
    env = gymnasium.make(ENV_ID, **settings)

    def run_workload() -> float:
        for seed, match in enumerate(actions):
            env.reset(seed=seed)
            for action in match:
                env.step(action)
        return len(actions)

    return run_workload


def main() -> None:
    policy = load_policy()
    for opponent in ("shoot", specification.OPPONENT):
        actions = record_actions(policy, opponent)
        forms = {
            "simulator": create_simulator_run(policy, opponent),
            "single": create_single_run(actions, opponent=opponent),
        }
        for count in (16, 64, 256):
            forms[f"vector of {count}"] = create_vector_run(actions, count, opponent=opponent)
        forms["vector of 64, raw"] = create_vector_run(
            actions, 64, opponent=opponent, observation="raw"
        )
        speeds = {name: [] for name in forms}
        for _ in range(ROUNDS):
            for name, run_workload in forms.items():
                start_time = time.process_time()
                speeds[name].append(run_workload() / (time.process_time() - start_time))
        steps = np.mean([len(match) for match in actions])
        print(f"Against {opponent}, {steps:.0f} steps a match; medians of {ROUNDS} rounds:")
        for name, speed in speeds.items():
            fraction = np.median(np.divide(speed, speeds["simulator"]))
            print(f"  {name:20} {np.median(speed):5.0f} matches/s  {fraction:.2f}")


if __name__ == "__main__":
    main()
