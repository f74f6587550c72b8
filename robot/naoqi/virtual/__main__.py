"""Serves the virtual NAO on loopback. `tilekick.nao.virtual_robot` starts this process.

It reads commands such as {"do": "fall"} or {"set": {"refusal_count": 2}} from standard input, and
writes its events to standard output, both as lines of JSON. It exits when its input ends.
"""

import argparse
import json
import os
import sys
import threading
import traceback

import qi

from robot.naoqi.virtual.body import Body
from robot.naoqi.virtual.motion import ALMotion, ALRobotPosture
from robot.naoqi.virtual.services import SERVICES
from strategy.policy_io import load_policy


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--policy", required=True, help="its profile gives the field and the ball")
    parser.add_argument("--port", type=int, default=0)
    parser.add_argument("--speed", type=float, default=1.0, help="a multiple of real time")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--without", nargs="*", default=[], metavar="SERVICE")
    return parser.parse_args()


def exit_on_error(failure: threading.ExceptHookArgs) -> None:
    traceback.print_exception(failure.exc_value)
    os._exit(1)


def serve(arguments: argparse.Namespace) -> None:
    qi.logging.setLevel(qi.logging.FATAL)
    body = Body(load_policy(arguments.policy).profile, arguments.seed, arguments.speed)
    session = qi.Session()
    try:
        session.listenStandalone(f"tcp://127.0.0.1:{arguments.port}")
    except RuntimeError:
        body.record("error", cause=f"cannot listen on port {arguments.port}; choose another --port")
        return
    services = [service_class(body) for service_class in (ALMotion, ALRobotPosture, *SERVICES)]
    for service in services:
        if type(service).__name__ not in arguments.without:
            session.registerService(type(service).__name__, service)
    threading.excepthook = exit_on_error
    threading.Thread(target=body.run, daemon=True).start()
    body.record_state()
    body.record("ready", url=str(session.endpoints()[0]))
    for command in map(json.loads, sys.stdin):
        with body.lock:
            command_id = command.pop("id")
            for name, value in command.pop("set", {}).items():
                getattr(body, name)  # An unknown name is an error.
                setattr(body, name, value)
            if action := command.pop("do", None):
                getattr(body, action)(**command)
            body.record_state()
            body.record("done", id=command_id)


if __name__ == "__main__":
    try:
        serve(parse_arguments())
    except Exception:
        traceback.print_exc()
        os._exit(1)
    os._exit(0)  # libqi can crash in Python's shutdown.
