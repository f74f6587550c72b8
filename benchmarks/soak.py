"""Streams an hour's messages to a controller that logs them, and then replays the log.

    python benchmarks/soak.py [--minutes N]

Each frame goes as soon as the last is answered. In every two minutes' worth, a peer floods and
never reads, then it and Actuation freeze, and then they and Localization die and start again.
It needs Linux.
"""

import argparse
import json
import signal
import tempfile
import time
from contextlib import ExitStack
from pathlib import Path

import numpy as np

from benchmarks.controller import measure_command, sample_scenarios
from bridge.client import Client
from bridge.log.format import list_log_files
from offline_sim.streaming.controller_process import start_controller_process
from tests.bridge.support import SURE, TIMEOUT_S
from tests.robot.faults import spawn_peer

RATE_HZ = 30
ROUND_FRAMES, FLOODED_FRAMES, SCENE_FRAMES = 120 * RATE_HZ, 100, 4 * RATE_HZ


def request_decision(peer, frame, scenario):
    """Return a frame's decision and the seconds that it took, or None if the frame was refused."""
    started = time.perf_counter()
    if frame % RATE_HZ == 0:
        peer.send("game", playing=True)
    peer.send("vision", **SURE)
    peer.send("localization", t=frame / RATE_HZ, seq=frame, **scenario)
    while (message := peer.receive(TIMEOUT_S)).get("seq") != frame:
        assert time.perf_counter() - started < TIMEOUT_S, "the stream has stalled"
    return None if message["type"] == "error" else (message, time.perf_counter() - started)


def play_round(endpoint, first_frame, pool):
    """Return each frame's decision and time, and the controller's status at the end."""
    with ExitStack() as peers:
        peer = peers.enter_context(Client(endpoint, "monitor"))
        others = [spawn_peer("actuation", endpoint, peers)]
        peer.wait(TIMEOUT_S)
        answers = []
        for frame in range(first_frame, first_frame + ROUND_FRAMES):
            while not (answered := request_decision(peer, frame, pool[frame // SCENE_FRAMES])):
                time.sleep(0.1)  # The Localization before this one has to be silent for a second.
            answers.append(answered)
            if len(answers) == 1:
                others.append(spawn_peer("flood", endpoint, peers))
            elif len(answers) == FLOODED_FRAMES:
                for other in others:
                    other.send_signal(signal.SIGSTOP)
        return answers, peer.status(TIMEOUT_S)


def run_soak(directory, minutes):
    frames = minutes * 60 * RATE_HZ
    pool, waits, kicks, memory = sample_scenarios(frames // SCENE_FRAMES + ROUND_FRAMES), [], 0, []
    with start_controller_process("--log", directory) as controller:
        for first_frame in range(0, frames, ROUND_FRAMES):
            answers, status = play_round(controller.endpoint, first_frame, pool)
            waits.append([seconds for _, seconds in answers])
            kicks += sum(decision["action"] == "kick" for decision, _ in answers)
            memory.append(status["memory_mb"])
    print(f"{np.size(waits):,} frames were all answered, {kicks:,} of them with a kick")
    print(f"Other peers had {status['errors']:,} errors; the log is {status['log']}")
    print("MB after each round:", *(f"{item:.1f}" for item in memory))
    flooded, quiet = np.split(1000 * np.array(waits), [FLOODED_FRAMES], axis=1)
    for name, times in (("Flooded", flooded), ("Otherwise", quiet)):
        median, p99, maximum = np.percentile(times, [50, 99, 100])
        print(
            f"{name}, in ms: median {median:.1f}, p99 {p99:.0f}, maximum {maximum:.0f}", flush=True
        )


def time_replay(paths):
    output, seconds, megabytes = measure_command("replay", "--json", *paths)
    report, size = json.loads(output), sum(path.stat().st_size for path in paths)
    print(
        f"replay of {size / 1e6:.0f} MB: {seconds:.1f} s of CPU, {megabytes:.1f} MB; "
        f"{report['exact']:,} of {report['decisions']:,} decisions exactly"
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--minutes", type=int, default=60)
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as directory:
        run_soak(directory, arguments.minutes)
        paths = list_log_files(Path(directory))
        time_replay(paths[:1])
        time_replay(paths)


if __name__ == "__main__":
    main()
