"""Each fault, many times, at a random moment of a virtual NAO's walk and kick.

    python -m benchmarks.naoqi_faults [--times 100] [--jobs 4] [FAULT...] 2> robots.txt

"Sent after" counts trials in which the actuator sent a motion after the fault had shown in the
controller's stream or status. "In flight" counts motions that reached NAOqi after the fault itself,
with their longest delay. More jobs than cores overload the machine.
"""

import argparse
import os
import random
import tempfile
from collections import Counter
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from pathlib import Path

from strategy.support.errors import UserError
from tests.hil.faults import FAULTS, GameControllerHarness, TrialResult, run_trial
from tests.hil.harness import SHIFT, SWING, WALK

MAX_DELAY_S = 1.4  # From the start of play until after the kick, at the harness's speed.
HEADER = """\
| Fault | Trials (walking, kicking) | Sent after | In flight \
| Double kicks | Forbidden calls | Crashes | Failed to end safely |
|---|---|---|---|---|---|---|---|"""


def run_trials(trial_count: int, fault: str) -> str:
    """Return the fault's row of the table."""
    rng, results, failure_count = random.Random(fault), list[TrialResult](), 0
    with tempfile.TemporaryDirectory() as directory:
        while len(results) + failure_count < trial_count:
            with GameControllerHarness(Path(directory)) as harness:
                for index in range(len(results) + failure_count, trial_count):
                    # Random delays find the gaps between motions; the other trials wait for one.
                    task = (WALK, SHIFT, SWING)[index % 3]
                    moment = rng.uniform(0, MAX_DELAY_S) if index % 2 else task
                    try:
                        moment = WALK if fault == "refused moves" else moment
                        results.append(run_trial(harness, fault, moment))
                    except (AssertionError, UserError) as error:
                        print(f"{fault}, trial {index}: {error}", flush=True)
                        failure_count += 1
                        break
    tasks = Counter(result.task for result in results)
    delays = [delay for result in results for delay in result.late_motions]
    cells = [
        fault,
        f"{trial_count} ({tasks[WALK]}, {tasks[SHIFT] + tasks[SWING]})",
        sum(result.was_sent_after_detection for result in results),
        f"{len(delays)} ({max(delays) * 1000:.0f} ms)" if delays else 0,
        sum(result.double_kick_count for result in results),
        sum(len(result.violations) for result in results),
        sum(result.has_crashed for result in results),
        failure_count,
    ]
    return f"| {' | '.join(map(str, cells))} |"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("faults", nargs="*", default=list(FAULTS), metavar="FAULT")
    parser.add_argument("--times", type=int, default=100)
    parser.add_argument("--jobs", type=int, default=4)
    arguments = parser.parse_args()
    print(HEADER, flush=True)
    with ProcessPoolExecutor(arguments.jobs) as pool:
        for row in pool.map(partial(run_trials, arguments.times), arguments.faults):
            print(row, flush=True)
    print(f"\nLoad over the last 5 minutes: {os.getloadavg()[1]:.1f}, on {os.cpu_count()} cores.")


if __name__ == "__main__":
    main()
