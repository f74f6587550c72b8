import pytest

from deploy_scripts.diagnostics import check_naoqi, check_running_controller
from deploy_scripts.system import SystemInfo
from tests.deploy_scripts.testbed import V5_PERSONALITY
from tests.robot.game_controller_packets import PLAYING, TEAM, build_packet
from tests.support.waiting import wait_until

STOCK_SYSTEM = SystemInfo(
    "x86_64", "4.4.185-rt184-aldebaran", 20_000_000, naoqi=True, robocup_mode=False
)
HEALTHY_CONTROLLER = {"log": "ok", "state": "not_playing", "detail": {}}
HEALTHY_PROBE = {"naoqi": True, "motion": True, "version": "2.8.7.4", "battery": 90, "hot": []}
SEND_PACKETS = """import socket, sys, time
senders = [socket.socket(type=socket.SOCK_DGRAM) for _ in sys.argv[1:]]
for number, sender in enumerate(senders, 1):
    sender.bind((f"127.0.0.{number}", 0))
while True:
    for sender, packet in zip(senders, sys.argv[1:]):
        sender.sendto(bytes.fromhex(packet), ("127.0.0.1", 3838))
    time.sleep(0.2)
"""


def test_doctor_and_deploy_on_v5_name_it_and_change_nothing(testbed, policies):
    nao = testbed.add_robot(personality=V5_PERSONALITY)
    for arguments in (["doctor"], ["deploy", "--policy", policies[0].path]):
        output = testbed.run_cli(*arguments, "nao1", status=1).stdout
        assert "V5" in output
        assert "tilekick serve" in output
    assert nao.run_shell("ls -A") == ""


def test_doctor_and_deploy_without_space_fail_before_upload(testbed, policies):
    nao = testbed.add_robot(home_megabytes=50)
    for arguments in (["doctor"], ["deploy", "--policy", policies[0].path]):
        assert "not enough space: 50 MB" in testbed.run_cli(*arguments, "nao1", status=1).stdout
    assert nao.run_shell("ls -A") == ""


def test_doctor_on_undeployed_team_image_reports_decisions_only(testbed):
    testbed.add_robot()
    output = testbed.run_cli("doctor", "nao1").stdout
    assert "nothing is deployed yet" in output
    assert "no ALMotion, so decisions only" in output
    for command_name in ("status", "start", "stop", "rollback", "logs"):
        assert "nothing is deployed there" in testbed.run_cli(command_name, "nao1", status=1).stdout


def test_doctor_with_naoqi_unreachable_reports_problem_unless_robocup_mode(testbed, deployed_home):
    nao = testbed.add_robot(home_template=deployed_home, naoqi=True)
    assert "problem  NAOqi does not answer" in testbed.run_cli("doctor", "nao1", status=1).stdout
    nao.run_shell("touch robocup.conf")
    assert "decisions only: ~/robocup.conf" in testbed.run_cli("doctor", "nao1").stdout


@pytest.mark.parametrize(
    ("change", "problems"),
    [
        ({}, []),
        ({"battery": 12}, ["the battery is at 12%"]),
        ({"hot": ["LKneePitch", "RKneePitch"]}, ["too hot: LKneePitch, RKneePitch"]),
        ({"error": "no ALMemory"}, ["NAOqi answers only in part (no ALMemory)"]),
        ({"motion": False}, ["NAOqi has no ALMotion"]),
    ],
)
def test_check_naoqi_reports_expected_problems(change, problems):
    findings = check_naoqi(STOCK_SYSTEM, {"probe": HEALTHY_PROBE | change, "settings": {}})
    assert [text.split(". ")[0] for level, text in findings if level == "problem"] == problems


def test_doctor_with_two_game_controllers_reports_problem_until_one_is_pinned(testbed, nao):
    def wait_for_both_senders():
        wait_until(lambda: len(nao.get_status()["controller"]["game_controllers"]) == 2)

    packets = [build_packet(state=state).hex() for state in (PLAYING, 0)]
    nao.run_shell(f".tilekick/current/python -c '{SEND_PACKETS}' {' '.join(packets)} &>/dev/null &")
    testbed.run_cli("deploy", "nao1", "--game-controller", "--team", TEAM, "--player", 2)
    wait_for_both_senders()
    output = testbed.run_cli("doctor", "nao1", status=1).stdout
    assert "127.0.0.1 (playing), 127.0.0.2 (not playing)" in output

    testbed.run_cli("deploy", "nao1", "--game-controller-source", "127.0.0.1")
    wait_for_both_senders()
    assert "127.0.0.2 (ignored)" in testbed.run_cli("status", "nao1").stdout
    testbed.run_cli("doctor", "nao1")


def test_check_running_controller_after_log_recovery_reports_lost_records():
    (finding,) = check_running_controller(HEALTHY_CONTROLLER | {"log_error": "No space left"})
    assert finding == ("note", "some log records were lost earlier: No space left")


@pytest.mark.parametrize(
    ("machine", "kernel", "is_compatible"),
    [
        ("x86_64", "4.4.86-rt99", True),
        ("i686", "4.4.185-rt184", True),
        ("x86_64", "10.0", True),
        ("i686", "2.6.33.9-rt31-aldebaran-rt", False),
        ("aarch64", "6.1.0", False),
    ],
)
def test_get_incompatibility_depends_on_machine_and_kernel(machine, kernel, is_compatible):
    system = SystemInfo(machine, kernel, None, naoqi=False, robocup_mode=False)
    assert (system.get_incompatibility() is None) == is_compatible
