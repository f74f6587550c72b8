"""A mock rcssserver that replays a recording on loopback. It imports only the standard library."""

import json
import os
import signal
import socket
import sys
from pathlib import Path

RECORDING_DIRECTORY = Path(__file__).parent / "recordings"
DONE = "(done)\0"
FAILING_CYCLE = 5


def load_recording(name, directory=RECORDING_DIRECTORY):
    return [json.loads(line) for line in (directory / f"{name}.jsonl").read_text().splitlines()]


def write_executable(directory, steps, version="19.0.0", failure=None, failing_start=1):
    """Write the mock. It appends its pid to `pids`, and logs each step's commands in `sent`.

    From its `failing_start`th start, `failure` is "busy_port", or "crash" or "silence" in
    `FAILING_CYCLE`.
    """
    settings = {"version": version, "failure": failure, "failing_start": failing_start}
    (directory / "settings.json").write_text(json.dumps(settings | {"steps": steps}))
    path = directory / "rcssserver"
    path.write_text(f'#!/bin/sh\nexec "{sys.executable}" -I "{__file__}" "{directory}" "$@"\n')
    path.chmod(0o755)
    return path


def read_pids(directory):
    return [int(pid) for pid in (directory / "pids").read_text().split()]


def bind_socket(port=0):
    connection = socket.socket(type=socket.SOCK_DGRAM)
    connection.bind(("127.0.0.1", port))
    return connection


def accept_client(listener, reply):
    """Like the real server, reply from a new port. Return that socket, and the `init` message."""
    while not (received := listener.recvfrom(8192))[0].startswith(b"(init"):
        listener.sendto(b"(error unknown_command)\0", received[1])
    connection = bind_socket()
    connection.connect(received[1])
    connection.send(reply.encode())
    return connection, received[0].decode()


def receive_until_done(connection):
    datagrams = [connection.recv(8192).decode()]
    while not datagrams[-1].endswith(DONE):
        datagrams.append(connection.recv(8192).decode())
    return datagrams


def replay_steps(steps, options, failure, sent_path):
    player_port, trainer_port = (
        bind_socket(int(options[f"server::{name}"])) for name in ("port", "coach_port")
    )
    player_port.sendto(b"(error unknown_command)\0", player_port.recvfrom(8192)[1])
    connections, inits = {}, {}
    for name, (reply,) in steps[0]["received"].items():
        listener = trainer_port if name == "trainer" else player_port
        connections[name], inits[name] = accept_client(listener, reply)
    with sent_path.open("w", buffering=1) as file:
        sent = {name: [inits[name], *receive_until_done(connections[name])] for name in inits}
        print(json.dumps(sent), file=file)
        for index, step in enumerate(steps[1:]):
            if failure == "crash" and index == FAILING_CYCLE:
                os.kill(os.getpid(), signal.SIGKILL)
            if failure == "silence" and index == FAILING_CYCLE:
                signal.pause()
            for datagram in step["received"]["trainer"]:
                connections["trainer"].send(datagram.encode())
            sent = {name: receive_until_done(each) for name, each in connections.items()}
            print(json.dumps(sent), file=file)
    signal.pause()  # The real server never exits by itself.


def run_server(directory, arguments):
    settings = json.loads((directory / "settings.json").read_text())
    print(f"rcssserver-{settings['version']}", flush=True)
    if arguments == ["help"]:
        return
    with (directory / "pids").open("a") as file:
        print(os.getpid(), file=file)
    is_failing = len(read_pids(directory)) >= settings["failing_start"]
    failure = settings["failure"] if is_failing else None
    options = dict(argument.split("=") for argument in arguments)
    if failure == "busy_port":  # As the real server reports it.
        port = options["server::port"]
        sys.exit(f"Error initializing sockets: port={port}. Address already in use")
    replay_steps(settings["steps"], options, failure, directory / "sent")


if __name__ == "__main__":
    run_server(Path(sys.argv[1]), sys.argv[2:])
