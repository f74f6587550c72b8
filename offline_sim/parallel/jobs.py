"""The job scheduler, and the result store that lets an interrupted run resume.

A job depends on its arguments alone and returns everything that it computes. It therefore gives
the same result on any executor, and can be run again when a worker dies.
"""

import hashlib
import io
import logging
import re
import zipfile
from collections import deque
from collections.abc import Callable, Hashable, Mapping
from concurrent.futures import FIRST_COMPLETED, Executor, Future, as_completed, wait
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from offline_sim.fingerprint import compute_source_checksum
from strategy.support.files import write_atomically

logger = logging.getLogger(__name__)

type Arrays = dict[str, np.ndarray]
type ProgressCallback = Callable[[int], object]

MAX_SUBMITTED_JOBS = 256  # A cluster's scheduler holds the arguments of each submitted job.
RESULT_FILE_NAME = re.compile(r"[0-9a-f]{32}\.npz")


class Job[Result](NamedTuple):
    function: Callable[..., Result]
    arguments: tuple[Any, ...]
    cost: int = 1  # In the unit of the progress bar, such as matches.

    @property
    def description(self) -> str:
        """The job's key in a `ResultStore`; the arguments' `repr` must identify them."""
        return f"{self.function.__module__}.{self.function.__qualname__}{self.arguments!r}"


class ResultStore:
    """A directory of results, one file each. Those of other source code are never loaded."""

    def __init__(self, directory: Path) -> None:
        self.directory = directory

    def load_result(self, key: str) -> Arrays | None:
        """Return None if the result is missing or damaged, so that it is computed again."""
        try:
            with self._get_path(key).open("rb") as file, np.load(file) as archive:
                return dict(archive)
        except FileNotFoundError, ValueError, EOFError, zipfile.BadZipFile:
            return None

    def save_result(self, key: str, result: Arrays) -> None:
        buffer = io.BytesIO()
        np.savez(buffer, allow_pickle=False, **result)
        self.directory.mkdir(parents=True, exist_ok=True)
        write_atomically(self._get_path(key), buffer.getvalue())

    def delete_results(self) -> None:
        """Delete the store's own files, and the directory if nothing else is in it."""
        for path in self.directory.glob("*.npz"):
            if RESULT_FILE_NAME.fullmatch(path.name):
                path.unlink()
        if self.directory.is_dir() and not any(self.directory.iterdir()):
            self.directory.rmdir()

    def _get_path(self, key: str) -> Path:
        digest = hashlib.sha256(f"{compute_source_checksum()} {key}".encode()).hexdigest()
        return self.directory / f"{digest[:32]}.npz"


def run_jobs[Key: Hashable, Result](
    jobs: Mapping[Key, Job[Result]],
    executor: Executor,
    *,
    store: ResultStore | None = None,
    on_progress: ProgressCallback | None = None,
    on_result: Callable[[Key, Result], Job[Result] | None] | None = None,
    longest_first: bool = False,
) -> dict[Key, Result]:
    """Run the jobs, and return their results under the same keys and in the same order.

    The first job that fails raises its exception here. After a failure or Ctrl-C, the jobs that are
    running still reach `store` and `on_result`.

    store: skips the jobs whose results it holds, and saves the others', which must be `Arrays`.
    on_progress: receives the total cost of the finished jobs.
    on_result: is called in this thread, and may return a follow-up job for the same key.
    longest_first: start by descending cost, so that no worker is left alone with a long job.
    """
    items = list(jobs.items())
    if longest_first:
        items.sort(key=lambda item: -item[1].cost)
    queue = deque(items)
    submitted: dict[Future[Result], tuple[Key, Job[Result]]] = {}
    results: dict[Key, Result] = {}
    finished_cost = 0

    def accept_result(key: Key, job: Job[Result], result: Result) -> None:
        nonlocal finished_cost
        results[key] = result
        finished_cost += job.cost
        if on_result and (follow_up := on_result(key, result)):
            queue.append((key, follow_up))

    def collect_result(future: Future[Any]) -> None:
        key, job = submitted.pop(future)
        if store:
            store.save_result(job.description, future.result())
        accept_result(key, job, future.result())

    try:
        while queue or submitted:
            while queue and len(submitted) < MAX_SUBMITTED_JOBS:
                key, job = queue.popleft()
                stored: Any = store.load_result(job.description) if store else None
                if stored is not None:
                    accept_result(key, job, stored)
                    continue
                future = executor.submit(job.function, *job.arguments)
                submitted[future] = key, job
                if future.done():  # A synchronous executor's results are saved one by one.
                    break
            timeout = 0 if queue and len(submitted) < MAX_SUBMITTED_JOBS else None
            for future in wait(submitted, timeout, FIRST_COMPLETED).done:
                collect_result(future)
            if on_progress:
                on_progress(finished_cost)
    except Exception, KeyboardInterrupt:
        running = [future for future in submitted if not future.cancel()]
        if running and (store or on_result):
            logger.info("Stopping once the running jobs are saved. Repeat the command to resume.")
            for future in as_completed(running):
                with suppress(Exception):  # The first error is the one that is raised.
                    collect_result(future)
        raise
    finally:
        for future in submitted:
            future.cancel()
    return {key: results[key] for key in jobs}
