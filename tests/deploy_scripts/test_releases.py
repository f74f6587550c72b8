"""Whatever goes wrong with a deploy, the robot is left running a release that works."""

import dataclasses
import random
import shutil
import signal

import pytest

from deploy_scripts.bundle.release import PolicyArtifact
from deploy_scripts.install import DeploymentSpec, deploy_to_robot
from deploy_scripts.ssh.client import SshClient
from strategy.policy import Policy
from strategy.policy_io import load_policy, save_policy
from strategy.support.errors import UserError
from tests.deploy_scripts.fault_injection import AGENT_MARKER, FAULTS, interrupt_deploy, send_signal
from tests.deploy_scripts.relay import open_truncating_relay
from tests.support.waiting import wait_until

# It passes the self-test, which binds nothing, and then fails.
PRIVILEGED_ENDPOINT = "tcp://127.0.0.1:1"


def list_directory(nao, directory):
    return nao.run_shell(f"ls -A .tilekick/{directory}").split()


def is_unchanged(nao, before):
    status = nao.get_status()
    same_process = (
        status["running"] and status["controller"]["boot"] == before["controller"]["boot"]
    )
    return (
        same_process
        and list_directory(nao, "releases") == ["1"]
        and len(list_directory(nao, "runtimes")) == 1
    )


def test_deploy_of_unhealthy_release_restores_previous_release(testbed, nao, policies):
    arguments = ["deploy", "nao1", "--policy", policies[1].path, "--bind", PRIVILEGED_ENDPOINT]
    result = testbed.run_cli(*arguments, status=1)
    assert "Permission denied" in result.stdout
    assert "Release 1 is running again" in result.stdout
    status = nao.get_status()
    assert (status["running"], status["policy"]) == (True, policies[0].policy_id)
    assert "bind" not in status["settings"]
    assert list_directory(nao, "releases") == ["1"]

    testbed.run_cli("stop", "nao1")
    testbed.run_cli(*arguments, status=1)
    status = nao.get_status()
    assert (status["stopped"], status["supervised"], status["release"]) == (True, False, 1)


def test_deploy_of_wrong_repeated_or_truncated_release_keeps_controller_running(
    testbed, nao, policies
):
    before, artifact = nao.get_status(), PolicyArtifact.from_policy(load_policy(policies[1].path))
    wrong = dataclasses.replace(
        artifact, probes=[(situation, value + 0.01) for situation, value in artifact.probes]
    )
    with (
        SshClient(testbed.config) as ssh,
        pytest.raises(UserError, match="self-test failed: probe 0 has value"),
    ):
        deploy_to_robot(ssh, "nao1", DeploymentSpec(wrong, {}, True, dict), print)
    assert is_unchanged(nao, before)

    assert "(unchanged)" in testbed.run_cli("deploy", "nao1", "--policy", policies[0].path).stdout
    assert is_unchanged(nao, before)

    with open_truncating_relay(nao.port, 60_000) as port:
        testbed.add_host("flaky", port, f"HostKeyAlias [127.0.0.1]:{nao.port}")
        result = testbed.run_cli("deploy", "flaky", "--policy", policies[1].path, status=1)
    assert "sending the release" in result.stderr
    assert is_unchanged(nao, before)


def test_deploy_keeps_settings_and_logs_and_prunes_old_releases(testbed, nao, policies):
    testbed.run_cli("deploy", "nao1", "--policy", policies[1].path, "--team", 12, "--player", 3)
    nao.run_shell("cd .tilekick; mkdir runtimes/unused releases/backup; echo kept > logs/note.txt")
    for policy in policies[2:5]:
        testbed.run_cli("deploy", "nao1", "--policy", policy.path)
    testbed.run_cli("deploy", "nao1", "--policy", policies[5].path, "--set", "player=4")
    status = nao.get_status()
    assert (status["settings"]["team"], status["settings"]["player"]) == (12, 4)
    assert (status["release"], status["earlier_releases"]) == (6, [5, 4, 3, 2])
    assert list_directory(nao, "releases") == [*"23456", "backup"]
    assert "unused" not in list_directory(nao, "runtimes")
    assert nao.run_shell("cat .tilekick/logs/note.txt") == "kept\n"

    nao.run_shell("echo 'team = =' > .tilekick/current/settings.toml")
    arguments = ["deploy", "nao1", "--policy", policies[5].path]
    assert "--fresh-settings" in testbed.run_cli(*arguments, status=1).stdout
    testbed.run_cli("deploy", "nao1", "--fresh-settings")
    status = nao.get_status()
    assert ("team" in status["settings"], status["policy"]) == (False, policies[5].policy_id)


