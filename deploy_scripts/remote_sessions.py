"""Exclusive use of a deployed robot: of its motors by `kick`, or of its controller by `play`."""

import base64
import os
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from deploy_scripts.agent_client import connect_agent
from deploy_scripts.remote import forward_port, get_bridge_address, run_module, send_agent_request
from deploy_scripts.ssh.channel import ChannelClosedError, SshChannel
from deploy_scripts.ssh.client import SshClient
from strategy.support.errors import UserError

MOTION_SERVER = "robot.naoqi.practice"
REST_MODULE = "robot.naoqi.rest"
REST_TIMEOUT_S = 150  # More than the sum of the module's own timeouts.
OUT_OF_PLAY_STATES = ("not_playing", "stopped", "penalised", "stale")


@contextmanager
def open_kick_session(ssh: SshClient, host: str) -> Iterator[SshChannel]:
    """A controller that drives NAOqi is stopped meanwhile, and restarts with the robot halted."""
    status = send_agent_request(ssh, host, "status")
    controller, settings = status["controller"] or {}, status["settings"] or {}
    is_in_play = controller.get("actuation") and controller["state"] not in OUT_OF_PLAY_STATES
    if is_in_play and not controller["detail"].get("halted"):
        raise UserError("that robot is playing; stop play, or press its chest button, first")
    if drives_naoqi := status["supervised"] and settings.get("actuation") == "naoqi":
        send_agent_request(ssh, host, "stop")
    try:
        with run_module(ssh, host, MOTION_SERVER, ["settings.toml"]) as channel:
            yield channel
    finally:
        if drives_naoqi:
            send_agent_request(ssh, host, "start")


def get_naoqi_arguments(status: dict[str, Any]) -> list[str]:
    """Return the arguments that point `robot.naoqi.probe` or `rest` at the configured NAOqi."""
    url = (status["settings"] or {}).get("naoqi", {}).get("url")
    return [url] if url else []


def rest_robot(ssh: SshClient, host: str) -> None:
    arguments = get_naoqi_arguments(send_agent_request(ssh, host, "status"))
    with run_module(ssh, host, REST_MODULE, arguments) as channel:
        receive_rest_result(channel)


def receive_rest_result(channel: SshChannel) -> None:
    try:
        cause = channel.receive(REST_TIMEOUT_S)["error"]
    except ChannelClosedError as error:
        if f"No module named {REST_MODULE}" not in str(error):
            raise
        cause = "its release is older than `tilekick rest`; deploy again"
    if cause:
        raise UserError(cause)


@contextmanager
def open_controller_tunnel(
    host: str, config: os.PathLike[str] | None
) -> Iterator[tuple[str, Path]]:
    """Yield the controller's endpoint on this host, and the path of a copy of its policy."""
    with SshClient(config) as ssh, tempfile.TemporaryDirectory() as directory:
        policy_path = Path(directory, "deployed.policy")
        with connect_agent(ssh, host) as agent:
            address = get_idle_bridge_address(agent.send_request("status"))
            policy_path.write_bytes(base64.b64decode(agent.send_request("policy")["policy"]))
        with forward_port(ssh, host, address) as port:
            yield f"tcp://127.0.0.1:{port}", policy_path


def get_idle_bridge_address(status: dict[str, Any]) -> str:
    """Raise UserError if a simulated match could move the robot."""
    address = get_bridge_address(status)
    if status["controller"]["moves_robot"]:
        raise UserError(
            "that robot would walk and kick to the simulated match; "
            "first deploy with --actuation none"
        )
    if status["controller"]["actuation"]:
        raise UserError(
            "an Actuation peer is connected there, and would obey the simulated match; "
            "stop it first"
        )
    return address
