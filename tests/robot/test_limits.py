"""What the controller's socket refuses: occupied paths, huge messages and too many peers."""

import os
import socket
import subprocess
import sys
from contextlib import ExitStack, closing
from pathlib import Path

import pytest
import zmq

from bridge.client import Client
from bridge.messages import MessageValidator
from bridge.server import Server
from offline_sim.streaming.controller_process import DEFAULT_LAUNCHER, start_controller_process
from strategy.policy import Policy
from strategy.policy_io import save_policy
from strategy.support.errors import UserError
from tests.bridge.support import SCENARIO, TIMEOUT_S, RawZmqPeer, load_spl_policy
from tests.support.waiting import wait_until

linux_only = pytest.mark.skipif(sys.platform != "linux", reason="needs TCP_INFO and /proc")


def open_server(endpoint):
    return closing(Server(endpoint, MessageValidator(load_spl_policy().profile)))


def read_peak_megabytes(process_id):
    return int(Path(f"/proc/{process_id}/status").read_text().split("VmHWM:")[1].split()[0]) / 1000


@pytest.mark.parametrize("name", ["notes.txt", "link"])
def test_bind_ipc_path_of_a_file_is_refused(tmp_path, monkeypatch, name):
    monkeypatch.chdir(tmp_path)
    Path("notes.txt").write_text("mine")
    Path("link").symlink_to("notes.txt")
    with pytest.raises(UserError, match=f"{name} exists and is not a socket"):
        open_server(f"ipc://{name}")
    assert Path(name).read_text() == "mine"


def test_bind_ipc_path_is_refused_only_while_in_use(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with socket.socket(socket.AF_UNIX) as crashed:
        crashed.bind("kick")
    with open_server("ipc://kick") as server:
        with pytest.raises(UserError, match="already in use"):
            open_server("ipc://kick")
        with RawZmqPeer("ipc://kick") as peer:
            peer.send("status")
            assert wait_until(server.receive_batch)[0][1].message_type == "status"


@linux_only
@pytest.mark.slow
def test_multipart_message_without_end_loses_its_connection():
    """ZeroMQ sends only whole messages, so this peer writes ZMTP 3.0 itself."""
    greeting = b"\xff" + bytes(8) + b"\x7f\x03\x00" + b"NULL".ljust(52, b"\0")
    ready = b"\x05READY\x0bSocket-Type\0\0\0\x06DEALER"
    frame = b"\x03" + (60_000).to_bytes(8) + bytes(60_000)
    with start_controller_process() as controller, Client(controller.endpoint) as client:
        client.decide(SCENARIO, TIMEOUT_S)
        initial_peak = read_peak_megabytes(controller.process.pid)
        port = int(controller.endpoint.rpartition(":")[2])
        with socket.create_connection(("127.0.0.1", port), TIMEOUT_S) as peer:
            peer.sendall(greeting)
            peer.recv(64, socket.MSG_WAITALL)
            peer.sendall(b"\x04" + bytes([len(ready)]) + ready)
            with pytest.raises(ConnectionError):
                list(map(peer.sendall, [frame] * 5000))
        assert client.status(TIMEOUT_S)["dropped_connections"] == 1
        assert read_peak_megabytes(controller.process.pid) - initial_peak < 150


@pytest.mark.slow
def test_burst_of_long_messages_keeps_its_connection():
    with start_controller_process() as controller, RawZmqPeer(controller.endpoint) as peer:
        for _ in range(900):
            peer.send("status", meta="x" * 15_000)
        assert {peer.receive()["dropped_connections"] for _ in range(900)} == {0}


@linux_only
@pytest.mark.slow
def test_peers_beyond_the_file_limit_displace_only_silent_ones():
    launcher = ["sh", "-c", 'ulimit -n 200 && exec "$@"', "sh", *DEFAULT_LAUNCHER]
    with start_controller_process(launcher=launcher) as controller, ExitStack() as stack:
        active = stack.enter_context(RawZmqPeer(controller.endpoint))
        disconnects = stack.enter_context(active.socket.get_monitor_socket(zmq.EVENT_DISCONNECTED))
        stack.callback(active.socket.disable_monitor)
        active.request("status")
        for _ in range(250):
            stack.enter_context(RawZmqPeer(controller.endpoint))
        wait_until(lambda: active.request("status")["dropped_connections"] >= 150)
        with Client(controller.endpoint) as newcomer:
            assert newcomer.status(TIMEOUT_S)["connections"] < 200
        assert not disconnects.poll(0)


@pytest.mark.slow
@pytest.mark.parametrize(("played", "is_reported"), [(300, True), (700, False)])
def test_serve_unfinished_policy_is_reported(tmp_path, played, is_reported):
    base, path = load_spl_policy(), tmp_path / "my.policy"
    save_policy(Policy(base.config, base.weights, {"matches": 700, "matches_played": played}), path)
    command = [*DEFAULT_LAUNCHER, "--check", "--policy", os.fspath(path)]
    stderr = subprocess.run(command, capture_output=True, text=True, check=True).stderr
    assert ("unfinished policy: its training stopped after 300 of 700" in stderr) == is_reported
