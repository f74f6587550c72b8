"""Seeded fuzzers of the robot's readers. Tests run them briefly, and a benchmark at length.

Each yields, for every input, whether it was accepted. An input is either rejected with a short
message, or accepted and used. Anything else raises.
"""

import dataclasses
import json
import math
import multiprocessing
import random
import tempfile
import time
import warnings
import zlib
from concurrent.futures import ProcessPoolExecutor
from itertools import islice
from pathlib import Path
from typing import NamedTuple

import msgpack
import numpy as np
import tomlkit

from bridge.control.requests import answer_decide_request
from bridge.enums import HoldReason
from bridge.log import format
from bridge.log.comparison import ReplayReport
from bridge.log.format import Log
from bridge.log.replay import replay_log
from bridge.messages import Decide, MessageError, pack_message
from robot.game_controller import LAYOUTS, parse_packet
from strategy import policy_io
from strategy.policy import Policy
from strategy.profile_io import load_profile, read_toml
from strategy.support.errors import UserError
from strategy.support.files import BUILTIN_DIRECTORY
from tests.bridge.support import SCENARIO, ControllerHarness, load_spl_policy
from tests.formats.test_log import SAMPLE
from tests.robot.game_controller_packets import build_packet

MAX_BYTES = 256 * 1024 * 1024  # Beyond what the imports took.
MAX_SECONDS = 10  # For one input.
MAX_ERROR_LENGTH = 600
SITUATION = {**SCENARIO, "ball_velocity": [0.1, 0.0], "kicks": ["dribble", "long"]}
RULES = {"may_score": False, "set_play": "corner", "score": [2, 1]}
CONFIDENCES = {"ball_confidence": 0.9, "pose_confidence": 0.8}
REAL = {"simulated": False}
EXAMPLES = {
    "hello": {"role": "monitor", **REAL},
    "localization": {**SITUATION, "t": 12.5, **REAL},
    "vision": {"ball_age": 0.1, **CONFIDENCES, "ball": [0.2, 0.0], "robots": [[1.0, 0.3]], **REAL},
    "game": {"playing": True, "opponent_set_play": False, "may_touch": True, **RULES, **REAL},
    "result": {
        "id": 1001,
        "outcome": "kicked",
        "kick": "long",
        "direction": 0.2,
        "range": 5.4,
        "foot": "left",
        **REAL,
    },
    "decide": {**SITUATION, **RULES, **CONFIDENCES, "t": 12.5},
    "status": {},
}
EDGE_VALUES = [
    None, True, 0, -0.0, 1, -1, 4.5, -4.5, 3, 0.8, 7.5, -6, 20, 5e-324, 1e300, -1e308, 2**63,
    math.nan, math.inf, "", "long", b"\xff", [], [[]], {}, {"v": 1}, [0, 0], [4.5, 0.8], [1.0, 0.5],
    [[1.0, 0.5]] * 32, msgpack.ExtType(1, b""),
]  # fmt: skip


def mutate_value(value, rng):
    """Return the value with one part of it replaced, dropped or added."""
    if isinstance(value, dict) and value and rng.random() < 0.97:
        key = rng.choice(list(value))
        rest = {other: item for other, item in value.items() if other != key}
        return rest if rng.random() < 0.15 else {**value, key: mutate_value(value[key], rng)}
    if isinstance(value, list) and value and rng.random() < 0.7:
        at = rng.randrange(len(value))
        return (
            value[:at]
            + [mutate_value(value[at], rng)] * rng.choice([0, 1, 1, 1, 2])
            + value[at + 1 :]
        )
    return rng.choice(EDGE_VALUES)


def corrupt_bytes(content, rng):
    content = bytearray(content)
    for _ in range(rng.randint(1, 4)):
        at = rng.randrange(len(content) + 1)
        size = rng.choice([1, 1, 1, 4, len(content)])
        content[at : at + size] = rng.randbytes(rng.choice([0, 1, 1, 1, 4]))
    return bytes(content)


def fuzz_messages(rng, _directory):
    harness = ControllerHarness()
    while True:
        kind = rng.choice(list(EXAMPLES))
        message = {"v": 1, "type": kind, "seq": 1, **EXAMPLES[kind]}
        if rng.random() < 0.3:
            frame = corrupt_bytes(msgpack.packb(message), rng)
        else:
            frame = msgpack.packb(mutate_value(message, rng))
        harness.now += 0.01
        try:
            outgoing, accepted = (
                harness.router.handle_event(harness.validator.parse_frame(frame), harness.now),
                True,
            )
        except MessageError as error:
            outgoing, accepted = [(b"", error.build_answer())], False
        for _, answer in outgoing:
            assert len(pack_message(answer)) < MAX_ERROR_LENGTH
            json.dumps(answer, allow_nan=False)
            assert answer.get("action") != "hold" or answer["reason"] in HoldReason
        yield accepted


