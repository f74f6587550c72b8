"""The controller as a process, through real sockets."""

import gc
import json
import signal
import subprocess
import sys
from contextlib import closing
from types import SimpleNamespace

import msgpack
import numpy as np
import pytest
import zmq

from bridge.client import Client
from bridge.control.router import PeerRouter
from bridge.events import Disconnected, Rejected
from bridge.messages import MessageValidator
from bridge.server import Server
from offline_sim.streaming.controller_process import start_controller_process
from robot.control_loop import ControlLoop
from robot.settings import Settings
from strategy.policy_io import compute_policy_id, save_policy
from strategy.support.errors import UserError
from tests.bridge.protocol_page import read_documented_keys
from tests.bridge.support import (
    SCENARIO,
    TIMEOUT_S,
    RawZmqPeer,
    create_random_policy,
    load_spl_policy,
)
from tests.support.waiting import wait_until

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def endpoint():
    with start_controller_process() as controller:
        yield controller.endpoint


def run_robot(*flags, **options):
    command = [sys.executable, "-m", "robot", *map(str, flags)]
    return subprocess.run(command, capture_output=True, text=True, timeout=60, **options)


def test_settings_defaults_bind_loopback_and_move_nothing():
    settings = Settings()
    assert settings.bind.startswith("tcp://127.0.0.1:")
    assert (settings.actuation, settings.game_controller) == ("none", False)


def test_server_invalid_messages_get_errors(endpoint):
    with RawZmqPeer(endpoint) as peer:
        request = msgpack.packb({"v": 1, "type": "decide", **SCENARIO})
        for frames, cause in (
            ([b"\xc1"], "MessagePack"),
            ([b"", request], "multipart"),
            ([request] * 50, "multipart"),
            ([bytes(16 * 1024 + 1)], "16 KB"),
        ):
            peer.socket.send_multipart(frames)
            assert cause in peer.receive()["reason"]
        assert peer.request("decide", seq=2, pose=[0, 0, 0], ball=[1500, 0])["seq"] == 2
        assert peer.request("decide", **SCENARIO)["action"] == "kick"


def test_server_frame_over_64_kb_disconnects(endpoint):
    with (
        RawZmqPeer(endpoint) as peer,
        peer.socket.get_monitor_socket(zmq.EVENT_DISCONNECTED) as events,
    ):
        peer.socket.send(bytes(64 * 1024 + 1))
        assert events.poll(TIMEOUT_S * 1000)
        peer.socket.disable_monitor()
        assert peer.request("decide", **SCENARIO)["action"] == "kick"


def test_server_backlog_of_requests_is_answered_in_order(endpoint):
    with RawZmqPeer(endpoint) as peer:
        for seq in range(500):
            peer.send("decide", seq=seq, **SCENARIO)
        assert [peer.receive()["seq"] for _ in range(500)] == list(range(500))


def test_server_backlog_skips_only_localization(monkeypatch):
    monkeypatch.setattr("bridge.server.MAX_BATCH_S", TIMEOUT_S)
    server = Server("inproc://backlog", MessageValidator(load_spl_policy().profile))
    peer = server.context.socket(zmq.DEALER)
    peer.connect(server.endpoint)
    for kind, keys in [
        ("localization", {**SCENARIO, "t": 1}),
        ("result", {"id": 1, "outcome": "failed"}),
        ("localization", {**SCENARIO, "t": 3}),
        ("result", {"id": 2, "outcome": "failed"}),
        ("localization", {**SCENARIO, "t": 2}),
        ("game", {"playing": False}),
        ("localization", {"t": 4}),
    ]:
        peer.send(msgpack.packb({"v": 1, "type": kind, **keys}))
    server.socket.poll(TIMEOUT_S * 1000)
    *messages, error = [vars(event) for _, event in server.receive_batch()]
    peer.close()
    server.close()
    assert [item["type"] for item in messages] == ["result", "result", "localization", "game"]
    assert (messages[2]["t"], error["reason"]) == (2, "pose is missing")


