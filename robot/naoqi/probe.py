"""Reads the robot's state from NAOqi, and moves nothing: `python -m robot.naoqi.probe [URL]`.

It prints one line of JSON. A value that could not be read is null, and "error" gives the cause.
"""

import json
import os
import platform
import sys
from typing import Any

from robot.naoqi.sensors import SERVICES, SensorPoller
from robot.naoqi.session import (
    CallLog,
    NaoqiCallError,
    NaoqiConnectionError,
    NaoqiSession,
)
from robot.naoqi.settings import DEFAULT_URL

SENSOR_KEYS = ("battery", "hot", "awake", "posture", "odometry", "life")


def probe_robot(url: str) -> dict[str, Any]:
    report: dict[str, Any] = dict.fromkeys((*SENSOR_KEYS, "version", "walking", "error"))
    report |= {"naoqi": False, "motion": False, "hot": []}
    call_log = CallLog()
    session = NaoqiSession(url, call_log=call_log)
    try:
        session.connect()
        report["naoqi"] = True
        session.find_services("ALMotion")
        report["motion"] = True
        session.find_services(*SERVICES, "ALSystem")
        sensors = SensorPoller(session)
        while sensors.read_at < 0:
            sensors.poll()
            if call := sensors.get_pending_call():
                call.poll(0.1)
        report |= {key: getattr(sensors.state, key) for key in SENSOR_KEYS}
        report["walking"] = session.call("ALMotion.moveIsActive")
        report["version"] = session.call("ALSystem.systemVersion")
    except (NaoqiConnectionError, NaoqiCallError) as error:
        report["error"] = str(error)
    return report | {"calls": call_log.take_entries(), "versions": get_versions()}


def get_versions() -> dict[str, str]:
    import qi

    return {
        "Python": platform.python_version(),
        "qi": qi.__version__,
        "kernel": platform.release(),
    }


if __name__ == "__main__":
    print(json.dumps(probe_robot(sys.argv[1] if sys.argv[1:] else DEFAULT_URL)), flush=True)
    os._exit(0)
