"""Whether logged matches give the true parameters of a held-out world, and a stronger policy there.

    python benchmarks/log_calibration.py [--logs N] [--matches N] [--tests N] [--fit-only]

The shipped policy plays `--logs` matches through the controller in the world `footsteps`, whose
walk, carpet, kicks and opponents all differ from `spl`. `calibrate` reads only those logs. One
policy is then trained on the fitted profile and one on `spl`, alike, and both play in that world.
"""

import argparse
import dataclasses
import re
import tempfile
from pathlib import Path

from calibration import print_comparison
from profiles import add_options, train_policy

from bridge.log.writer import attach_log_writer
from offline_sim.agents.loading import load_agent
from offline_sim.calibration.report import get_profile_value
from offline_sim.held_out.registry import HELD_OUT_WORLDS
from offline_sim.match.live import Match
from offline_sim.match.setup import generate_match_seeds
from offline_sim.streaming.runner import play_streamed
from offline_sim.streaming.transports import InProcessTransport
from strategy.policy_io import load_policy
from strategy.profile import Ball, Opponent, Walk, scale_kick
from strategy.profile_io import load_profile
from tilekick.cli import main as run_tilekick

WORLD = next(world for world in HELD_OUT_WORLDS if world.name == "footsteps")
RANGE_SCALE, PULL_DEG = 0.7, 12
MEASURED_LINE = re.compile(r"(\w+) = (\S+)  # Measured .*95 %: (\S+) to (\S+)\.")


def build_true_profile():
    spl = load_profile("spl")
    kicks = {
        name: dataclasses.replace(
            scale_kick(kick, RANGE_SCALE), direction_deg=kick.direction_deg + PULL_DEG
        )
        for name, kick in spl.kicks.items()
    }
    return dataclasses.replace(
        spl,
        name="true",
        kicks=kicks,
        ball=Ball(deceleration_m_s2=0.42),
        # This world's robots do not slow down near the ball, whatever the profile says.
        walk=Walk(0.21, 0.15, 0.12, turn_deg_s=85, orbit_deg_s=40, near_ball_pace=1.0),
        opponent=Opponent(speed_m_s=0.24, kick_range_scale=1.2, reaction_delay_seconds=1.2),
    )


def log_match(true_profile, seed, index, directory):
    records = WORLD.create_matches(true_profile, generate_match_seeds(seed, "logs", index, 1))
    match = Match(true_profile, records=records, advance=WORLD.get_advance_function(records[0]))
    transport = InProcessTransport(load_policy("spl"))
    writer = attach_log_writer(transport.router, directory / str(index), 10**9)
    play_streamed(match, transport, load_agent("objective", true_profile, is_away=True))
    writer.close(60)


def print_coverage(true_profile, profile_text):
    """Compare the truth with the intervals that `calibrate` wrote as comments."""
    print("\n| Key | True | Fitted | 95 % interval | Covered |")
    table_name, results = "", []
    for line in profile_text.splitlines():
        if line.startswith("["):
            table_name = line.strip("[]")
        elif match := MEASURED_LINE.fullmatch(line):
            key, value, low, high = f"{table_name}.{match[1]}", *map(float, match.groups()[1:])
            true = get_profile_value(true_profile, key)
            results.append(low <= true <= high)
            print(f"| {key} | {true:.3g} | {value:g} | {low:g} to {high:g} | {results[-1]} |")
    print(f"{sum(results)} of {len(results)} intervals cover the truth.", flush=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--logs", type=int, default=20, help="matches to log")
    parser.add_argument("--fit-only", action="store_true", help="train no policy")
    add_options(parser)
    arguments, true_profile = parser.parse_args(), build_true_profile()
    with tempfile.TemporaryDirectory() as name:
        directory, output_path = Path(name, "logs"), Path(name, "fitted.toml")
        for index in range(arguments.logs):
            log_match(true_profile, arguments.seed, index, directory)
        if run_tilekick(["calibrate", str(directory), f"--out={output_path}", "--no-picture"]):
            raise SystemExit(1)
        print_coverage(true_profile, output_path.read_text())
        if arguments.fit_only:
            return
        fitted = train_policy(load_profile(output_path), arguments)
    unfitted = train_policy(load_profile("spl"), arguments)
    print_comparison(fitted, unfitted, true_profile, arguments, WORLD.name)


if __name__ == "__main__":
    main()
