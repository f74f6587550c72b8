import os
import subprocess
import sys
from importlib.metadata import version

import pytest

import tilekick


def run_python(*arguments, **options):
    return subprocess.run([sys.executable, *arguments], capture_output=True, text=True, **options)


def test_version_option_prints_package_version():
    assert run_python("-m", "tilekick", "--version").stdout == f"tilekick {version('tilekick')}\n"


def test_read_log_directory_raises(tmp_path):
    with pytest.raises(tilekick.UserError, match=r"\.tklog files"):
        tilekick.read_log(tmp_path)


@pytest.mark.parametrize(
    ("file_name", "statement"),
    [
        ("strategy.py", "from tilekick import load_policy"),
        ("strategy.py", "import strategy, tilekick; tilekick.decide"),
        ("bridge/__init__.py", "import tilekick; tilekick.Client"),
        ("offline_sim.py", "import tilekick; tilekick.train"),
    ],
)
def test_api_shadowed_package_error_names_user_file(tmp_path, file_name, statement):
    (path := tmp_path / file_name).parent.mkdir(exist_ok=True)
    path.touch()
    error = run_python("-c", statement, cwd=tmp_path).stderr.splitlines()[-1]
    assert error.startswith(f"ImportError: {path} hides tilekick's own package")


def test_api_user_module_named_like_unused_package_is_allowed(tmp_path):
    (tmp_path / "robot.py").write_text("NAME = 'mine'")
    code = "import robot, tilekick; tilekick.decide; print(robot.NAME)"
    assert run_python("-c", code, cwd=tmp_path).stdout == "mine\n"


def test_main_module_user_files_named_like_packages_are_ignored(tmp_path):
    for name in ("strategy.py", "bridge.py", "robot.py"):
        (tmp_path / name).write_text("raise SystemExit(3)")
    assert run_python("-m", "tilekick", "serve", "--help", cwd=tmp_path).returncode == 0


def test_main_ascii_locale_escapes_other_characters(tmp_path):
    (path := tmp_path / "lab.toml").write_text('extends = "spl"\nname = "Zoë"', "utf-8")
    environment = os.environ | {"PYTHONIOENCODING": "ascii"}
    result = run_python("-m", "tilekick", "profile", path, "--check", env=environment)
    assert result.stdout.startswith(r"Zo\xeb: ")
