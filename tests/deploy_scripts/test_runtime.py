import dataclasses
import hashlib
import io
import json
import os
import platform
import shutil
import subprocess
import sys
import tarfile

import numpy as np
import pytest

from deploy_scripts.bundle import downloads, runtime
from deploy_scripts.bundle.archive import pack_archive
from deploy_scripts.bundle.release import PolicyArtifact, build_release, collect_source_files
from deploy_scripts.onboard.manifest import find_damaged_files
from strategy.policy import Policy, PolicyConfig
from strategy.policy_io import load_policy
from strategy.profile_io import load_profile
from strategy.support.errors import UserError
from tests.deploy_scripts import old_kernel

IMPORT_MODULES = """
import importlib, json, sys
for name in ["msgpack", "numpy.random", "qi", "zmq", *sys.argv[1:]]:
    importlib.import_module(name)
assert sys.version_info[:2] == (3, 12)
mappings = [line.split(None, 5) for line in open("/proc/self/maps") if "/" in line]
print(json.dumps(sorted({fields[5].strip() for fields in mappings})))
"""
RUN_PROBES = """
import json, numpy
from deploy_scripts.onboard.self_test import check_probes, Path, os
check_probes(Path(os.environ["TILEKICK_RELEASE"]))
import msgpack, qi, zmq
print(json.dumps(numpy._core._multiarray_umath.__cpu_features__))
"""
USE_SOCKETS = """
import ctypes, errno, os, subprocess, qi, zmq
ctypes.CDLL(None, use_errno=True).syscall(332, 0, 0, 0, 0, 0)  # statx, from Linux 4.11.
assert ctypes.get_errno() == errno.ENOSYS, "the seccomp filter is not active"
subprocess.run(["/bin/true"], check=True)
context = zmq.Context()
server, client = context.socket(zmq.PAIR), context.socket(zmq.PAIR)
client.connect(f"tcp://127.0.0.1:{server.bind_to_random_port('tcp://127.0.0.1')}")
client.send(b"ping")
assert server.recv() == b"ping"
service, session = qi.Session(), qi.Session()
service.listenStandalone("tcp://127.0.0.1:0")
session.connect(service.endpoints()[0])
print(session.services()[0]["name"], flush=True)
os._exit(0)
"""


@pytest.fixture(scope="module")
def archive():
    try:
        return runtime.get_runtime_archive(print)
    except UserError as error:
        if "internet access" not in str(error):
            raise
        pytest.skip(f"the runtime cannot be downloaded: {error}")


@pytest.fixture(scope="module")
def installation(archive, policies, tmp_path_factory):
    """The directories of a runtime and a release, laid out as on a robot."""
    if sys.platform != "linux" or platform.machine() != "x86_64":
        pytest.skip("the runtime runs on x86-64 Linux")
    home = tmp_path_factory.mktemp("a home")
    release = build_release(PolicyArtifact.from_policy(load_policy(policies[0].path)), {})
    directories = home / "runtimes" / runtime.get_runtime_name(), home / "releases/1"
    for content, directory in zip((archive, release.archive), directories, strict=True):
        directory.mkdir(parents=True)
        subprocess.run(["tar", "-xzf", "-"], input=content, cwd=directory, check=True)
        assert find_damaged_files(directory) == []
    yield directories
    shutil.rmtree(home)


@pytest.mark.system
def test_runtime_archive_is_small_and_contains_licences(archive):
    assert len(archive) <= 45_000_000
    with tarfile.open(fileobj=io.BytesIO(archive)) as files:
        names = files.getnames()
    licences = [name for name in names if "licens" in name.lower()]
    conda_packages = ("python", "glibc", "gcc", "libstdc++", "libffi", "zlib")
    for package in (*conda_packages, *runtime.load_runtime_spec().wheels):
        assert any(f"/{package}" in name for name in licences), package
    names += collect_source_files()
    assert not any("numba" in name or "offline_sim" in name for name in names)
    # The host's Python version differs from the robot's, so the robot compiles the bytecode.
    assert not any(name.endswith(".pyc") for name in names)


