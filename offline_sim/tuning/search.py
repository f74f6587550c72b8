"""A search: batches of trials, and then the best one against the start on fresh seeds.

A batch is proposed from the batches before it, in whatever order their trials ended. The result is
therefore the same on any number of workers, and after any interruption. Scores come from the
nominal world alone, never from a held-out one.
"""

import dataclasses
import math
from collections.abc import Sequence
from concurrent.futures import Executor
from pathlib import Path
from typing import NamedTuple

import numpy as np

from offline_sim.agents.loading import load_agent
from offline_sim.evaluation.match_runner import MatchBatch, play_batches
from offline_sim.evaluation.statistics import (
    NORMAL_QUANTILE,
    TEN_MINUTES_S,
    compute_mean_and_margin,
)
from offline_sim.fingerprint import compute_source_checksum
from offline_sim.match.setup import generate_match_seeds
from offline_sim.parallel.executors import SynchronousExecutor
from offline_sim.parallel.jobs import Job, ProgressCallback, run_jobs
from offline_sim.training.checkpoint import load_checkpoint, save_checkpoint
from offline_sim.training.config import TrainingConfig
from offline_sim.training.trainer import Trainer, TrainerState
from offline_sim.tuning.proposals import propose_trials
from offline_sim.tuning.record import get_score_store, open_record, save_record
from offline_sim.tuning.space import TrialParameters, apply_parameters, build_search_space
from strategy.profile import Profile

TEST_FRACTION = 0.25  # Scoring matches per training match.


@dataclasses.dataclass(frozen=True)
class SearchConfig:
    profile: Profile
    settings: TrainingConfig  # Where the search starts, and what its winner must beat.
    vary: tuple[str, ...]
    matches: int  # Per training.
    batch: int
    seed: int


class Run(NamedTuple):
    """One training and its score. Runs with the same `repeat` share their seeds; no others do."""

    trial: int
    repeat: int = 0  # 0 in the search, and from 1 in the confirmation.

    @property
    def name(self) -> str:
        return f"{self.trial}-{self.repeat}"


class RunResult(NamedTuple):
    score: float
    variance: float  # Of the score, if goals are Poisson counts.


class ConfirmationResult(NamedTuple):
    """Scores are goal differences per ten minutes, averaged over the opponents."""

    trial: int
    repeats: int
    start_score: float
    trial_score: float
    gain: float
    gain_interval: tuple[float, float]  # 95 %, with each pair of trainings as one sample.

    @property
    def is_confirmed(self) -> bool:
        return self.gain_interval[0] > 0


