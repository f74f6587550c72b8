"""The checks of `tilekick check-nao`, on the virtual NAO or with `--nao HOST` on a real one."""

import pytest

from tests.hil.harness import SPEED
from tilekick.nao.check_report import CheckStatus, format_result, run_check
from tilekick.nao.check_session import CheckSession
from tilekick.nao.checks import CHECKS
from tilekick.nao.targets import DeployedTarget, VirtualTarget


@pytest.fixture(scope="module")
def session(request):
    host, ssh_config = map(request.config.getoption, ("--nao", "--nao-ssh-config"))
    target = DeployedTarget(host, ssh_config) if host else VirtualTarget(SPEED)
    with target, CheckSession(target) as session:
        yield session


@pytest.fixture(scope="module")
def failed_checks():
    return []


@pytest.mark.parametrize("check", CHECKS, ids=lambda check: check.name)
def test_robot_check_passes(check, session, failed_checks, figures, pytestconfig):
    is_real = pytestconfig.getoption("--nao")
    if is_real and check.motion and not pytestconfig.getoption("--nao-move"):
        pytest.skip("it moves the robot; add --nao-move")
    if failed_checks:
        pytest.skip(f"the check {failed_checks[0]} failed")
    result = run_check(check, session)
    if is_real and result.facts:
        figures += format_result(result)
    if result.status is CheckStatus.SKIPPED:
        pytest.skip(result.cause)
    if result.status is CheckStatus.FAILED:
        failed_checks.append(check.name)
        pytest.fail("\n".join(format_result(result, with_calls=True)), pytrace=False)
    if not is_real:
        nao = session.target.nao
        assert nao.get_events("violation") == []
        assert bool(nao.get_events("motion")) == bool(check.motion)
        nao.clear_journal()
