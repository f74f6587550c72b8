"""Where parallel jobs run: on this machine's cores or on a Dask cluster, behind one Executor."""

import os
from collections.abc import Callable, Iterator
from concurrent.futures import Executor, Future, ThreadPoolExecutor
from contextlib import AbstractContextManager, contextmanager
from typing import Any

from strategy.support.errors import UserError, require_extra


@contextmanager
def open_local_executor(cores: int | None = None) -> Iterator[Executor]:
    """Compiled matches release the GIL, so threads use every core."""
    pool = ThreadPoolExecutor(cores or os.process_cpu_count())
    try:
        yield pool
    finally:
        pool.shutdown(cancel_futures=True)


def open_executor(cores: int | None, scheduler: str | None) -> AbstractContextManager[Executor]:
    if scheduler is None:
        return open_local_executor(cores)
    if cores:
        raise UserError("give cores or a scheduler, not both: a cluster uses every worker")
    require_extra("cluster", "distributed")
    from offline_sim.parallel.dask_executor import open_dask_executor

    return open_dask_executor(scheduler)


class SynchronousExecutor(Executor):
    """Runs each job at once, in the caller's thread: for parallel code inside a job."""

    def submit(self, function: Callable[..., Any], /, *args: Any, **kwargs: Any) -> Future[Any]:
        future: Future[Any] = Future()
        future.set_result(function(*args, **kwargs))
        return future