def test_loop_localization_behind_a_long_backlog_is_stale(monkeypatch):
    """Each event takes 0.12 s, so the loop itself never pauses for long."""
    router, clock, reasons = PeerRouter(load_spl_policy(), boot=0), [0.0], []

    def record_event(_now, _event, decision):
        clock[0] += 0.12
        reasons.append(decision and decision.get("reason", "kick"))

    fake_time = SimpleNamespace(monotonic=lambda: clock[0])
    for module in ("bridge.server", "robot.control_loop"):
        monkeypatch.setattr(f"{module}.time", fake_time)
    monkeypatch.setattr("bridge.server.MAX_BATCH_EVENTS", 2)
    router.recorder = record_event
    loop = ControlLoop(Settings(bind="inproc://backlog"), router)
    with closing(loop), loop.server.context.socket(zmq.DEALER) as peer:
        peer.connect(loop.server.endpoint)
        for message_type, keys in [
            ("game", {"playing": True}),
            ("localization", {"t": 0, **SCENARIO}),
        ] * 5:
            peer.send(msgpack.packb({"v": 1, "type": message_type, **keys}))
        for _ in range(5):
            loop._run_cycle(readable=())
    assert [reason for reason in reasons if reason] == ["kick"] * 2 + ["stale"] * 3


def test_server_rejected_messages_leave_no_reference_cycles():
    server = Server("tcp://127.0.0.1:*", MessageValidator(load_spl_policy().profile))
    frames = b"\xc1", msgpack.packb({"v": 2}), msgpack.packb({"v": 1, "type": "status", "x": 0})
    with closing(server), RawZmqPeer(server.endpoint) as peer:
        for _ in range(2):  # The first errors import modules.
            gc.collect()
            for frame in frames:
                peer.socket.send(frame)
                assert isinstance(wait_until(server.receive_batch)[0][1], Rejected)
        assert gc.collect() == 0


def test_server_reused_routing_id_takes_over(endpoint):
    with RawZmqPeer(endpoint, routing_id=b"actuation") as before:
        before.request("status")
        with RawZmqPeer(endpoint, routing_id=b"actuation") as after:
            assert after.request("status")["type"] == "status"


@pytest.mark.parametrize("dies", [True, False], ids=["dead", "frozen"])
def test_server_reused_routing_id_never_gets_the_old_command(dies):
    with start_controller_process() as controller, Client(controller.endpoint) as sensors:

        def wait_for_kick(actuation):
            actuation.send("hello", role="actuation")
            wait_until(lambda: actuation.receive()["type"] == "welcome")

            def send_frame():
                actuation.send("hello", role="actuation")
                sensors.send("game", playing=True)
                sensors.send("localization", t=0, **SCENARIO)
                while actuation.socket.poll(20):
                    if id := actuation.receive().get("id"):
                        return id

            return wait_until(send_frame)

        with RawZmqPeer(controller.endpoint, routing_id=b"actuation") as before:
            old = wait_for_kick(before)
            if dies:
                before.socket.close()
            with RawZmqPeer(controller.endpoint, routing_id=b"actuation") as after:
                assert wait_for_kick(after) > old


def test_server_closed_connection_is_reported_at_once():
    server = Server("tcp://127.0.0.1:*", MessageValidator(load_spl_policy().profile))
    with closing(server):
        with RawZmqPeer(server.endpoint, routing_id=b"actuation") as peer:
            peer.send("hello", role="actuation")
            assert wait_until(server.receive_batch)[-1][1].message_type == "hello"
        assert wait_until(server.receive_batch) == [(b"actuation", Disconnected())]


def test_client_any_localization_seq_is_obeyed():
    with (
        start_controller_process() as controller,
        Client(controller.endpoint, "actuation") as client,
    ):
        client.wait(TIMEOUT_S)
        client.decide(SCENARIO)
        assert client.decision is None

        def poll_command():
            client.send("game", playing=True)
            client.send("localization", t=0, seq=-1, **SCENARIO)
            return client.command(0.1)

        assert wait_until(poll_command)["seq"] == -1


def test_client_decide_answers_and_raises_errors(endpoint):
    with Client(endpoint) as client:
        answer = client.decide({**SCENARIO, "ball": np.array(SCENARIO["ball"])})
        assert answer == client.decide(SCENARIO)
        with pytest.raises(UserError, match="did you mean opponents"):
            client.decide({**SCENARIO, "oponents": []})


