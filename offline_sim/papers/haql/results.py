"""The statistics of the HAQL jobs' goals."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from scipy import stats

from offline_sim.papers.haql.experiments import (
    HAQL,
    HEURISTIC_ALONE,
    Q_LEARNING,
    JobKey,
    Task,
    get_method_name,
)
from offline_sim.papers.haql.learner import Method
from offline_sim.papers.statistics import Estimate, estimate_mean
from offline_sim.parallel.jobs import Arrays

SIGNIFICANCE_LEVEL = 0.05
SIMULATOR = "tilekick"
CSV_HEADER = (
    "player", "out_of_reach", "method", "heuristic", "run", "episode", "goals", "environment",
)  # fmt: skip


class Results(NamedTuple):
    """The results of one environment."""

    run_count: int
    job_results: dict[JobKey, Arrays]
    environment: str = SIMULATOR  # Or the server's name and version.

    @property
    def tasks(self) -> list[Task]:
        return list(dict.fromkeys(task for task, _, _ in self.job_results))

    @property
    def episode_count(self) -> int:
        return self.get_goals(self.tasks[0], HAQL).shape[1]

    @property
    def missed_cycle_count(self) -> int:
        """The cycles in which the server stopped waiting for the client's commands."""
        return sum(int(arrays.get("missed_cycles", 0)) for arrays in self.job_results.values())

    @property
    def critical_t(self) -> float:
        return float(stats.t.isf(SIGNIFICANCE_LEVEL / 2, 2 * self.run_count - 2))

    def get_goals(self, task: Task, method: Method) -> np.ndarray:
        """Return the attacker's goals as [run, episode]."""
        runs = range(self.run_count)
        return np.array([self.job_results[task, method, run]["goals"] for run in runs])

    def compute_haql_t(self, task: Task) -> np.ndarray:
        """Return Student's t per episode, above 0 where HAQL beats Q-learning."""
        goals = self.get_goals(task, HAQL), self.get_goals(task, Q_LEARNING)
        return task.sign * compute_t_statistic(*goals)

    def find_significant_episodes(self, task: Task) -> tuple[np.ndarray, np.ndarray]:
        """Return the episodes, numbered from 1, in which HAQL is better, and worse."""
        t = self.compute_haql_t(task)
        return np.flatnonzero(t > self.critical_t) + 1, np.flatnonzero(t < -self.critical_t) + 1

    def estimate_gain(self, task: Task, method: Method, baseline: Method = Q_LEARNING) -> Estimate:
        """Return the goals per episode by which `method` beats `baseline`, over all episodes."""
        difference = self.get_goals(task, method) - self.get_goals(task, baseline)
        return estimate_mean(task.sign * difference.mean(axis=1))

    def estimate_first_and_last(self, task: Task, method: Method) -> tuple[Estimate, Estimate]:
        """Return the goals in the first episode, and in the last tenth of the episodes."""
        goals = self.get_goals(task, method)
        return estimate_mean(goals[:, 0]), estimate_mean(average_tenth(goals, -1))

    def evaluate_claims(self, task: Task) -> dict[str, Estimate]:
        """Return the paper's claims for either player, each with a gain that is above 0 if true."""
        q_learning, haql, alone = (
            task.sign * self.get_goals(task, method)
            for method in (Q_LEARNING, HAQL, HEURISTIC_ALONE)
        )
        alone_mean = alone.mean(axis=1)
        gains = {
            "Q-learning improves": average_tenth(q_learning, -1) - average_tenth(q_learning, 0),
            "HAQL leads Q-learning early": average_tenth(haql - q_learning, 0),
            "HAQL leads over all episodes": (haql - q_learning).mean(axis=1),
            "HAQL ends better than the heuristic alone": average_tenth(haql, -1) - alone_mean,
            "Q-learning ends better than the heuristic alone": (
                average_tenth(q_learning, -1) - alone_mean
            ),
        }
        return {claim: estimate_mean(gain) for claim, gain in gains.items()}

    def generate_csv_rows(self) -> Iterator[tuple[object, ...]]:
        for (task, method, run), arrays in self.job_results.items():
            labels = (task.role, task.out_of_range_behavior, get_method_name(method))
            for episode, goals in enumerate(arrays["goals"].tolist(), 1):
                yield *labels, method.heuristic, run + 1, episode, goals, self.environment


def average_tenth(goals: np.ndarray, tenth_index: int) -> np.ndarray:
    """Return each run's mean over one tenth of its episodes."""
    return np.array_split(goals, 10, axis=1)[tenth_index].mean(axis=1)


def compute_t_statistic(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """Return Student's t per column of [run, column]. Without variance it is 0 or infinite."""
    gap = first.mean(axis=0) - second.mean(axis=0)
    error = np.sqrt((first.var(axis=0, ddof=1) + second.var(axis=0, ddof=1)) / len(first))
    with np.errstate(divide="ignore", invalid="ignore"):
        return np.where(gap == 0, 0.0, gap / error)
