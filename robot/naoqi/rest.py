"""Crouches the robot and switches its motors off: `python -m robot.naoqi.rest [URL]`.

If a tilekick process is driving the robot, that process is asked to do it, because only it knows
when its kick is over. It prints one line of JSON, in which "error" is null or the cause of failure.
"""

import json
import os
import random
import sys
import time
from collections.abc import Callable

from robot.naoqi.memory_store import HALTED, REST_ACKNOWLEDGED, REST_REQUEST, MemoryStore
from robot.naoqi.monitor import REST_REQUESTED, SafetyMonitor
from robot.naoqi.motion_executor import GET_UP_TIMEOUT_S, MotionExecutor
from robot.naoqi.sensors import SERVICES
from robot.naoqi.session import NaoqiCallError, NaoqiConnectionError, NaoqiSession
from robot.naoqi.settings import DEFAULT_URL, NaoqiSettings
from strategy.motion.gait import Gait

ACKNOWLEDGEMENT_TIMEOUT_S = 3.0


def rest_robot(url: str) -> None:
    session = NaoqiSession(url)
    session.connect(*SERVICES)
    store, request_id = MemoryStore(session), random.randrange(1, 2**31)

    def is_resting() -> bool:
        is_life_off = session.call("ALAutonomousLife.getState") == "disabled"
        return is_life_off and not session.call("ALMotion.robotIsWakeUp")

    session.call("ALMemory.insertData", REST_REQUEST, request_id)
    is_acknowledged = poll_until(
        lambda: store.read_values(REST_ACKNOWLEDGED) == [request_id], ACKNOWLEDGEMENT_TIMEOUT_S
    )
    if is_acknowledged and poll_until(is_resting, GET_UP_TIMEOUT_S):
        return
    session.call("ALMemory.insertData", HALTED, 1)  # So that a process that starts now stays still.
    monitor = SafetyMonitor(NaoqiSettings(url), on_tick=lambda: None)
    monitor.state_machine.halt(REST_REQUESTED)
    executor = MotionExecutor(monitor, Gait(), has_obstacle_reflex=True)
    executor.connect()
    executor.rest()
    if not is_resting():
        raise NaoqiCallError("the motors are still on after ALMotion.rest")


def poll_until(condition: Callable[[], bool], timeout_s: float) -> bool:
    deadline = time.monotonic() + timeout_s
    while not condition():
        if time.monotonic() > deadline:
            return False
        time.sleep(0.05)
    return True


def main() -> None:
    cause = None
    try:
        rest_robot(sys.argv[1] if sys.argv[1:] else DEFAULT_URL)
    except (NaoqiConnectionError, NaoqiCallError) as error:
        cause = str(error)
    print(json.dumps({"error": cause}), flush=True)


if __name__ == "__main__":
    main()
    os._exit(0)
