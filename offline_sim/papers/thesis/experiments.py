"""The jobs of `tilekick reproduce thesis`: the thesis's experiments, variants and ablations."""

import math
from dataclasses import replace
from typing import NamedTuple

from offline_sim.agents.registry import BASELINES
from offline_sim.papers.statistics import derive_run_seed
from offline_sim.papers.thesis.method import GOALS_ONLY, POSSESSION_TIME, Method
from offline_sim.papers.thesis.online_learning import RewardConfig
from offline_sim.papers.thesis.runs import (
    OPPONENT,
    OpponentKind,
    Run,
    evaluate_baseline,
    execute_run,
)
from offline_sim.papers.thesis.tilings import (
    COARSE,
    FINE,
    MEDIUM,
    build_grouped_tiling,
    build_joint_tiling,
)
from offline_sim.parallel.jobs import Arrays, Job
from offline_sim.training.config import TrainingConfig

THESIS_MATCHES = 577  # Matches in the thesis's longest run.
FORECAST_MATCHES = 1027  # After which the thesis expected to win.
RUN_COUNT = 4
LONGEST_MATCHES = 10_000
TEST_MATCHES = 150
BASELINE_MATCHES = 100
QUICK_DIVISOR = 50
BASELINE_KEY = "field"  # With a baseline's name, a job's key. Also a `kind` in the CSV.

type JobKey = tuple[str, int | str]  # Otherwise an experiment's name and a run's index.


class Experiment(NamedTuple):
    title: str
    method: Method | TrainingConfig
    checkpoints: tuple[int, ...] = (THESIS_MATCHES,)
    opponent: OpponentKind = "objective"
    reported: str = ""  # By the thesis.


class Scale(NamedTuple):
    run_count: int = RUN_COUNT
    longest_match_count: int = LONGEST_MATCHES
    divisor: int = 1  # Of every match count.

    def reduce_count(self, match_count: int) -> int:
        return math.ceil(match_count / self.divisor)


DEFAULT = TrainingConfig()
SARSA = Method()
SARSA_32 = replace(SARSA, tiling=build_joint_tiling(MEDIUM))
Q_LEARNING = replace(SARSA_32, rewards=GOALS_ONLY, off_policy=True, trace_decay=0.0)
Q_COLD = replace(Q_LEARNING, tiling=build_joint_tiling(FINE), demonstration_count=0)
# The listing decays traces by λ = 0.9 alone, which is γλ with λ = 1.
LISTED_TRACES = replace(SARSA, trace_decay=1.0)
MIRRORED = replace(SARSA, features="polar13_mirrored")
RETUNED = replace(
    MIRRORED,
    rewards=RewardConfig(discount=1.0, discount_per_second=DEFAULT.discount),
    trace_decay=DEFAULT.trace_decay,
    learning_rate=DEFAULT.first_step,
)
GROUPED = replace(RETUNED, tiling=build_grouped_tiling(COARSE))
WITH_HEURISTIC = replace(DEFAULT, opponents=(OPPONENT,), self_play=0.0, variation=0.0, scatter=0.0)
AIMED = replace(WITH_HEURISTIC, heuristic_matches=0)

