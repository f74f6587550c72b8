import threading

import numpy as np
import pytest

from offline_sim.parallel import jobs as jobs_module
from offline_sim.parallel.executors import SynchronousExecutor, open_local_executor
from offline_sim.parallel.jobs import Job, ResultStore, run_jobs
from tests.support.waiting import TIMEOUT_S, wait_until


def create_square_jobs(calls, before_return=lambda number: None, count=5):
    def compute_square(number):
        calls.append(number)
        before_return(number)
        return {"square": np.array(number**2)}

    return {number: Job(compute_square, (number,), number + 1) for number in range(count)}


def get_squares(results):
    return [int(result["square"]) for result in results.values()]


def test_run_jobs_longest_first_returns_results_in_key_order():
    calls, progress = [], []
    jobs = create_square_jobs(calls)
    results = run_jobs(jobs, SynchronousExecutor(), on_progress=progress.append, longest_first=True)
    assert calls == [4, 3, 2, 1, 0]
    assert get_squares(results) == [0, 1, 4, 9, 16]
    assert progress == [5, 9, 12, 14, 15]


def test_run_jobs_over_the_submission_limit_runs_all(monkeypatch):
    monkeypatch.setattr(jobs_module, "MAX_SUBMITTED_JOBS", 3)
    with open_local_executor(2) as executor:
        results = run_jobs(create_square_jobs([], count=40), executor)
    assert get_squares(results) == [number**2 for number in range(40)]


def test_run_jobs_with_follow_ups_returns_the_last_result():
    def continue_doubling(_key, value):
        return Job(lambda: 2 * value, ()) if value < 20 else None

    with open_local_executor(2) as executor:
        jobs = {"one": Job(int, (1,)), "three": Job(int, (3,))}
        assert run_jobs(jobs, executor, on_result=continue_doubling) == {"one": 32, "three": 24}


def test_run_jobs_with_a_failing_job_raises_its_error():
    with open_local_executor(2) as executor, pytest.raises(ValueError, match="seven"):
        run_jobs({0: Job(int, ("7",)), 1: Job(int, ("seven",))}, executor)


def test_run_jobs_interrupted_saves_the_running_job_and_resumes(tmp_path, monkeypatch):
    calls, submitted, stopping = [], threading.Event(), threading.Event()
    monkeypatch.setattr(jobs_module.logger, "info", lambda _message: stopping.set())
    jobs = create_square_jobs(calls, lambda n: (stopping if n else submitted).wait(TIMEOUT_S))
    store = ResultStore(tmp_path)

    def raise_interrupt(_cost):
        wait_until(lambda: len(calls) == 2)
        raise KeyboardInterrupt

    with open_local_executor(1) as executor:
        submit = executor.submit

        def submit_and_signal(function, number):
            future = submit(function, number)
            if number == 4:
                submitted.set()
            return future

        executor.submit = submit_and_signal
        with pytest.raises(KeyboardInterrupt):
            run_jobs(jobs, executor, store=store, on_progress=raise_interrupt)
    assert calls == [0, 1]
    assert get_squares(run_jobs(jobs, SynchronousExecutor(), store=store)) == [0, 1, 4, 9, 16]
    assert calls == [0, 1, 2, 3, 4]


def test_run_jobs_with_a_failing_job_saves_the_running_job(tmp_path, monkeypatch):
    calls, stopping = [], threading.Event()
    monkeypatch.setattr(jobs_module.logger, "info", lambda _message: stopping.set())

    def fail_or_wait(number):
        if number:
            stopping.wait(TIMEOUT_S)
        else:
            wait_until(lambda: 1 in calls)
            raise ZeroDivisionError

    jobs, store = create_square_jobs(calls, fail_or_wait), ResultStore(tmp_path)
    with open_local_executor(2) as executor, pytest.raises(ZeroDivisionError):
        run_jobs(jobs, executor, store=store)
    assert store.load_result(list(jobs.values())[1].description) is not None


def test_result_store_with_a_damaged_file_or_other_code_recomputes(tmp_path, monkeypatch):
    calls, store = [], ResultStore(tmp_path)
    jobs = create_square_jobs(calls)
    run_jobs(jobs, SynchronousExecutor(), store=store)
    next(tmp_path.iterdir()).write_bytes(b"PK\x03\x04 truncated")
    assert get_squares(run_jobs(jobs, SynchronousExecutor(), store=store)) == [0, 1, 4, 9, 16]
    assert len(calls) == 6
    monkeypatch.setattr(jobs_module, "compute_source_checksum", lambda: "other")
    run_jobs(jobs, SynchronousExecutor(), store=store)
    assert len(calls) == 11


def test_delete_results_beside_a_users_file_keeps_that_file(tmp_path):
    store = ResultStore(tmp_path / "store")
    store.save_result("key", {"value": np.zeros(1)})
    (user_file := store.directory / "mine.npz").write_text("mine")
    store.delete_results()
    assert list(store.directory.iterdir()) == [user_file]
    user_file.unlink()
    store.delete_results()
    assert not store.directory.exists()
