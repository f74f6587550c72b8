import pytest

from strategy.policy_io import compute_policy_id, save_policy
from tests.deploy_scripts.conftest import testbed  # noqa: F401
from tests.strategy.test_polar import create_polar_policy


@pytest.mark.system
def test_deploy_polar_policy_runs_on_robot(testbed, tmp_path):  # noqa: F811
    policy, nao = create_polar_policy(), testbed.add_robot()
    save_policy(policy, tmp_path / "polar.policy")
    testbed.run_cli("deploy", "nao1", "--policy", tmp_path / "polar.policy")
    status = nao.get_status()
    assert (status["running"], status["policy"]) == (True, compute_policy_id(policy))
