"""Connects to a robot and starts the agent there.

The agent's source is sent with each connection, so both ends always use the same protocol, and a
robot whose release is old or broken can still be managed.
"""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from importlib.resources import files
from typing import Any

from deploy_scripts.bundle.archive import read_shell_script
from deploy_scripts.bundle.runtime import get_runtime_name
from deploy_scripts.ssh.channel import SSH_ERROR_STATUS, ChannelClosedError, SshChannel
from deploy_scripts.ssh.client import SshClient
from deploy_scripts.system import SystemInfo
from strategy.support.errors import UserError

AGENT_MODULES = (  # In dependency order.
    "layout",
    "manifest",
    "releases",
    "autostart",
    "supervisor_client",
    "health",
    "activation",
    "log_transfer",
    "agent",
)
LOGIN_TIMEOUT_S = 180  # Includes typing a password or comparing a host key's fingerprint.
STEP_TIMEOUT_S = 180
NO_RUNTIME_STATUS = 3  # An exit status of bootstrap.sh.

type ProgressCallback = Callable[[str], None]


class RuntimeMissingError(UserError):
    """The robot has no usable runtime, or not the one that the request needs."""

    def __init__(self, system: SystemInfo, damaged: bool) -> None:
        cause = "tilekick's runtime there is damaged" if damaged else "nothing is deployed there"
        super().__init__(f"{cause}; run `tilekick deploy`")
        self.system, self.damaged = system, damaged


class AgentRequestError(UserError):
    """The agent responded to a request with an error."""


@dataclass(frozen=True)
class AgentClient:
    channel: SshChannel
    system: SystemInfo
    runtime_name: str

    def stream_events(self, request: str, **parameters: Any) -> Iterator[dict[str, Any]]:
        """Send a request, and yield its events up to and including the one with `result`."""
        self.channel.send({"request": request, **parameters})
        while True:
            event = self.channel.receive(STEP_TIMEOUT_S)
            if "error" in event:
                raise AgentRequestError(event["error"])
            yield event
            if "result" in event:
                return

    def send_request(
        self, request: str, on_progress: ProgressCallback | None = None, **parameters: Any
    ) -> dict[str, Any]:
        for event in self.stream_events(request, **parameters):
            if on_progress and "step" in event:
                on_progress(event["step"])
        return dict(event["result"])


@contextmanager
def open_bootstrap_shell(ssh: SshClient, host: str) -> Iterator[tuple[SshChannel, SystemInfo]]:
    """Run bootstrap.sh on the robot, up to where it waits for its one request."""
    with ssh.open_channel(host, "sh") as channel:
        channel.write(read_shell_script("bootstrap.sh"))
        while "machine" not in (message := channel.receive(LOGIN_TIMEOUT_S)):
            pass
        yield channel, SystemInfo(**message)


def read_agent_sources() -> list[tuple[str, str]]:
    package = "deploy_scripts.onboard"
    return [
        (f"{package}.{name}", files(package).joinpath(f"{name}.py").read_text("utf-8"))
        for name in AGENT_MODULES
    ]


@contextmanager
def connect_agent(ssh: SshClient, host: str) -> Iterator[AgentClient]:
    with open_bootstrap_shell(ssh, host) as (channel, system):
        try:
            channel.write(f"agent {get_runtime_name()}\n".encode())
            channel.receive()
            channel.send(read_agent_sources())
            runtime_name = channel.receive()["runtime"]
        except ChannelClosedError as error:
            if error.status == SSH_ERROR_STATUS or ssh.closed:
                raise
            raise RuntimeMissingError(system, damaged=error.status != NO_RUNTIME_STATUS) from None
        yield AgentClient(channel, system, runtime_name)
