"""Tries each fault many times with real processes, and kills the logger at random moments.

    python benchmarks/faults.py [--times N]

Any double kick, stale kick or stalled stream ends the run with its cause. It needs Linux.
"""

import argparse
import random
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path

from bridge.client import Client
from bridge.log.format import EmptyLogError, list_log_files
from bridge.log.replay import replay_log
from offline_sim.streaming.controller_process import start_controller_process
from tests.bridge.support import SCENARIO
from tests.robot.faults import FAULTS, FaultHarness


def repeat_fault(fault, times):
    with tempfile.TemporaryDirectory() as directory, FaultHarness("--log", directory) as harness:
        fault(harness)
        before = harness.sensors.status(30)["memory_mb"]
        for _ in range(times - 1):
            fault(harness)
        after = harness.sensors.status(30)["memory_mb"]
    print(
        f"{fault.__name__}: {len(harness.ids)} kicks at {harness.ball_count} balls, "
        f"memory {before:.1f} to {after:.1f} MB",
        flush=True,
    )


def measure_seconds_lost(rng):
    with tempfile.TemporaryDirectory() as directory:
        with (
            start_controller_process("--log", directory) as controller,
            Client(controller.endpoint) as client,
        ):
            client.wait(30)
            started = time.monotonic()
            end = started + rng.uniform(0, 1.5)
            while (now := time.monotonic()) < end:
                client.send("game", playing=True)
                client.send("localization", t=now, **SCENARIO)
                time.sleep(1 / 30)
            controller.process.kill()
        steps = []
        for path in list_log_files(Path(directory)):
            with suppress(EmptyLogError):
                steps += replay_log(path)
    assert all(step.decision == step.record.decision for step in steps)
    return end - max([started, *(step.record.now for step in steps)])


def measure_log_loss(times):
    rng = random.Random(1)
    lost = sorted(measure_seconds_lost(rng) for _ in range(times))
    print(
        f"{times} kills lost {lost[times // 2]:.2f} s of log at the median, {lost[-1]:.2f} at most"
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--times", type=int, default=100)
    times = parser.parse_args().times
    with ThreadPoolExecutor(4) as threads:  # They mostly wait.
        jobs = [threads.submit(repeat_fault, fault, times) for fault in FAULTS]
        jobs.append(threads.submit(measure_log_loss, times))
        for job in jobs:
            job.result()


if __name__ == "__main__":
    main()