class Search:
    def __init__(self, config: SearchConfig, directory: Path, restart: bool = False) -> None:
        self.config, self.directory = config, directory
        self.space = build_search_space(config.settings, config.vary)
        Trainer(config.profile, config.matches, 0, config.settings)  # Raises if it cannot train.
        plan = dataclasses.asdict(config) | {
            "vary": [*self.space],
            "code": compute_source_checksum(),
        }
        self.record = open_record(directory, plan, restart)
        self.store = get_score_store(directory)
        self.results: dict[Run, RunResult] = {}
        self.finished_matches = 0

    def get_settings(self, trial: int) -> TrainingConfig:
        return apply_parameters(self.config.settings, self.record.trials[trial])

    def get_score(self, run: Run) -> float | None:
        if run not in self.results and (stored := self.store.load_result(run.name)):
            self.results[run] = RunResult(float(stored["score"]), float(stored["variance"]))
        return self.results[run].score if run in self.results else None

    def get_trial_scores(self) -> dict[int, float]:
        """Return the search's own score of each trial that has one."""
        scores = {trial: self.get_score(Run(trial)) for trial in range(len(self.record.trials))}
        return {trial: score for trial, score in scores.items() if score is not None}

    def get_best_trial(self) -> int | None:
        """Return the best trial other than the first, which is the start."""
        scores = {trial: score for trial, score in self.get_trial_scores().items() if trial}
        return max(scores, key=scores.__getitem__, default=None)

    def run_trials(self, count: int, executor: Executor, on_progress: ProgressCallback) -> None:
        config, record = self.config, self.record
        for first in range(0, count, config.batch):
            end = min(first + config.batch, count)
            if len(record.trials) < end:
                history = [
                    (record.trials[trial], self.results[Run(trial)].score) for trial in range(first)
                ]
                batch: list[TrialParameters] = [] if first else [{}]
                new_count = end - first - len(batch)
                batch += propose_trials(
                    config.settings, self.space, history, new_count, config.seed
                )
                record.trials += tuple(batch[len(record.trials) - first :])
                save_record(record, self.directory)
            self._score_runs([Run(trial) for trial in range(first, end)], executor, on_progress)

    def confirm_best_trial(
        self, repeats: int, executor: Executor, on_progress: ProgressCallback
    ) -> ConfirmationResult:
        """The maximum of many noisy scores is biased upward, so only fresh runs count here."""
        best = self.get_best_trial()
        assert best is not None
        runs = [Run(trial, repeat + 1) for trial in (0, best) for repeat in range(repeats)]
        self._score_runs(runs, executor, on_progress)
        return compare_runs(best, [self.results[run] for run in runs])

    def _score_runs(
        self, runs: Sequence[Run], executor: Executor, on_progress: ProgressCallback
    ) -> None:
        """Train the runs that have no score side by side, one stage per job, and score them."""
        trainers = {run: self._load_trainer(run) for run in runs if self.get_score(run) is None}
        self.finished_matches += len(runs) * self.config.matches

        def report_progress(_cost: int = 0) -> None:
            remaining = sum(map(count_remaining_matches, trainers.values()))
            on_progress(self.finished_matches - remaining)

        def create_stage_job(trainer: Trainer) -> Job[TrainerState] | None:
            return Job(train_stage, (trainer,)) if count_remaining_matches(trainer) else None

        def save_stage(run: Run, state: TrainerState) -> Job[TrainerState] | None:
            trainers[run].state = state
            save_checkpoint(trainers[run], self._get_checkpoint_path(run))
            return create_stage_job(trainers[run])

        report_progress()
        jobs = {run: job for run, trainer in trainers.items() if (job := create_stage_job(trainer))}
        run_jobs(jobs, executor, on_result=save_stage, on_progress=report_progress)
        for run, trainer in trainers.items():
            self.results[run] = result = measure_goal_difference(trainer, executor)
            self.store.save_result(run.name, result._asdict())
            self._get_checkpoint_path(run).unlink()

    def _load_trainer(self, run: Run) -> Trainer:
        config = self.config
        seed = int(generate_match_seeds(config.seed, "tune", run.repeat, 1)[0])
        trainer = Trainer(config.profile, config.matches, seed, self.get_settings(run.trial))
        if (path := self._get_checkpoint_path(run)).exists():
            load_checkpoint(trainer, path)
        return trainer

    def _get_checkpoint_path(self, run: Run) -> Path:
        return self.directory / f"{run.name}.checkpoint"


def compare_runs(trial: int, results: Sequence[RunResult]) -> ConfirmationResult:
    """`results` holds the start's repeats, and then the trial's."""
    scores, variances = np.transpose(results)
    start_scores, trial_scores = scores.reshape(2, -1)
    repeats = len(start_scores)
    gain, margin = compute_mean_and_margin(trial_scores - start_scores)
    # A few repeats can agree by chance, but cannot be more certain than their goal counts allow.
    margin = max(margin, NORMAL_QUANTILE * math.sqrt(variances.sum()) / repeats)
    means = float(start_scores.mean()), float(trial_scores.mean())
    return ConfirmationResult(trial, repeats, *means, gain, (gain - margin, gain + margin))


def count_remaining_matches(trainer: Trainer) -> int:
    return trainer.matches - trainer.state.matches


def train_stage(trainer: Trainer) -> TrainerState:
    next(trainer.run_stages(SynchronousExecutor()))
    return trainer.state


def measure_goal_difference(trainer: Trainer, executor: Executor) -> RunResult:
    profile, opponents = trainer.profile, trainer.league.opponents
    count = max(round(trainer.matches * TEST_FRACTION / len(opponents)), 2)
    seeds = generate_match_seeds(trainer.seed, "score", 0, count * len(opponents)).reshape(
        -1, count
    )
    agent = load_agent(trainer.build_best_policy(), profile)
    batches = [MatchBatch(profile, agent, *pair) for pair in zip(opponents, seeds, strict=True)]
    goals = np.concatenate(play_batches(batches, executor))
    scale = TEN_MINUTES_S / profile.rules.match_seconds / len(goals)
    return RunResult(scale * float(goals.sum(axis=0) @ [1, -1]), scale**2 * float(goals.sum()))
