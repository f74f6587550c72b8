"""The simulated robots' system: 32-bit Debian with an sshd, no Python 3 and no 64-bit libc."""

import os
import platform
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import platformdirs

PROGRAMS = ("debootstrap", "unshare", "chroot", "ssh", "ssh-keygen")
PACKAGES = "busybox,cron,openssh-server,systemd"
NAO_UID = 1001


def get_skip_reason():
    if sys.platform != "linux" or platform.machine() != "x86_64":
        return "a simulated robot needs x86-64 Linux"
    if os.geteuid():
        return "a simulated robot (an i386 chroot with an sshd) needs root"
    if missing := [program for program in PROGRAMS if not shutil.which(program)]:
        return f"a simulated robot needs {', '.join(missing)}"
    if subprocess.run(["unshare", "--mount", "--net", "--pid", "--fork", "true"]).returncode:
        return "a simulated robot needs namespaces, which this container forbids"
    return None


def get_apt_mirrors():
    """Return apt's mirrors of Debian 12; debootstrap does not read apt's configuration."""
    if not shutil.which("apt-get"):
        return []
    query = ["--format", "$(REPO_URI)", "Origin: Debian", "Codename: bookworm"]
    return subprocess.check_output(["apt-get", "indextargets", *query], text=True).split()


def get_system_image():
    """Return the image's directory. Building it takes a minute and the network, so it is cached."""
    image = platformdirs.user_cache_path("tilekick-tests", ensure_exists=True) / "bookworm-i386"
    if not image.exists():
        with tempfile.TemporaryDirectory(dir=image.parent) as directory:
            staging = Path(directory, "image")
            options = ["--arch=i386", "--variant=minbase", f"--include={PACKAGES}"]
            # In its own mount namespace, so that an interrupted run leaves nothing mounted.
            command = ["unshare", "--mount", "debootstrap", *options, "bookworm", staging]
            subprocess.run([*command, *get_apt_mirrors()[:1]], check=True)
            user = ["useradd", "--uid", str(NAO_UID), "--shell", "/bin/bash", "nao"]
            subprocess.run(["chroot", staging, *user], check=True)
            if not image.exists():
                staging.rename(image)
    return image
