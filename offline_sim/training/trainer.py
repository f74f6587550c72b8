"""Training: rounds of matches on frozen weights, played in parallel and learned from in order.

What is played depends only on the seed and on the number of earlier matches. The result is
therefore the same on any number of cores, and after resuming from the end of any stage.
"""

import dataclasses
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import Executor, Future
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np

from offline_sim.agents.base import CompiledAgent, build_policy_agent
from offline_sim.agents.loading import Strategy, get_strategy_name, resolve_strategy
from offline_sim.training.config import TrainingConfig
from offline_sim.training.heuristic import fit_heuristic_weights
from offline_sim.training.league import League
from offline_sim.training.least_squares import LeastSquaresLearner
from offline_sim.training.rollout_worker import RolloutWorker
from offline_sim.training.schedules import Schedule
from offline_sim.training.td_learning import TransitionBatch, apply_td_updates, create_td_state
from offline_sim.training.tile_table import TileTable
from offline_sim.training.validation import CurvePoint, is_clearly_worse, run_validation
from strategy.policy import Policy, PolicyConfig
from strategy.policy_io import compute_policy_id
from strategy.profile import Profile
from strategy.support.errors import UserError
from strategy.tile_coding import MAX_VALUE_TABLE_SIZE
from strategy.tiling import Tiling

MAX_MATCHES = 100_000_000
STAGE_COUNT = 20  # Each stage ends with a validation and a checkpoint.
STAGE_MATCH_LIMITS = (100, 5000)  # These override STAGE_COUNT.
VALIDATION_FRACTION = 0.08  # Of a stage's matches.
JOBS_PER_ROUND = 8
MAX_MATCHES_PER_JOB = 16
GOAL_GATES = ("goal", "open_goal", "contested_goal")
SELF_PLAY_SNAPSHOT_COUNT = 6

type ProgressCallback = Callable[[int], object]


@dataclass
class TrainerState:
    """All that is needed to resume from the end of a stage."""

    weights: np.ndarray
    average: np.ndarray
    best: np.ndarray
    self_play_snapshots: list[np.ndarray] = field(default_factory=list)
    curve: list[CurvePoint] = field(default_factory=list)  # A validation result per stage.
    matches: int = 0
    best_matches: int = 0


class RolloutJob(NamedTuple):
    match_count: int
    future: Future[TransitionBatch]


def get_initial_weights(tiling: Tiling) -> np.ndarray:
    """Return weights by which a certain goal is worth 1, and everything else 0."""
    gates = [group.gate for group in tiling.groups]
    weights = np.array(
        [(gate in GOAL_GATES) / (gates.count(gate) * tiling.layers) for gate in gates]
    )
    return weights.repeat([tiling.count_weights(group) for group in tiling.groups])


def check_seed(seed: int) -> None:
    if not isinstance(seed, int) or seed < 0:
        raise UserError(f"a seed is a whole number from 0, not {seed!r:.40}")


def check_trainable(policy: Policy) -> None:
    if policy.config.features != "outcomes":
        raise UserError(
            f"learning needs a policy with the features outcomes, not {policy.config.features}"
        )
    if not policy.coder.fits_value_table:
        raise UserError(
            f"the tiling has {policy.coder.value_table_size:,} combinations of cells, and "
            f"training allows {MAX_VALUE_TABLE_SIZE:,}: use fewer tiles, layers or features"
        )


def get_continuation_defaults(start: Policy) -> dict[str, Any]:
    """Return the settings that differ by default when a training continues from `start`."""
    config = dataclasses.asdict(start.config)
    inherited = {key: config[key] for key in ("tiling", "directions_deg", "haste", "target_aims")}
    return inherited | {"algorithm": "lstd", "heuristic_matches": 0}


def get_opponent_id(strategy: Strategy) -> str:
    resolved = resolve_strategy(strategy)
    return (
        compute_policy_id(resolved) if isinstance(resolved, Policy) else get_strategy_name(resolved)
    )


