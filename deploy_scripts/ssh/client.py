"""Starts the system's OpenSSH, so that the user's config, keys, agent and jump hosts all apply."""

import os
import re
import shutil
import subprocess
import threading
from collections.abc import Sequence
from pathlib import Path
from typing import Self

import platformdirs

from deploy_scripts.ssh.channel import SshChannel
from deploy_scripts.ssh.prompts import LoginAttempt, PromptServer
from strategy.support.errors import UserError

# ssh passes a host's name to the local shell when the config has a ProxyCommand.
HOST_NAME = re.compile(r"[\w:][\w.@:%/+\[\]-]*")
FIXED_OPTIONS = {
    "EscapeChar": "none",
    "ForwardX11": "no",
    "LogLevel": "ERROR",
    "NoHostAuthenticationForLocalhost": "no",
    "NumberOfPasswordPrompts": "4",
    "RemoteCommand": "none",
    "RequestTTY": "no",
}
NO_TERMINAL_MESSAGE = (
    "it requires a password, and there is no terminal to ask at; use a key, or SSH_ASKPASS"
)


def check_host_name(host: str) -> None:
    if not HOST_NAME.fullmatch(host):
        raise UserError(
            f"{host!r:.60} is not a host: write NAME, USER@NAME or ssh://USER@NAME:PORT"
        )


class SshClient:
    """The connections of one command. They share passwords, and close together."""

    def __init__(self, config: str | os.PathLike[str] | None = None) -> None:
        program = shutil.which("ssh")
        if program is None:
            raise UserError("ssh is not installed; tilekick needs OpenSSH's client")
        if config is not None and not Path(config).exists():
            raise UserError(f"{config}: no such ssh config file")
        self.command = [program, *(["-F", os.fspath(config)] if config else [])]
        self.prompts = PromptServer()
        self.owner_thread = threading.current_thread()
        self.channels: list[SshChannel] = []
        self.closed = False

    def read_host_config(self, host: str) -> dict[str, str]:
        """Return the options that ssh would use for `host`."""
        check_host_name(host)
        result = subprocess.run(
            [*self.command, "-G", "--", host],
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
            errors="replace",
        )
        if result.returncode:
            raise UserError(f"ssh: {result.stderr.strip().partition(os.linesep)[0]}")
        return dict(line.partition(" ")[::2] for line in result.stdout.splitlines())

    def open_channel(self, host: str, command: str, flags: Sequence[str] = ()) -> SshChannel:
        """Run a command, which must be a constant: the robot's shell parses it."""
        host_config = self.read_host_config(host)
        options = (
            FIXED_OPTIONS | get_host_key_options(host_config) | get_timeout_options(host_config)
        )
        name = host_config.get("hostkeyalias", host_config["hostname"])
        login = LoginAttempt(host_config["user"], (name, host_config["hostname"]))
        if self.closed:
            raise UserError("interrupted")
        process = subprocess.Popen(
            [
                *self.command,
                *(flags or ["-oClearAllForwardings=yes"]),
                *(f"-o{key}={value}" for key, value in options.items()),
                *("--", host, command),
            ],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            env=os.environ | self.prompts.register_login(login),
            start_new_session=True,  # Detached, so that concurrent logins cannot read the terminal.
        )

        def poll_prompts() -> None:
            if threading.current_thread() is self.owner_thread:
                self.prompts.answer_pending()
            if login.unanswered:
                raise UserError(NO_TERMINAL_MESSAGE)

        channel = SshChannel(process, poll_prompts, build_remove_key_command(host_config, options))
        self.channels.append(channel)
        return channel

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.closed = True
        for channel in self.channels:
            channel.terminate_process()
        self.prompts.listener.close()


def get_host_key_options(host_config: dict[str, str]) -> dict[str, str]:
    """Where the config turns checking off, trust a robot's first key and refuse any other."""
    options = {}
    if host_config["stricthostkeychecking"] in ("false", "no", "off"):
        options["StrictHostKeyChecking"] = "accept-new"
    if host_config.get("userknownhostsfile", "none").lower() in ("/dev/null", "nul", "none"):
        data_directory = platformdirs.user_data_path("tilekick", False, ensure_exists=True)
        options["UserKnownHostsFile"] = f'"{(data_directory / "known_hosts").as_posix()}"'
    return options


def get_timeout_options(host_config: dict[str, str]) -> dict[str, str]:
    """Unless the config says otherwise, time out on a robot that is unreachable."""
    options = {}
    if host_config.get("connecttimeout", "none") == "none":
        options["ConnectTimeout"] = "10"
    if host_config.get("serveraliveinterval", "0") == "0":
        options["ServerAliveInterval"] = "5"
    return options


def build_remove_key_command(host_config: dict[str, str], options: dict[str, str]) -> str:
    name, port = host_config["hostname"], host_config["port"]
    entry = host_config.get("hostkeyalias") or (name if port == "22" else f"[{name}]:{port}")
    file = options.get("UserKnownHostsFile") or host_config["userknownhostsfile"].split()[0]
    return f'ssh-keygen -f {file} -R "{entry}"'
