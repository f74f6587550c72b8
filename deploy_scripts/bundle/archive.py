"""Reproducible .tar.gz archives: equal files give equal bytes."""

import gzip
import io
import tarfile
from importlib.resources import files as package_files

from deploy_scripts.onboard import manifest

EXECUTABLES = {"python", "bin/python3.12", "lib/ld-linux-x86-64.so.2"}


def read_shell_script(name: str) -> bytes:
    # Read as text, so that a Windows checkout's line endings do not reach the robot.
    return package_files("deploy_scripts").joinpath("shell", name).read_text("utf-8").encode()


def pack_archive(files: dict[str, bytes]) -> bytes:
    """Return a .tar.gz of the files and their manifest."""
    members = {**files, manifest.MANIFEST_FILE: manifest.build_manifest(files)}
    buffer = io.BytesIO()
    with (
        gzip.GzipFile(fileobj=buffer, mode="wb", compresslevel=6, mtime=0) as compressed,
        tarfile.open(fileobj=compressed, mode="w", format=tarfile.GNU_FORMAT) as archive,
    ):
        for name, content in sorted(members.items()):
            entry = tarfile.TarInfo(name)
            entry.size = len(content)
            entry.mode = 0o755 if name in EXECUTABLES else 0o644
            archive.addfile(entry, io.BytesIO(content))
    return buffer.getvalue()
