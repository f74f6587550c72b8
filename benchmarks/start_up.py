"""How long `tilekick --help` takes, and `train` before its first match, cold and warm."""

import os
import subprocess
import sys
import sysconfig
import tempfile
import time
from pathlib import Path

import numpy as np

from offline_sim.evaluation.statistics import compute_mean_and_margin

TILEKICK = Path(sysconfig.get_path("scripts"), "tilekick")
# Ends once the first round of matches has been played and learned from.
FIRST_ROUND = """
import os, tilekick.api.train
from contextlib import nullcontext
tilekick.api.train.show_progress_bar = lambda *_: nullcontext(lambda _: os._exit(0))
tilekick.train(show_progress=True)
"""


def measure_seconds(*command: str | Path, **variables: str) -> float:
    started = time.perf_counter()
    subprocess.run(command, check=True, capture_output=True, env=os.environ | variables)
    return time.perf_counter() - started


def measure_first_round(cache: str) -> tuple[float, float]:
    """Return the elapsed seconds and the CPU seconds."""
    start_cpu = sum(os.times()[2:4])
    elapsed = measure_seconds(sys.executable, "-c", FIRST_ROUND, XDG_CACHE_HOME=cache)
    return elapsed, sum(os.times()[2:4]) - start_cpu


def main() -> None:
    ratios = [
        measure_seconds(TILEKICK, "--help") / measure_seconds(sys.executable, "-c", "pass")
        for _ in range(40)
    ]
    print(
        "--help: {:.2f} ± {:.2f} times a bare Python".format(
            *compute_mean_and_margin(np.array(ratios))
        )
    )
    with tempfile.TemporaryDirectory() as cache:
        elapsed, cpu = np.transpose([measure_first_round(cache) for _ in range(9)])
    print(f"train, the first time: {elapsed[0]:.1f} s")
    print("train, from then on: {:.2f} ± {:.2f} s".format(*compute_mean_and_margin(elapsed[1:])))
    print(f"The first compilation: {cpu[0] - cpu[1:].mean():.1f} CPU-seconds")


if __name__ == "__main__":
    main()
