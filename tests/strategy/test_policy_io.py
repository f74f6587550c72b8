import contextlib
import json
import pickle
import random
import zlib

import numpy as np
import pytest

from strategy.policy import Policy
from strategy.policy_io import (
    HEADER,
    MAGIC,
    VERSION,
    compute_policy_id,
    decode_policy,
    encode_policy,
    load_policy,
    save_policy,
    serialize_body,
)
from strategy.situation import Situation
from strategy.support.errors import UserError
from strategy.support.files import BUILTIN_DIRECTORY


@pytest.fixture(scope="module")
def policy():
    return load_policy()


def encode_body(content, version=VERSION):
    body = zlib.compress(content, 1)
    return HEADER.pack(MAGIC, version, len(body), zlib.crc32(body)) + body


def test_save_policy_round_trip_is_lossless(policy, tmp_path):
    policy = Policy(policy.config, policy.weights, policy.training)
    save_policy(policy, tmp_path / "mine.policy")
    loaded = load_policy(tmp_path / "mine.policy")
    assert (loaded.config, loaded.training) == (policy.config, policy.training)
    assert np.array_equal(loaded.weights, policy.weights)
    assert compute_policy_id(loaded) == compute_policy_id(policy)
    assert [path.name for path in tmp_path.iterdir()] == ["mine.policy"]


def test_policy_id_other_weights_differs(policy):
    assert compute_policy_id(
        Policy(policy.config, policy.weights * 2, policy.training)
    ) != compute_policy_id(policy)


def test_builtin_policies_are_small():
    sizes = [path.stat().st_size for path in BUILTIN_DIRECTORY.glob("*.policy")]
    assert 0 < max(sizes) <= 300_000


@pytest.mark.parametrize(
    ("corrupt", "cause"),
    [
        (lambda content: b"", "not a tilekick policy"),
        (lambda content: pickle.dumps([1]), "not a tilekick policy"),
        (lambda content: content[:12], "damaged: it is truncated"),
        (lambda content: content[:-1], "damaged: it is truncated"),
        (lambda content: content + b"\n", "damaged: its checksum"),
        (lambda content: content[:900] + bytes([content[900] ^ 1]) + content[901:], "checksum"),
        (lambda content: encode_body(b"anything", VERSION + 1), "newer than this tilekick"),
        (lambda content: encode_body(b"[" * 100_000), "damaged"),
        (lambda content: encode_body(bytes(60_000_000)), "damaged"),
    ],
)
def test_decode_policy_corrupt_file_names_cause(policy, corrupt, cause):
    with pytest.raises(UserError, match=cause):
        decode_policy(corrupt(encode_policy(policy)))


def test_decode_policy_nan_weights_are_refused(policy):
    with pytest.raises(UserError, match="finite weights"):
        decode_policy(encode_policy(Policy(policy.config, policy.weights * np.nan)))


def test_save_policy_failure_leaves_no_temporary_file(policy, tmp_path):
    (tmp_path / "directory").mkdir()
    with pytest.raises(UserError, match="cannot write"):
        save_policy(policy, tmp_path / "directory")
    assert [path.name for path in tmp_path.iterdir()] == ["directory"]


def list_entries(value):
    keys = (
        value if isinstance(value, dict) else range(len(value)) if isinstance(value, list) else ()
    )
    for key in keys:
        yield value, key
        yield from list_entries(value[key])


@pytest.mark.slow
def test_decode_policy_fuzzed_header_is_refused_or_decides(policy):
    line, _, weights = serialize_body(policy).partition(b"\n")
    invalid_values = [
        None,
        0,
        -1,
        1,
        1e308,
        10**30,
        float("nan"),
        "",
        "x",
        [],
        {},
        [[]],
        True,
        1e-9,
    ]
    rng, accepted = random.Random(0), 0
    for _ in range(400):
        header = json.loads(line)
        parent, key = rng.choice(list(list_entries(header["design"])))
        parent[key] = rng.choice(invalid_values)
        with contextlib.suppress(UserError):
            fuzzed = decode_policy(encode_body(json.dumps(header).encode() + b"\n" + weights))
            assert np.isfinite(fuzzed.decide(Situation((0, 0, 0), (0.2, 0))).value)
            accepted += 1
    assert 0 < accepted < 200


def test_encode_policy_edited_metadata_is_written():
    policy = load_policy()
    original_id = compute_policy_id(policy)
    policy.training["note"] = "for the final"
    assert decode_policy(encode_policy(policy)).training["note"] == "for the final"
    assert compute_policy_id(policy) != original_id
