"""The jobs of `tilekick reproduce haql`."""

import itertools
from pathlib import Path
from typing import NamedTuple

from offline_sim.papers.haql.episodes import train_in_simulator
from offline_sim.papers.haql.learner import Method
from offline_sim.papers.haql.rcssserver.episodes import train_on_server
from offline_sim.papers.haql.roles import ROLES
from offline_sim.papers.statistics import derive_run_seed
from offline_sim.parallel.jobs import Arrays, Job

RUN_COUNT = 10
EPISODE_COUNT = 100
QUICK_EPISODE_COUNT = 10
# On the server, per run. Without learning, every episode is a sample of the same distribution.
HEURISTIC_ALONE_EPISODE_COUNT = 10
PAPER_ROLES = ("keeper", "attacker")
HEURISTIC_SIZES = (0.1, 1.0, 10.0, 100.0, 1000.0)  # Values of H, which the paper does not give.
DEFAULT_HEURISTIC = 10.0  # Between the two players' rewards for a ball action.
Q_LEARNING, HAQL = Method(0.0), Method(DEFAULT_HEURISTIC)
HEURISTIC_ALONE = Method(DEFAULT_HEURISTIC, learns=False)
PAPER_METHODS = (Q_LEARNING, HAQL, HEURISTIC_ALONE)
SIMULATOR_METHODS = (Q_LEARNING, HEURISTIC_ALONE, *map(Method, HEURISTIC_SIZES))


class Task(NamedTuple):
    role: str
    fetches: bool

    @property
    def out_of_range_behavior(self) -> str:
        return "fetches" if self.fetches else "waits"

    @property
    def title(self) -> str:
        return f"{self.role.capitalize()} that {self.out_of_range_behavior}"

    @property
    def sign(self) -> int:
        """The factor that turns the attacker's goals into a gain for the learner."""
        return 1 if self.role == "attacker" else -1


SIMULATOR_TASKS = tuple(itertools.starmap(Task, itertools.product(ROLES, (False, True))))
type JobKey = tuple[Task, Method, int]  # The last is the run's index.


def get_method_name(method: Method) -> str:
    if not method.learns:
        return "Heuristic alone"
    return "HAQL" if method.heuristic else "Q-learning"


def build_simulator_jobs(
    run_count: int, episode_count: int, seed: int
) -> dict[JobKey, Job[Arrays]]:
    """No two jobs share a seed, since the t-test assumes independent runs."""
    jobs = {}
    keys = itertools.product(range(run_count), SIMULATOR_TASKS, SIMULATOR_METHODS)
    for index, (run, task, method) in enumerate(keys):
        variant = method._replace(fetches=task.fetches)
        arguments = (task.role, variant, episode_count, derive_run_seed(seed, index))
        jobs[task, method, run] = Job(train_in_simulator, arguments, episode_count)
    return jobs


def build_server_jobs(
    executable: Path, fetches: bool, run_count: int, episode_count: int, seed: int
) -> dict[JobKey, Job[Arrays]]:
    """A job does not depend on `run_count`, so a report on fewer runs reuses the stored results."""
    jobs = {}
    keys = itertools.product(range(run_count), PAPER_ROLES, PAPER_METHODS)
    for index, (run, role, method) in enumerate(keys):
        count = episode_count if method.learns else HEURISTIC_ALONE_EPISODE_COUNT
        variant = method._replace(fetches=fetches)
        arguments = (executable, role, variant, count, derive_run_seed(seed, index))
        jobs[Task(role, fetches), method, run] = Job(train_on_server, arguments, count)
    return jobs
