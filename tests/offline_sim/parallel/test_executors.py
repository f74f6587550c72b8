import shutil
import socket
import subprocess
import sys
import time
from concurrent.futures import wait

import pytest

from offline_sim.fingerprint import ROOT
from offline_sim.parallel.executors import open_executor
from strategy.support.errors import UserError
from tests.support.cli import run_cli, run_cli_expecting_error, start_cli
from tests.support.cluster import start_dask_cluster
from tests.support.waiting import TIMEOUT_S, wait_until

pytestmark = pytest.mark.slow

# A strategy that blocks in the middle of a job, on a worker that is told to.
STALLING = """
import os, time
calls = 0
def choose(situation):
    global calls
    calls += 1
    if calls == 300 and os.environ.get("STALLS"):
        open("stalled", "w").close()
        time.sleep(600)
    return {"kick": "forward", "direction": 0.0}
"""


@pytest.fixture(scope="module")
def cluster(tmp_path_factory):
    with start_dask_cluster(tmp_path_factory.mktemp("cluster"), workers=1) as cluster:
        yield cluster


def test_evaluate_when_a_worker_dies_gives_the_same_result(cluster, monkeypatch):
    (cluster.directory / "stalling.py").write_text(STALLING)
    monkeypatch.chdir(cluster.directory)
    arguments = [
        "evaluate",
        "stalling:choose",
        "--against=spl",
        "--against=mdp",
        "--matches=24",
        "--world=nominal",
    ]
    killed_worker = cluster.add_worker(STALLS="1")
    cluster.wait_for_workers(2)
    with start_cli(*arguments, "--json", "--scheduler", cluster.address) as process:
        wait_until((cluster.directory / "stalled").exists)
        killed_worker.kill()
        text, errors = process.communicate()
    assert process.returncode == 0, errors
    assert text == run_cli(*arguments, "--json")


def test_tune_when_a_worker_dies_gives_the_same_result(cluster, tmp_path_factory):
    pytest.importorskip("optuna", reason="needs the tune extra")
    from tests.offline_sim.tuning.test_tune import build_tune_arguments, read_outputs

    remote, local = tmp_path_factory.mktemp("remote"), tmp_path_factory.mktemp("local")
    killed_worker = cluster.add_worker()
    cluster.wait_for_workers(2)
    with start_cli(
        *build_tune_arguments(remote, 2, 300), "--scheduler", cluster.address
    ) as process:
        wait_until(lambda: list(remote.glob("*/*.checkpoint")) or process.poll() is not None)
        killed_worker.kill()
        assert not (remote / "tuned.toml").exists()
        errors = process.communicate()[1]
    assert process.returncode == 0, errors
    run_cli(*build_tune_arguments(local, 2, 300))
    assert read_outputs(remote) == read_outputs(local)


def test_evaluate_with_an_error_on_a_worker_prints_one_line(cluster):
    arguments = ["absent:choose", "--matches", 2, "--scheduler", cluster.address]
    assert "No module named 'absent'" in run_cli_expecting_error("evaluate", *arguments)


def test_evaluate_with_mismatched_worker_no_worker_or_lost_scheduler_names_each(tmp_path):
    with start_dask_cluster(tmp_path, workers=0) as cluster:
        arguments = ["evaluate", "--against=shoot", "--matches=8", "--scheduler", cluster.address]
        for package in ("strategy", "offline_sim"):
            shutil.copytree(ROOT / package, tmp_path / "edited" / package)
        with (tmp_path / "edited/strategy/constraints.py").open("a") as file:
            file.write("OUT_LIMIT = 0.5\n")
        mismatched_worker = cluster.add_worker(PYTHONPATH=str(tmp_path / "edited"))
        assert "runs other code" in run_cli_expecting_error(*arguments)
        mismatched_worker.kill()

        cluster.wait_for_workers(0)
        with start_cli(*arguments) as process:
            assert "Waiting for a worker" in process.stderr.readline()
            cluster.scheduler.kill()
            errors = process.communicate()[1]
        lost = f"tilekick evaluate: lost the connection to the scheduler at {cluster.address}\n"
        assert (process.returncode, errors) == (1, lost)


def test_dask_executor_closed_with_jobs_in_flight_leaves_none_pending(cluster):
    """Closing while results were being fetched used to block every later client for good."""
    for _ in range(10):
        with open_executor(None, cluster.address) as executor:
            futures = [executor.submit(abs, -number) for number in range(40)]
            assert futures[1].result(TIMEOUT_S) == 1
        wait_until(lambda futures=futures: all(future.done() for future in futures))


def test_dask_executor_after_losing_the_scheduler_fails_every_job(tmp_path):
    with (
        start_dask_cluster(tmp_path, workers=0) as cluster,
        open_executor(None, cluster.address) as executor,
    ):
        futures = [executor.submit(time.time) for _ in range(20)]
        cluster.scheduler.kill()
        futures += [executor.submit(time.time) for _ in range(20)]
        assert not wait(futures, TIMEOUT_S).not_done
        futures.append(executor.submit(time.time))
        for future in futures:
            with pytest.raises(UserError, match="lost the connection"):
                future.result(TIMEOUT_S)


def test_evaluate_with_a_bad_scheduler_address_names_it(monkeypatch):
    pytest.importorskip("distributed", reason="needs the cluster extra")
    monkeypatch.setattr("offline_sim.parallel.dask_executor.CONNECT_TIMEOUT_S", 0.5)
    for address in ("", "127.0.0.1", "http://127.0.0.1:8787", "tcp://127.0.0.1:99999"):
        assert "not a scheduler's address" in run_cli_expecting_error(
            "evaluate", "--scheduler", address
        )
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        address = f"127.0.0.1:{closed.getsockname()[1]}"
        assert f"no Dask scheduler answers at {address}" in run_cli_expecting_error(
            "evaluate", "--scheduler", address
        )


@pytest.mark.parametrize(
    ("library", "use", "extra"),
    [
        ("distributed", "main(['evaluate', '--scheduler', 'tcp://127.0.0.1:1'])", "cluster"),
        ("optuna", "main(['tune', '--out', 'tuned.toml'])", "tune"),
        ("gymnasium", "import tilekick.gym", "gym"),
    ],
)
def test_require_extra_when_missing_gives_the_install_command(library, use, extra, tmp_path):
    code = f"import sys; sys.modules['{library}'] = None; from tilekick.cli import main; {use}"
    result = subprocess.run(
        [sys.executable, "-c", code], capture_output=True, text=True, cwd=tmp_path
    )
    assert result.stderr.endswith(f'pip install "tilekick[{extra}]"\n')
