"""Fetches pinned packages and reads them in memory.

Nothing is unpacked on the host, whose file system may be case-insensitive or lack symlinks.
"""

import hashlib
import subprocess
import sys
import zipfile
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
lazy import asyncio  # Like rattler, it is slow to import and rarely needed.

lazy import rattler
lazy from rattler.package_streaming import PackageArchive, download_to_path

from strategy.support.errors import UserError

OFFLINE_HINT = (
    "The runtime is downloaded once: run `tilekick deploy --prepare` with internet access"
)
DOWNLOAD_TIMEOUT_S = 900


@dataclass(frozen=True)
class WheelPin:
    version: str
    sha256: str


@dataclass(frozen=True)
class CondaPin:
    subdir: str
    version: str
    build: str
    sha256: str
    files: dict[str, str]

    def get_destination(self, path: str) -> str | None:
        """Map a path in the package to its path in the runtime, or to None if it is unused."""
        for source, target in self.files.items():
            if path == source or (source.endswith("/") and path.startswith(source)):
                return target + path.removeprefix(source)
        return None


def fetch_conda_files(name: str, pin: CondaPin, download_directory: Path) -> dict[str, bytes]:
    path = download_directory / f"{name}-{pin.version}-{pin.build}.conda"
    asyncio.run(download_conda_package(pin.subdir, path))
    if hashlib.sha256(path.read_bytes()).hexdigest() != pin.sha256:
        raise UserError(
            f"{path.name} does not have its pinned hash (SHA-256 {pin.sha256}); "
            "check your mirror or proxy"
        )
    return asyncio.run(read_conda_package(pin, path))


def open_conda_forge() -> tuple[rattler.Client, rattler.Channel]:
    """Return a client and the conda-forge channel, with the user's mirrors and proxies."""
    config = rattler.Config.load_from_default_locations("tilekick")
    client = rattler.Client.from_config(config, timeout=DOWNLOAD_TIMEOUT_S)
    return client, rattler.Channel("conda-forge", config.channel_config)


async def download_conda_package(subdir: str, path: Path) -> None:
    try:
        client, channel = open_conda_forge()
        await download_to_path(client, f"{channel.base_url}{subdir}/{path.name}", path)
    except Exception as error:  # rattler's errors have no common base class.
        cause = str(error).splitlines()[0]
        raise UserError(f"cannot download {path.name}: {cause}. {OFFLINE_HINT}") from None


async def read_conda_package(pin: CondaPin, path: Path) -> dict[str, bytes]:
    archive = await PackageArchive.from_path(path)
    files = {}
    for section in (archive.stream("info"), archive.stream("pkg")):
        async for entry in section:
            if entry.is_file and (destination := pin.get_destination(entry.name)):
                files[destination] = await entry.read()
    return files


def run_pip(arguments: Sequence[str]) -> None:
    """Run the host's pip with the user's configuration; UserError with its first error line."""
    options = ["--quiet", "--no-input", "--disable-pip-version-check"]
    command = [sys.executable, "-m", "pip", *options, *arguments]
    result = subprocess.run(command, capture_output=True, text=True, errors="replace")
    if result.returncode:
        lines = result.stderr.strip().splitlines()
        cause = next((line for line in lines if line.startswith("ERROR")), " ".join(lines[-1:]))
        raise UserError(f"pip: {cause}")


def fetch_wheel_files(
    pins: dict[str, WheelPin], download_directory: Path, platforms: Sequence[str]
) -> dict[str, bytes]:
    """Download the CPython 3.12 wheels that have one of the `platforms` tags, and read them."""
    requirements = download_directory / "requirements.txt"
    requirements.write_text(
        "".join(f"{name}=={pin.version} --hash=sha256:{pin.sha256}\n" for name, pin in pins.items())
    )
    options = (
        "--no-deps --require-hashes --only-binary=:all: "
        "--implementation=cp --python-version=3.12 --abi=cp312"
    )
    arguments = ["download", *options.split(), *(f"--platform={tag}" for tag in platforms)]
    try:
        run_pip([*arguments, "--requirement", str(requirements), "--dest", str(download_directory)])
    except UserError as error:
        raise UserError(f"cannot download the robot's libraries: {error}. {OFFLINE_HINT}") from None
    files: dict[str, bytes] = {}
    for path in download_directory.glob("*.whl"):
        with zipfile.ZipFile(path) as wheel:
            files |= {name: wheel.read(name) for name in wheel.namelist() if not name.endswith("/")}
    return files
