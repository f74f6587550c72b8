"""Fixtures for simulated robots."""

import os
import shutil
import tempfile
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pytest

from strategy.policy import Policy, PolicyConfig
from strategy.policy_io import compute_policy_id, save_policy
from strategy.profile_io import load_profile
from tests.deploy_scripts.image import get_skip_reason
from tests.deploy_scripts.testbed import SshTestbed


class SavedPolicy(NamedTuple):
    path: Path
    policy_id: str


def save_random_policy(directory, seed):
    config = PolicyConfig(load_profile())
    policy = Policy(config, np.random.default_rng(seed).normal(0, 0.01, config.tiling.size))
    path = directory / f"it's policy $({seed}); é.policy"  # Must never reach a shell.
    save_policy(policy, path)
    return SavedPolicy(path, compute_policy_id(policy))


@pytest.fixture(scope="session")
def policies(tmp_path_factory):
    directory = tmp_path_factory.mktemp("policies")
    return [save_random_policy(directory, seed) for seed in range(8)]


def find_tmpfs():
    """Return a large tmpfs, if there is one: the robots call fsync, which is slow on a disk."""
    directory = Path("/dev/shm")
    is_usable = directory.is_dir() and not os.statvfs(directory).f_flag & os.ST_NOEXEC
    return directory if is_usable and shutil.disk_usage(directory).total > 2e9 else None


@contextmanager
def open_testbed():
    if reason := get_skip_reason():
        (pytest.fail if os.environ.get("TILEKICK_REQUIRE_ROBOTS") else pytest.skip)(reason)
    with (
        tempfile.TemporaryDirectory(dir=find_tmpfs()) as directory,
        SshTestbed(Path(directory)) as testbed,
    ):
        yield testbed


@pytest.fixture
def testbed():
    with open_testbed() as testbed:
        yield testbed


@pytest.fixture(scope="session")
def deployed_home(policies):
    """A robot's home after a first deploy. Tests copy it, as installing the runtime is slow."""
    with open_testbed() as testbed:
        nao = testbed.add_robot()
        testbed.run_cli("deploy", "nao1", "--policy", policies[0].path)
        testbed.run_cli("stop", "nao1")
        nao.power_off()
        yield nao.home


@pytest.fixture
def nao(testbed, deployed_home):
    """A robot with only BusyBox, named nao1, that is running release 1 with the first policy."""
    nao = testbed.add_robot(home_template=deployed_home)
    testbed.run_cli("start", "nao1")
    return nao


def pytest_itemcollected(item):
    if {"testbed", "deployed_home"} & set(item.fixturenames):
        item.add_marker(pytest.mark.system)
