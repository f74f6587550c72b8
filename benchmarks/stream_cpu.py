"""The CPU time of a streamed frame and of its replay, against another checkout of tilekick.

    python benchmarks/stream_cpu.py BASELINE_DIRECTORY [--scenes N] [--noise M] [--minutes N]

Both controllers get the same `vision` and `localization` at 30 Hz at the same time, a new scene
every four seconds. Then each logs `--minutes` of frames and replays its own log, by turns.
It needs Linux.
"""

import argparse
import os
import resource
import subprocess
import sys
import tempfile
import time
from contextlib import ExitStack, contextmanager
from pathlib import Path

import numpy as np
from scipy import stats

from offline_sim.evaluation.statistics import compute_mean_and_margin
from offline_sim.streaming.controller_process import start_controller_process
from tests.bridge.support import SURE, RawZmqPeer, sample_scenario

RATE_HZ = 30
SCENE_FRAMES = 4 * RATE_HZ
CHECKOUT = Path(__file__).parents[1]


def build_launcher(directory, module):
    return ["env", "--chdir", directory, sys.executable, "-m", module]


@contextmanager
def connect_controller(directory, *flags):
    with (
        start_controller_process(*flags, launcher=build_launcher(directory, "robot")) as controller,
        RawZmqPeer(controller.endpoint) as peer,
    ):
        yield controller.process.pid, peer


def generate_scene(random, noise_m):
    scenario = sample_scenario(random)
    return [
        {key: random.normal(value, noise_m).tolist() for key, value in scenario.items()}
        for _ in range(SCENE_FRAMES)
    ]


def stream_frame(peer, frame_index, situation):
    # On a busy machine, 30 frames can take longer than a peer's timeout.
    if frame_index % RATE_HZ == 0 or time.monotonic() - peer.hello_time > 1.5:
        peer.hello_time = time.monotonic()
        peer.send("hello", role="actuation")
        peer.send("game", playing=True)
    peer.send("vision", **SURE)
    peer.send("localization", t=frame_index / RATE_HZ, seq=frame_index, **situation)
    while peer.receive().get("seq") != frame_index:
        pass


def read_cpu_seconds(process_id):
    threads = Path(f"/proc/{process_id}/task").iterdir()
    return sum(int((thread / "schedstat").read_text().split()[0]) for thread in threads) / 1e9


def measure_frames(directories, scene_count, noise_m):
    random, rows = np.random.default_rng(2027), []
    with ExitStack() as stack:
        controllers = [stack.enter_context(connect_controller(path)) for path in directories]
        for scene_index in range(scene_count + 1):
            before = [read_cpu_seconds(process_id) for process_id, _ in controllers]
            for offset, situation in enumerate(generate_scene(random, noise_m)):
                for _, peer in controllers:
                    start_time = time.monotonic()
                    stream_frame(peer, scene_index * SCENE_FRAMES + offset, situation)
                    time.sleep(max(start_time + 0.5 / RATE_HZ - time.monotonic(), 0))
            after = [read_cpu_seconds(process_id) for process_id, _ in controllers]
            rows.append(np.subtract(after, before) / SCENE_FRAMES)
    baseline, ours = np.transpose(rows[1:])  # The first scene warms up.
    low, high = stats.ttest_1samp(ours / baseline, 1).confidence_interval()
    print(
        f"CPU per frame: {1e6 * ours.mean():.0f} us against {1e6 * baseline.mean():.0f} us; "
        f"ratio {np.mean(ours / baseline):.2f} ({low:.2f} to {high:.2f})"
    )


def write_log(directory, log_directory, minutes, noise_m):
    random = np.random.default_rng(2027)
    with connect_controller(directory, "--log", log_directory) as (_, peer):
        for scene_index in range(minutes * 60 * RATE_HZ // SCENE_FRAMES):
            for offset, situation in enumerate(generate_scene(random, noise_m)):
                stream_frame(peer, scene_index * SCENE_FRAMES + offset, situation)


def time_replay(directory, log_directory, *flags):
    """Return the CPU seconds and the elapsed seconds."""
    start_cpu, start_time = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]), time.monotonic()
    command = [*build_launcher(directory, "tilekick"), "replay", log_directory, *flags]
    output = subprocess.run(command, check=True, capture_output=True, text=True).stdout
    assert "reproduced exactly" in output
    end_cpu = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
    return end_cpu - start_cpu, time.monotonic() - start_time


def measure_replay(baseline, minutes, noise_m, turn_count):
    with tempfile.TemporaryDirectory() as baseline_log, tempfile.TemporaryDirectory() as log:
        write_log(baseline, baseline_log, minutes, noise_m)
        write_log(CHECKOUT, log, minutes, noise_m)
        runs = (CHECKOUT, log, "--cores", "1"), (baseline, baseline_log), (CHECKOUT, log)
        cpu, elapsed = np.transpose(
            [[time_replay(*run) for run in runs] for _ in range(turn_count)]
        )
    print_speedup("on one core, in CPU time", cpu[1], cpu[0])
    print_speedup(f"on {os.process_cpu_count()} cores, in elapsed time", elapsed[1], elapsed[2])


def print_speedup(name, baseline, ours):
    ratio, margin = compute_mean_and_margin(baseline / ours)
    print(
        f"replay {name}: {ours.mean():.1f} s against {baseline.mean():.1f} s; "
        f"{ratio:.1f} ± {margin:.1f} times as fast"
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("baseline", type=Path)
    parser.add_argument("--scenes", type=int, default=20)
    parser.add_argument("--noise", type=float, default=0.05, help="metres, on every position")
    parser.add_argument("--minutes", type=int, default=60)
    parser.add_argument("--turns", type=int, default=3, help="how often each log is replayed")
    arguments = parser.parse_args()
    directories = arguments.baseline, CHECKOUT
    if arguments.scenes:
        measure_frames(directories, arguments.scenes, arguments.noise)
    if arguments.minutes:
        measure_replay(arguments.baseline, arguments.minutes, arguments.noise, arguments.turns)


if __name__ == "__main__":
    main()