def test_client_without_controller_neither_blocks_nor_queues():
    with start_controller_process() as controller:
        pass
    with Client(controller.endpoint, "actuation") as client:
        assert not any(client.send("game", playing=True) for _ in range(3000))
        assert client.command() is None
        with pytest.raises(TimeoutError, match="no controller answers"):
            client.status(0.05)
        with start_controller_process("--bind", controller.endpoint):
            client.wait(TIMEOUT_S)
            client.send("localization", t=0, **SCENARIO)
            wait_until(lambda: client.command(0.1) or client.decision)
            assert client.decision["reason"] == "not_playing"


@pytest.mark.parametrize("stop", [signal.SIGTERM, signal.SIGINT])
def test_serve_stop_signal_streams_a_hold_and_exits(stop):
    with start_controller_process() as controller, RawZmqPeer(controller.endpoint) as peer:
        boot = peer.request("hello", role="monitor")["boot"]
        controller.process.send_signal(stop)
        assert peer.receive()["reason"] == "shutdown"
        assert controller.process.wait(TIMEOUT_S) == 0
    assert 0 <= boot < 2**52


def test_status_running_controller_reports_documented_keys(endpoint):
    with Client(endpoint) as client:
        client.decide(SCENARIO)
    status = json.loads(run_robot("--status", "--bind", endpoint).stdout)
    assert status.keys() == read_documented_keys("The answer `status`").keys()
    assert (status["policy"], status["log"], status["moves_robot"]) == (
        compute_policy_id(load_spl_policy()),
        "off",
        False,
    )
    assert 0 < status["decision_ms"]["median"] <= status["decision_ms"]["most"]


def test_settings_paths_are_relative_to_the_file_and_flags_override(tmp_path):
    save_policy(create_random_policy(1), tmp_path / "mine.policy")
    (tmp_path / "robot.toml").write_text('\ufeffpolicy = "mine.policy"\r\n', "utf-8")
    flags = ["--check", "--settings", tmp_path / "robot.toml"]
    assert json.loads(run_robot(*flags).stdout)["policy"] == compute_policy_id(
        create_random_policy(1)
    )
    assert json.loads(run_robot(*flags, "--policy", "spl").stdout)["policy"] == compute_policy_id(
        load_spl_policy()
    )


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        (["--policy", "nowhere"], "nowhere is neither a file nor a built-in"),
        (["--bind", "7455"], "cannot bind 7455"),
        (["--game-controller"], "needs the team and player numbers"),
        (["--settings", "typo.toml"], "unknown key polcy; did you mean policy?"),
        (["--log", "typo.toml/logs", "--bind", "tcp://127.0.0.1:*"], "cannot keep logs in"),
    ],
)
def test_serve_invalid_settings_print_one_line(flags, cause, tmp_path):
    (tmp_path / "typo.toml").write_text('polcy = "spl"')
    result = run_robot(*flags, cwd=tmp_path)
    assert (result.returncode, result.stderr.count("\n")) == (1, 1)
    assert cause in result.stderr


def test_serve_port_in_use_is_refused(endpoint):
    assert "Address already in use" in run_robot("--bind", endpoint).stderr


def test_serve_imports_only_robot_libraries():
    script = (
        "import sys; from tilekick.cli import main; main(['serve', '--check']);"
        "print(*{name.split('.')[0] for name in sys.modules} - sys.stdlib_module_names)"
    )
    output = subprocess.check_output([sys.executable, "-c", script], text=True)
    loaded = {name for name in output.splitlines()[-1].split() if not name.startswith("_")}
    ours = {"tilekick", "robot", "bridge", "strategy", "numpy", "zmq", "msgpack"}
    assert loaded - {"cython_runtime", "sitecustomize"} == ours


def test_controller_without_actuator_skips_large_standard_modules():
    script = (
        "import sys, robot.main, bridge.log.writer, robot.game_controller\n"
        "try: robot.main.main(['--check'])\n"
        "finally: print({'logging', 'shutil'} & sys.modules.keys())"
    )
    assert subprocess.check_output([sys.executable, "-c", script], text=True).endswith("set()\n")


def test_client_and_settings_do_not_import_numpy():
    script = "import sys, bridge.client, robot.main; sys.exit('numpy' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", script]).returncode == 0
