"""`kick`, `rest`, `check-nao` and `pytest --nao`, through a real sshd to a 32-bit system."""

import csv
import re
import subprocess
import sys
from contextlib import contextmanager

import pytest

from deploy_scripts.qi_runtime import SOURCE_ROOT
from deploy_scripts.remote import open_tunnel
from deploy_scripts.ssh.client import SshClient
from tests.deploy_scripts.conftest import open_testbed
from tests.deploy_scripts.released import open_released_host
from tests.hil.harness import SPEED, SWING, get_new_motions, is_motionless
from tests.strategy.motion.samples import TAP
from tests.support.waiting import wait_until
from tilekick.nao.feed import SituationFeed
from tilekick.nao.virtual_robot import VirtualNao


@contextmanager
def open_deployment(get_deploying_host):
    with open_testbed() as testbed:
        testbed.robot = testbed.add_robot(naoqi=True)
        in_robot = ["nsenter", f"--net=/proc/{testbed.robot.init_pid}/ns/net"]
        with VirtualNao(speed=SPEED, port=9559, command_prefix=in_robot) as testbed.nao:
            flags = ["--policy", "naoqi", "--actuation", "naoqi"]
            get_deploying_host(testbed).run_cli("deploy", "nao1", *flags)
            (testbed.directory / "tap.py").write_bytes(TAP.read_bytes())
            profile = "extends = 'naoqi'\nkicks.long.motion = 'tap.py'"
            (testbed.directory / "mine.toml").write_text(profile)
            yield testbed


@pytest.fixture(scope="module")
def deployment():
    with open_deployment(lambda testbed: testbed) as testbed:
        yield testbed


def run_kick(testbed, typed_text, *arguments):
    command = testbed.build_command("kick", "nao1", *arguments)
    options = {"cwd": testbed.directory, "env": testbed.environment, "text": True}
    testbed.nao.clear_journal()
    return subprocess.run(command, input=typed_text, capture_output=True, **options)


def run_pytest(testbed, *flags):
    robot = ["--nao", "nao1", f"--nao-ssh-config={testbed.config}", "-p", "no:cacheprovider"]
    command = [sys.executable, "-m", "pytest", *robot, *flags]
    options = {"cwd": SOURCE_ROOT, "env": testbed.environment, "text": True}
    result = subprocess.run(command, capture_output=True, **options)
    assert result.returncode == 0, result.stdout + result.stderr
    return result.stdout


def get_detail(testbed):
    return testbed.robot.get_status()["controller"]["detail"]


def test_kick_each_confirmation_makes_one_kick_and_one_row(deployment):
    typed_text = "\n" + "\n1,2\n1,05 -0,1\n" + "\nskip\n" + "hm\n\n90cm 5cm\n"
    result = run_kick(deployment, typed_text, "long", "--times", "2")
    assert result.returncode == 0, result.stderr
    assert "17.5 cm ahead of the point between the robot's ankles and 5 cm" in result.stdout
    assert "Not understood" in result.stdout
    expected_rows = "kick,x,y\nlong,1.05,-0.1\nlong,0.9,0.05\n"
    assert (deployment.directory / "kicks.csv").read_text() == expected_rows
    assert len(deployment.nao.get_events("motion", name=SWING)) == 3
    assert deployment.nao.get_events("violation") == []
    assert is_motionless(deployment.nao)
    assert not deployment.nao.state["awake"]
    assert deployment.robot.get_status()["running"]


def test_kick_undeployed_keyframes_play_and_end_of_input_confirms_nothing(deployment):
    result = run_kick(deployment, "\n\n0.4 0\n", "long", "--profile", "mine.toml", "--out", "a.csv")
    assert "1 of 10 added to a.csv" in result.stdout
    assert len(deployment.nao.get_events("motion", name="angleInterpolation")) == 1


