"""`virtual-nao`, `serve --actuation naoqi`, `check-nao` and `rest`, as a user runs them."""

import base64
import gzip
import json
import re
import signal
import socket
import subprocess

import pytest

from bridge.client import Client
from strategy.policy_io import load_policy
from tests.hil.harness import SPEED
from tests.strategy.motion.samples import TAP, format_export
from tests.support.cli import invoke_cli, run_cli, run_cli_expecting_error, start_cli
from tests.support.waiting import TIMEOUT_S, wait_until
from tilekick.commands import check_nao, virtual_nao
from tilekick.nao.targets import VirtualTarget
from tilekick.nao.virtual_robot import VirtualNao

NEAR_GOAL = ["--speed", SPEED, "--ball", 1.1, 0, "--start", 0.7, 0, 0]


@pytest.fixture(autouse=True)
def change_directory(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def read_line_with(process, text):
    return next(line for line in process.stdout if text in line)


def test_virtual_nao_json_scores_and_writes_page(tmp_path):
    summary = json.loads(run_cli("virtual-nao", "--json", *NEAR_GOAL))
    assert (summary["ending"], summary["goals"], summary["violations"]) == ("goal", 1, [])
    assert summary["kicks"] >= 1
    payload = re.search(r"H4sI[\w+/=]+", (tmp_path / summary["page"]).read_text())[0]
    assert json.loads(gzip.decompress(base64.b64decode(payload)))["plans"]


def test_virtual_nao_keyframe_motion_is_played_and_interrupt_keeps_page(tmp_path):
    (tmp_path / "tap.py").write_text(TAP.read_text() + format_export("HeadPitch"))
    motions = [f"--motion={name}=tap.py" for name in ("dribble", "forward", "long")]
    with start_cli("virtual-nao", "--speed", SPEED, *motions, "--page", "tap.html") as process:
        read_line_with(process, "plays keyframes")
        read_line_with(process, "kicks the ball")
        process.send_signal(signal.SIGINT)
        stdout, stderr = process.communicate()
    assert process.returncode == 130, stderr
    assert "Result: interrupted" in stdout
    assert (tmp_path / "tap.html").exists()


def test_virtual_nao_left_footed_motion_moves_stance_to_left_foot(tmp_path):
    (tmp_path / "left.py").write_text(format_export("LKneePitch", keys="[1.4, 0.7]"))
    policy = virtual_nao.replace_motions(load_policy("naoqi"), ["long=left.py", f"forward={TAP}"])
    assert [policy.profile.kicks[name].stance_m[1] for name in ("long", "forward")] == [-0.05, 0.05]


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (["--policy", "spl"], "NAOqi has no motion for dribble"),
        (["--motion", f"lnog={TAP}"], "did you mean long?"),
        (["--motion", "long"], "takes KICK=FILE"),
        (["--motion", "long=gone.py"], "gone.py"),
        (["--ball", "nan", "0"], "is off the 3 x 2 m field"),
        (["--ball", "-0.5", "0"], "is under the robot"),
        (["--start", "50", "0", "0"], "--start (50, 0) is off the field"),
        (["--page", TAP], "is not a match page"),
        (["--port", "9600"], "--port needs --serve"),
    ],
)
def test_virtual_nao_invalid_argument_names_cause(flags, message):
    assert message in run_cli_expecting_error("virtual-nao", *flags)


def test_virtual_nao_serve_on_busy_port_names_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        port = listener.getsockname()[1]
        error = run_cli_expecting_error("virtual-nao", "--serve", "--port", port)
    assert f"cannot listen on port {port}" in error


def test_serve_naoqi_on_host_drives_served_virtual_nao():
    flags = ["--serve", "--port", 0, "--speed", SPEED]
    with start_cli("virtual-nao", *flags, stdin=subprocess.PIPE) as server:
        try:
            url = read_line_with(server, "listening on").split()[-1]
            flags = ["--policy", "naoqi", "--actuation", "naoqi", "--red-ball", "--naoqi-url", url]
            with start_cli("serve", *flags, "--bind", "tcp://127.0.0.1:*") as controller:
                try:
                    with Client(controller.stdout.readline().split()[2]) as client:
                        wait_until(lambda: client.status(TIMEOUT_S)["detail"]["naoqi"], "NAOqi")
                        assert client.status(TIMEOUT_S)["pid"] == controller.pid
                    print(file=server.stdin, flush=True)
                    read_line_with(server, "walks")
                finally:
                    controller.terminate()
            read_line_with(server, "switches its motors off")
        finally:
            server.terminate()
    assert (server.returncode, controller.returncode) == (0, 0)


def test_serve_naoqi_policy_without_motions_is_refused():
    with VirtualNao() as nao:
        flags = ["--actuation", "naoqi", "--naoqi-url", nao.url, "--bind", "tcp://127.0.0.1:*"]
        process = start_cli("serve", *flags)
        stdout, stderr = process.communicate()
    assert (process.returncode, stdout) == (1, "")
    assert "no motion for dribble" in stderr


def test_rest_without_controller_disables_life_and_motors():
    with VirtualNao(speed=SPEED) as nao:
        run_cli("rest", "--naoqi-url", nao.url)
        nao.set_attributes()
        assert (nao.state["life"], nao.state["awake"]) == ("disabled", False)
    assert "there is no NAOqi at" in run_cli_expecting_error("rest", "--naoqi-url", nao.url)


@pytest.fixture
def target(monkeypatch):
    with VirtualTarget(SPEED) as target:
        monkeypatch.setattr(check_nao, "VirtualTarget", lambda _: target)
        yield target


def test_check_nao_default_moves_nothing_and_reports_calls(target, tmp_path):
    assert "add --move" in run_cli("check-nao", "--virtual")
    [report] = [path.read_text() for path in tmp_path.glob("check-nao-*.txt")]
    assert re.search(r"ALBattery.getBatteryCharge +1 +\d+\.\d +80\n", report)
    assert all(fact in report for fact in ("qi: 3.1.5", "a decision: median", "resident memory"))
    assert target.nao.get_events("motion") == []


def test_check_nao_refused_step_stops_with_advice_and_rests(target, tmp_path):
    target.nao.set_attributes(refusal_count=1)
    result = invoke_cli("check-nao", "--virtual", "--move", "--yes", "--report", "report.txt")
    assert result.exit_code == 1
    assert re.search(r"step +FAILED: .*cause Internal stop\n +What to do: Clear", result.stdout)
    assert re.search(r"ALMotion.moveTo +1 .*False", (tmp_path / "report.txt").read_text())
    names = [motion["name"] for motion in target.nao.get_events("motion")]
    assert names == ["setState", "wakeUp", "goToPosture", "moveTo", "rest"]


def test_check_nao_move_unconfirmed_moves_nothing(target, monkeypatch):
    monkeypatch.setattr("builtins.input", lambda _: "q")
    run_cli("check-nao", "--virtual", "--move")
    assert target.nao.get_events("motion") == []
