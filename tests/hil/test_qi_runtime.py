import subprocess

from deploy_scripts import qi_runtime
from deploy_scripts.bundle.release import PACKAGES

IMPORT_MODULES = """
import importlib, os, sys
assert sys.version_info[:2] == (3, 12), sys.version
sys.path.append(sys.argv[1])
for name in sys.argv[2:]:
    importlib.import_module(name)
print(len(sys.argv[2:]), flush=True)
os._exit(0)
"""


def test_robot_side_modules_import_on_python_3_12():
    """Python 3.12 evaluates annotations at import, and has only the robot's libraries."""
    root = qi_runtime.SOURCE_ROOT
    paths = [path for package in PACKAGES for path in (root / package).rglob("[!_]*.py")]
    names = [".".join(path.relative_to(root).with_suffix("").parts) for path in paths]
    command = [qi_runtime.get_python_path(), "-I", "-c", IMPORT_MODULES, root, *names]
    result = subprocess.run(command, capture_output=True, text=True)
    assert result.stdout == f"{len(names)}\n", result.stderr