def test_kick_strength_and_foot_reach_motion_and_rows(deployment):
    kick = "range_m = [0.35, 1.1]\nrange_sd_m = [0.1, 0.27]\nmirror = true"
    (deployment.directory / "both.toml").write_text(f"extends = 'naoqi'\n[kicks.long]\n{kick}")
    flags = ["--profile", "both.toml", "--foot", "left", "--strength", "0", "--strength", "1"]
    result = run_kick(deployment, "\n\n0.3 0\n\n1.1 0\n", "long", *flags, "--out", "both.csv")
    assert "5 cm to its left" in result.stdout, result.stderr
    with (deployment.directory / "both.csv").open() as file:
        rows = [(row["x"], row["strength"], row["foot"]) for row in csv.DictReader(file)]
    assert rows == [("0.3", "0%", "left"), ("1.1", "100%", "left")]
    swings = [motion["arguments"] for motion in deployment.nao.get_events("motion", name=SWING)]
    assert [legs for legs, *_ in swings] == [["LLeg"]] * 2
    stroke_times = [times[2] - times[1] for *_, [times] in swings]
    assert stroke_times == pytest.approx([0.28 / 0.3**0.5, 0.28])


def test_kick_misspelt_name_or_hot_robot_moves_nothing(deployment):
    assert "did you mean long?" in run_kick(deployment, "\n\n", "lnog").stderr
    assert get_new_motions(deployment.nao, 0) == []
    deployment.nao.run_action("overheat")
    result = run_kick(deployment, "\n\n", "long", "--out", "none.csv")
    deployment.nao.run_action("restore")
    assert "joints are hot (RKneePitch)" in result.stdout
    assert get_new_motions(deployment.nao, 0) == []
    assert not (deployment.directory / "none.csv").exists()


def test_kick_playing_robot_is_refused_and_rested_one_stays_halted(deployment):
    no_ball = {"pose": (0, 0, 0), "ball": None}
    with (
        SshClient(deployment.config) as ssh,
        open_tunnel(ssh, "nao1") as port,
        SituationFeed(f"tcp://127.0.0.1:{port}", lambda: no_ball, playing=False) as feed,
    ):
        wait_until(lambda: not get_detail(deployment)["halted"], "no halt")
        feed.playing = True
        wait_until(lambda: feed.state == "no_ball", "play")
        assert "that robot is playing" in run_kick(deployment, "", "long").stderr
        assert "motors off" in deployment.run_cli("rest", "nao1").stdout
        assert run_kick(deployment, "\n", "long").returncode == 0
        assert "before this process started" in get_detail(deployment)["halted"]


def test_check_nao_deployed_robot_passes_every_check(deployment, figures):
    wait_until(lambda: deployment.robot.get_status()["controller"]["state"] == "stale")
    deployment.nao.clear_journal()
    stdout = deployment.run_cli("check-nao", "nao1", "--move", "--yes").stdout
    assert "skipped" not in stdout
    assert "rest             passed" in stdout
    memory_mb = float(re.search(r"resident memory: ([\d.]+) MB", stdout)[1])
    figures.append(f"the deployed controller with qi: {memory_mb} MB resident")
    assert memory_mb <= 60
    assert deployment.nao.get_events("violation") == []


def test_host_commands_work_with_released_robot():
    with open_deployment(open_released_host) as testbed:
        testbed.nao.set_attributes(floor="hard")  # On carpet, that release's gait falls.
        wait_until(lambda: get_detail(testbed)["naoqi"], "NAOqi")
        assert "NAOqi virtual answers" in testbed.run_cli("doctor", "nao1", status=None).stdout
        report = run_pytest(testbed)
        assert "5 passed" in report
        assert "add --nao-move" in report
        assert "a decision: median" in report
        assert get_new_motions(testbed.nao, 0) == []

        assert "2 passed" in run_pytest(testbed, "--nao-move", "-k", "stand or stop_on_hold")
        result = run_kick(testbed, "\n\n0.4 0\n", "long", "--profile", "mine.toml")
        assert "1 of 10 added" in result.stdout, result.stdout + result.stderr
        assert "deploy again" in testbed.run_cli("rest", "nao1", status=1).stdout
