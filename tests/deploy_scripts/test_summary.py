import subprocess
import sys

import pytest

from deploy_scripts.summary import format_actuator_detail


@pytest.mark.parametrize(
    ("detail", "expected"),
    [
        (
            {"naoqi": True, "kicks": 2, "battery": 80, "halted": "it has fallen"},
            "NAOqi: 2 kicks, battery 80%, standing still: it has fallen",
        ),
        ({"naoqi": False, "kicks": 0, "battery": None, "halted": None}, "NAOqi: 0 kicks"),
        ({"port": "ttyS0", "fault": None}, 'actuator: port="ttyS0" fault=null'),
    ],
)
def test_format_actuator_detail_supports_any_actuator(detail, expected):
    assert format_actuator_detail(detail) == expected


def test_commands_that_build_no_release_do_not_import_numpy():
    names = ("doctor", "logs", "rollback", "start", "status", "stop")
    modules = ", ".join(f"tilekick.commands.{name}" for name in names)
    script = f"import sys, {modules}; print('numpy' in sys.modules)"
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == "False\n"
