"""Replays log files into one report. Each file replays alone, so several can use several cores."""

import ctypes
import dataclasses
import logging
import multiprocessing
import os
import signal
import threading
from collections.abc import Callable, Generator, Iterator, Sequence
from concurrent.futures import ProcessPoolExecutor, wait
from concurrent.futures.process import BrokenProcessPool
from contextlib import closing
from pathlib import Path
from typing import Any, NamedTuple

from bridge.log.comparison import ReplayReport
from bridge.log.format import EmptyLogError, Log, get_platform_id
from bridge.log.replay import ReplayStep, replay_log
from strategy.policy import Policy
from strategy.policy_io import compute_policy_id
from strategy.support.errors import UserError

logger = logging.getLogger(__name__)

MIN_PARALLEL_BYTES = 4_000_000  # Less is replayed in about the time that a process takes to start.
PROGRESS_STEP_COUNT = 256
POLL_INTERVAL_S = 0.1

type ProgressCallback = Callable[[int], object]  # Takes the number of bytes read.


class FileResult(NamedTuple):
    report: ReplayReport  # Of the part that was read. Its `policy` is None.
    description: str | None  # None if the header could not be read.
    lost_bytes: int
    error: UserError | KeyboardInterrupt | None


class SharedState(NamedTuple):
    bytes_read: Any  # A shared array with an entry per file.
    is_interrupted: ctypes.c_bool


_shared_state: SharedState  # Set in each worker process.


def replay_files(
    report: ReplayReport,
    paths: Sequence[Path],
    on_progress: ProgressCallback,
    cores: int | None = None,
) -> list[Path]:
    """Add the files to `report`, and return the damaged ones. Raise if none can be read.

    After KeyboardInterrupt, `report` covers the parts that were read.
    """
    sizes = [path.stat().st_size for path in paths]
    worker_count = min(cores or os.process_cpu_count() or 1, len(paths))
    if worker_count > 1 and sum(sizes) - max(sizes) >= MIN_PARALLEL_BYTES:
        results = replay_in_processes(paths, report.policy, on_progress, worker_count)
    else:
        results = replay_in_sequence(paths, report.policy, on_progress)

    errors: dict[Path, UserError] = {}
    with closing(results):
        for path, result in zip(paths, results, strict=True):
            merge_report(report, result.report)
            if result.description:
                logger.info("%s: %s", path, result.description)
            if isinstance(result.error, KeyboardInterrupt):
                raise result.error
            if result.error:
                errors[path] = result.error
                if errors.keys() == set(paths):
                    raise result.error
                logger.warning("%s", result.error)
            elif result.lost_bytes:
                lost = f"{result.lost_bytes:,}"
                logger.warning("%s: skipped its last %s bytes, cut short or damaged", path, lost)
    return [path for path, error in errors.items() if not isinstance(error, EmptyLogError)]


def merge_report(total: ReplayReport, part: ReplayReport) -> None:
    for name in {field.name for field in dataclasses.fields(total)} - {"policy"}:
        setattr(total, name, getattr(total, name) + getattr(part, name))


def replay_file(path: Path, policy: Policy | None, on_progress: ProgressCallback) -> FileResult:
    def track_progress(log: Log) -> Iterator[ReplayStep]:
        for index, step in enumerate(replay_log(log, policy)):
            if not index % PROGRESS_STEP_COUNT:
                on_progress(log.bytes_read)
            yield step

    report, description, lost_bytes, error = ReplayReport(policy), None, 0, None
    try:
        log = Log(path)
        machine = "this" if log.header.get("machine") == get_platform_id() else "another"
        description = f"policy {compute_policy_id(log.policy)}, written on {machine} machine"
        report.read(log, track_progress(log))
        lost_bytes = log.lost_bytes
    except (UserError, KeyboardInterrupt) as caught:
        error = caught
    return FileResult(dataclasses.replace(report, policy=None), description, lost_bytes, error)


def replay_in_sequence(
    paths: Sequence[Path], policy: Policy | None, on_progress: ProgressCallback
) -> Generator[FileResult]:
    def report_progress(bytes_read: int) -> None:
        on_progress(finished_bytes + bytes_read)

    finished_bytes = 0
    for path in paths:
        yield replay_file(path, policy, report_progress)
        finished_bytes += path.stat().st_size


def replay_in_processes(
    paths: Sequence[Path], policy: Policy | None, on_progress: ProgressCallback, worker_count: int
) -> Generator[FileResult]:
    """Yield the results in the order of `paths`."""
    context = multiprocessing.get_context("spawn")
    shared = SharedState(context.RawArray("q", len(paths)), context.RawValue(ctypes.c_bool))
    pool = ProcessPoolExecutor(worker_count, context, initialize_worker, (shared,))
    try:
        futures = [pool.submit(replay_in_worker, *item, policy) for item in enumerate(paths)]
        for future in futures:
            while not future.done():
                try:
                    wait([future], POLL_INTERVAL_S)
                    on_progress(sum(shared.bytes_read))
                except KeyboardInterrupt:
                    shared.is_interrupted.value = True
            result = future.result()
            if shared.is_interrupted.value:
                result = result._replace(error=KeyboardInterrupt())
            yield result
    except BrokenProcessPool:
        if shared.is_interrupted.value:  # Ctrl-C reached a worker that was still starting.
            raise KeyboardInterrupt from None
        raise UserError("a process that replays the logs was killed; try --cores 1") from None
    finally:
        shared.is_interrupted.value = True
        pool.shutdown(cancel_futures=True)


def initialize_worker(shared: SharedState) -> None:
    global _shared_state
    _shared_state = shared
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # The parent passes it on, in `shared`.
    threading.Thread(target=exit_with_parent, daemon=True).start()


def exit_with_parent() -> None:
    """A pool's worker would otherwise outlive a parent that was killed."""
    parent = multiprocessing.parent_process()
    assert parent
    parent.join()
    os._exit(1)


def replay_in_worker(index: int, path: Path, policy: Policy | None) -> FileResult:
    def publish_progress(bytes_read: int) -> None:
        _shared_state.bytes_read[index] = bytes_read
        if _shared_state.is_interrupted.value:
            raise KeyboardInterrupt

    return replay_file(path, policy, publish_progress)
