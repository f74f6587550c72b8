"""Runs one job on several robots concurrently. One robot's failure does not stop the others."""

import os
import sys
import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from typing import Any

lazy from rich.console import Console
lazy from rich.progress import Progress, SpinnerColumn, TextColumn, TimeElapsedColumn

from deploy_scripts.agent_client import ProgressCallback
from deploy_scripts.inventory import Robot
from deploy_scripts.remote import send_agent_request
from deploy_scripts.ssh.channel import POLL_INTERVAL_S
from deploy_scripts.ssh.client import SshClient
from strategy.support.errors import UserError

type ProgressDisplay = Callable[[Robot, str], None]


@dataclass
class RobotResult[Value]:
    robot: Robot
    value: Value | None = None  # None if the job failed.
    error: str = "internal error; see the traceback above"


def run_on_robots[Value](
    robots: Sequence[Robot],
    job: Callable[[SshClient, Robot, ProgressCallback], Value],
    ssh_config: os.PathLike[str] | None,
    live_progress: bool = True,
) -> list[RobotResult[Value]]:
    results: list[RobotResult[Value]] = [RobotResult(robot) for robot in robots]
    is_live = live_progress and sys.stderr.isatty()
    with (
        SshClient(ssh_config) as ssh,
        open_live_display(robots, ssh) if is_live else open_line_display() as display,
    ):

        def run_job(result: RobotResult[Value]) -> None:
            on_progress = partial(display, result.robot)
            try:
                result.value = job(ssh, result.robot, on_progress)
            except (UserError, OSError) as error:
                result.error = str(error)
            if is_live:
                on_progress("failed" if result.value is None else "done")

        threads = [threading.Thread(target=run_job, args=[item], daemon=True) for item in results]
        for thread in threads:
            thread.start()
        for thread in threads:
            while thread.is_alive():
                ssh.prompts.answer_pending()
                thread.join(POLL_INTERVAL_S)
    return results


def send_request_to_robots(
    robots: Sequence[Robot], request: str, ssh_config: os.PathLike[str] | None
) -> list[RobotResult[dict[str, Any]]]:
    def send_request(ssh: SshClient, robot: Robot, on_progress: ProgressCallback) -> dict[str, Any]:
        return send_agent_request(ssh, robot.host, request, on_progress)

    return run_on_robots(robots, send_request, ssh_config)


@contextmanager
def open_line_display() -> Iterator[ProgressDisplay]:
    last_steps: dict[str, str] = {}

    def show_step(robot: Robot, step: str) -> None:
        if last_steps.get(robot.name) != step:
            last_steps[robot.name] = step
            sys.stderr.write(f"{robot.name}: {step}\n")

    yield show_step


@contextmanager
def open_live_display(robots: Sequence[Robot], ssh: SshClient) -> Iterator[ProgressDisplay]:
    progress = Progress(
        SpinnerColumn(),
        TimeElapsedColumn(),
        TextColumn("{task.description}", style="bold", markup=False),
        TextColumn("{task.fields[step]}", markup=False),
        console=Console(stderr=True),
        transient=True,
        redirect_stdout=False,
    )
    task_ids = {
        robot.name: progress.add_task(robot.name, total=1, step="connecting") for robot in robots
    }

    def show_step(robot: Robot, step: str) -> None:
        progress.update(task_ids[robot.name], step=step, completed=step in ("done", "failed"))

    @contextmanager
    def suspend_display() -> Iterator[None]:
        progress.stop()
        yield
        progress.console.line(len(task_ids) - 1)  # Rich moves the cursor up before it redraws.
        progress.start()

    ssh.prompts.suspend_display = suspend_display
    with progress:
        yield show_step
