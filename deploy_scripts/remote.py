"""Access to a deployed robot: requests to its agent, tunnels to its ports, and its modules."""

import socket
from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager
from typing import Any

from bridge.endpoints import DEFAULT_ENDPOINT, get_connect_endpoint
from deploy_scripts.agent_client import LOGIN_TIMEOUT_S, ProgressCallback, connect_agent
from deploy_scripts.ssh.channel import SshChannel
from deploy_scripts.ssh.client import SshClient
from strategy.support.errors import UserError

TUNNEL_COMMAND = "cat"  # It exits at the end of its input, so a tunnel cannot outlive tilekick.


def send_agent_request(
    ssh: SshClient, host: str, request: str, on_progress: ProgressCallback | None = None
) -> dict[str, Any]:
    """Return the robot's status after the request `status`, `start`, `stop` or `rollback`."""
    with connect_agent(ssh, host) as agent:
        return agent.send_request(request, on_progress)


@contextmanager
def run_module(
    ssh: SshClient, host: str, module: str, arguments: Sequence[str] = ()
) -> Iterator[SshChannel]:
    """Run `python -m MODULE` in the current release. Its input closes when the block ends."""
    with connect_agent(ssh, host) as agent:
        agent.send_request("run", module=module, arguments=list(arguments))
        try:
            yield agent.channel
        finally:
            agent.channel.close()


def open_tunnel(ssh: SshClient, host: str) -> AbstractContextManager[int]:
    """Yield a local port that is forwarded to the robot's bridge."""
    return forward_port(ssh, host, get_bridge_address(send_agent_request(ssh, host, "status")))


@contextmanager
def forward_port(ssh: SshClient, host: str, remote_address: str) -> Iterator[int]:
    with socket.create_server(("127.0.0.1", 0)) as placeholder:
        local_port = placeholder.getsockname()[1]
    flags = [
        "-oControlPath=none",  # A shared connection would keep the port open afterwards.
        "-oClearAllForwardings=no",
        "-oExitOnForwardFailure=yes",
        f"-L127.0.0.1:{local_port}:{remote_address}",
    ]
    with ssh.open_channel(host, TUNNEL_COMMAND, flags) as channel:
        channel.write(b'\n{"open": true}\n')
        while "open" not in channel.receive(LOGIN_TIMEOUT_S):
            pass
        yield local_port
        channel.terminate_process()


def get_bridge_address(status: dict[str, Any]) -> str:
    """Return the HOST:PORT at which a program on the robot reaches the controller."""
    if not status["running"]:
        raise UserError("the controller is not running there; run `tilekick start`")
    # The controller reports its endpoint with an interface name resolved. The first release does
    # not report it, and cannot run with an interface name.
    configured = (status["settings"] or {}).get("bind", DEFAULT_ENDPOINT)
    endpoint = status["controller"].get("endpoint") or configured
    if not endpoint.startswith("tcp://"):
        raise UserError(f"a tunnel needs a tcp:// endpoint, and the controller has {endpoint}")
    return get_connect_endpoint(endpoint).removeprefix("tcp://")
