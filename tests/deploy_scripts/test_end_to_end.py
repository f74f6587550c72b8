"""The whole workflow through the command line: deploy, play, update, roll back, and replay."""

import json

from bridge.client import Client
from deploy_scripts.remote import open_tunnel
from deploy_scripts.ssh.client import SshClient
from strategy.policy_io import compute_policy_id, load_policy
from tests.deploy_scripts.relay import open_truncating_relay
from tests.deploy_scripts.testbed import SITUATION_AT_BALL
from tests.support.waiting import wait_until
from tilekick.cli import main


def test_simulated_robot_is_32_bit_without_python(testbed):
    nao = testbed.add_robot()
    assert nao.run_shell("id -un; getconf LONG_BIT").split() == ["nao", "32"]
    search = "find /usr /opt -type f -name 'python3*' -executable -o -name 'ld-linux-x86-64*'"
    assert nao.run_shell(search) == ""


def test_deploy_play_update_rollback_and_replay_work_in_sequence(testbed, policies, capsys):
    nao = testbed.add_robot(services="cron")

    def play_match():
        arguments = ["--robot", "nao1", "--seconds", 120, "--json"]
        return json.loads(testbed.run_cli("play", *arguments).stdout)

    assert "sending the runtime" in testbed.run_cli("deploy", "nao1").stderr
    first, status = play_match(), nao.get_status()
    assert first["policy"] == status["policy"] == compute_policy_id(load_policy("spl"))
    assert first["kicks"] > 0
    assert status["crashes"] == 0, nao.output_path.read_text()
    assert status["controller"]["decisions"] >= first["decisions"]
    assert "decisions, median" in testbed.run_cli("status", "nao1").stdout

    update = testbed.run_cli("deploy", "nao1", "--policy", policies[1].path)
    assert "runtime" not in update.stderr
    second = play_match()
    assert second["policy"] == policies[1].policy_id

    with open_truncating_relay(nao.port, 60_000) as port:
        testbed.add_host("flaky", port, f"HostKeyAlias [127.0.0.1]:{nao.port}")
        testbed.run_cli("deploy", "flaky", "--policy", policies[2].path, status=1)
    status = nao.get_status()
    assert (status["running"], status["policy"]) == (True, policies[1].policy_id)

    testbed.run_cli("rollback", "nao1")
    assert nao.get_status()["controller"]["policy"] == first["policy"]

    testbed.run_cli("logs", "nao1")
    assert "nothing new" in testbed.run_cli("logs", "nao1").stdout
    assert main(["replay", str(testbed.directory / "logs/nao1"), "--json"]) == 0
    report = json.loads(capsys.readouterr().out)
    assert report["decisions"] >= first["decisions"] + second["decisions"]


def test_play_with_actuation_peer_connected_is_refused_and_sends_no_command(testbed, nao):
    with (
        SshClient(testbed.config) as ssh,
        open_tunnel(ssh, "nao1") as port,
        Client(f"tcp://127.0.0.1:{port}", "actuation") as actuation,
    ):
        actuation.wait(60)
        playing = testbed.start_cli("play", "--robot", "nao1")
        while playing.poll() is None:
            assert actuation.command(0.1) is None
    assert "an Actuation peer is connected" in playing.communicate()[1]


def test_deployed_controller_holds_until_game_is_playing(testbed, nao):
    assert "actuation" not in nao.get_status()["settings"]
    listening = [
        line.split()[1] for line in nao.run_shell("grep ' 0A ' /proc/net/tcp").splitlines()
    ]
    assert [address.split(":")[0] for address in listening] == ["0100007F"]
    with (
        SshClient(testbed.config) as ssh,
        open_tunnel(ssh, "nao1") as port,
        Client(f"tcp://127.0.0.1:{port}", "monitor") as client,
    ):
        client.wait(60)

        def request_decision():
            client.send("localization", **SITUATION_AT_BALL, t=1.0)
            message = client.receive(0.2) or {}
            return message.get("reason") != "stale" and message.get("action") and message

        assert wait_until(request_decision)["reason"] == "not_playing"
