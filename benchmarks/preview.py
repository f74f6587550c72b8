"""How much sooner a striker kicks when it follows `preview` during its approach.

    python benchmarks/preview.py [--policy POLICY] [--possession M] [--delay S] [--trials N]

Each trial is streamed twice from one state: a still ball, our robots at random 1.5 m or more from
it, and no opponent but the keeper. Without the preview, the striker walks straight at the ball.
Falls and sensor noise are off, because their variance would hide the difference.
"""

import argparse
import cmath
from dataclasses import replace

import numpy as np
from scipy import stats

from offline_sim.match.live import NEVER, Match
from offline_sim.match.state import AWAY, NO_INDEX, OPEN_PLAY, REMOVED
from offline_sim.streaming.network import Network
from offline_sim.streaming.team import StreamedTeam
from offline_sim.streaming.transports import InProcessTransport
from strategy.policy import Policy
from strategy.policy_io import compute_policy_id, load_policy
from strategy.profile import Noise

MIN_DISTANCE_M = 1.5
MAX_SECONDS = 60


def create_trial(profile, seed):
    match, random = Match(profile, seed), np.random.default_rng(seed)
    state, players = match.state, profile.team.players
    half_field = 0.45 * np.array([profile.field.length_m, profile.field.width_m])
    state["ball"] = state["progress_ball"] = complex(*random.uniform(-half_field, half_field))
    state["restart"], state["restart_team"] = OPEN_PLAY, NO_INDEX
    state["teams"]["restriction"], state["teams"]["striker"] = 0, NO_INDEX
    state["behavior_update_at"] = match.step
    for index in range(profile.team.keeper, players):
        body, opponent = state["bodies"][index], state["bodies"][players + index]
        body["position"] = state["ball"]
        while abs(body["position"] - state["ball"]) < MIN_DISTANCE_M:
            body["position"] = complex(*random.uniform(-half_field, half_field))
        body["facing"] = cmath.rect(1, random.uniform(-np.pi, np.pi))
        opponent["state"], opponent["busy_until"], opponent["position"] = REMOVED, NEVER, 50j
    match.enable_streaming(AWAY)
    return match


def measure_time_to_kick(policy, seed, network, follows_preview):
    match = create_trial(policy.profile, seed)
    team = StreamedTeam(match, InProcessTransport(policy), network, seed)
    team.follows_preview = follows_preview
    while not team.kicks and match.seconds < MAX_SECONDS:
        team.exchange_messages()
        match.advance(match.step + 1)
    return match.seconds


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--policy", default="spl")
    parser.add_argument("--possession", type=float, help="metres; default: the profile's")
    parser.add_argument("--delay", type=float, default=0.0, help="seconds, each way")
    parser.add_argument("--trials", type=int, default=400)
    parser.add_argument("--seed", type=int, default=2027)
    arguments = parser.parse_args()
    trained, network = load_policy(arguments.policy), Network(arguments.delay)
    profile = trained.profile
    profile = replace(
        profile,
        noise=Noise(0, 0, 0, 0),
        walk=replace(profile.walk, falls_per_m=0),
        team=replace(profile.team, possession_m=arguments.possession or profile.team.possession_m),
    )
    policy = Policy(replace(trained.config, profile=profile), trained.weights)
    seeds = range(arguments.seed, arguments.seed + arguments.trials)
    straight, curved = (
        np.array([measure_time_to_kick(policy, seed, network, follows_preview) for seed in seeds])
        for follows_preview in (False, True)
    )
    low, high = stats.ttest_rel(straight, curved).confidence_interval()
    print(
        f"{compute_policy_id(trained)}: {straight.mean():.2f} s to the kick without the preview "
        f"and {curved.mean():.2f} s with it; {np.mean(straight - curved):.2f} s saved "
        f"({low:.2f} to {high:.2f}) "
        f"in {len(seeds)} pairs; "
        f"sooner in {np.sum(curved < straight)}, later in {np.sum(curved > straight)}"
    )


if __name__ == "__main__":
    main()
