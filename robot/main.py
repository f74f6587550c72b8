"""Run the controller: localization, vision and game state in, kick commands out."""

import argparse
import gc
import json
import os
import signal
import sys
from functools import partial
from typing import TYPE_CHECKING

from bridge.endpoints import get_connect_endpoint
from bridge.warning_log import log_warning
from robot.actuators.registry import load_actuator_class
from robot.settings import Settings, add_settings_arguments, parse_settings
from strategy.support.errors import UserError

if TYPE_CHECKING:
    from bridge.control.router import PeerRouter
    from strategy.policy import Policy

STATUS_TIMEOUT_S = 2.0


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_settings_arguments(parser)
    modes = parser.add_mutually_exclusive_group()
    modes.add_argument(
        "--check", action="store_true", help="only try the settings and policy; move nothing"
    )
    modes.add_argument(
        "--status", action="store_true", help="only print a running controller's status"
    )


def run_command(arguments: argparse.Namespace) -> None:
    settings = parse_settings(arguments)
    if arguments.status:
        print(json.dumps(request_status(settings)))
        return
    # Before NumPy loads: its threads cost time and memory, and these arrays are too small for them.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    # Everything that loads now is permanent, so the collector need not scan it now or during play.
    gc.disable()
    import robot.control_loop  # noqa: F401
    from bridge.control.router import PeerRouter
    from strategy.policy_io import compute_policy_id, load_policy
    from strategy.situation import Situation

    policy = load_policy(settings.policy)
    warn_if_unfinished(policy, settings.policy)
    if actuator_class := load_actuator_class(settings.actuation):
        import logging  # An actuator reports its state changes, and has loaded this already.

        logging.basicConfig(level=logging.INFO, format="%(message)s")
        actuator_class.validate(settings, policy.profile)
    # This also fills the policy's tables, which the first real decision should not wait for.
    trial = policy.decide(Situation(pose=(-0.2, 0.0, 0.0), ball=(0.0, 0.0)))
    gc.freeze()
    gc.enable()
    release_free_memory()
    if arguments.check:
        print(json.dumps({"policy": compute_policy_id(policy), "decision": trial._asdict()}))
        return
    run_controller(settings, PeerRouter(policy, generate_boot_id()))
    if "qi" in sys.modules:
        os._exit(0)  # libqi crashes if Python shuts down while its callbacks are running.


def warn_if_unfinished(policy: "Policy", name: str) -> None:
    played, planned = (policy.training.get(key) for key in ("matches_played", "matches"))
    if isinstance(played, int) and isinstance(planned, int) and played < planned:
        log_warning(
            __name__,
            "%s is an unfinished policy: its training stopped after %d of %d matches. "
            "Run the same `tilekick train` again to finish it.",
            name,
            played,
            planned,
        )


def run_controller(settings: Settings, router: "PeerRouter") -> None:
    """Serve peers with `router` until SIGTERM, SIGINT or SIGHUP."""
    from robot.control_loop import ControlLoop

    loop = ControlLoop(settings, router)
    for name in ("SIGTERM", "SIGINT", "SIGHUP"):
        # Under nohup, SIGHUP stays ignored.
        if (number := getattr(signal, name, None)) and (
            name != "SIGHUP" or signal.getsignal(number) != signal.SIG_IGN
        ):
            signal.signal(number, loop.stop)
    try:
        endpoint = loop.server.endpoint
        if actuator_class := load_actuator_class(settings.actuation):
            actuator = actuator_class(
                settings, router.policy.profile, get_connect_endpoint(endpoint), loop.press_button
            )
            router.on_streamed_decision = actuator.handle_decision
            actuator.start()
            loop.actuator = actuator
        print(f"listening on {endpoint} with policy {router.policy_id}", flush=True)
        loop.run()
    finally:
        if loop.actuator:
            loop.actuator.stop()
        loop.close()


def generate_boot_id() -> int:
    """Return a random number below 2**52. A NAO's wall clock is often wrong, so it is not used."""
    return int.from_bytes(os.urandom(7)) >> 4


def release_free_memory() -> None:
    """glibc would otherwise keep the memory that building the policy's tables has freed."""
    import ctypes  # NumPy has loaded it.

    if sys.platform == "linux" and (trim := getattr(ctypes.CDLL(None), "malloc_trim", None)):
        trim(0)


def request_status(settings: Settings) -> dict[str, object]:
    from bridge.client import Client

    with Client(get_connect_endpoint(settings.bind)) as client:
        status = client.status(STATUS_TIMEOUT_S)
    return {key: value for key, value in status.items() if key not in ("v", "type")}


def main(argv: list[str] | None = None) -> None:
    # To find the terminal's width, argparse would import shutil and 0.8 MB of compressors.
    formatter_class = partial(argparse.HelpFormatter, width=80)
    parser = argparse.ArgumentParser(
        "python -m robot", description=__doc__, formatter_class=formatter_class
    )
    add_arguments(parser)
    try:
        run_command(parser.parse_args(argv))
    except (UserError, OSError) as error:
        sys.exit(f"tilekick: {error}")
    sys.exit(0)
