"""How much of its goal ratio a policy keeps through the streamed protocol on a poor network.

    python benchmarks/streamed_play.py [--matches N] [--delay S] [--drop SHARE] [--sockets]

By default the controller's pure step runs on the match's clock. With --sockets, each match has a
controller process, as in `tilekick play`. The in-process ratio comes from ten times the matches.
"""

import argparse
import math
from concurrent.futures import ProcessPoolExecutor
from functools import cache, partial

import numpy as np

from bridge.client import Client
from offline_sim.agents.loading import load_agent
from offline_sim.evaluation.match_runner import MatchBatch, play_batch
from offline_sim.evaluation.statistics import compute_ratio_interval
from offline_sim.match.live import Match
from offline_sim.match.setup import create_matches, generate_match_seeds
from offline_sim.streaming.controller_process import start_controller_process
from offline_sim.streaming.network import Network
from offline_sim.streaming.runner import play_streamed
from offline_sim.streaming.transports import InProcessTransport, ZmqTransport
from strategy.policy_io import compute_policy_id, load_policy

REPORT_EVERY = 50


@cache
def load_teams(policy_name, opponent_name):
    policy = load_policy(policy_name)
    return policy, load_agent(opponent_name, policy.profile)


def play_streamed_match(arguments, seed):
    policy, opponent = load_teams(arguments.policy, arguments.against)
    match = Match(policy.profile, records=create_matches(policy.profile, [seed]))
    network = Network(arguments.delay, arguments.drop)
    if not arguments.sockets:
        return play_streamed(match, InProcessTransport(policy), opponent, network, seed).match.goals
    with (
        start_controller_process("--policy", arguments.policy) as controller,
        Client(controller.endpoint, "actuation") as client,
    ):
        client.wait()
        return play_streamed(match, ZmqTransport(client), opponent, network, seed).match.goals


def summarize_goals(goals):
    ratio, (low, high) = compute_ratio_interval(goals)
    ours, theirs = goals.mean(axis=0)
    text = (
        f"{len(goals):,} matches, {ours:.2f} : {theirs:.2f}, {ratio:.2f} ({low:.2f} to {high:.2f})"
    )
    return text, ratio, math.log(high / ratio)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--policy", default="spl")
    parser.add_argument("--against", default="objective")
    parser.add_argument("--matches", type=int, default=1000)
    parser.add_argument("--delay", type=float, default=0.1, help="seconds, each way")
    parser.add_argument("--drop", type=float, default=0.1)
    parser.add_argument("--seed", type=int, default=2027)
    parser.add_argument("--cores", type=int, help="default: all")
    parser.add_argument("--sockets", action="store_true")
    arguments = parser.parse_args()
    policy, opponent = load_teams(arguments.policy, arguments.against)
    seeds = generate_match_seeds(arguments.seed, "streamed", 0, 10 * arguments.matches)
    batch = MatchBatch(policy.profile, load_agent(policy, policy.profile), opponent, seeds)
    text, direct, direct_margin = summarize_goals(play_batch(batch))
    print(
        f"{compute_policy_id(policy)} against {arguments.against}\nIn-process: {text}", flush=True
    )

    goals = []
    with ProcessPoolExecutor(arguments.cores) as workers:
        play = partial(play_streamed_match, arguments)
        for item in workers.map(play, seeds[: arguments.matches].tolist()):
            goals.append(item)
            if len(goals) % REPORT_EVERY == 0 or len(goals) == arguments.matches:
                text, streamed, margin = summarize_goals(np.array(goals))
                kept, factor = streamed / direct, math.exp(math.hypot(margin, direct_margin))
                interval = f"{kept / factor:.0%} to {kept * factor:.0%}"
                print(f"Streamed: {text}; kept {kept:.0%} ({interval})", flush=True)


if __name__ == "__main__":
    main()
