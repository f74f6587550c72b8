"""The statistics of the thesis's jobs' goals."""

from collections.abc import Iterator

import numpy as np

from offline_sim.papers.statistics import Estimate, estimate_mean
from offline_sim.papers.thesis.experiments import BASELINE_KEY, JobKey, Scale, build_experiments
from offline_sim.papers.thesis.method import Method
from offline_sim.papers.thesis.runs import OPPONENT, build_profile
from offline_sim.parallel.jobs import Arrays
from strategy.policy import Policy

GOAL_SIGNS = np.array([1, -1])  # The dot product with goals for and against is their difference.
CSV_HEADER = (
    "experiment", "against", "run", "kind", "matches_before", "exploration",
    "goals_for", "goals_against",
)  # fmt: skip


def estimate_over_runs(samples: np.ndarray) -> Estimate:
    """Estimate the mean of [run, match], with the wider interval: over runs or over matches.

    A few runs can agree by chance, more closely than the variance of their matches implies.
    """
    mean, margin = estimate_mean(samples.mean(axis=1))
    return Estimate(mean, max(margin, estimate_mean(samples.ravel()).margin))


class Results:
    def __init__(self, scale: Scale, job_results: dict[JobKey, Arrays]) -> None:
        self.scale, self.job_results = scale, job_results
        self.experiments = build_experiments(scale)
        self.baselines = {
            str(name): arrays
            for (kind, name), arrays in job_results.items()
            if kind == BASELINE_KEY
        }

    def stack_runs(self, name: str, array_name: str) -> np.ndarray:
        runs = range(self.scale.run_count)
        return np.array([self.job_results[name, run][array_name] for run in runs])

    def build_schedule(self, name: str) -> np.ndarray:
        _, method, checkpoints, *_ = self.experiments[name]
        assert isinstance(method, Method)
        return method.build_training_schedule(checkpoints[-1])

    def get_test_goals(self, name: str, checkpoint_index: int = 0) -> np.ndarray:
        """Return goals as [run, match, team]."""
        return self.stack_runs(name, "tests")[:, checkpoint_index]

    def estimate_difference(self, name: str, checkpoint_index: int = 0) -> Estimate:
        return estimate_over_runs(self.get_test_goals(name, checkpoint_index) @ GOAL_SIGNS)

    def estimate_gain(self, name: str, reference: str, checkpoint_index: int = 0) -> Estimate:
        """Compare with the first test of `reference`, paired: runs of one index share a seed."""
        goals = self.get_test_goals(name, checkpoint_index) - self.get_test_goals(reference)
        return estimate_over_runs(goals @ GOAL_SIGNS)

    def estimate_training_difference(self, name: str) -> Estimate:
        """Return the thesis's own measure: the mean during training, exploration included."""
        end = self.experiments[name].checkpoints[0]
        included = ~self.build_schedule(name)["demonstration"][:end]
        goals = self.stack_runs(name, "training")[:, :end][:, included]
        return estimate_over_runs(goals @ GOAL_SIGNS)

    def compute_curve(
        self, name: str, bin_count: int, greedy_only: bool
    ) -> tuple[np.ndarray, np.ndarray]:
        """Return each bin's mean match number, and the goal differences as [run, bin]."""
        schedule = self.build_schedule(name)
        included = ~schedule["demonstration"] & ((schedule["exploration"] == 0) | (not greedy_only))
        bins = np.array_split(np.flatnonzero(included), min(bin_count, included.sum()))
        differences = self.stack_runs(name, "training") @ GOAL_SIGNS
        means = np.array([differences[:, indices].mean(axis=1) for indices in bins]).T
        return np.array([indices.mean() + 1 for indices in bins]), means

    def format_diverged_count(self, name: str) -> str:
        return f"{self.stack_runs(name, 'diverged').sum()} of {self.scale.run_count}"

    def build_policy(self) -> Policy:
        """Return the final weights of the first run of the thesis's last method."""
        _, method, checkpoints, opponent, _ = self.experiments["sarsa"]
        assert isinstance(method, Method)
        config = method.build_policy_config(build_profile(opponent))
        metadata = {"method": "reproduce thesis", "matches_played": checkpoints[-1]}
        return Policy(config, self.job_results["sarsa", 0]["weights"], metadata)

    def generate_csv_rows(self) -> Iterator[tuple[object, ...]]:
        """Yield a row per match, except for the training matches of `Trainer`."""
        for name, arrays in self.baselines.items():
            for goals in arrays["goals"].tolist():
                yield name, OPPONENT, "", BASELINE_KEY, "", "", *goals
        for name, (_, method, checkpoints, opponent, _) in self.experiments.items():
            schedule = self.build_schedule(name).tolist() if isinstance(method, Method) else []
            test_exploration = method.test_exploration if isinstance(method, Method) else 0.0
            for run in range(self.scale.run_count):
                arrays, labels = self.job_results[name, run], (name, opponent, run + 1)
                for index, (exploration, demonstration, _) in enumerate(schedule):
                    kind = "watching" if demonstration else "training"
                    yield *labels, kind, index, exploration, *arrays["training"][index].tolist()
                for checkpoint, test in zip(checkpoints, arrays["tests"].tolist(), strict=True):
                    for goals in test:
                        yield *labels, "test", checkpoint, test_exploration, *goals
