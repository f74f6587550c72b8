"""How `profile`, `calibrate`, `explain`, `replay` and the match page scale with their input.

    python benchmarks/visualization.py

Times are of whole commands, in seconds of CPU. The crowded game has seven a side and twenty kicks.
"""

import os
import shutil
import subprocess
import sys
import tempfile
import time
from contextlib import chdir
from pathlib import Path

from log_calibration import log_match
from profiles import PROFILES

from strategy.profile_io import load_profile

SAMPLE = Path(__file__).parents[1] / "examples" / "kicks.csv"


def measure_cpu_seconds(*arguments):
    before = sum(os.times()[2:4])
    subprocess.run([sys.executable, *arguments], check=True, capture_output=True)
    return sum(os.times()[2:4]) - before


def measure_command(command):
    return measure_cpu_seconds("-m", "tilekick", *command.split())


def print_scaling_row(title, command, usual, large):
    first, second = (measure_command(command.format(each)) for each in (usual, large))
    print(f"| {title} | {first:.1f} s | {second:.1f} s | {second / first:.1f} |", flush=True)


def print_replay_speedup(directory):
    """Compare elapsed times, which mean something only on an idle machine."""
    seconds = []
    for cores in (1, os.process_cpu_count()):
        start_time = time.perf_counter()
        measure_command(f"replay {directory} --cores {cores}")
        seconds.append(time.perf_counter() - start_time)
    print(f"replay on {cores} cores is {seconds[0] / seconds[1]:.1f} times as fast as on one")


def main():
    title, header, *rows = SAMPLE.read_text().splitlines(keepends=True)
    # One failed kick, repeated 1,000 times without its unit, would look like an error of unit.
    rows = [row.replace(",1,0\n", ",1 cm,0 cm\n") for row in rows]
    for copies in (1, 10, 1000):
        Path(f"{copies}.csv").write_text("".join([title, header, *rows * copies]))
    Path("crowded.toml").write_text("[team]\nplayers = 7\n" + PROFILES["twenty"])
    measure_command("train --profile crowded.toml --matches 300 --out crowded")

    import_seconds = measure_cpu_seconds("-c", "import matplotlib.figure")
    print(f"Importing NumPy and Matplotlib: {import_seconds:.1f} s\n")
    print("| Command | Usual | Large | Ratio |")
    print_scaling_row(
        "play --page; crowded", "play --policy {0} --page {0}.html --log {0}-0", "spl", "crowded"
    )
    # `calibrate` would leave out the kicks of `play`.
    log_match(load_profile(), 0, 0, Path("spl-1"))
    for robot in range(10):
        shutil.copytree("spl-1", f"spl-10/{robot}")
    print_scaling_row("profile; crowded", "profile {}", "spl", "crowded.toml")
    print_scaling_row("calibrate, 140 rows; 1,400", "calibrate {0}.csv --out {0}.toml", 1, 10)
    print_scaling_row("calibrate, 140 rows; 140,000", "calibrate {0}.csv --out {0}.toml", 1, 1000)
    print_scaling_row(
        "calibrate, 10 minutes' log; 100", "calibrate {0} --out {0}.toml", "spl-1", "spl-10"
    )
    print_scaling_row("explain, 10 minutes' log; 100", "explain {}", "spl-1", "spl-10")
    for kind in ("", " --map", " --vary x"):
        print_scaling_row(
            f"explain{kind}; crowded", "explain --ball 1 1 --policy {}" + kind, "spl", "crowded"
        )
    for name in ("spl", "crowded"):
        print(f"A ten-minute page, {name}: {Path(f'{name}.html').stat().st_size / 1e6:.2f} MB")
    print_replay_speedup("spl-10")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as directory, chdir(directory):
        main()