class Trainer:
    def __init__(
        self,
        profile: Profile,
        matches: int,
        seed: int,
        settings: TrainingConfig,
        start: Policy | None = None,
        against: Sequence[Strategy] = (),
    ) -> None:
        """`start` gives the initial weights, and `against` are added to the league."""
        if not isinstance(matches, int) or not 1 <= matches <= MAX_MATCHES:
            raise UserError(f"training takes 1 to {MAX_MATCHES:,} matches, not {matches!r:.40}")
        check_seed(seed)
        self.profile, self.matches, self.seed, self.settings = profile, matches, seed, settings
        self.start, self.against = start, against
        self.config = PolicyConfig(
            profile,
            "outcomes",
            settings.directions_deg,
            settings.tiling,
            settings.haste,
            profile.has_variants or settings.target_aims,
        )
        if start:
            check_trainable(start)
            if start.config.tiling != settings.tiling:
                raise UserError("the settings change the tiling, which --from's weights depend on")
        weights = start.weights.astype(float) if start else get_initial_weights(settings.tiling)
        self.state = TrainerState(*np.tile(weights, (3, 1)))
        untrained = Policy(self.config, self.state.weights)
        check_trainable(untrained)
        self.schedule = Schedule(settings, matches)
        self.tile_table = TileTable(untrained.coder)
        self.least_squares = None
        if settings.algorithm == "lstd":
            self.least_squares = LeastSquaresLearner(self.tile_table, weights)
        self.worker = RolloutWorker(profile, settings, self.tile_table, seed)
        self.league = League(profile, settings, against)
        self.untrained_agent = build_policy_agent(untrained, profile)
        self.heuristic = settings.heuristic * fit_heuristic_weights(untrained, self.tile_table)

    def run_stages(
        self, executor: Executor, on_progress: ProgressCallback = int
    ) -> Iterator[Policy]:
        """Train to the end, yielding the best policy so far after each stage."""
        stage_matches = int(np.clip(self.matches // STAGE_COUNT, *STAGE_MATCH_LIMITS))
        validation_matches = round(stage_matches * VALIDATION_FRACTION)
        if self.start and not self.state.curve:  # The start stays the best if it is clearly better.
            self._validate_weights(self.state.best, validation_matches, executor)
        while self.state.matches < self.matches:
            stage_end = min(self.state.matches + stage_matches, self.matches)
            self._train_stage(stage_end, executor, on_progress)
            weights = self._add_heuristic_bias(self.state.average)
            self._validate_weights(weights, validation_matches, executor)
            snapshots = [*self.state.self_play_snapshots, weights]
            self.state.self_play_snapshots = snapshots[-SELF_PLAY_SNAPSHOT_COUNT:]
            yield self.build_best_policy()

    def build_best_policy(self) -> Policy:
        metadata = {
            **self.get_hyperparameters(),
            "matches_played": self.state.matches,
            "best_after": self.state.best_matches,
            "curve": list(self.state.curve),
        }
        return Policy(self.config, self.state.best, metadata)

    def get_hyperparameters(self) -> dict[str, Any]:
        settings = dataclasses.asdict(self.settings)
        for key in ("tiling", "directions_deg", "haste"):  # The policy's config holds these.
            del settings[key]
        hyperparameters = {"matches": self.matches, "seed": self.seed, "settings": settings}
        if self.start:
            hyperparameters["from"] = compute_policy_id(self.start)
        if self.against:
            hyperparameters["against"] = list(map(get_opponent_id, self.against))
        return hyperparameters

    def _add_heuristic_bias(self, weights: np.ndarray) -> np.ndarray:
        """Return the behaviour policy's weights. TD updates never see the heuristic."""
        return weights + self.schedule.get_warmup_remaining(self.state.matches) * self.heuristic

    def _build_agent(self, weights: np.ndarray) -> CompiledAgent:
        return self.untrained_agent._replace(value_table=self.tile_table.build_value_table(weights))

    def _train_stage(self, end: int, executor: Executor, on_progress: ProgressCallback) -> None:
        state = self.state
        snapshots = [self._build_agent(weights) for weights in state.self_play_snapshots]
        running = self._submit_round(state.matches, end, snapshots, executor)
        while running:
            # The next round runs while this one is learned from, so that no core is idle.
            jobs, match_count = running, sum(job.match_count for job in running)
            running = self._submit_round(state.matches + match_count, end, snapshots, executor)
            self._learn_round((job.future.result() for job in jobs), match_count)
            state.matches += match_count
            on_progress(state.matches)

    def _learn_round(self, batches: Iterable[TransitionBatch], match_count: int) -> None:
        state = self.state
        if self.least_squares:
            for batch in batches:
                self.least_squares.add_transitions(batch)
            state.weights = state.average = self.least_squares.solve_weights()
            return
        td_state = create_td_state(state.weights)
        td_config = self.schedule.get_td_config(state.matches)
        for batch in batches:
            apply_td_updates(td_state, td_config, batch)
        window = max(self.settings.averaging * (state.matches + match_count), match_count)
        state.average += match_count / window * (state.weights - state.average)

    def _submit_round(
        self, first: int, end: int, snapshots: list[CompiledAgent], executor: Executor
    ) -> list[RolloutJob]:
        agent = self._build_agent(self._add_heuristic_bias(self.state.weights))._replace(
            exploration=self.schedule.get_exploration(self.state.matches),
            exploration_noise=float(self.settings.exploration_noise),
        )
        # Rounds start short, when the weights change fastest.
        job_size = min(1 + first // 500, MAX_MATCHES_PER_JOB)
        if self.least_squares:  # Each round costs a solution of its equations.
            job_size = MAX_MATCHES_PER_JOB
        rng = np.random.default_rng([self.seed, first])
        jobs = []
        for start in range(first, end, job_size)[:JOBS_PER_ROUND]:
            pairing, count = self.league.sample_pairing(snapshots, rng), min(job_size, end - start)
            future = executor.submit(self.worker.collect_batch, agent, pairing, start, count)
            jobs.append(RolloutJob(count, future))
        return jobs

    def _validate_weights(self, weights: np.ndarray, match_count: int, executor: Executor) -> None:
        """Add a point to the curve, and keep `weights` as the best unless clearly worse."""
        state, agent = self.state, self._build_agent(weights)
        point = run_validation(
            self.profile, agent, self.league.opponents, match_count, self.seed, executor
        )
        if not is_clearly_worse(point, state.curve):
            state.best, state.best_matches = weights, state.matches
        state.curve.append({"matches": state.matches, **point})
