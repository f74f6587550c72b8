"""Process 1 of a simulated robot, in its own namespaces: mounts its file systems and serves SSH.

The listening socket is inherited from the test, so sshd is reachable on the host's loopback,
while the robot has no network but its own loopback.
"""

import fcntl
import json
import os
import shutil
import socket
import struct
import subprocess
import sys
import tempfile
import threading
import time
from pathlib import Path

NAO_UID = 1001
SET_INTERFACE_FLAGS, UP = 0x8914, 1
PATH = {"PATH": "/usr/sbin:/usr/bin:/sbin:/bin"}


def run_mount(*arguments):
    subprocess.run(["mount", *arguments], check=True)


def mount_disks(directory, image, home_megabytes):
    root = directory / "root"
    work_directory = tempfile.mkdtemp(dir=directory)
    layers = f"lowerdir={image},upperdir={directory / 'changes'},workdir={work_directory}"
    run_mount("-t", "overlay", "-o", f"{layers},volatile", "overlay", root)
    run_mount("-t", "proc", "proc", root / "proc")
    run_mount("-t", "tmpfs", "-o", "mode=755", "run", root / "run")
    run_mount("-t", "devpts", "-o", "newinstance,ptmxmode=666", "devpts", root / "dev/pts")
    (root / "run/sshd").mkdir()
    home = root / "home/nao"
    home.mkdir(exist_ok=True)
    if home_megabytes:
        run_mount("-t", "tmpfs", "-o", f"size={home_megabytes}m", "home", home)
        subprocess.run(["cp", "-a", f"{directory / 'home'}/.", home], check=True)
    else:
        run_mount("--bind", directory / "home", home)
    return root


def spawn_process(root, command, wrapper=(), environment=PATH, connection=None):
    actions = [(os.POSIX_SPAWN_DUP2, connection.fileno(), fd) for fd in (0, 1) if connection]
    arguments = [*wrapper, str(root), *command] if wrapper else ["chroot", str(root), *command]
    os.posix_spawnp(arguments[0], arguments, environment, file_actions=actions)


def start_user_systemd(root, cgroup):
    """Start the user instance, as the system's systemd does for a lingering user."""
    for name in ("run/systemd/system", f"run/user/{NAO_UID}", "var/lib/systemd/linger"):
        (root / name).mkdir(parents=True, exist_ok=True)
    (root / "var/lib/systemd/linger/nao").touch()
    os.chown(root / f"run/user/{NAO_UID}", NAO_UID, NAO_UID)
    run_mount("-t", "sysfs", "-o", "ro", "sysfs", root / "sys")
    script = (
        'echo $$ > "$0/cgroup.procs" && exec unshare --cgroup sh -c \''
        'mount -t cgroup2 none "$0/sys/fs/cgroup" && exec chroot --userspec=nao "$0" "$@"\' "$@"'
    )
    environment = PATH | {"HOME": "/home/nao", "XDG_RUNTIME_DIR": f"/run/user/{NAO_UID}"}
    spawn_process(
        root, ["/lib/systemd/systemd", "--user"], ["sh", "-c", script, cgroup], environment
    )
    deadline = time.monotonic() + 60
    while not (root / f"run/user/{NAO_UID}/systemd/private").exists():
        assert time.monotonic() < deadline, "systemd --user did not start"
        time.sleep(0.05)


def use_only_busybox(root):
    for name in ("systemctl", "loginctl", "crontab"):
        (root / "usr/bin" / name).unlink(missing_ok=True)
    for name in ("sh", "tar", "gzip", "df", "uname", "rm", "mkdir", "sleep"):
        (root / "usr/bin" / name).unlink()
        (root / "usr/bin" / name).symlink_to("busybox")


def reap_orphans():
    while True:
        try:
            os.wait()
        except ChildProcessError:
            time.sleep(0.05)


def main():
    config = json.loads(sys.argv[1])
    directory = Path(config["directory"])
    with socket.socket() as any_socket:
        fcntl.ioctl(any_socket, SET_INTERFACE_FLAGS, struct.pack("16sH22x", b"lo", UP))
    root = mount_disks(directory, config["image"], config["home_megabytes"])
    shutil.copytree(directory / "ssh", root / "etc/robot-ssh", dirs_exist_ok=True)
    subprocess.run(["chroot", root, "chpasswd"], input=f"nao:{config['password']}".encode())
    if config["naoqi"]:
        (root / "opt/aldebaran").mkdir(exist_ok=True)
    if config["services"] == "systemd":
        start_user_systemd(root, config["cgroup"])
    elif config["services"] == "cron":
        spawn_process(root, ["cron", "-f"])
    else:
        use_only_busybox(root)
    threading.Thread(target=reap_orphans, daemon=True).start()
    listener = socket.socket(fileno=config["listener"])
    listener.set_inheritable(False)
    sshd = ["/usr/sbin/sshd", "-i", "-f", "/etc/robot-ssh/sshd_config"]
    print("ready", flush=True)
    while True:
        with listener.accept()[0] as connection:
            spawn_process(root, [*config["personality"], *sshd], connection=connection)


if __name__ == "__main__":
    main()
