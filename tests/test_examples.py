import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from bridge.endpoints import DEFAULT_ENDPOINT
from offline_sim.streaming.controller_process import start_controller_process
from tests.bridge.recording import read_records
from tests.bridge.support import load_spl_policy
from tests.support.waiting import wait_until

pytestmark = pytest.mark.slow
EXAMPLES = Path(__file__).parents[1] / "examples"


def assert_lines_up_and_kicks(command, directory):
    with start_controller_process("--log", directory) as controller:
        output = subprocess.run([*command, controller.endpoint], capture_output=True, text=True)
        assert (output.returncode, output.stderr) == (0, "")
        wait_until(
            lambda: any(record.message["type"] == "result" for record in read_records(directory))
        )
    _, kick, id, range_m, foot = output.stdout.split()
    records = read_records(directory)
    (result,) = [record.message for record in records if record.message["type"] == "result"]
    assert result == {"type": "result", "id": int(id), "outcome": "kicked"}
    plan = [item for _, _, item in records if item and item.get("id") == int(id)]
    assert plan[-1]["kick"] == kick
    assert (float(range_m), foot) == (pytest.approx(plan[-1]["range"]), plan[-1]["foot"] or "any")
    assert any("preview" in (record.decision or {}) for record in records)
    assert min(max(map(abs, item["stance"])) for item in plan) <= 0.03


def test_python_peer_aligns_and_kicks(tmp_path):
    assert_lines_up_and_kicks([sys.executable, EXAMPLES / "peer.py"], tmp_path)


@pytest.mark.system
def test_cpp_peer_aligns_and_kicks(tmp_path):
    compiler = ["g++", "-std=c++17", "-DMSGPACK_NO_BOOST"]
    headers = b"#include <zmq.hpp>\n#include <msgpack.hpp>\n"
    probe = [*compiler, "-E", "-xc++", "-"]
    if (
        not shutil.which("g++")
        or subprocess.run(probe, input=headers, capture_output=True).returncode
    ):
        pytest.skip("needs g++, cppzmq-dev and libmsgpack-cxx-dev")
    program = tmp_path / "peer"
    flags = ["-Wall", "-Werror", "-lzmq", "-o", program]
    subprocess.run([*compiler, EXAMPLES / "peer.cpp", *flags], check=True)
    assert_lines_up_and_kicks([program], tmp_path)


def test_protocol_page_client_example_kicks(capsys):
    page = (EXAMPLES.parent / "docs" / "protocol.md").read_text()
    code = page.split("```python\n")[1].split("```")[0]
    with start_controller_process() as controller:
        exec(code.replace(DEFAULT_ENDPOINT, controller.endpoint), {})
    assert capsys.readouterr().out.split()[0] in load_spl_policy().profile.kicks
