"""The virtual NAO can judge the other tests only if it behaves as the NAOqi manual says."""

import json
import subprocess

import pytest

from deploy_scripts import qi_runtime
from tests.hil.harness import SPEED
from tests.support.waiting import wait_until
from tilekick.nao.targets import open_host_module
from tilekick.nao.virtual_robot import VirtualNao

# A user's own program, with nothing of tilekick in it. A name that ends in & does not wait.
CLIENT = """
import json, os, sys, time, qi
qi.logging.setLevel(qi.logging.FATAL)
session = qi.Session()
session.connect(sys.argv[1])
for name, *arguments in json.loads(sys.argv[2]):
    service, method = name.rstrip("&").split(".")
    try:
        future = getattr(session.service(service), method)(*arguments, _async=True)
        while name.endswith("&") and not session.service("ALMotion").moveIsActive():
            time.sleep(0.01)
        print(json.dumps(None if name.endswith("&") else future.value()), flush=True)
    except RuntimeError as error:
        print(json.dumps(str(error).partition("At:")[0]), flush=True)
os._exit(0)
"""
STAND = [
    ["ALAutonomousLife.setState", "disabled"],
    ["ALMotion.wakeUp"],
    ["ALRobotPosture.goToPosture", "StandInit", 0.5],
]
SLOW_GAIT = [["MaxStepFrequency", 0.3]]
FAR = [[[3.3, -1.6, 0.03, 0, 0, 1.0]]]
NEAR = [[[3.042, -2.027, 0.02, 0, 0, 1.0], [3.042, -2.027, 0, 0, 0, 1.0]]]
ANKLE = ["LAnklePitch", "LAnkleRoll"]
CALLS_AND_RULES = [
    (["ALMotion.wakeUp"], "Autonomous Life must be disabled"),
    (["ALAutonomousLife.setState", "disabled"], None),
    (["ALMotion.moveTo", 0.1, 0, 0], "woken first"),
    (["ALMotion.wakeUp"], None),
    (["ALRobotPosture.goToPosture", "StandInit"], "no such signature"),
    (["ALRobotPosture.goToPosture", "StandInit", 0.5], None),
    (["ALMotion.moveTo", float("nan"), 0, 0], "no such signature"),
    (["ALMotion.moveTo", 0.1, 0, 0, [["MaxStepX", 0.2]]], "MaxStepX must be from"),
    (["ALMotion.angleInterpolation", ["LKneePitch"], [[2.5]], [[1.0]], True], "pass its limits"),
    (
        ["ALMotion.angleInterpolation", ANKLE, [-1.1, 0.4], 1.0, True],
        "for the angle of LAnklePitch",
    ),
    (["ALMotion.wbGoToBalance", "LLeg", 1.0], "must be on"),
    (["ALMotion.wbEnable", True], None),
    (["ALMotion.moveTo", 0.1, 0, 0], "with the balancer on"),
    (["ALMotion.wbFootState", "Free", "RLeg"], "weight is on that foot"),
    (["ALMotion.wbEnableBalanceConstraint", True, "Legs"], None),
    (["ALMotion.wbGoToBalance", "LLeg", 1.0], None),
    (["ALMotion.wbFootState", "Free", "RLeg"], None),
    (["ALMotion.positionInterpolations", ["RLeg"], 1, FAR, [63], [[1.0]]], "cannot reach"),
    (["ALMotion.positionInterpolations", ["RLeg"], 1, FAR, [63], [[1.0]], True], "no such sig"),
    (["ALMotion.positionInterpolations", ["RLeg"], 1, NEAR, [63], [[1.0, 2.0]]], None),
    (["ALMotion.wbGoToBalance", "Legs", 1.0], "wbEnableEffectorOptimization(RLeg, False) must"),
    (["ALMotion.wbEnable", False], None),
    (["ALMotion.moveTo&", 0, 0.9, 0, SLOW_GAIT], None),
    (["ALMotion.wbEnable", True], "while walking"),
]


@pytest.fixture
def nao():
    with VirtualNao(speed=SPEED) as nao:
        yield nao


def call_naoqi(nao, calls):
    """Return each call's result, or the text of its error."""
    command = [qi_runtime.get_python_path(), "-I", "-c", CLIENT, nao.url, json.dumps(calls)]
    output = subprocess.run(command, capture_output=True, text=True, check=True).stdout
    nao.set_attributes()
    return [json.loads(line) for line in output.splitlines()]


def test_virtual_nao_forbidden_calls_are_recorded_as_violations(nao):
    call_naoqi(nao, [call for call, _ in CALLS_AND_RULES])
    expected_rules = [rule for _, rule in CALLS_AND_RULES if rule]
    for violation, rule in zip(nao.get_events("violation"), expected_rules, strict=True):
        assert rule in violation["rule"]


def test_virtual_nao_default_gait_on_carpet_falls(nao):
    nao.run_action("set_positions", pose=(-1.0, 0.6, 0))
    assert call_naoqi(nao, [*STAND, ["ALMotion.moveTo", 1.5, 0, 0]])[-1] is False
    assert "too fast for carpet" in nao.get_events("fall")[0]["cause"]


def test_virtual_nao_walk_toward_post_stops_with_move_failed(nao):
    nao.run_action("set_positions", pose=(0.8, 0.425, 0))
    walk, read = ["ALMotion.moveTo", 0.6, 0, 0, SLOW_GAIT], "ALMemory.getData"
    *_, has_arrived, failure = call_naoqi(nao, [*STAND, walk, [read, "ALMotion/MoveFailed"]])
    assert (has_arrived, failure[:2]) == (False, ["Safety", 1])
    gap_m = 1.5 - 0.025 - 0.11 - nao.state["pose"][0]  # Between the post and the robot's shell.
    assert 0.1 <= gap_m <= 0.4


def test_virtual_nao_double_click_toggles_life(nao):
    nao.click(click_count=2)
    assert (nao.state["life"], nao.state["awake"]) == ("disabled", False)
    nao.click(click_count=2)
    assert (nao.state["life"], nao.state["awake"]) == ("solitary", True)


def test_virtual_nao_stiff_and_idle_overheats(nao):
    nao.set_attributes(overheat_after_s=0.1)
    call_naoqi(nao, STAND)
    assert wait_until(lambda: run_probe(nao.url)["hot"]) == ["RKneePitch"]


def test_virtual_nao_move_toward_walks_until_stopped(nao):
    call_naoqi(nao, [*STAND, ["ALMotion.moveToward", 0.0, 0.0, 0.5, SLOW_GAIT]])
    wait_until(lambda: nao.state["pose"][2] < -1, "more than half a turn")
    call_naoqi(nao, [["ALMotion.moveToward", 0.0, 0.0, 0.0]])
    wait_until(lambda: nao.state["task"] is None, "the walk to end")
    assert nao.get_events("violation") == []


def run_probe(url):
    with open_host_module("robot.naoqi.probe", [url]) as channel:
        return channel.receive(120)


def test_probe_keeps_released_keys_and_distinguishes_missing_motion_from_missing_naoqi():
    with VirtualNao(missing_services=["ALMotion"]) as nao:
        report = run_probe(nao.url)
    assert (report["naoqi"], report["motion"]) == (True, False)
    assert report.keys() >= {"battery", "hot", "awake", "posture", "odometry", "version", "walking"}
    report = run_probe(nao.url)
    assert not report["naoqi"]
    assert "there is no NAOqi at" in report["error"]
