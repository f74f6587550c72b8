"""The first release's source, from git, for tests against robots that it has deployed."""

import io
import shutil
import subprocess
import tarfile
from pathlib import Path

import pytest

RELEASED_COMMIT = "933894a"
PACKAGES = ("bridge", "deploy_scripts", "offline_sim", "robot", "strategy", "tilekick")


def open_released_host(testbed):
    """Return a host with the robots of `testbed`, whose commands run the released code."""
    if not shutil.which("git"):
        pytest.skip("needs git, to extract the released source")
    command = ["git", "-C", Path(__file__).parents[2], "archive", RELEASED_COMMIT, *PACKAGES]
    result = subprocess.run(command, capture_output=True)
    if result.returncode:
        pytest.skip(f"needs a git clone that contains commit {RELEASED_COMMIT}")
    source_directory = testbed.directory / "released"
    with tarfile.open(fileobj=io.BytesIO(result.stdout)) as archive:
        archive.extractall(source_directory)
    return testbed.with_source(source_directory)
