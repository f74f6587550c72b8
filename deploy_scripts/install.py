"""Deploys to one robot: the runtime if the robot lacks it, then a release."""

import base64
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from deploy_scripts.agent_client import (
    STEP_TIMEOUT_S,
    AgentClient,
    AgentRequestError,
    ProgressCallback,
    RuntimeMissingError,
    connect_agent,
    open_bootstrap_shell,
)
from deploy_scripts.bundle.release import PolicyArtifact, build_release, get_user_settings
from deploy_scripts.bundle.runtime import get_runtime_archive, get_runtime_name
from deploy_scripts.ssh.channel import SSH_ERROR_STATUS, ChannelClosedError
from deploy_scripts.ssh.client import SshClient
from deploy_scripts.system import RUNTIME_MEGABYTES, SERVE_HINT, SystemInfo
from strategy.policy_io import decode_policy, load_policy
from strategy.support.config import merge_tables
from strategy.support.errors import UserError

CHUNK_BYTES = 1 << 18
START_FAILED_STATUS = 4  # An exit status of bootstrap.sh.
DEFAULT_POLICY = "spl"


@dataclass(frozen=True)
class DeploymentSpec:
    """What one robot is to run."""

    policy: PolicyArtifact | None  # None keeps the robot's policy.
    settings: dict[str, Any]  # Merged into the robot's settings, if `keep_settings`.
    keep_settings: bool
    validate_settings: Callable[[dict[str, Any]], object]  # Raises UserError.


def deploy_to_robot(
    ssh: SshClient, host: str, spec: DeploymentSpec, on_progress: ProgressCallback
) -> dict[str, Any]:
    """Return the robot's status once the release is running."""
    try:
        return install_release(ssh, host, spec, on_progress)
    except RuntimeMissingError as error:
        check_runtime_requirements(error.system)
    install_runtime(ssh, host, on_progress)
    return install_release(ssh, host, spec, on_progress, new_runtime=True)


def install_release(
    ssh: SshClient,
    host: str,
    spec: DeploymentSpec,
    on_progress: ProgressCallback,
    new_runtime: bool = False,
) -> dict[str, Any]:
    with connect_agent(ssh, host) as agent:
        if agent.runtime_name != get_runtime_name():
            raise RuntimeMissingError(agent.system, damaged=False)
        if new_runtime:
            verify_runtime(agent, just_unpacked=True)
        installed = agent.send_request("installed")
        settings = resolve_settings(spec, installed["settings"])
        keeps_policy = spec.policy is None and installed["release"] is not None
        policy = fetch_policy(agent) if keeps_policy else spec.policy
        policy = policy or PolicyArtifact.from_policy(load_policy(DEFAULT_POLICY))
        release = build_release(policy, settings)
        on_progress("sending the release")
        try:
            status = agent.send_request(
                "install",
                on_progress,
                archive=base64.b64encode(release.archive).decode(),
                digest=release.digest,
                expected_release=installed["release"],
            )
        except AgentRequestError:
            verify_runtime(agent)
            raise
        except ChannelClosedError as error:
            raise UserError(
                f"{error}. The robot runs its old release, or the new one if that had arrived "
                "and is healthy; `tilekick status` shows which"
            ) from None
        verify_runtime(agent)  # Last, because it reads every file and would delay the switch.
        return status | {"policy_kept": keeps_policy}


def fetch_policy(agent: AgentClient) -> PolicyArtifact:
    """Download the robot's policy, so that the host can compute the new release's probes."""
    try:
        content = base64.b64decode(agent.send_request("policy")["policy"])
        return PolicyArtifact.from_policy(decode_policy(content, "its file"))
    except ChannelClosedError:
        raise
    except UserError as error:
        raise UserError(f"cannot keep the robot's policy: {error}; deploy with --policy") from None


def resolve_settings(spec: DeploymentSpec, installed: dict[str, Any] | None) -> dict[str, Any]:
    base = installed if spec.keep_settings else {}
    if base is None:
        raise UserError("its settings.toml cannot be read; deploy with --fresh-settings")
    settings = merge_tables(get_user_settings(base), spec.settings)
    try:
        spec.validate_settings(settings)
    except UserError as error:
        hint = "; --fresh-settings drops those that the robot has" if base else ""
        raise UserError(f"settings: {error}{hint}") from None
    return settings


def verify_runtime(agent: AgentClient, just_unpacked: bool = False) -> None:
    if agent.send_request("verify_runtime", just_unpacked=just_unpacked)["damaged"]:
        raise RuntimeMissingError(agent.system, damaged=True)


def check_runtime_requirements(system: SystemInfo) -> None:
    if problem := system.get_incompatibility() or system.get_space_error(RUNTIME_MEGABYTES):
        raise UserError(problem)


def install_runtime(ssh: SshClient, host: str, on_progress: ProgressCallback) -> None:
    on_progress("preparing the runtime")
    archive = get_runtime_archive(on_progress)
    with open_bootstrap_shell(ssh, host) as (channel, system):
        try:
            channel.write(f"unpack {get_runtime_name()}\n".encode())
            channel.receive()
            for offset in range(0, len(archive), CHUNK_BYTES):
                percent = 10 * (10 * offset // len(archive))
                on_progress(f"sending the runtime, once: {percent}% of {len(archive) / 1e6:.0f} MB")
                channel.write(archive[offset : offset + CHUNK_BYTES])
            channel.close_input()
            on_progress("unpacking the runtime")
            channel.receive(STEP_TIMEOUT_S)
        except ChannelClosedError as error:
            if error.status == START_FAILED_STATUS:
                raise UserError(
                    f"the runtime does not start on Linux {system.kernel}, {system.machine} "
                    f"({error}). It needs a 64-bit kernel, and a home that is not mounted "
                    f"noexec. {SERVE_HINT}"
                ) from None
            step = "sent" if error.status == SSH_ERROR_STATUS else "unpacked"
            raise UserError(f"the runtime was not {step}, and nothing changed: {error}") from None
