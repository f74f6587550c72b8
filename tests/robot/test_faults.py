import sys

import pytest

from tests.robot.faults import FAULTS, FaultHarness, flood_without_reading

pytestmark = [
    pytest.mark.slow,
    pytest.mark.skipif(sys.platform == "win32", reason="needs SIGSTOP and pipes to poll"),
]


@pytest.mark.parametrize("fault", FAULTS)
def test_stream_under_a_fault_kicks_each_ball_once_on_fresh_input(fault):
    with FaultHarness() as harness:
        for _ in range(2):
            fault(harness)
        assert len(harness.ids) == harness.ball_count == 2


@pytest.mark.skipif(sys.platform != "linux", reason="memory is read from /proc")
def test_controller_repeated_floods_do_not_grow_memory(tmp_path):
    with FaultHarness("--log", tmp_path) as harness:
        flood_without_reading(harness)
        before = harness.sensors.status(30)
        for _ in range(3):
            flood_without_reading(harness)
        after = harness.sensors.status(30)
    assert after["errors"] > before["errors"]
    assert after["memory_mb"] < before["memory_mb"] + 5
