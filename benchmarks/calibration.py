"""What calibration gains, on a simulated robot whose kicks are short and pull to the left.

    python benchmarks/calibration.py [--matches N] [--tests N] [--cores N]
    python benchmarks/calibration.py --csv examples/kicks.csv

Twenty tries of each kick are measured to the centimetre and calibrated. The policy trained on them
then plays with the robot's true kicks, as does the shipped one, on the same seeds. The opponents
have the same kicks, and know them.
"""

import argparse
import cmath
import dataclasses
import math
import tempfile
from pathlib import Path

import numpy as np
from profiles import add_options, train_policy

import tilekick
from offline_sim.evaluation import tables
from offline_sim.match.ball import FAILED_KICK_RANGE
from strategy.profile_io import load_profile
from tilekick.cli import main as run_tilekick

RANGE_SCALE, PULL_DEG, FAILURE_RATE = 0.65, 15, 0.1
TRIES = 20


def build_true_profile():
    spl = load_profile("spl")
    kicks = {
        name: dataclasses.replace(
            kick,
            direction_deg=kick.direction_deg + PULL_DEG,
            range_m=RANGE_SCALE * kick.range_m,
            range_sd_m=RANGE_SCALE * kick.range_sd_m,
            failure_rate=FAILURE_RATE,
        )
        for name, kick in spl.kicks.items()
    }
    return dataclasses.replace(spl, name="true", kicks=kicks)


def write_measurements(robot, seed, path):
    rng = np.random.default_rng(seed)
    lines = ["Simulated kicks; no real robot was measured.", "kick,x (cm),y (cm)"]
    for name, kick in robot.kicks.items():
        for _ in range(TRIES):
            distance = max(rng.normal(kick.range_m, kick.range_sd_m), 0)
            if rng.random() < kick.failure_rate:
                distance = rng.uniform(0, FAILED_KICK_RANGE * kick.range_m)
            degrees = rng.normal(kick.direction_deg, kick.direction_sd_deg)
            position = cmath.rect(100 * distance, math.radians(degrees))
            lines.append(f"{name},{round(position.real)},{round(position.imag)}")
    path.write_text("\n".join(lines) + "\n")


def print_comparison(policy, reference, true_profile, arguments, world="nominal"):
    evaluation = tilekick.evaluate(
        policy,
        compare=reference,
        profile=true_profile,
        worlds=world,
        matches=arguments.tests,
        seed=arguments.seed,
        cores=arguments.cores,
    )
    tables.print_table(tables.build_score_table(evaluation.scores))
    print(tables.format_comparison(evaluation.comparison), flush=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--csv", type=Path, metavar="FILE", help="only write the measurements")
    add_options(parser)
    arguments, true_profile = parser.parse_args(), build_true_profile()
    if arguments.csv:
        write_measurements(true_profile, arguments.seed, arguments.csv)
        return
    with tempfile.TemporaryDirectory() as directory:
        sheet_path, output_path = Path(directory, "kicks.csv"), Path(directory, "calibrated.toml")
        write_measurements(true_profile, arguments.seed, sheet_path)
        if run_tilekick(["calibrate", str(sheet_path), f"--out={output_path}", "--no-picture"]):
            raise SystemExit(1)
        policy = train_policy(load_profile(output_path), arguments)
    print_comparison(policy, "spl", true_profile, arguments)


if __name__ == "__main__":
    main()
