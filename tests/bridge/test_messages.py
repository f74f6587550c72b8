import json
import math
import re
import tracemalloc

import msgpack
import pytest

from bridge.enums import HoldReason
from bridge.messages import (
    MAX_UNCHECKED_ARRAY_LENGTH,
    PEER_MESSAGE_CLASSES,
    MessageError,
    MessageValidator,
    pack_message,
    unpack_value,
)
from tests.bridge.protocol_page import PROTOCOL_PAGE, read_documented_keys
from tests.bridge.support import SCENARIO, SURE, ControllerHarness, load_spl_policy
from tests.fuzzing import EXAMPLES


def parse_message(message, **options):
    validator = MessageValidator(load_spl_policy().profile)
    return vars(validator.parse_frame(msgpack.packb(message, **options)))


def get_field_specs(message_type):
    specs = PEER_MESSAGE_CLASSES[message_type].field_specs
    return {name: spec for name, spec in specs.items() if name != "seq"}


def build_request(**changes):
    return {"v": 1, "type": "decide", **SCENARIO, **changes}


@pytest.mark.parametrize("message_type", PEER_MESSAGE_CLASSES)
def test_parser_every_key_is_read(message_type):
    assert EXAMPLES[message_type].keys() == get_field_specs(message_type).keys()
    message = parse_message({"v": 1, "type": message_type, **EXAMPLES[message_type]})
    assert json.loads(json.dumps(message)) == {"type": message_type, **EXAMPLES[message_type]}


@pytest.mark.parametrize("message_type", PEER_MESSAGE_CLASSES)
def test_parser_missing_key_is_named(message_type):
    for name, key in get_field_specs(message_type).items():
        message = {"v": 1, "type": message_type, **EXAMPLES[message_type]}
        del message[name]
        if key.is_required:
            with pytest.raises(MessageError, match=f"^{name} is missing"):
                parse_message(message)
        else:
            assert name not in parse_message(message)


def test_parser_integers_and_bin_pass_for_floats_and_strings():
    sent = {b"v": 1, b"type": b"decide", b"pose": [1, 0, 0], b"ball": [2, 0], b"kicks": [b"long"]}
    message = parse_message(sent)
    assert message == {"type": "decide", "pose": (1, 0, 0), "ball": (2, 0), "kicks": ["long"]}
    assert type(message["pose"][0]) is float


def test_parser_meta_may_hold_anything():
    meta = {1: b"\xff", (2, 3): [msgpack.ExtType(5, b"x"), math.nan], b"\xfe": None}
    assert parse_message(build_request(meta=meta), use_bin_type=False) == parse_message(
        build_request()
    )


def test_stream_ball_on_the_line_is_kicked():
    assert ControllerHarness().get_state(pose=[4.6, 3.1, 3.0], ball=[4.7, 3.2]) == "kick"


@pytest.mark.parametrize(
    ("changes", "reason"),
    [
        ({"oponents": []}, "unknown key oponents; did you mean opponents?"),
        ({"role": "monitor"}, "unknown key role;"),
        ({"score": [1, -1]}, "score must be [ours, theirs]"),
        ({"score": [0.5, 0]}, "score must be [ours, theirs]"),
        ({"v": 2}, "v must be 1, not 2"),
        ({"v": True}, "v must be 1"),
        ({"type": "button"}, "type must be one of hello,"),
        ({"type": ["decide"]}, "type must be one of"),
        ({"ball": [1200, -300]}, "ball must be finite and in metres"),
        ({"ball": [math.nan, 0]}, "ball must be finite"),
        ({"ball": [True, 0]}, "ball must be [x, y]"),
        ({"ball": "0 0"}, "ball must be [x, y]"),
        ({"pose": [0, 0]}, "pose must be [x, y, heading]"),
        ({"pose": ["0", 0, 0]}, "pose must be [x, y, heading]"),
        ({"pose": [0, 0, 90]}, "pose heading must be an angle in radians, not 90"),
        ({"pose": [0, math.inf, 0]}, "pose must be finite"),
        ({"opponents": [[0, 0]] * 33}, "opponents must be a list of up to 32"),
        ({"teammates": [[0, 0, 0]]}, "teammates must be [x, y]"),
        ({"teammates": [[2000, 0]]}, "teammates must be finite and in metres"),
        ({"ball_velocity": [800, 0]}, "ball_velocity must be finite and in metres per second"),
        ({"kicks": ["lnog"]}, "kicks has 'lnog', which the profile lacks; did you mean long?"),
        ({"kicks": "long"}, "kicks must be a list"),
        ({"may_score": 1}, "may_score must be true or false"),
        ({"set_play": "throw_in"}, "set_play must be one of kick_off,"),
        ({"ball_confidence": 80}, "ball_confidence must be a number from 0 to 1"),
        ({"meta": "x" * 16384}, "the message is over the limit of 16 KB"),
    ],
)
def test_parser_invalid_key_is_named(changes, reason):
    with pytest.raises(MessageError, match=f"^{re.escape(reason)}"):
        parse_message(build_request(**changes))