@pytest.mark.system
def test_runtime_imports_all_robot_modules_without_system_libraries(installation):
    runtime_directory, release = installation
    sources = [name for name in collect_source_files() if name.endswith(".py") and "__" not in name]
    modules = [name.removesuffix(".py").replace("/", ".") for name in sources]
    environment = {"PYTHONPATH": "/usr/lib/python2.7", "PYTHONHOME": "/usr", "LC_ALL": "C.UTF-8"}
    command = [release / "python", "-c", IMPORT_MODULES, *modules]
    mapped = json.loads(subprocess.check_output(command, env=environment).splitlines()[-1])
    assert f"{runtime_directory}/lib/libc.so.6" in mapped
    assert [path for path in mapped if not path.startswith(str(runtime_directory))] == []


@pytest.mark.system
@pytest.mark.skipif(not shutil.which("qemu-x86_64"), reason="needs qemu-x86_64 (qemu-user)")
@pytest.mark.parametrize("profile_name", ["spl", "hsl_small"])  # Fixed and adjustable kicks.
def test_runtime_without_avx_matches_host_decisions(installation, tmp_path, profile_name):
    runtime_directory, release = installation[0], tmp_path
    config = PolicyConfig(load_profile(profile_name), target_aims=profile_name != "spl")
    policy = Policy(config, np.random.default_rng(0).normal(0, 0.01, config.tiling.size))
    content = build_release(PolicyArtifact.from_policy(policy), {}).archive
    subprocess.run(["tar", "-xzf", "-"], input=content, cwd=release, check=True)
    launcher = runtime_directory / "emulated"
    script = (runtime_directory / "python").read_text()
    launcher.write_text(script.replace("\nexec ", "\nexec qemu-x86_64 -cpu Westmere "))
    # A minimal environment: the host's may set OPENBLAS_CORETYPE.
    environment = {"PATH": os.environ["PATH"], "TILEKICK_RELEASE": str(release)}
    output = subprocess.check_output(["sh", launcher, "-c", RUN_PROBES], env=environment)
    features = json.loads(output.splitlines()[-1])
    assert (features["SSE42"], features["AVX"], features["FMA3"]) == (True, False, False)


@pytest.mark.system
def test_runtime_with_linux_4_4_system_calls_decides_and_uses_sockets(installation):
    python = installation[1] / "python"
    command = [sys.executable, old_kernel.__file__, python, "-c", RUN_PROBES + USE_SOCKETS]
    assert b"ServiceDirectory" in subprocess.check_output(command, timeout=300).splitlines()


def test_runtime_cache_is_rebuilt_only_when_corrupt(tmp_path, monkeypatch):
    builds = []
    monkeypatch.setenv("TILEKICK_CACHE", str(tmp_path))
    monkeypatch.setattr(
        runtime, "build_runtime", lambda _: builds.append(1) or pack_archive({"a": b"1"})
    )
    intact = runtime.get_runtime_archive(print)
    assert (runtime.get_runtime_archive(print), len(builds)) == (intact, 1)
    for corrupt in (b"", intact[:-9], intact[:30] + b"\xff" + intact[31:]):
        runtime.get_runtime_path().write_bytes(corrupt)
        assert runtime.get_runtime_archive(print) == intact
    assert len(builds) == 4


def test_fetch_conda_files_with_wrong_hash_raises(tmp_path, monkeypatch):
    async def download_other_package(_, path):
        path.write_bytes(b"another")

    monkeypatch.setattr(downloads, "download_conda_package", download_other_package)
    pin = dataclasses.replace(
        runtime.load_runtime_spec().conda["python"], sha256=hashlib.sha256().hexdigest()
    )
    with pytest.raises(UserError, match="pinned hash"):
        downloads.fetch_conda_files("python", pin, tmp_path)


def test_build_release_is_small_and_digest_depends_on_content(policies):
    first, second = (
        PolicyArtifact.from_policy(load_policy(policy.path)) for policy in policies[:2]
    )
    release = build_release(first, {"team": 1, "player": 2})
    assert release == build_release(first, {"player": 2, "team": 1})
    assert release.digest != build_release(second, {"team": 1, "player": 2}).digest
    assert release.digest != build_release(first, {"team": 1, "player": 3}).digest
    assert len(release.archive) - len(first.content) < 200_000
