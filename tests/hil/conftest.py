"""Every test here needs the host's `qi` runtime, unless `--nao` names a deployed robot."""

import os
from pathlib import Path

import pytest

from deploy_scripts import qi_runtime


def pytest_itemcollected(item):
    if item.path.is_relative_to(Path(__file__).parent):
        item.add_marker(pytest.mark.system)


@pytest.fixture(scope="package", autouse=True)
def require_qi_runtime(request):
    if not request.config.getoption("--nao"):
        try:
            qi_runtime.get_python_path()
        except qi_runtime.UnsupportedPlatformError as error:
            pytest.skip(str(error))


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport(item):
    report = yield
    is_required = os.environ.get("TILEKICK_REQUIRE_ROBOTS") and not item.config.getoption("--nao")
    if report.skipped and is_required:
        report.outcome = "failed"
        report.longrepr = f"TILEKICK_REQUIRE_ROBOTS forbids this skip: {report.longrepr[2]}"
    return report
