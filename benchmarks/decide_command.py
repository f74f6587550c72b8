"""The CPU time of `tilekick decide` on many situations, over that of a JSON round trip of them.

    python benchmarks/decide_command.py [--count N] [--policy NAME] [--repeats N]

Both are whole processes, so start-up counts. The situations have five robots a side, and their
numbers have three decimals. A first run, which is not timed, compiles the kernel.
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np

from offline_sim.evaluation.statistics import compute_mean_and_margin

ROUND_TRIP = """
import json, sys
for line in open(sys.argv[1]):
    sys.stdout.write(json.dumps(json.loads(line)) + "\\n")
"""


def write_situations(path, count):
    rng = np.random.default_rng(0)
    points = rng.uniform((-4.4, -2.9), (4.4, 2.9), (count, 10, 2)).round(3)
    poses = np.c_[rng.normal(points[:, 0], 0.3), rng.uniform(-3, 3, count)].round(3)
    with path.open("w") as file:
        for pose, (ball, *robots) in zip(poses.tolist(), points.tolist(), strict=True):
            fields = {"pose": pose, "ball": ball, "teammates": robots[:4], "opponents": robots[4:]}
            print(json.dumps(fields), file=file)


def measure_cpu_seconds(*arguments):
    before = os.times()
    subprocess.run([sys.executable, *arguments], check=True, capture_output=True)
    after = os.times()
    return sum(after[2:4]) - sum(before[2:4])


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--count", type=int, default=100_000)
    parser.add_argument("--policy", default="spl")
    parser.add_argument("--repeats", type=int, default=4)
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as directory:
        write_situations(path := Path(directory, "situations.jsonl"), arguments.count)
        command = "-m", "tilekick", "decide", path, "--policy", arguments.policy
        measure_cpu_seconds(*command)
        decide_s, round_trip_s = np.transpose(
            [
                (measure_cpu_seconds(*command), measure_cpu_seconds("-c", ROUND_TRIP, path))
                for _ in range(arguments.repeats)
            ]
        )
    print(f"decide: {decide_s.mean():.2f} s; JSON round trip: {round_trip_s.mean():.2f} s")
    print("ratio: {:.2f} ± {:.2f}".format(*compute_mean_and_margin(decide_s / round_trip_s)))


if __name__ == "__main__":
    main()