def test_deploy_without_policy_keeps_the_policy_that_the_controller_loads(testbed, nao, policies):
    summary = testbed.run_cli("deploy", "nao1", "--player", 3).stdout
    assert f"release 2, policy {policies[0].policy_id} (kept)" in summary
    assert "(unchanged)" in testbed.run_cli("deploy", "nao1").stdout

    shutil.copy(policies[1].path, nao.home / "copied.policy")
    nao.run_shell("sed -i 's|deployed.policy|~/copied.policy|' .tilekick/current/settings.toml")
    (testbed.directory / "team.toml").write_text("[robots.nao1]\nplayer = 4")
    assert "player=3" in testbed.run_cli("deploy", "team.toml").stdout.partition("no longer set")[2]
    status = nao.get_status()
    assert status["controller"]["policy"] == status["policy"] == policies[1].policy_id

    nao.run_shell("echo corrupt > .tilekick/current/deployed.policy")
    output = testbed.run_cli("deploy", "nao1", "--player", 5, status=1).stdout
    assert "cannot keep the robot's policy" in output
    assert nao.get_status()["controller"]["boot"] == status["controller"]["boot"]


def test_deploy_of_unfinished_policy_needs_its_name_and_is_always_reported(testbed, nao):
    finished = load_policy()
    policy = Policy(finished.config, finished.weights, {"matches": 7000, "matches_played": 350})
    for name in ("my.policy", "my.unfinished.policy"):
        save_policy(policy, testbed.directory / name)
    refusal = testbed.run_cli("deploy", "nao1", "--policy", "my.policy", status=1).stderr
    assert "my.policy is unfinished: its training stopped after 350 of 7,000 matches" in refusal
    assert nao.get_status()["release"] == 1
    for arguments in (
        ["deploy", "--policy", "my.unfinished.policy"],
        ["deploy", "--player", 2],
        ["status"],
        ["doctor"],
    ):
        assert "350 of 7,000 matches" in testbed.run_cli(*arguments, "nao1").stdout


def test_rollback_keeps_stopped_robot_stopped_and_ends_at_first_release(testbed, nao, policies):
    testbed.run_cli("deploy", "nao1", "--policy", policies[1].path)
    testbed.run_cli("stop", "nao1")
    assert "stopped: release 1" in testbed.run_cli("rollback", "nao1").stdout
    assert not nao.find_processes("--settings")
    assert "no release before 1" in testbed.run_cli("rollback", "nao1", status=1).stdout


def test_deploy_interrupted_during_runtime_upload_leaves_no_files(testbed, policies):
    nao = testbed.add_robot()
    with open_truncating_relay(nao.port, 5_000_000) as port:
        testbed.add_host("flaky", port, f"HostKeyAlias [127.0.0.1]:{nao.port}")
        result = testbed.run_cli("deploy", "flaky", "--policy", policies[0].path, status=1)
    assert "the runtime was not sent, and nothing changed" in result.stdout
    wait_until(lambda: not list_directory(nao, "runtimes"))


