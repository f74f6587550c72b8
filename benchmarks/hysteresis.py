"""How steady a streamed plan is under noise, and how quickly it yields to an opponent.

    python benchmarks/hysteresis.py SITUATIONS.jsonl [--policy POLICY] [--repeats N] [--seed S]

Each situation is streamed at 30 Hz on simulated time, with fresh noise on every position.
"""

import argparse
import cmath
import json
import math
from pathlib import Path

import numpy as np
from scipy.stats import binomtest

from bridge.control.planner import KickPlanner
from bridge.messages import Game, Localization
from strategy.policy_io import compute_policy_id, load_policy

RATE_HZ = 30
POSITION_SD_M, HEADING_SD = 0.05, 0.03


class NoisyStream:
    def __init__(self, policy, situation, random):
        self.planner, self.situation, self.random = KickPlanner(policy, 0), situation, random
        self.frame = 0

    def send_frame(self, extra_opponents=()):
        """Stream one noisy frame, and return its decision."""
        self.frame += 1
        now, still = self.frame / RATE_HZ, self.situation

        def perturb_points(points):
            points = np.reshape(points, (-1, 2))
            return self.random.normal(points, POSITION_SD_M).tolist()

        self.planner.handle_game(Game(playing=True), now)
        localization = {
            "t": now,
            "pose": [
                *perturb_points(still["pose"][:2])[0],
                self.random.normal(still["pose"][2], HEADING_SD),
            ],
            "ball": perturb_points(still["ball"])[0],
            "teammates": perturb_points(still["teammates"]),
            "opponents": perturb_points([*still["opponents"], *extra_opponents]),
        }
        return self.planner.handle_localization(Localization(**localization), now)


def count_frames_until_change(stream, max_frames):
    first = stream.send_frame().get("id")
    return next(
        (frame for frame in range(1, max_frames) if stream.send_frame().get("id") != first),
        max_frames,
    )


def has_greedy_choice_changed(stream):
    choices = []
    for _ in range(RATE_HZ):
        stream.planner.plan = None
        choices.append(stream.send_frame())
    first = choices[0]
    return any(
        item["kick"] != first["kick"] or abs(item["direction"] - first["direction"]) > 0.1
        for item in choices
    )


def yields_to_opponent(stream):
    """Put an opponent on the ball's path, and say whether the kick or aim changes within 0.3 s."""
    for _ in range(RATE_HZ // 2):
        plan = stream.send_frame()
    ball = complex(*stream.situation["ball"])
    along = min(stream.random.uniform(0.4, 1.0), 0.8 * math.dist(plan["ball"], plan["target"]))
    position = ball + cmath.rect(along, plan["direction"])
    later = (stream.send_frame([[position.real, position.imag]]) for _ in range(int(0.3 * RATE_HZ)))
    return any(
        (item["kick"], item["direction"]) != (plan["kick"], plan["direction"]) for item in later
    )


def print_rate(label, outcomes):
    low, high = binomtest(sum(outcomes), len(outcomes)).proportion_ci(method="wilson")
    print(f"{label}: {np.mean(outcomes):.1%} ({low:.1%} to {high:.1%}) of {len(outcomes):,}")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("situations", type=Path)
    parser.add_argument("--policy", default="spl")
    parser.add_argument("--repeats", type=int, default=3)
    parser.add_argument("--seed", type=int, default=2027)
    arguments = parser.parse_args()
    policy, random = load_policy(arguments.policy), np.random.default_rng(arguments.seed)
    situations = [json.loads(line) for line in arguments.situations.read_text().splitlines()]

    def create_streams(repeats=arguments.repeats):
        return (NoisyStream(policy, situation, random) for situation in situations * repeats)

    print(compute_policy_id(policy))
    print_rate(
        "The greedy choice changes within 1 s",
        [has_greedy_choice_changed(item) for item in create_streams(1)],
    )
    lasted = [count_frames_until_change(stream, 3 * RATE_HZ + 1) for stream in create_streams()]
    print_rate("The plan changes within 1 s", [frames <= RATE_HZ for frames in lasted])
    print_rate("The plan changes within 3 s", [frames <= 3 * RATE_HZ for frames in lasted])
    print_rate(
        "It yields to an opponent within 0.3 s",
        [yields_to_opponent(item) for item in create_streams()],
    )


if __name__ == "__main__":
    main()
