"""The controller's start, memory and speed, each beside a baseline from the same run.

    python benchmarks/controller.py [start] [round_trip] [memory] [decide]

It needs Linux.
"""

import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
import timeit
from contextlib import contextmanager
from pathlib import Path

import numpy as np
from scipy.stats import quantile_test

import tilekick
from bridge.client import Client
from offline_sim.streaming.controller_process import start_controller_process
from robot.metrics import get_resident_megabytes
from strategy.situation import Situation
from tests.bridge.support import SCENARIO, SURE, RawZmqPeer, load_spl_policy, sample_scenario

TILEKICK = Path(sys.executable).with_name("tilekick")
IMPORTS = [sys.executable, "-c", "import numpy, zmq, msgpack; print(flush=True); input()"]
# Either would slow the libraries' import, and so flatter the controller.
os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
os.environ["OPENBLAS_NUM_THREADS"] = "1"
# A child's own count of its peak memory would begin at its parent's.
MEASURING_SCRIPT = """
import sys, time
from tilekick.cli import main
status = main(sys.argv[1:])
peak = open("/proc/self/status").read().split("VmHWM:")[1].split()[0]
print(time.process_time(), int(peak) * 1024 / 1e6, file=sys.stderr)
sys.exit(status)
"""
STARTS = 151


def sample_scenarios(count):
    random = np.random.default_rng(2027)
    return [sample_scenario(random) for _ in range(count)]


def measure_library_import():
    """Return the seconds that the libraries take to import, and the memory that they then hold."""
    started = time.perf_counter()
    with subprocess.Popen(IMPORTS, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as process:
        process.stdout.readline()
        measurement = time.perf_counter() - started, get_resident_megabytes(process.pid)
        process.communicate(b"\n")
    return measurement


@contextmanager
def run_serve_command(*flags):
    """Run the very command that users type, and yield its endpoint."""
    command = [TILEKICK, "serve", "--bind", "tcp://127.0.0.1:*", *flags]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
        try:
            yield process.stdout.readline().split()[2]
        finally:
            process.terminate()


def time_first_answer():
    started = time.perf_counter()
    with run_serve_command() as endpoint, RawZmqPeer(endpoint) as peer:
        assert peer.request("decide", **SCENARIO)["action"] == "kick"
        return time.perf_counter() - started


def measure_start():
    time_first_answer()  # Leaves the bytecode that an installation has.
    libraries, ours = np.transpose(
        [(measure_library_import()[0], time_first_answer()) for _ in range(STARTS)]
    )
    low, high = quantile_test(ours / libraries).confidence_interval()
    print(
        f"First answer, median of {STARTS}: {1000 * statistics.median(ours):.0f} ms, against "
        f"{1000 * statistics.median(libraries):.0f} ms to import the libraries; pair by pair "
        f"{statistics.median(ours / libraries):.2f}x ({low:.2f} to {high:.2f})"
    )


def time_unit():
    return min(timeit.repeat("a + a", globals={"a": np.ones(100)}, number=5000, repeat=9)) / 5000


def measure_round_trip():
    with (
        start_controller_process() as controller,
        Client(controller.endpoint, "actuation") as client,
    ):
        client.wait(30)

        def stream_frame(scenario):
            client.send("localization", t=time.monotonic(), **scenario)
            while client.receive(30)["type"] != "decision":
                pass

        methods = {
            "Policy.decide": lambda scenario: load_spl_policy().decide(Situation(**scenario)),
            "tilekick.decide": lambda scenario: tilekick.decide(load_spl_policy(), scenario),
            "Client.decide": client.decide,
            "Streamed, a new plan": stream_frame,
            "Streamed, the same plan": stream_frame,
        }
        times = {name: [] for name in methods}
        for scenario in sample_scenarios(2000):
            client.send("game", playing=True)
            for name, method in methods.items():
                started = time.perf_counter()
                method(scenario)
                times[name].append(time.perf_counter() - started)
    unit = time_unit()
    for name, item in times.items():
        median, p99 = np.percentile(item, [50, 99])
        print(f"{name}: {1e6 * median:.0f} us, {median / unit:.0f} units; p99 {1e6 * p99:.0f} us")


def measure_memory():
    """A million messages of every kind. They come in bursts, so most localization is skipped."""
    bare, pool, readings = measure_library_import()[1], sample_scenarios(1000), []
    with (
        tempfile.TemporaryDirectory() as directory,
        run_serve_command("--log", directory) as endpoint,
        RawZmqPeer(endpoint) as peer,
    ):
        for burst in range(10_000):
            peer.send("hello", role="actuation")
            peer.send("game", playing=True)
            peer.send("result", id=burst, outcome="kicked")
            peer.send("decide", oponents=[])
            peer.send("decide", **pool[burst % 1000])
            for frame in range(47):
                peer.send("vision", **SURE)
                peer.send("localization", t=burst + frame / 47, **pool[burst % 1000])
            status = peer.request("status")
            while status["type"] != "status":
                status = peer.receive()
            if burst % 1000 == 999:
                readings.append(status["memory_mb"] - bare)
    print(f"MB above the libraries' {bare:.1f}, after each 100,000 messages, logging:")
    print(" ".join(f"{item:.1f}" for item in readings))


def measure_command(*words):
    """Run a command, and return its output, its seconds of CPU and its peak memory in MB."""
    run = subprocess.run(
        [sys.executable, "-c", MEASURING_SCRIPT, *words], capture_output=True, check=True
    )
    return run.stdout, *map(float, run.stderr.split()[-2:])


def measure_decide():
    lines = [json.dumps(scenario) + "\n" for scenario in sample_scenarios(100_000)]
    with tempfile.TemporaryDirectory() as directory:
        for count in (1, 10_000, 100_000):
            (path := Path(directory) / "situations.jsonl").write_text("".join(lines[:count]))
            output, seconds, megabytes = measure_command("decide", path)
            assert output.count(b'"action": "kick"') == count
            print(f"decide on {count:,}: {seconds:.2f} s of CPU, {megabytes:.1f} MB")


if __name__ == "__main__":
    parts = {
        "start": measure_start,
        "round_trip": measure_round_trip,
        "memory": measure_memory,
        "decide": measure_decide,
    }
    for name in sys.argv[1:] or parts:
        parts[name]()
