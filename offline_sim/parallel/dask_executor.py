"""A Dask cluster as an Executor, which rejects workers that run different source code."""

import asyncio
import logging
import pickle
import socket
from collections.abc import Callable, Iterator
from concurrent.futures import CancelledError, Executor, Future
from contextlib import contextmanager
from functools import partial
from typing import Any

import cloudpickle
import distributed

from offline_sim.fingerprint import compute_source_checksum
from strategy.support.errors import UserError

logger = logging.getLogger(__name__)

CONNECT_TIMEOUT_S = 10


@contextmanager
def open_dask_executor(address: str) -> Iterator[Executor]:
    # Dask logs a traceback for each failure that is reported here in one line.
    for name in ("distributed", "distributed.client"):
        logging.getLogger(name).setLevel(logging.CRITICAL)
    validate_address(address)
    try:
        client = distributed.Client(address, timeout=CONNECT_TIMEOUT_S, set_as_default=False)
    except OSError, RuntimeError:
        raise UserError(f"no Dask scheduler answers at {address}") from None
    try:
        executor = DaskExecutor(client, address)
        try:
            worker_count = len(client.nthreads())
        except OSError:
            raise executor.connection_error from None
        if not worker_count:
            logger.warning("Waiting for a worker to join %s.", address)
        yield executor
    finally:
        client.close()  # The scheduler then drops the remaining jobs.


def validate_address(address: str) -> None:
    try:
        host, port = distributed.comm.get_address_host_port(address)
    except ValueError, AssertionError, NotImplementedError:
        host, port = "", 0
    if not host or not 0 < port < 2**16:
        raise UserError(f"{address!r:.80} is not a scheduler's address, such as tcp://HOST:8786")


class DaskExecutor(Executor):
    """Each job is a coroutine on the client's event loop, so no thread blocks on that loop.

    A thread that calls `distributed.Future.result()` waits forever if the client closes meanwhile.
    In a done-callback, that is the one callback thread that all clients of the process share.
    """

    def __init__(self, client: distributed.Client, address: str) -> None:
        self.client = client
        self.connection_error = UserError(f"lost the connection to the scheduler at {address}")
        self.job_runner = create_job_runner(compute_source_checksum())
        self.event_loop = client.loop.asyncio_loop

    def submit(self, function: Callable[..., Any], /, *args: Any, **kwargs: Any) -> Future[Any]:
        # As bytes, so that Dask leaves named tuples and arrays just as compiled code expects them.
        payload = cloudpickle.dumps(partial(function, *args, **kwargs))
        return asyncio.run_coroutine_threadsafe(self._run_job(payload), self.event_loop)

    async def _run_job(self, payload: bytes) -> Any:
        # The status changes only on this loop, so it cannot change between the check and `submit`.
        if self.client.status != "running":
            raise self.connection_error
        task = self.client.submit(self.job_runner, payload, pure=False)
        try:
            return pickle.loads(await task)
        except distributed.KilledWorker:
            raise UserError("several workers died on one job; see their logs") from None
        except ImportError as error:
            raise UserError(str(error)) from None
        except CancelledError, distributed.comm.CommClosedError:
            raise self.connection_error from None
        except OSError:
            if self.client.status == "running":
                raise
            raise self.connection_error from None
        finally:
            task.release()


def create_job_runner(expected_checksum: str) -> Callable[[bytes], bytes]:
    """A closure is pickled by value, so it runs even where tilekick is missing or different."""

    def run_tilekick_job(payload: bytes) -> bytes:
        worker = f"the worker on {socket.gethostname()}"
        try:
            from offline_sim.fingerprint import compute_source_checksum
        except ImportError:
            raise ImportError(f"{worker} lacks tilekick; install it there") from None
        if compute_source_checksum() != expected_checksum:
            raise ImportError(f"{worker} runs other code; install this tilekick and restart it")
        return pickle.dumps(pickle.loads(payload)())

    return run_tilekick_job
