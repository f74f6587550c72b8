"""Makes logs, by playing random scenarios to the pure controller."""

import time
from contextlib import suppress

import numpy as np

from bridge.log.format import Log, list_log_files
from bridge.log.writer import attach_log_writer
from robot.game_controller import parse_packet
from strategy.support.errors import UserError
from tests.bridge.support import SURE, ControllerHarness, sample_scenario
from tests.robot.game_controller_packets import build_packet


def create_logging_harness(directory, max_bytes=10**8, policy=None):
    harness = ControllerHarness(policy, playing=False)
    harness.log = attach_log_writer(harness.router, directory, max_bytes)
    return harness


def play_scenarios(harness, scenario_count, seed=0, frame_count=20):
    """Give every kind of input, and return the decisions on localization."""
    random, decisions = np.random.default_rng(seed), []
    for number in range(scenario_count):
        scenario = sample_scenario(random)
        harness.send("hello", peer=b"actuation%d" % (number // 4), role="actuation")
        harness.send("game", playing=True, may_score=number % 3 > 0)
        harness.router.handle_event(parse_packet(build_packet(), 7, 2), harness.now)
        for _ in range(frame_count):
            harness.send("vision", **SURE | {"ball_confidence": random.uniform(0.7, 1)})
            noisy = {key: random.normal(value, 0.04).tolist() for key, value in scenario.items()}
            decisions.append(harness.localize(**noisy))
        outcome = ["kicked", "aborted", "failed"][number % 3]
        harness.send("result", id=decisions[-1].get("id", 0), outcome=outcome)
        decisions.append(harness.localize(**scenario))
        harness.send("decide", **scenario)
        if number % 4 == 1:
            harness.send_local("button", playing=False)
            harness.send_local("button", playing=True)
            harness.now += 0.6
            harness.send_local("tick")
        wait_for_writer(harness.log)
    return decisions


def read_records(directory):
    """Return what has been written so far."""
    records = []
    for path in list_log_files(directory):
        with suppress(UserError):  # Its header is on its way.
            records += Log(path).records
    return records


def wait_for_writer(log):
    """Simulated time can outrun any disk."""
    while log.state == "ok" and log.waiting_bytes > 500_000:
        time.sleep(0.01)
