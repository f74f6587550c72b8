"""The runtime: a Python, its libraries and its own glibc, built once and cached on the host."""

import gzip
import hashlib
import os
import tempfile
import threading
import tomllib
import zlib
from collections.abc import Callable
from dataclasses import dataclass
from fnmatch import fnmatchcase
from functools import cache
from pathlib import Path

import platformdirs

from deploy_scripts.bundle.archive import pack_archive, read_shell_script
from deploy_scripts.bundle.downloads import CondaPin, WheelPin, fetch_conda_files, fetch_wheel_files
from deploy_scripts.bundle.elf import strip_elf
from strategy.support.config import parse_dataclass
from strategy.support.files import write_atomically

STANDARD_LIBRARY = "lib/python3.12/"
SITE_PACKAGES = f"{STANDARD_LIBRARY}site-packages/"
# Python runs isolated, ignoring the PYTHONPATH that a NAO presets for its Python 2.7.
SITE_CUSTOMIZE = b"""import os, sys
if "TILEKICK_RELEASE" in os.environ:
    sys.path.insert(0, os.environ["TILEKICK_RELEASE"])
"""
build_lock = threading.Lock()


@dataclass(frozen=True)
class RuntimeSpec:
    revision: int
    omit: tuple[str, ...]
    omit_standard: tuple[str, ...]
    wheel_platforms: tuple[str, ...]
    conda: dict[str, CondaPin]
    wheels: dict[str, WheelPin]

    def is_omitted(self, path: str) -> bool:
        module = path.removeprefix(STANDARD_LIBRARY).removeprefix("lib-dynload/")
        top_name = module.partition("/")[0].partition(".")[0]
        return any(fnmatchcase(path, pattern) for pattern in self.omit) or any(
            fnmatchcase(top_name, pattern) for pattern in self.omit_standard
        )


@cache
def load_runtime_spec() -> RuntimeSpec:
    return parse_dataclass(
        RuntimeSpec, tomllib.loads(Path(__file__).with_name("runtime.toml").read_text("utf-8"))
    )


def get_launcher_files() -> dict[str, bytes]:
    return {
        "python": read_shell_script("runtime-python.sh"),
        f"{SITE_PACKAGES}sitecustomize.py": SITE_CUSTOMIZE,
    }


def get_runtime_name() -> str:
    """Hash the specification, so that the name is known without a build or a cached archive."""
    specification = repr((load_runtime_spec(), get_launcher_files()))
    return hashlib.sha256(specification.encode()).hexdigest()[:12]


def get_cache_directory() -> Path:
    return Path(os.environ.get("TILEKICK_CACHE") or platformdirs.user_cache_dir("tilekick", False))


def get_runtime_path() -> Path:
    return get_cache_directory() / f"runtime-{get_runtime_name()}.tar.gz"


def get_runtime_archive(on_progress: Callable[[str], None]) -> bytes:
    """Return the runtime as a .tar.gz, building it if the cached copy is missing or corrupt."""
    path = get_runtime_path()
    with build_lock:
        try:
            archive = path.read_bytes()
            if gzip.decompress(archive):
                return archive
        except FileNotFoundError, gzip.BadGzipFile, EOFError, zlib.error:
            pass
        path.parent.mkdir(parents=True, exist_ok=True)
        archive = build_runtime(on_progress)
        write_atomically(path, archive)
        return archive


def build_runtime(on_progress: Callable[[str], None]) -> bytes:
    spec = load_runtime_spec()
    files: dict[str, bytes] = {}
    with tempfile.TemporaryDirectory(prefix="tilekick-", ignore_cleanup_errors=True) as directory:
        for name, pin in spec.conda.items():
            on_progress(f"downloading {name} {pin.version}")
            files |= fetch_conda_files(name, pin, Path(directory))
        on_progress(f"downloading {', '.join(spec.wheels)}")
        wheel_files = fetch_wheel_files(spec.wheels, Path(directory), spec.wheel_platforms)
        files |= {SITE_PACKAGES + path: content for path, content in wheel_files.items()}
    on_progress("packing the runtime")
    included = {
        path: strip_elf(content) for path, content in files.items() if not spec.is_omitted(path)
    }
    return pack_archive(included | get_launcher_files())
