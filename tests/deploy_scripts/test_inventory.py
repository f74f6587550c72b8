import json
import shutil
import socket

import pytest

from deploy_scripts.inventory import Robot, select_robots
from strategy.support.errors import UserError
from tilekick.cli import main

TEAM = """
policy = "final.policy"
team = 12
game_controller = true

[robots.keeper]
host = "nao1"
player = 1
policy = "keeper.policy"

[robots.off]
player = 2

[robots.nao3]
player = 3
"""


@pytest.fixture
def team_file(tmp_path):
    def write_team_file(text):
        (tmp_path / "team.toml").write_bytes(text.encode())
        return str(tmp_path / "team.toml")

    return write_team_file


def test_select_robots_merges_team_defaults_with_robot_tables(team_file, tmp_path):
    shared = {"team": 12, "game_controller": True}
    path = team_file("\ufeff" + TEAM.replace("\n", "\r\n"))
    assert [robot.name for robot in select_robots([path])] == ["keeper", "off", "nao3"]
    assert select_robots([path, "nao3", "keeper", "nao3"]) == [
        Robot("nao3", "nao3", str(tmp_path / "final.policy"), shared | {"player": 3}),
        Robot("keeper", "nao1", str(tmp_path / "keeper.policy"), shared | {"player": 1}),
    ]
    with pytest.raises(UserError, match="did you mean keeper"):
        select_robots([path, "keper"])


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("team = 3", "a table for each robot"),
        ("[[robots]]\nhost = 'a'", "a table for each robot"),
        ("[robots]\na = 2", "robots.a must be a table"),
        ("[robots.10.0.0.5]\nplayer = 2", "needs quotes"),
        ("[robots.a]\nhost = 3", "robots.a.host must be text"),
        ("[robots.a]\nhost = '-oProxyCommand=x'", "is not a host"),
        ("[robots.a]\n[robots.b]\nhost = 'a'", "a and b are both a"),
        ("team = 3\nplayer = 2\n[robots.a]\n[robots.b]", "a and b are both player 2 of team 3"),
        ("[robots.a]\npolicy = ''", "neither a file"),
        ("[robots.a]\nplayr = 2", "did you mean player"),
        ("[robots.a]\nhots = 'b'", "did you mean host"),
        ("[robots.a]\nplayer = 99", "player must be from"),
        ("[robots.a]\nlog = 'here'", "log cannot be set"),
        ("[robots.a]\npolicy = 'absent.policy'", "absent.policy is neither a file"),
    ],
)
def test_deploy_with_invalid_team_file_fails_before_login(
    team_file, capsys, monkeypatch, text, cause
):
    monkeypatch.delattr("tilekick.commands.deploy.run_on_robots")
    assert main(["deploy", team_file(text)]) == 1
    assert cause in capsys.readouterr().err


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ([], "name a robot"),
        (["a", "b", "--player", "2"], "cannot share a player number"),
        (["a", "--set", "team"], "KEY=VALUE"),
        (["a", "--set", "teem=3"], "did you mean team"),
        (["a", "--set", "team=blue"], "team must be a whole number"),
        (["a", "--policy", ""], "neither a file"),
        (["a.toml", "b.toml"], "one team file"),
        (["a", "my.policy"], "--policy my.policy"),
    ],
)
def test_deploy_with_invalid_flags_fails_before_login(capsys, monkeypatch, arguments, cause):
    monkeypatch.delattr("tilekick.commands.deploy.run_on_robots")
    assert main(["deploy", *arguments]) == 1
    assert cause in capsys.readouterr().err


def test_deploy_with_team_flag_that_duplicates_a_player_fails(team_file, capsys, monkeypatch):
    monkeypatch.delattr("tilekick.commands.deploy.run_on_robots")
    path = team_file("player = 2\n[robots.a]\nteam = 1\n[robots.b]\nteam = 2")
    assert main(["deploy", path, "--team", "5"]) == 1
    assert "a and b are both player 2 of team 5" in capsys.readouterr().err


def test_deploy_continues_when_one_robot_fails(testbed, deployed_home, policies):
    for name in ("nao1", "nao3"):
        testbed.add_robot(name, home_template=deployed_home)
    (testbed.directory / "team.toml").write_text(TEAM)
    shutil.copy(policies[1].path, testbed.directory / "keeper.policy")
    shutil.copy(policies[2].path, testbed.directory / "final.policy")
    with socket.socket() as closed_port:
        closed_port.bind(("127.0.0.1", 0))
        testbed.add_host("off", closed_port.getsockname()[1])
        summary = testbed.run_cli("deploy", "team.toml", status=1).stdout
        statuses = json.loads(testbed.run_cli("status", "team.toml", "--json", status=1).stdout)
    assert "Connection refused" in summary
    assert summary.endswith("1 of 3 robots failed: off\n")
    assert [(status["name"], status["running"], status["policy"]) for status in statuses] == [
        ("keeper", True, policies[1].policy_id),
        ("off", False, None),
        ("nao3", True, policies[2].policy_id),
    ]
    assert (statuses[2]["settings"]["team"], statuses[2]["settings"]["player"]) == (12, 3)