def fuzz_packets(rng, _directory):
    harness = ControllerHarness(playing=False)
    while True:
        if message := parse_packet(
            corrupt_bytes(build_packet(rng.choice(list(LAYOUTS))), rng), 7, 2
        ):
            harness.router.handle_event(message, harness.now)
            assert harness.get_state(after=0.01) in (
                "kick",
                "not_playing",
                "penalised",
                "opponent_set_play",
            )
        yield bool(message)


def read_or_none(read, path, content):
    path.write_bytes(content)
    try:
        return read(path)
    except UserError as error:
        assert len(str(error).replace(str(path.parent), "")) < MAX_ERROR_LENGTH, error  # noqa: PT017
        return None


def fuzz_logs(rng, directory):
    """Damage a log as a disk would, and as a wrong program would, with checksums that fit."""
    whole, content = Log(SAMPLE), SAMPLE.read_bytes()
    records = [list(record) for record in whole.records]
    header = {**whole.header, "policy": policy_io.encode_policy(whole.policy)}

    def replay_file(path):
        log = Log(path)
        ReplayReport().read(log, replay_log(log))
        return log

    while True:
        if by_disk := rng.random() < 0.4:
            damaged = corrupt_bytes(content, rng)
        else:
            start, body = header, mutate_value(records, rng)
            if rng.random() < 0.3:
                start, body = mutate_value(header, rng), records
            damaged = format.encode_header(start) + format.encode_block(msgpack.packb(body))
        log = read_or_none(replay_file, directory / "fuzzed.tklog", damaged)
        if log and by_disk:  # What is left must be the start of what was written.
            left = [list(record) for record in log.records]
            assert left == records[: len(left)]
        yield bool(log)


def assert_decides(policy):
    json.dumps(answer_decide_request(policy, Decide(**SCENARIO)), allow_nan=False)
    policy_io.compute_policy_id(policy)


def fuzz_policies(rng, directory):
    content = policy_io.encode_policy(load_spl_policy())
    line, _, weights = policy_io.serialize_body(load_spl_policy()).partition(b"\n")
    header = json.loads(line)
    while True:
        if by_disk := rng.random() < 0.2:
            damaged = corrupt_bytes(content, rng)
        else:
            parts = json.dumps(mutate_value(header, rng), default=repr).encode(), weights
            if rng.random() < 0.2:
                parts = rng.choice(
                    [(corrupt_bytes(line, rng), weights), (line, corrupt_bytes(weights, rng))]
                )
            body = zlib.compress(b"\n".join(parts), 0)
            head = policy_io.MAGIC, policy_io.VERSION, len(body), zlib.crc32(body)
            damaged = policy_io.HEADER.pack(*head) + body
        if policy := read_or_none(policy_io.load_policy, directory / "fuzzed.policy", damaged):
            assert damaged == content or not by_disk
            assert_decides(policy)
        yield bool(policy)


def fuzz_profiles(rng, directory):
    paths = sorted(BUILTIN_DIRECTORY.glob("*.toml"))
    tables = [read_toml(path) for path in paths]
    weights = np.random.default_rng(0).normal(0, 0.01, load_spl_policy().weights.shape)
    while True:
        if rng.random() < 0.3:
            damaged = corrupt_bytes(rng.choice(paths).read_bytes(), rng)
        else:
            try:
                damaged = tomlkit.dumps(mutate_value(rng.choice(tables), rng)).encode()
            except TypeError, ValueError:  # TOML has no way to say it.
                continue
        if profile := read_or_none(load_profile, directory / "fuzzed.toml", damaged):
            assert_decides(
                Policy(dataclasses.replace(load_spl_policy().config, profile=profile), weights)
            )
        yield bool(profile)


FUZZERS = {
    "messages": fuzz_messages,
    "packets": fuzz_packets,
    "logs": fuzz_logs,
    "policies": fuzz_policies,
    "profiles": fuzz_profiles,
}


class FuzzResult(NamedTuple):
    accepted: int
    rejected: int
    slowest_seconds: float  # Of the processor's time.


def run_fuzzer(name, count, seed):
    """Run a fuzzer in a process of its own, which dies past its caps on memory and time."""
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        return pool.submit(fuzz_with_limits, name, count, seed).result()


def fuzz_with_limits(name, count, seed):
    import resource

    def set_limit(kind, limit):
        resource.setrlimit(kind, (limit, resource.getrlimit(kind)[1]))

    used = int(Path("/proc/self/statm").read_text().split()[5]) * resource.getpagesize()
    set_limit(resource.RLIMIT_DATA, used + MAX_BYTES)
    warnings.simplefilter("error")
    accepted, slowest, before = 0, 0.0, time.process_time()
    with tempfile.TemporaryDirectory() as directory:
        set_limit(resource.RLIMIT_CPU, int(before) + MAX_SECONDS)
        for item in islice(FUZZERS[name](random.Random(seed), Path(directory)), count):
            now = time.process_time()
            accepted, slowest, before = accepted + item, max(slowest, now - before), now
            set_limit(resource.RLIMIT_CPU, int(now) + MAX_SECONDS)
    return FuzzResult(accepted, count - accepted, slowest)
