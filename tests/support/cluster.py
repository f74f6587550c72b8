"""A real Dask scheduler and workers, each a process of its own on loopback."""

import json
import os
import subprocess
import sys
from contextlib import contextmanager

import pytest

from tests.support.waiting import wait_until

LOOPBACK = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]


class DaskCluster:
    def __init__(self, directory):
        self.directory, self.processes = directory, []

    def start_scheduler(self):
        file = self.directory / "scheduler.json"
        self.scheduler = self.start_process(
            "scheduler", "--port", "0", "--scheduler-file", str(file)
        )
        wait_until(lambda: file.exists() and file.read_text().endswith("}"))
        self.address = json.loads(file.read_text())["address"]

    def add_worker(self, **environment):
        """The worker finds modules in the cluster's directory, and in any PYTHONPATH given."""
        flags = ["--nthreads", "1", "--no-nanny", "--local-directory", str(self.directory)]
        return self.start_process("worker", self.address, *flags, **environment)

    def wait_for_workers(self, count):
        from distributed import Client

        with Client(self.address, set_as_default=False) as client:
            wait_until(lambda: len(client.nthreads()) == count)

    def start_process(self, *arguments, **environment):
        with (self.directory / f"dask-{len(self.processes)}.log").open("w") as log:
            process = subprocess.Popen(
                [sys.executable, "-m", "dask", *arguments, *LOOPBACK],
                stdout=log,
                stderr=log,
                cwd=self.directory,
                env=os.environ | environment,
            )
        self.processes.append(process)
        return process


@contextmanager
def start_dask_cluster(directory, workers=2):
    pytest.importorskip("distributed", reason="needs the cluster extra")
    cluster = DaskCluster(directory)
    try:
        cluster.start_scheduler()
        cluster.workers = [cluster.add_worker() for _ in range(workers)]
        yield cluster
    finally:
        for process in cluster.processes:
            process.kill()
            process.wait()
