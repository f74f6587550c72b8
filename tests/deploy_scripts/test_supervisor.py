"""The controller starts at boot, restarts after a crash, and stays stopped when told to."""

import signal
from pathlib import Path

import pytest

from deploy_scripts.onboard.autostart import CRON_LINE, UNIT, has_cron_line, update_unit
from tests.deploy_scripts.fault_injection import send_signal
from tests.deploy_scripts.testbed import get_own_cgroup
from tests.support.waiting import wait_until

CONTROLLER, SUPERVISOR = "--settings", "onboard.supervisor"


def wait_for_restart(nao, before):
    def get_restarted_status():
        status = nao.get_status()
        if status["running"] and status["controller"]["boot"] != before["controller"]["boot"]:
            return status
        return None

    return wait_until(get_restarted_status)


@pytest.mark.parametrize("services", ["systemd", "cron"])
def test_controller_restarts_after_crash_or_boot_unless_stopped(
    testbed, deployed_home, policies, services
):
    if services == "systemd" and get_own_cgroup() is None:
        pytest.skip("a user systemd needs a writable cgroup2 tree")
    nao = testbed.add_robot(home_template=deployed_home, services=services)
    nao.run_shell("echo '0 4 * * * true' | crontab -")
    testbed.run_cli("deploy", "nao1", "--policy", policies[1].path)
    status = nao.get_status()
    assert status["starts_at_boot"] == services
    assert nao.run_shell("crontab -l").startswith("0 4 * * * true\n")

    send_signal(nao.find_processes(CONTROLLER))
    status = wait_for_restart(nao, status)
    assert (status["crashes"], status["last_crash"]) == (1, "signal 9 (Killed)")
    assert "crashed" in testbed.run_cli("doctor", "nao1", status=1).stdout
    if services == "systemd":
        send_signal(nao.find_processes(SUPERVISOR))
        status = wait_for_restart(nao, status)

    testbed.run_cli("deploy", "nao1", "--policy", policies[2].path)
    status = nao.get_status()
    nao.reboot()
    status = wait_for_restart(nao, status)
    assert status["policy"] == policies[2].policy_id

    testbed.run_cli("stop", "nao1")
    assert not nao.find_processes(CONTROLLER)
    nao.reboot()
    nao.run_shell("sh .tilekick/current/python -m deploy_scripts.onboard.supervisor")
    assert "stopped: release 3" in testbed.run_cli("status", "nao1").stdout
    assert "running: release 3" in testbed.run_cli("start", "nao1").stdout


def test_autostart_with_non_lingering_systemd_uses_cron(testbed, deployed_home):
    if get_own_cgroup() is None:
        pytest.skip("a user systemd needs a writable cgroup2 tree")
    nao = testbed.add_robot(home_template=deployed_home, services="systemd")
    Path(f"/proc/{nao.init_pid}/root{nao.directory}/root/var/lib/systemd/linger/nao").unlink()
    testbed.run_cli("start", "nao1")
    assert nao.get_status()["starts_at_boot"] == "cron"


def test_controller_without_autostart_runs_and_exits_with_its_supervisor(testbed, nao):
    assert "will not start at boot" in testbed.run_cli("status", "nao1").stdout
    before = nao.get_status()
    testbed.run_cli("start", "nao1")
    assert nao.get_status()["controller"]["boot"] == before["controller"]["boot"]

    send_signal(nao.find_processes(SUPERVISOR))
    wait_until(lambda: not nao.find_processes(CONTROLLER))
    assert "NOT RUNNING" in testbed.run_cli("status", "nao1").stdout
    assert "running" in testbed.run_cli("start", "nao1").stdout


def test_status_of_frozen_controller_is_not_answering(testbed, nao):
    send_signal(nao.find_processes(CONTROLLER), signal.SIGSTOP)
    assert "NOT ANSWERING" in testbed.run_cli("status", "nao1").stdout


def test_update_unit_keeps_user_edits_and_replaces_a_truncated_unit():
    edited = UNIT.replace("[Service]\n", "[Service]\nCPUAffinity=2\n").encode()
    assert update_unit(edited) == edited
    assert update_unit(edited.replace(b"StopSec=45", b"StopSec=30")) == edited
    for size in (0, 20, len(edited) - 10):
        assert update_unit(edited[:size]) == UNIT.encode()


def test_has_cron_line_ignores_a_commented_line_and_accepts_an_edited_one():
    assert not has_cron_line(f"# {CRON_LINE}\n")
    assert has_cron_line(f"MAILTO=\n{CRON_LINE.replace('@reboot', '@reboot sleep 5;')}\n")
