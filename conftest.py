"""`pytest --nao HOST` runs the checks of `tilekick check-nao` against a deployed robot."""

import signal
from pathlib import Path

import pytest

ROBOT_TESTS = Path(__file__).parent / "tests" / "hil" / "test_robot.py"
FIGURES = pytest.StashKey[list]()


def pytest_addoption(parser):
    group = parser.getgroup("tilekick")
    group.addoption("--nao", metavar="HOST", help="check this deployed robot; it does not move")
    group.addoption("--nao-move", action="store_true", help="also run checks that walk and kick")
    # Without the =, pytest would take an existing file for a path to collect tests from.
    group.addoption(
        "--nao-ssh-config", type=Path, metavar="FILE", help="an SSH config; join it with ="
    )


def pytest_configure(config):
    config.stash[FIGURES] = []
    # A shell's background job ignores SIGINT, and so would the commands that tests interrupt.
    signal.signal(signal.SIGINT, signal.default_int_handler)
    if config.getoption("--nao-move") and not config.getoption("--nao"):
        raise pytest.UsageError("--nao-move needs --nao HOST")


def pytest_ignore_collect(collection_path, config):
    is_unrelated = not ROBOT_TESTS.is_relative_to(collection_path)
    return True if config.getoption("--nao") and is_unrelated else None


@pytest.fixture
def figures(request):
    """Lines to print at the end of the run."""
    return request.config.stash[FIGURES]


def pytest_terminal_summary(terminalreporter, config):
    if lines := config.stash[FIGURES]:
        terminalreporter.section("measured")
        terminalreporter.line("\n".join(lines))
