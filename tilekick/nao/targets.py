"""The robots that `check-nao` can check: a deployed one over SSH, or the virtual NAO."""

import os
import subprocess
import tempfile
from abc import ABC, abstractmethod
from collections.abc import Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager
from pathlib import Path
from typing import Any, Self, override

import tomlkit

from deploy_scripts import qi_runtime
from deploy_scripts.bundle.release import POLICY_FILE
from deploy_scripts.remote import forward_port, get_bridge_address, run_module, send_agent_request
from deploy_scripts.remote_sessions import MOTION_SERVER, get_naoqi_arguments, open_kick_session
from deploy_scripts.ssh.channel import SshChannel
from deploy_scripts.ssh.client import SshClient
from tilekick.nao.controller import start_naoqi_controller
from tilekick.nao.virtual_robot import VirtualNao

MODULE_TIMEOUT_S = 120


class Target(ABC):
    """Use as a context manager. The attributes are set by `connect`."""

    endpoint: str  # Of the controller, from this host.
    naoqi_arguments: list[str]  # The URL for `probe` and `rest`, unless it is the default.
    policy_path: str

    def __init__(self, name: str) -> None:
        self.name, self.stack = name, ExitStack()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.stack.close()

    @abstractmethod
    def connect(self) -> dict[str, Any]:
        """Return facts about the installation, for the report."""

    @abstractmethod
    def open_module(self, module: str, arguments: list[str]) -> AbstractContextManager[SshChannel]:
        """Run `python -m module` with the robot's Python."""

    @abstractmethod
    def open_motion_server(self) -> AbstractContextManager[SshChannel]:
        """Run `robot.naoqi.practice`, while no controller drives the robot."""

    def run_module(self, module: str, arguments: list[str]) -> dict[str, Any]:
        with self.open_module(module, arguments) as channel:
            return channel.receive(MODULE_TIMEOUT_S)


class DeployedTarget(Target):
    def __init__(self, host: str, ssh_config: os.PathLike[str] | None) -> None:
        super().__init__(host)
        self.ssh = self.stack.enter_context(SshClient(ssh_config))

    @override
    def connect(self) -> dict[str, Any]:
        status = send_agent_request(self.ssh, self.name, "status")
        tunnel = forward_port(self.ssh, self.name, get_bridge_address(status))
        self.endpoint = f"tcp://127.0.0.1:{self.stack.enter_context(tunnel)}"
        self.naoqi_arguments, self.policy_path = get_naoqi_arguments(status), POLICY_FILE
        return {key: status.get(key) for key in ("release", "tilekick", "settings")}

    @override
    def open_module(self, module: str, arguments: list[str]) -> AbstractContextManager[SshChannel]:
        return run_module(self.ssh, self.name, module, arguments)

    @override
    def open_motion_server(self) -> AbstractContextManager[SshChannel]:
        return open_kick_session(self.ssh, self.name)


class VirtualTarget(Target):
    def __init__(self, speed: float, policy: str = "naoqi") -> None:
        super().__init__("the virtual NAO")
        self.policy_path = policy
        self.nao = self.stack.enter_context(VirtualNao(policy, speed=speed))
        self.naoqi_arguments = [self.nao.url]
        self._controller_stack = self.stack.enter_context(ExitStack())

    @override
    def connect(self) -> dict[str, Any]:
        controller = start_naoqi_controller(self.nao, "--policy", self.policy_path)
        self.endpoint = self._controller_stack.enter_context(controller).endpoint
        return {"speed": f"{self.nao.speed:g} times real time"}

    @override
    def open_module(self, module: str, arguments: list[str]) -> SshChannel:
        return open_host_module(module, arguments)

    @override
    @contextmanager
    def open_motion_server(self) -> Iterator[SshChannel]:
        self._controller_stack.close()
        with tempfile.TemporaryDirectory() as directory:
            settings = {"policy": self.policy_path, "naoqi": {"url": self.nao.url}}
            (path := Path(directory, "settings.toml")).write_text(tomlkit.dumps(settings), "utf-8")
            with open_host_module(MOTION_SERVER, [str(path)]) as channel:
                yield channel
        self.connect()


def open_host_module(module: str, arguments: list[str]) -> SshChannel:
    """Run a robot's module in the host's `qi` runtime, behind the same channel as over SSH."""
    pipe = subprocess.PIPE
    command = qi_runtime.build_command(module, arguments)
    process = subprocess.Popen(command, stdin=pipe, stdout=pipe, stderr=pipe)
    return SshChannel(process, lambda: None, "")
