"""How much online learning gains in another world, and what it costs. Ratios are of greedy play.

    python benchmarks/learning.py world [--world combined] [--stops 500 5000]
    python benchmarks/learning.py world --world robosoc2d --policy START --against centre \\
        --heuristic centre --stops 2000 --tests 300
    python benchmarks/learning.py speed
    python benchmarks/learning.py train --against STRATEGY

`world` feeds a `tilekick.Learner` only the keys of `decide`. `speed` needs Linux.
"""

import argparse
import statistics
import sys
import tempfile
import time
from collections import deque
from contextlib import ExitStack
from functools import partial
from pathlib import Path

import tilekick
from offline_sim.agents.loading import load_agent
from offline_sim.agents.registry import OPPONENTS
from offline_sim.evaluation.evaluator import plan_worlds
from offline_sim.match.setup import generate_match_seeds
from offline_sim.streaming.controller_process import start_controller_process

SPEED_ROUNDS, SPEED_MATCHES = 6, 24


def format_score(policy, opponent, world, arguments):
    (score,) = tilekick.evaluate(
        policy, opponent, matches=arguments.tests, worlds=world, seed=arguments.seed, cores=1
    ).scores
    text = "difference {:.2f} to {:.2f}".format(*score.difference_interval)
    if score.ratio is None:
        return text
    return "{:.2f} ({:.2f}-{:.2f}), {}".format(score.ratio, *score.ratio_interval, text)


def measure_world(start, arguments):
    (world,) = plan_worlds([arguments.world], arguments.tests)
    profile, opponent = start.profile, arguments.against
    format_policy_score = partial(
        format_score, opponent=opponent, world=world.name, arguments=arguments
    )
    print(f"start: {format_policy_score(start)}", flush=True)
    learner = tilekick.Learner(start, heuristic=arguments.heuristic, seed=arguments.seed)
    agents = load_agent(learner, profile), load_agent(opponent, profile, is_away=True)
    seeds = generate_match_seeds(arguments.seed, "learn", 0, max(arguments.stops))
    for index in range(len(seeds)):
        (goals,) = world.play_matches(profile, *agents, seeds[index : index + 1])
        learner.end_match(goals)
        if index + 1 in arguments.stops:
            print(learner.report.format_progress(), learner.report.format_verdict(), sep="\n  ")
            score = format_policy_score(learner.policy)
            print(f"  on fresh seeds: {score}", flush=True)
            if not learner.report.is_accepted:
                score = format_policy_score(learner.core.build_learned_policy())
                print(f"  the refused weights: {score}", flush=True)


def get_cpu_seconds(pid):
    """Return the CPU time of this process and the controller, which take turns."""
    statistics_paths = Path(f"/proc/{pid}/task").glob("*/schedstat")
    nanoseconds = sum(int(path.read_text().split()[0]) for path in statistics_paths)
    return nanoseconds / 1e9 + time.process_time()


def measure_speed(start, arguments):
    requests = deque()

    def record_request(request):
        requests.append(request)
        return tilekick.decide(start, request)

    tilekick.evaluate(
        record_request, "objective", matches=SPEED_MATCHES, profile=start.profile, worlds="nominal"
    )
    count, rates = len(requests) // SPEED_ROUNDS, {"serve": [], "learn": []}
    with ExitStack() as stack:
        out = Path(stack.enter_context(tempfile.TemporaryDirectory()), "speed.policy")
        controllers = {}
        for name, flags in (("serve", ()), ("learn", ("--out", out))):
            launcher = sys.executable, "-m", "tilekick", name
            endpoint, process = stack.enter_context(
                start_controller_process("--policy", arguments.policy, *flags, launcher=launcher)
            )
            controllers[name] = stack.enter_context(tilekick.Client(endpoint)), process.pid
        for _ in range(SPEED_ROUNDS):
            batch = [requests.popleft() for _ in range(count)]
            for name, (client, pid) in controllers.items():
                started = get_cpu_seconds(pid)
                for request in batch:
                    client.decide(request, 60)
                rates[name].append(count / (get_cpu_seconds(pid) - started))
    ratios = [learn / serve for serve, learn in zip(*rates.values(), strict=True)]
    for name, values in rates.items():
        print(f"{name}: {statistics.median(values):,.0f} decisions per CPU-second")
    print(f"learn / serve: {statistics.median(ratios):.2f} ({min(ratios):.2f}-{max(ratios):.2f})")


def measure_training(start, arguments):
    trained = tilekick.train(
        start=start, against=arguments.against, matches=max(arguments.stops), seed=arguments.seed
    )
    for opponent in dict.fromkeys((arguments.against, *OPPONENTS)):
        before, after = (
            format_score(policy, opponent, "nominal", arguments) for policy in (start, trained)
        )
        print(f"{opponent}: {before} before, {after} after", flush=True)


def main():
    modes = {"world": measure_world, "speed": measure_speed, "train": measure_training}
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("mode", choices=modes)
    parser.add_argument("--policy", default="spl")
    parser.add_argument("--negate", action="store_true", help="make the start a bad policy")
    parser.add_argument("--world", default="combined")
    parser.add_argument("--against", default="objective")
    parser.add_argument("--heuristic")
    parser.add_argument("--stops", type=int, nargs="+", default=[500, 5000], help="match counts")
    parser.add_argument("--tests", type=int, default=1000, help="matches per ratio")
    parser.add_argument("--seed", type=int, default=2027)
    arguments = parser.parse_args()
    start = tilekick.load_policy(arguments.policy)
    if arguments.negate:
        start = tilekick.Policy(start.config, -start.weights)
    modes[arguments.mode](start, arguments)


if __name__ == "__main__":
    main()
