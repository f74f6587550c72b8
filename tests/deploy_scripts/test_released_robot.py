"""The current host manages a robot that the first release has deployed."""

import ast
import json
import signal
import threading

from bridge.client import Client
from deploy_scripts.agent_client import read_agent_sources
from deploy_scripts.remote import open_tunnel
from deploy_scripts.ssh.client import SshClient
from tests.deploy_scripts.released import open_released_host
from tests.deploy_scripts.testbed import SITUATION_AT_BALL, get_own_cgroup
from tests.support.cli import run_cli
from tests.support.waiting import wait_until

PRINT_PYTHON_VERSION = ".tilekick/current/python -c 'import sys; print(*sys.version_info[:2])'"
PRINT_POLICY_CHECKSUM = "sha256sum < .tilekick/current/deployed.policy"


def test_agent_sources_are_valid_on_python_3_11_and_import_only_earlier_modules():
    available = set()
    for name, source in read_agent_sources():
        for node in ast.walk(ast.parse(source, name, feature_version=(3, 11))):
            if isinstance(node, ast.ImportFrom) and node.module.startswith("deploy_scripts"):
                assert node.module in available, name
        available.add(name)


def follow_until_plan(testbed):
    process, lines = testbed.start_cli("logs", "nao1", "-f"), []
    reader = threading.Thread(target=lambda: lines.extend(process.stdout), daemon=True)
    reader.start()
    with (
        SshClient(testbed.config) as ssh,
        open_tunnel(ssh, "nao1") as port,
        Client(f"tcp://127.0.0.1:{port}") as client,
    ):

        def is_plan_shown():
            assert process.poll() is None
            client.send("game", playing=True)
            client.send("localization", **SITUATION_AT_BALL, t=1)
            return any(", value " in line for line in lines)

        wait_until(is_plan_shown, "a plan in `logs -f`")
    process.send_signal(signal.SIGINT)
    reader.join()
    assert process.communicate()[1] == ""


def check_read_only_commands(testbed, release):
    assert f"running: release {release}" in testbed.run_cli("status", "nao1").stdout
    assert "is running" in testbed.run_cli("doctor", "nao1").stdout
    follow_until_plan(testbed)
    assert "fetched" in testbed.run_cli("logs", "nao1").stdout


def test_released_robot_supports_every_command_an_upgrade_and_a_rollback(testbed, policies):
    released_host = open_released_host(testbed)
    nao = testbed.add_robot(services="systemd" if get_own_cgroup() else "cron")
    released_host.run_cli("deploy", "nao1", "--policy", "naoqi", "--team", 12, "--player", 2)
    released_host.run_cli("deploy", "nao1", "--policy", "spl")
    assert nao.run_shell(PRINT_PYTHON_VERSION) == "3 11\n"
    check_read_only_commands(testbed, release=2)
    assert "running: release 1, policy naoqi-" in testbed.run_cli("rollback", "nao1").stdout
    assert "stopped: release 1" in testbed.run_cli("stop", "nao1").stdout
    assert "running: release 1" in testbed.run_cli("start", "nao1").stdout
    before, checksum = nao.get_status(), nao.run_shell(PRINT_POLICY_CHECKSUM)
    released_supervisor = nao.find_processes("onboard.supervisor")

    assert "(kept)" in testbed.run_cli("deploy", "nao1", "--player", 3).stdout
    assert nao.run_shell(PRINT_PYTHON_VERSION) == "3 12\n"
    assert nao.run_shell(PRINT_POLICY_CHECKSUM) == checksum
    after = nao.get_status()
    assert after["controller"]["policy"] == before["controller"]["policy"]
    assert after["settings"] == before["settings"] | {"player": 3}
    assert set(nao.find_processes("onboard.supervisor")).isdisjoint(released_supervisor)
    check_read_only_commands(testbed, release=3)
    report = json.loads(run_cli("replay", testbed.directory / "logs/nao1", "--json"))
    assert report["decisions"] > 0

    # The old release cannot read this policy's format, and has its own copy of the old policy.
    testbed.run_cli("deploy", "nao1", "--policy", policies[0].path)
    assert "running: release 3" in testbed.run_cli("rollback", "nao1").stdout

    # The current supervisor runs the old release; after a reboot, the old supervisor does.
    assert "running: release 1" in testbed.run_cli("rollback", "nao1").stdout
    assert nao.run_shell(PRINT_PYTHON_VERSION) == "3 11\n"
    nao.reboot()
    status = wait_until(lambda: (status := nao.get_status())["running"] and status)
    assert (status["policy"], status["settings"]) == (before["policy"], before["settings"])
    check_read_only_commands(testbed, release=1)
