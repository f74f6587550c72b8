"""Python 3.12 with `qi` for the host, because `qi` has no wheel for a later Python.

The runtime has the same library versions as the robot's, and is installed into the cache on first
use. It can run any module of `strategy`, `bridge` and `robot`.
"""

import hashlib
import logging
import os
import platform
import shutil
import sys
import tempfile
from functools import cache
from pathlib import Path
from typing import NamedTuple, NoReturn

from deploy_scripts.bundle.downloads import WheelPin, fetch_wheel_files, open_conda_forge
from deploy_scripts.bundle.runtime import SITE_PACKAGES, get_cache_directory, load_runtime_spec
from strategy.support.errors import UserError

logger = logging.getLogger(__name__)

SOURCE_ROOT = Path(__file__).parents[1]
# The source root goes last on sys.path: it may be a site-packages with the host's NumPy in it.
BOOTSTRAP = (
    "import runpy, sys; sys.path.append(sys.argv.pop(1)); "
    "runpy.run_module(sys.argv.pop(1), run_name='__main__', alter_sys=True)"
)
MACOS_WHEEL_HASHES = {
    "numpy": "bc887a595883e76606346ba6e2b8430dd42fe60489ab65d0b27ad7d0de845678",
    "pyzmq": "15155fd8f308d3bd47f67a8f6cc809f9db90abbf63c514c384a17622e2cf080f",
    "msgpack": "112933726919f4239646cca9572e2c2fa5626358c670da8440aac09403100a48",
    "qi": "f2130bb9fa47c618727112cc9b19d8c4d158365e9fe187198390126ef607155e",
}


class UnsupportedPlatformError(UserError):
    """`qi` has no wheel for this operating system and processor."""


class HostSpec(NamedTuple):
    conda_subdir: str
    python_version: str
    wheel_platforms: tuple[str, ...]
    wheels: dict[str, WheelPin]


def get_host_spec(system: str, machine: str) -> HostSpec:
    """`system` and `machine` are spelled as the `platform` module returns them."""
    robot = load_runtime_spec()
    python_version = robot.conda["python"].version
    match system, machine:
        case "Linux", "x86_64":
            return HostSpec("linux-64", python_version, robot.wheel_platforms, robot.wheels)
        case "Darwin", "arm64":
            wheels = {
                name: WheelPin(pin.version, MACOS_WHEEL_HASHES[name])
                for name, pin in robot.wheels.items()
            }
            return HostSpec("osx-arm64", python_version, ("macosx_13_0_arm64",), wheels)
    raise UnsupportedPlatformError(
        "NAOqi's library, qi, exists only for Linux x86-64 and for macOS 13 or later on Apple "
        f"silicon, and this host is {system} {machine}; use such a host, or deploy to the robot"
    )


@cache
def get_python_path() -> Path:
    """Return the runtime's interpreter, installing the runtime unless it is cached."""
    spec = get_host_spec(platform.system(), platform.machine())
    import fcntl  # Both supported platforms have it.

    name = f"qi-{hashlib.sha256(repr(spec).encode()).hexdigest()[:12]}"
    prefix = get_cache_directory().absolute() / name
    python, marker = prefix / "bin" / "python3", prefix / "complete"
    if not (marker.exists() and python.exists()):
        prefix.parent.mkdir(parents=True, exist_ok=True)
        with prefix.with_suffix(".lock").open("w") as lock:
            fcntl.flock(lock, fcntl.LOCK_EX)  # Another process may be installing it.
            if not (marker.exists() and python.exists()):
                # A conda prefix cannot be renamed, so the marker makes the installation atomic.
                shutil.rmtree(prefix, ignore_errors=True)
                install_runtime(spec, prefix)
                marker.touch()
    return python


def install_runtime(spec: HostSpec, prefix: Path) -> None:
    import asyncio  # Like rattler, it is slow to import and rarely needed.

    logger.info("Installing Python %s with qi in %s, once.", spec.python_version, prefix)
    with tempfile.TemporaryDirectory(prefix="download-", dir=prefix.parent) as directory:
        asyncio.run(install_python(spec, prefix, Path(directory)))
        files = fetch_wheel_files(spec.wheels, Path(directory), spec.wheel_platforms)
    for name, content in files.items():
        path = prefix / SITE_PACKAGES / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content)


async def install_python(spec: HostSpec, prefix: Path, download_directory: Path) -> None:
    import rattler

    try:
        client, channel = open_conda_forge()
        subdir = rattler.Subdir(spec.conda_subdir)
        # qi's Linux wheel links to the C++ library, and does not include it.
        libraries = ["libstdcxx"] if subdir.is_linux else []
        records = await rattler.solve(
            [channel],
            [f"python =={spec.python_version}", *libraries],
            gateway=rattler.Gateway(download_directory / "index", client=client),
            platforms=[subdir, "noarch"],
            virtual_packages=rattler.VirtualPackage.detect(),
        )
        await rattler.install(
            records, prefix, download_directory / "conda", client=client, show_progress=False
        )
    except Exception as error:  # rattler's errors have no common base class.
        cause = str(error).partition("\n")[0]
        raise UserError(
            f"cannot install Python {spec.python_version} for qi: {cause}. "
            "It is downloaded from conda-forge once, which needs internet access"
        ) from None


def build_command(module: str, arguments: list[str]) -> list[str]:
    """Return the command line that runs `python -m module` in the runtime."""
    return [str(get_python_path()), "-I", "-c", BOOTSTRAP, str(SOURCE_ROOT), module, *arguments]


def exec_module(module: str, arguments: list[str]) -> NoReturn:
    """Replace this process, so that the module gets its process id, signals and streams."""
    command = build_command(module, arguments)
    sys.stdout.flush()
    os.execv(command[0], command)