def test_error_answer_echoes_seq():
    with pytest.raises(MessageError) as caught:
        parse_message(build_request(seq=7, ball=3))
    assert caught.value.build_answer() == {
        "v": 1,
        "type": "error",
        "seq": 7,
        "reason": str(caught.value),
    }


@pytest.mark.parametrize(
    "frame",
    [
        b"",
        b"\xc1",
        b"\x01",
        b"\x80\x80",
        b"{}",
        b"\x91" * 16000,
        b"\xdd\xff\xff\xff\xff",
        b"\x81\x80\x01",
    ],
    ids=range(8),
)
def test_parser_frame_without_a_map_is_rejected(frame):
    with pytest.raises(MessageError, match=r"^the message"):
        MessageValidator(load_spl_policy().profile).parse_frame(frame)


@pytest.mark.parametrize("length", [1, MAX_UNCHECKED_ARRAY_LENGTH, MAX_UNCHECKED_ARRAY_LENGTH + 1])
def test_unpack_value_short_or_long_array_accepts_only_complete_value(length):
    value = {"robots": [[1.0, 2.0]] * length}
    content = msgpack.packb(value)
    assert unpack_value(content) == value
    for invalid in (content[:-1], content + b"\0"):
        with pytest.raises(ValueError, match=r"truncated|extra data"):
            unpack_value(invalid)


def test_parser_nested_array_headers_take_little_memory():
    validator = MessageValidator(load_spl_policy().profile)
    tracemalloc.start()
    with pytest.raises(MessageError):
        validator.parse_frame(b"\xdc\x10\x00" * 5000)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 2e6


def test_pack_message_numpy_values_are_converted():
    weights = load_spl_policy().weights[:2]
    assert (
        msgpack.unpackb(pack_message({"ball": weights, "t": weights[0]}))["ball"]
        == weights.tolist()
    )


@pytest.mark.parametrize("message_type", PEER_MESSAGE_CLASSES)
def test_protocol_page_input_keys_match_the_message_classes(message_type):
    rows = read_documented_keys(f"`{message_type}`")
    if message_type in ("localization", "decide"):
        rows |= read_documented_keys("A situation")
    if message_type not in ("decide", "status"):
        rows |= read_documented_keys("Simulated input")
    required = {name: key.is_required for name, key in get_field_specs(message_type).items()}
    assert {name: cell == "yes" for name, cell in rows.items()} == required


def test_protocol_page_hold_reasons_match_the_enum():
    assert tuple(read_documented_keys("Reasons to hold")) == tuple(HoldReason)


def test_protocol_page_exchange_gets_the_documented_kinds_of_answer():
    harness, pattern = ControllerHarness(playing=False), r"(peer|controller) +(\{.*?\})\n(?! {9})"
    lines = re.findall(pattern, PROTOCOL_PAGE.read_text(), re.DOTALL)
    assert len(lines) == 10
    for sender, text in lines:
        message = json.loads(text.replace(", ...", ""))
        if sender == "peer":
            outgoing = harness.send(message.pop("type"), peer=b"actuation", **message)
            continue
        ((_, answer),) = outgoing
        assert message.keys() <= answer.keys()
        assert all(message.get(key) == answer.get(key) for key in ("action", "reason", "id"))


def test_protocol_page_output_keys_match_what_is_sent():
    harness = ControllerHarness()
    harness.send("vision", **SURE)
    ((_, welcome),) = harness.send("hello", role="monitor")
    assert welcome.keys() - {"v", "type"} == read_documented_keys("The answer `welcome`").keys()
    keys = harness.localize().keys() | harness.localize(ball=[3, 0]).keys()
    assert keys - {"v", "type"} == read_documented_keys("The answer `decision`").keys()
