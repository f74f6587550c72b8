"""The checks of `tilekick doctor`. Each problem comes with its remedy."""

from collections.abc import Iterator
from typing import Any, Literal, NamedTuple

from deploy_scripts.agent_client import RuntimeMissingError, connect_agent
from deploy_scripts.bundle.runtime import get_runtime_name, get_runtime_path
from deploy_scripts.ssh.client import SshClient
from deploy_scripts.summary import Status, format_game_controller, format_run_state
from deploy_scripts.system import RUNTIME_MEGABYTES, SystemInfo

MIN_FREE_MEGABYTES = 20  # The next release, and some minutes of log.
LOW_BATTERY_PERCENT = 30
RESTART_NAOQI_HINT = (
    "It needs a minute or two after boot; if it has had that, sit the robot down and run "
    "`nao restart` there"
)
BOOT_COMMAND = "~/.tilekick/current/python -m deploy_scripts.onboard.supervisor &"


class Finding(NamedTuple):
    level: Literal["ok", "note", "problem"]
    text: str


def diagnose_robot(ssh: SshClient, host: str) -> list[Finding]:
    try:
        with connect_agent(ssh, host) as agent:
            if agent.send_request("installed")["release"] is None:
                raise RuntimeMissingError(agent.system, damaged=False)
            status = agent.send_request("diagnostics")
    except RuntimeMissingError as error:
        return list(check_undeployed_robot(error.system, error.damaged))
    return [
        *check_system(agent.system, MIN_FREE_MEGABYTES),
        *check_controller(status),
        *check_naoqi(agent.system, status),
        *(check_runtime_cache() if agent.runtime_name != get_runtime_name() else ()),
    ]


def check_undeployed_robot(system: SystemInfo, damaged: bool) -> Iterator[Finding]:
    yield from check_system(system, RUNTIME_MEGABYTES)
    if system.get_incompatibility():
        return
    if damaged:
        yield Finding("problem", "tilekick's runtime is damaged. `tilekick deploy` replaces it")
    else:
        yield Finding("note", "nothing is deployed yet. Run `tilekick deploy`")
    if reason := get_no_motion_reason(system):
        yield build_no_motion_finding(reason)
    else:
        yield Finding("note", "NAOqi, the battery and heat can be checked after a deploy")
    yield from check_runtime_cache()


def check_runtime_cache() -> Iterator[Finding]:
    if not get_runtime_path().exists():
        yield Finding(
            "note",
            "the next deploy needs the internet. Run `tilekick deploy --prepare` while you have it",
        )


def check_system(system: SystemInfo, required_megabytes: int) -> Iterator[Finding]:
    if problem := system.get_incompatibility() or system.get_space_error(required_megabytes):
        yield Finding("problem", problem)
    else:
        free = system.free_kilobytes
        free_space = "" if free is None else f", {free // 1024:,} MB free"
        yield Finding("ok", f"Linux {system.kernel} on {system.machine}{free_space}")


def check_controller(status: Status) -> Iterator[Finding]:
    release = f"release {status['release']}, with policy {status['policy']},"
    if status["damaged"]:
        names = ", ".join(status["damaged"][:3])
        yield Finding("problem", f"files are damaged ({names}). `tilekick deploy` replaces them")
    if status["running"]:
        yield Finding("ok", f"{release} is running")
    elif status["stopped"]:
        yield Finding("note", f"{release} was stopped. `tilekick start` starts it")
    else:
        yield Finding(
            "problem", f"{release} is {format_run_state(status).lower()}. Try `tilekick start`"
        )
    if status["crashes"]:
        yield Finding(
            "problem",
            f"the controller has crashed (times: {status['crashes']}), last with: "
            f"{status['last_crash']}. See `tilekick logs`, or try `tilekick rollback`",
        )
    if unfinished := status.get("unfinished"):
        yield Finding("note", f"the policy is unfinished: {unfinished}")
    if status["running"]:
        yield from check_running_controller(status["controller"])
    if status["starts_at_boot"]:
        yield Finding("ok", f"it starts at boot, by {status['starts_at_boot']}")
    else:
        yield Finding(
            "note",
            "it does not start at boot, as there is neither a persistent user systemd nor cron. "
            "Run `sudo loginctl enable-linger $USER` there and deploy again, or have a boot script "
            f"run `{BOOT_COMMAND}` as that user",
        )


def check_running_controller(controller: Status) -> Iterator[Finding]:
    obeyed = [sender for sender in controller.get("game_controllers", ()) if not sender["ignored"]]
    if len(obeyed) > 1:
        senders = ", ".join(map(format_game_controller, obeyed))
        yield Finding(
            "problem",
            f"it receives several GameControllers, and holds while they disagree: {senders}. "
            "Stop all but one, or deploy with --game-controller-source ADDRESS",
        )
    if (log := controller["log"]) != "ok":
        yield Finding("problem", f"the log is not being written: {log}. Check ~/.tilekick/logs")
    elif log_error := controller.get("log_error"):
        yield Finding("note", f"some log records were lost earlier: {log_error}")
    if controller["state"] == "stopped":
        yield Finding("note", "it holds until its chest button is clicked")
    if halt := controller["detail"].get("halted"):
        yield Finding("note", f"it stands still: {halt}")


def check_naoqi(system: SystemInfo, status: Status) -> Iterator[Finding]:
    probe = status["probe"]
    if probe.get("motion") and probe.get("error"):
        yield Finding(
            "problem", f"NAOqi answers only in part ({probe['error']}). {RESTART_NAOQI_HINT}"
        )
    elif probe.get("motion"):
        yield Finding("ok", f"NAOqi {probe['version']} answers, with ALMotion")
        yield from check_battery_and_heat(probe)
    elif reason := get_no_motion_reason(system):
        yield build_no_motion_finding(reason)
        if (status["settings"] or {}).get("actuation") == "naoqi":
            yield Finding(
                "problem", "its settings ask NAOqi to kick. Deploy with `--actuation none`"
            )
    else:
        symptom = "has no ALMotion" if probe["naoqi"] else "does not answer"
        cause = f" ({probe['error']})" if probe.get("error") else ""
        yield Finding("problem", f"NAOqi {symptom}{cause}. {RESTART_NAOQI_HINT}")


def check_battery_and_heat(probe: dict[str, Any]) -> Iterator[Finding]:
    charge = probe["battery"]
    if charge is None:
        yield Finding("note", "the battery's charge cannot be read")
    elif charge < LOW_BATTERY_PERCENT:
        yield Finding("problem", f"the battery is at {charge:.0f}%. Charge it before playing")
    else:
        yield Finding("ok", f"the battery is at {charge:.0f}%")
    if probe["hot"]:
        joints = ", ".join(probe["hot"])
        yield Finding("problem", f"too hot: {joints}. Let the robot rest, unstiff, until it cools")
    else:
        yield Finding("ok", "no joint is hot")


def get_no_motion_reason(system: SystemInfo) -> str | None:
    if not system.naoqi:
        return "this is a team's image, without NAOqi"
    return "~/robocup.conf hands the joints to a team's code" if system.robocup_mode else None


def build_no_motion_finding(reason: str) -> Finding:
    return Finding(
        "note",
        f"no ALMotion, so decisions only: {reason}. Connect your own Actuation to the bridge. "
        "The battery and heat cannot be checked",
    )
