"""Peers that run as processes of their own, so that tests can freeze and kill them.

actuation ENDPOINT    prints each kick that it begins, and reports it once told a line on stdin
flood ENDPOINT   sends all manner of messages as fast as it can, and never reads
"""

import json
import os
import sys
import threading
import time

import msgpack
import zmq

from bridge.client import Client


def run_actuation(endpoint):
    with Client(endpoint, "actuation") as client:
        client.wait(60)
        print("{}", flush=True)
        parent = os.getppid()
        while os.getppid() == parent:
            client.command(0.05)
            checked_at = time.monotonic()
            if kick := client.command():
                print(json.dumps({**kick, "checked_at": checked_at}), flush=True)
                swing = threading.Thread(target=sys.stdin.readline)
                swing.start()
                while swing.is_alive():
                    client.receive(0.01)
                client.report(kick["id"], "kicked")


def run_flood(endpoint):
    situation = {"pose": [0, 0, 0], "ball": [0.2, 0], "opponents": [[1, 1]] * 32}
    messages = [
        {"type": "hello", "role": "monitor"},
        {"type": "decide", **situation},
        {"type": "decide", **situation, "meta": "x" * 15000},
        {"type": "decide", "oponents": []},
        {"type": "result", "id": 1, "outcome": "kicked"},
        {"type": "status"},
    ]
    frames = [msgpack.packb({"v": 1, **item}) for item in messages] + [b"\xc1", bytes(60000)]
    socket = zmq.Context().socket(zmq.DEALER)
    socket.linger, socket.sndtimeo = 0, 60_000
    socket.connect(endpoint)
    print("{}", flush=True)
    parent = os.getppid()
    while os.getppid() == parent:
        for frame in frames:
            socket.send(frame)


if __name__ == "__main__":
    {"actuation": run_actuation, "flood": run_flood}[sys.argv[1]](sys.argv[2])
