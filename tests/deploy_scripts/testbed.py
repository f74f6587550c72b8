"""Simulated robots behind real sshds on loopback, and the host that manages them."""

import copy
import json
import os
import shutil
import signal
import socket
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

from tests.deploy_scripts.image import NAO_UID, get_system_image

SSHD_CONFIG = """HostKey /etc/robot-ssh/host_key
AuthorizedKeysFile /etc/robot-ssh/authorized_keys
KexAlgorithms curve25519-sha256
SetEnv PYTHONPATH=/opt/aldebaran/lib/python2.7/site-packages PYTHONHOME=/usr LANG=fr_FR.UTF-8
"""
LOGIN_METHODS = {
    "key": "PasswordAuthentication no\nKbdInteractiveAuthentication no\n",
    "password": "PubkeyAuthentication no\nKbdInteractiveAuthentication no\n",
    "pam": "PubkeyAuthentication no\nPasswordAuthentication no\nUsePAM yes\n",
}
V5_PERSONALITY = ("setarch", "i686", "--uname-2.6")
SITUATION_AT_BALL = {"pose": [0, 0, 0], "ball": [0.2, 0], "teammates": [], "opponents": []}


def generate_key(path, passphrase=""):
    path.unlink(missing_ok=True)
    subprocess.run(["ssh-keygen", "-q", "-t", "ed25519", "-N", passphrase, "-f", path], check=True)
    return Path(f"{path}.pub").read_text()


def copy_home(source, target):
    """The runtime's files are hard links, for speed. Replace such a file; never write to it."""
    (target / ".tilekick").mkdir(parents=True)
    os.chown(target / ".tilekick", NAO_UID, NAO_UID)
    for path in (source / ".tilekick").iterdir():
        flags = "-al" if path.name == "runtimes" else "-a"
        subprocess.run(["cp", flags, path, target / ".tilekick"], check=True)


def get_own_cgroup():
    """Return this process's directory in the cgroup2 tree, if a child can be made in it."""
    mounts = [line.split() for line in Path("/proc/mounts").read_text().splitlines()]
    trees = [fields[1] for fields in mounts if fields[2] == "cgroup2"]
    cgroup_path = Path("/proc/self/cgroup").read_text().rpartition("0::")[2].strip()
    return (
        Path(trees[0] + cgroup_path)
        if trees and os.access(trees[0] + cgroup_path, os.W_OK)
        else None
    )


class SimulatedRobot:
    def __init__(
        self, testbed, name, *, services=None, login="key", password="nao", naoqi=False,
        home_megabytes=None, personality=(), home_template=None,
    ):  # fmt: skip
        """`services` is systemd, cron, or None for BusyBox alone. `home_template` is copied."""
        self.testbed, self.name, self.directory = testbed, name, testbed.directory / name
        self.home = self.directory / "home"
        self.output_path = self.home / ".tilekick/logs/output-000001.txt"
        for part in ("root", "changes", "home", "ssh"):
            (self.directory / part).mkdir(parents=True)
        if home_template:
            copy_home(home_template, self.home)
        os.chown(self.home, NAO_UID, NAO_UID)
        self.host_key = generate_key(self.directory / "ssh/host_key")
        shutil.copy(testbed.directory / "key.pub", self.directory / "ssh/authorized_keys")
        (self.directory / "ssh/sshd_config").write_text(SSHD_CONFIG + LOGIN_METHODS[login])
        self.listener = socket.create_server(("127.0.0.1", 0))
        self.port = self.listener.getsockname()[1]
        self.cgroup = None
        if services == "systemd":
            self.cgroup = get_own_cgroup() / f"tilekick-test-{self.port}"
        self.init_config = {
            "directory": str(self.directory), "image": str(get_system_image()),
            "services": services, "password": password, "naoqi": naoqi,
            "home_megabytes": home_megabytes, "personality": personality,
            "listener": self.listener.fileno(), "cgroup": str(self.cgroup),
        }  # fmt: skip
        self.boot()

    def boot(self):
        if self.cgroup:
            self.cgroup.mkdir()
            for path in [self.cgroup, *self.cgroup.glob("cgroup.*")]:
                os.chown(path, NAO_UID, NAO_UID)
        namespaces = ["unshare", "--mount", "--net", "--ipc", "--pid", "--fork", "--kill-child"]
        init_command = [
            sys.executable,
            Path(__file__).with_name("robot_init.py"),
            json.dumps(self.init_config),
        ]
        self.process = subprocess.Popen(
            ["setpriv", "--pdeathsig", "KILL", *namespaces, *init_command],
            pass_fds=[self.listener.fileno()],
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
        )
        assert self.process.stdout.readline() == b"ready\n", self.process.communicate()[1].decode()
        pid = self.process.pid
        self.init_pid = int(Path(f"/proc/{pid}/task/{pid}/children").read_text())

    def power_off(self):
        if self.process.poll() is None:
            os.kill(self.init_pid, signal.SIGKILL)
            self.process.communicate()
        if self.cgroup and self.cgroup.exists():
            for directory, _, _ in os.walk(self.cgroup, topdown=False):
                os.rmdir(directory)

    def reboot(self):
        self.power_off()
        self.boot()

    def run_shell(self, script):
        """Run a script as the user nao, and return what it prints."""
        command = ["ssh", "-F", self.testbed.config, "-oBatchMode=yes", self.name, script]
        return subprocess.run(
            command, stdin=subprocess.DEVNULL, stdout=subprocess.PIPE, text=True, check=True
        ).stdout

    def find_processes(self, marker):
        """Return the host-side pids of this robot's processes with `marker` in the command line."""
        namespace, pids = os.readlink(f"/proc/{self.init_pid}/ns/pid"), []
        for path in Path("/proc").glob("[0-9]*"):
            with suppress(OSError):
                is_inside = os.readlink(path / "ns/pid") == namespace
                if is_inside and marker in (path / "cmdline").read_text():
                    pids.append(int(path.name))
        return pids

    def get_status(self):
        return json.loads(self.testbed.run_cli("status", self.name, "--json").stdout)[0]


