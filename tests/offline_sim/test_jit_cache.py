import os
import subprocess
import sys
import time

import pytest

from offline_sim.jit import cache
from offline_sim.jit.cache import ROOT, find_dependencies, get_cache_directory

PROGRAM = """
import numpy as np
from offline_sim.training.td_learning import *
tiles, no = SparseFeatures(np.zeros((1, 1), np.uint32), np.ones((1, 1))), np.zeros(1, bool)
state = create_td_state(np.zeros(1))
batch = TransitionBatch(tiles, tiles, no, np.ones(1), np.zeros(1), no)
apply_td_updates(state, TDConfig(0.5, 0.0, False), batch)
print(state.weights[0], len(apply_td_updates.stats.cache_hits))
"""


def run_kernel(cache_home):
    """Return whether a new process loaded the kernel from the cache."""
    environment = os.environ | {"XDG_CACHE_HOME": str(cache_home)}
    command = [sys.executable, "-W", "error::UserWarning", "-c", PROGRAM]
    result = subprocess.run(command, env=environment, capture_output=True, text=True, cwd=ROOT)
    assert (result.returncode, result.stderr) == (0, "")
    weight, hit_count = result.stdout.split()
    assert weight == "0.5"
    return hit_count == "1"


def test_cache_key_indirect_import_changes_it(tmp_path):
    (tmp_path / "package").mkdir()
    (tmp_path / "kernel.py").write_text("from package import helper\n")
    (tmp_path / "package/helper.py").write_text("from package.constants import LIMIT\n")
    keys = set()
    for limit in (1, 2):
        (tmp_path / "package/constants.py").write_text(f"LIMIT = {limit}\n")
        keys.add(get_cache_directory("kernel", tmp_path))
    assert len(keys) == 2


def test_cache_key_covers_every_loaded_source_of_rollout():
    program = "import sys, offline_sim.rollout; print(*sys.modules)"
    modules = subprocess.check_output([sys.executable, "-c", program], text=True, cwd=ROOT).split()
    loaded = {ROOT.joinpath(*name.split(".")).with_suffix(".py") for name in modules}
    expected = {path for path in loaded if path.is_file()}
    assert ROOT / "strategy/profile.py" in expected
    assert expected <= find_dependencies("offline_sim.rollout", ROOT)


@pytest.mark.slow
@pytest.mark.parametrize("pattern", ["*.nbc", "*.nbi"])
def test_cache_truncated_file_is_compiled_and_stored_again(tmp_path, pattern):
    assert not run_kernel(tmp_path)
    (path,) = tmp_path.rglob(pattern)
    path.write_bytes(path.read_bytes()[:100])
    assert [run_kernel(tmp_path), run_kernel(tmp_path)] == [False, True]


@pytest.mark.slow
def test_cache_unwritable_location_only_costs_compilation(tmp_path):
    (tmp_path / "file").touch()  # Even root cannot create a directory under it.
    assert not run_kernel(tmp_path / "file")


def test_prune_cache_deletes_only_unused_directories(tmp_path, monkeypatch):
    monkeypatch.setattr(cache, "CACHE_ROOT", tmp_path)
    for name, age_s in (("old", 2 * cache.MAX_UNUSED_S), ("recent", 3600)):
        (tmp_path / name).mkdir()
        os.utime(tmp_path / name, (time.time() - age_s,) * 2)
    cache.prune_cache()
    assert [path.name for path in tmp_path.iterdir()] == ["recent"]