SANITY = {
    "sanity": Experiment(
        "Two players and no opponent, Q-learning",
        replace(
            Q_COLD, initial_phases=((10, 0.9), (10, 0.6), (10, 0.3)), repeated_phases=((1, 0.1),)
        ),
        (0, 50),
        "nobody",
    )
}
REPLICAS = {
    "q_fine": Experiment(
        "Q-learning, 5 × 10 tiles, from nothing",
        replace(Q_COLD, initial_phases=((35, 0.8), (35, 0.4)), repeated_phases=((1, 0.2),)),
        (104,),
        reported="loses, worsening",
    ),
    "q_medium": Experiment(
        "Q-learning, 4 × 8 tiles, from nothing",
        replace(
            Q_LEARNING,
            demonstration_count=0,
            initial_phases=((60, 0.8),),
            repeated_phases=((22, 0.3), (8, 0.0)),
        ),
        (216,),
        reported="loses",
    ),
    "q_nine": Experiment(
        "Q-learning, 9 variables, warm start",
        replace(Q_LEARNING, features="polar9", tiling=build_joint_tiling(MEDIUM, teammate_count=1)),
        (131,),
        reported="loses",
    ),
    "q": Experiment("Q-learning, warm start", Q_LEARNING, (366,), reported="-0.95"),
    "sarsa_time": Experiment(
        "SARSA(λ), reward for possession time",
        replace(SARSA_32, rewards=POSSESSION_TIME),
        (103,),
        reported="worsening",
    ),
    "sarsa_32": Experiment("SARSA(λ), reward per kept ball", SARSA_32, (366,), reported="-0.58"),
    "sarsa": Experiment("SARSA(λ), 6 × 8 tiles, 8 tilings", SARSA, reported="loses at 577"),
}
VARIANTS = {
    "chance": Experiment("A kick drawn by lot", replace(SARSA, test_exploration=1.0), (0,)),
    "listed": Experiment(
        "As listed: 0.4 per weight, traces by λ",
        replace(LISTED_TRACES, divides_rate=False),
        (THESIS_MATCHES, FORECAST_MATCHES),
    ),
    "divided": Experiment("The step divided among the tiles", LISTED_TRACES),
    "gentle": Experiment("Corrected, with a step of 0.1", replace(SARSA, learning_rate=0.1)),
    "listed_32": Experiment(
        "As listed, 32 tilings", replace(SARSA_32, trace_decay=1.0, divides_rate=False), (366,)
    ),
    "grouped_listed": Experiment(
        "Small groups, with the step as listed",
        replace(GROUPED, learning_rate=0.4, divides_rate=False),
    ),
    "q_lambda": Experiment("Q(λ) in place of SARSA(λ)", replace(SARSA, off_policy=True)),
    "unaimed": Experiment(
        "Against a rival that cannot aim", SARSA, (THESIS_MATCHES, FORECAST_MATCHES), "unaimed"
    ),
}
# Each adds one change to the previous one, from `sarsa` to the default of `tilekick train`.
ABLATIONS = {
    "mirrored": Experiment("Mirror left and right", MIRRORED),
    "retuned": Experiment("Reward goals alone; our γ, λ and α", RETUNED),
    "grouped": Experiment("Tile the variables in small groups", GROUPED),
    "guarded": Experiment("Guard against own goals and outs", replace(GROUPED, constrained=True)),
    "outcomes": Experiment("Outcome features, our trainer", replace(AIMED, directions_deg=())),
    "aimed": Experiment("Choose the aim too", AIMED),
    "hinted": Experiment("A heuristic (HAQL) and a bolder start", WITH_HEURISTIC),
    "default": Experiment("A league and varied worlds: the default", DEFAULT),
}


def build_experiments(scale: Scale) -> dict[str, Experiment]:
    experiments = SANITY | REPLICAS | VARIANTS | ABLATIONS
    checkpoints = (THESIS_MATCHES, FORECAST_MATCHES, scale.longest_match_count)
    experiments["sarsa"] = experiments["sarsa"]._replace(checkpoints=checkpoints)
    return {name: scale_experiment(experiment, scale) for name, experiment in experiments.items()}


def scale_experiment(experiment: Experiment, scale: Scale) -> Experiment:
    method = experiment.method
    if isinstance(method, Method):
        initial_phases, repeated_phases = (
            tuple((scale.reduce_count(length), exploration) for length, exploration in phases)
            for phases in (method.initial_phases, method.repeated_phases)
        )
        method = replace(
            method,
            demonstration_count=scale.reduce_count(method.demonstration_count),
            initial_phases=initial_phases,
            repeated_phases=repeated_phases,
        )
    checkpoints = tuple(map(scale.reduce_count, experiment.checkpoints))
    return experiment._replace(method=method, checkpoints=checkpoints)


def build_jobs(scale: Scale, seed: int) -> dict[JobKey, Job[Arrays]]:
    """Runs of one index share a seed, so that all methods start from the same matches."""
    baseline_count = max(scale.reduce_count(BASELINE_MATCHES), 2)
    test_count = scale.reduce_count(TEST_MATCHES)
    jobs: dict[JobKey, Job[Arrays]] = {
        (BASELINE_KEY, name): Job(evaluate_baseline, (name, baseline_count, seed), baseline_count)
        for name in BASELINES
    }
    for name, (_, method, checkpoints, opponent, _) in build_experiments(scale).items():
        cost = checkpoints[-1] + test_count * len(checkpoints)
        for index in range(scale.run_count):
            returns_weights = (name, index) == ("sarsa", 0)
            run_seed = derive_run_seed(seed, index)
            run = Run(method, opponent, checkpoints, test_count, run_seed, returns_weights)
            jobs[name, index] = Job(execute_run, (run,), cost)
    return jobs
