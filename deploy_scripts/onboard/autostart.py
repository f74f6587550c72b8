"""Makes the supervisor start at boot, through a systemd user unit or else a crontab line."""

import os
import shutil
import subprocess
from pathlib import Path

from deploy_scripts.onboard.releases import replace_file

SUPERVISOR_MODULE = "deploy_scripts.onboard.supervisor"
UNIT_FILE = Path.home() / ".config/systemd/user/tilekick.service"
UNIT = f"""[Unit]
Description=tilekick controller

[Service]
ExecStart=/bin/sh %h/.tilekick/current/python -m {SUPERVISOR_MODULE}
Restart=on-failure
RestartSec=1
StartLimitInterval=0
TimeoutStopSec=45

[Install]
WantedBy=default.target
"""
CRON_LINE = f'@reboot "$HOME/.tilekick/current/python" -m {SUPERVISOR_MODULE} >/dev/null 2>&1'
NAO_UNITS = ("naoqi.service", "lola.service", "hal.service")
COMMAND_TIMEOUT_S = 60


def get_boot_method() -> str | None:
    """Return "systemd" or "cron" if one of them starts the supervisor at boot."""
    if is_unit_enabled():
        return "systemd"
    return "cron" if has_cron_line(run_system_command("crontab", "-l").stdout) else None


def enable_autostart() -> str | None:
    """Return the boot method that is now installed, if the system offers one."""
    if has_persistent_systemd() and install_unit():
        return "systemd"
    return "cron" if install_cron_line() else None


def run_systemctl(*arguments: str) -> subprocess.CompletedProcess[str]:
    return run_system_command("systemctl", "--user", *arguments)


def has_persistent_systemd() -> bool:
    """A user instance that exits at the last logout would stop the controller with it."""
    if run_systemctl("show-environment").returncode:
        return False
    linger_file = Path("/var/lib/systemd/linger", os.environ.get("USER", "nao"))
    return (
        linger_file.exists()
        or run_system_command("loginctl", "--no-ask-password", "enable-linger").returncode == 0
        or "active" in run_systemctl("is-active", *NAO_UNITS).stdout.split()
    )


def is_unit_enabled() -> bool:
    return (UNIT_FILE.parent / "default.target.wants" / UNIT_FILE.name).exists()


def install_unit() -> bool:
    installed = UNIT_FILE.read_bytes() if UNIT_FILE.exists() else b""
    updated = update_unit(installed)
    if updated == installed and is_unit_enabled():
        return True
    UNIT_FILE.parent.mkdir(parents=True, exist_ok=True)
    replace_file(UNIT_FILE, updated)
    run_systemctl("daemon-reload")
    return run_systemctl("enable", UNIT_FILE.name).returncode == 0


def update_unit(installed: bytes) -> bytes:
    """Keep the user's edits to a complete unit, and raise the first release's stop timeout."""
    if SUPERVISOR_MODULE.encode() not in installed or b"WantedBy=default.target" not in installed:
        return UNIT.encode()
    return installed.replace(b"\nTimeoutStopSec=30\n", b"\nTimeoutStopSec=45\n")


def has_cron_line(crontab: str) -> bool:
    lines = (line.lstrip() for line in crontab.split("\n"))
    return any(line.startswith("@reboot") and SUPERVISOR_MODULE in line for line in lines)


def install_cron_line() -> bool:
    listing = run_system_command("crontab", "-l")
    if has_cron_line(listing.stdout):
        return True
    if listing.returncode and not any(text in listing.stderr for text in ("no crontab", "No such")):
        return False  # A crontab that cannot be read must not be overwritten.
    lines = [*listing.stdout.splitlines(), CRON_LINE, ""]
    return run_system_command("crontab", "-", stdin="\n".join(lines)).returncode == 0


def run_system_command(*command: str, stdin: str = "") -> subprocess.CompletedProcess[str]:
    """Run a system program. One that is missing or times out yields exit status 1."""
    failure = subprocess.CompletedProcess(command, 1, "", "")
    if shutil.which(command[0]) is None:
        return failure
    try:
        return subprocess.run(
            command,
            input=stdin,
            capture_output=True,
            errors="surrogateescape",
            timeout=COMMAND_TIMEOUT_S,
            env={"XDG_RUNTIME_DIR": f"/run/user/{os.getuid()}", **os.environ},
        )
    except subprocess.TimeoutExpired:
        return failure