class SshTestbed:
    """Use as a context manager. `config` is the ssh config that names its robots."""

    def __init__(self, directory):
        self.directory, self.robots = directory, []
        self.config, self.known_hosts = directory / "ssh_config", directory / "known_hosts"
        self.config.touch()
        self.environment = {
            key: value for key, value in os.environ.items() if not key.startswith("SSH_")
        } | {"XDG_DATA_HOME": str(directory / "data")}
        generate_key(directory / "key")

    def with_source(self, source_directory):
        """Return a host with the same robots, whose commands run the code in that directory."""
        host = copy.copy(self)
        host.environment = self.environment | {"PYTHONPATH": str(source_directory)}
        return host

    def add_robot(self, name="nao1", **features):
        nao = SimulatedRobot(self, name, **features)
        self.robots.append(nao)
        with self.known_hosts.open("a") as file:
            file.write(f"[127.0.0.1]:{nao.port} {nao.host_key}")
        self.add_host(name, nao.port)
        return nao

    def add_host(self, name, port, *lines):
        """Add a host to the config. `lines` come first, so they override the defaults."""
        defaults = [
            "HostName 127.0.0.1", f"Port {port}", "User nao", "IdentitiesOnly yes",
            f'IdentityFile "{self.directory / "key"}"', f'UserKnownHostsFile "{self.known_hosts}"',
            "ConnectTimeout 60", "ServerAliveInterval 60",
        ]  # fmt: skip
        with self.config.open("a") as file:
            file.write("\n  ".join([f"Host {name}", *lines, *defaults]) + "\n")

    def build_command(self, command_name, *arguments):
        arguments = [command_name, "--ssh-config", self.config, *arguments]
        return [sys.executable, "-m", "tilekick", *map(str, arguments)]

    def start_cli(self, *arguments, **variables):
        """Start a command with no terminal, as from a script."""
        return subprocess.Popen(
            self.build_command(*arguments),
            cwd=self.directory,
            env=self.environment | variables,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            text=True,
            start_new_session=True,
        )

    def run_cli(self, *arguments, status=0, **variables):
        process = self.start_cli(*arguments, **variables)
        stdout, stderr = process.communicate(timeout=400)
        assert "Traceback" not in stderr, stderr
        assert status is None or process.returncode == status, stdout + stderr
        return subprocess.CompletedProcess(arguments, process.returncode, stdout, stderr)

    def __enter__(self):
        return self

    def __exit__(self, *_):
        for nao in self.robots:
            nao.power_off()
            nao.listener.close()
            shutil.rmtree(nao.directory)
