"""Starts the controller that a robot runs, in the host's `qi` runtime, on a virtual NAO."""

import os
import time
from collections.abc import Iterator
from contextlib import contextmanager

from bridge.client import Client
from deploy_scripts import qi_runtime
from offline_sim.streaming.controller_process import ControllerProcess, start_controller_process
from strategy.support.errors import UserError
from tilekick.nao.virtual_robot import TIMEOUT_S, VirtualNao

STATUS_PERIOD_S = 0.05


@contextmanager
def start_naoqi_controller(
    nao: VirtualNao, *flags: str | os.PathLike[str]
) -> Iterator[ControllerProcess]:
    """Take further flags of `tilekick serve`, and yield once the controller has reached NAOqi."""
    launcher = qi_runtime.build_command("robot", [])
    naoqi_flags = ("--actuation", "naoqi", "--naoqi-url", nao.url)
    with start_controller_process(*naoqi_flags, *flags, launcher=launcher) as controller:
        deadline = time.monotonic() + TIMEOUT_S
        with Client(controller.endpoint) as client:
            while not (detail := client.status(TIMEOUT_S)["detail"])["naoqi"]:
                nao.check_running()
                if time.monotonic() > deadline:
                    raise UserError(f"the controller did not reach {nao.url}: {detail['halted']}")
                time.sleep(STATUS_PERIOD_S)
        yield controller