def test_deploy_on_full_disk_keeps_old_release_running_and_manageable(
    testbed, deployed_home, policies
):
    nao = testbed.add_robot(home_template=deployed_home, home_megabytes=140)
    testbed.run_cli("start", "nao1")
    before = nao.get_status()
    nao.run_shell("cat /dev/zero > filler 2>&1; true")
    arguments = ["deploy", "nao1", "--policy", policies[1].path]
    assert "not enough space: 0.0 MB" in testbed.run_cli(*arguments, status=1).stdout
    assert is_unchanged(nao, before)
    assert "problem  not enough space" in testbed.run_cli("doctor", "nao1", status=1).stdout
    assert "stopped" in testbed.run_cli("stop", "nao1").stdout
    assert "running" in testbed.run_cli("start", "nao1").stdout
    nao.run_shell("rm filler")
    assert policies[1].policy_id in testbed.run_cli(*arguments).stdout


def test_concurrent_deploy_is_refused_and_first_completes(testbed, nao, policies):
    first = testbed.start_cli("deploy", "nao1", "--policy", policies[1].path)
    next(line for line in first.stderr if "self-test" in line)
    agent = nao.find_processes(AGENT_MARKER)
    send_signal(agent, signal.SIGSTOP)
    second = testbed.run_cli("deploy", "nao1", "--policy", policies[2].path, status=1)
    assert "another deploy" in second.stdout
    send_signal(agent, signal.SIGCONT)
    first.communicate()
    assert (first.returncode, nao.get_status()["policy"]) == (0, policies[1].policy_id)


def test_deploy_exits_on_sigint_and_stop_waits_for_the_agent(testbed, nao, policies):
    deploying = testbed.start_cli("deploy", "nao1", "--policy", policies[1].path)
    next(line for line in deploying.stderr if "self-test" in line)
    deploying.send_signal(signal.SIGINT)
    assert "Traceback" not in deploying.communicate()[1]
    assert deploying.returncode == 130
    assert "stopped: release 2" in testbed.run_cli("stop", "nao1").stdout


def test_release_on_trial_is_reverted_when_agent_dies(testbed, nao, policies):
    deploying = testbed.start_cli("deploy", "nao1", "--policy", policies[1].path)
    agent = wait_until(lambda: nao.find_processes(AGENT_MARKER))
    wait_until(lambda: "starting release 2" in nao.output_path.read_text())
    send_signal(agent)
    deploying.communicate()
    status = wait_until(lambda: (status := nao.get_status())["running"] and status)
    assert status["controller"]["policy"] == policies[0].policy_id


def test_deploy_killed_at_random_times_loses_nothing(testbed, deployed_home, policies):
    nao = testbed.add_robot(home_template=deployed_home, services="cron")
    testbed.run_cli("deploy", "nao1", "--policy", policies[1].path, "--player", 3)
    current, rng = policies[1], random.Random(6)
    for fault, policy in zip(FAULTS, policies[2:], strict=False):
        status = interrupt_deploy(nao, policy, fault, rng.uniform(0, 1.8))
        assert status["controller"]["policy"] == status["policy"]
        assert status["policy"] in (current.policy_id, policy.policy_id)
        assert status["settings"]["player"] == 3
        current = policy if status["policy"] == policy.policy_id else current
    testbed.run_cli("deploy", "nao1", "--policy", policies[7].path)
    assert current.policy_id in testbed.run_cli("rollback", "nao1").stdout
    testbed.run_cli("doctor", "nao1")


@pytest.mark.parametrize(
    "file",
    [
        "runtimes/*/lib/libm.so.6",
        "runtimes/*/lib/python3.12/site-packages/qi/__pycache__/path.*.pyc",
        "current/robot/__pycache__/main.*.pyc",
    ],
)
def test_deploy_repairs_damaged_files(testbed, deployed_home, policies, file):
    nao = testbed.add_robot(home_template=deployed_home)
    nao.run_shell(f"set -- .tilekick/{file}; head -c 100 $1 > truncated && mv truncated $1")
    assert "damaged" in testbed.run_cli("doctor", "nao1", status=1).stdout
    result = testbed.run_cli("deploy", "nao1", "--policy", policies[0].path)
    assert ("sending the runtime" in result.stderr) == file.startswith("runtimes")
    testbed.run_cli("doctor", "nao1")
