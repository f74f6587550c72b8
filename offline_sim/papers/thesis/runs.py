"""The thesis's jobs: one training run from zero weights, with tests on frozen weights."""

import dataclasses
from functools import cache
from itertools import pairwise
from typing import Literal, NamedTuple

import numpy as np

from offline_sim.agents.base import CompiledAgent, build_action_records, build_policy_agent
from offline_sim.agents.compiled_policy import create_scratch_buffer
from offline_sim.agents.registry import build_baseline_agent
from offline_sim.match.locomotion import OFF_FIELD_POSITION
from offline_sim.match.setup import create_matches, generate_match_seeds
from offline_sim.match.state import REMOVED
from offline_sim.papers.thesis.method import Method
from offline_sim.papers.thesis.online_learning import TrainingContext, run_schedule
from offline_sim.papers.thesis.polar_agent import create_polar_agent
from offline_sim.parallel.executors import SynchronousExecutor
from offline_sim.parallel.jobs import Arrays
from offline_sim.rollout import play_matches
from offline_sim.training.config import TrainingConfig
from offline_sim.training.td_learning import create_td_state
from offline_sim.training.trainer import Trainer
from strategy.actions import build_action_table
from strategy.policy import Policy
from strategy.profile import Profile
from strategy.profile_io import load_profile

TEACHER = "mdp"
OPPONENT = "objective"
DIVERGENCE_THRESHOLD = 1e6  # Of a weight's magnitude, in goals.
type OpponentKind = Literal["objective", "unaimed", "nobody"]


class Run(NamedTuple):
    method: Method | TrainingConfig
    opponent: OpponentKind
    checkpoints: tuple[int, ...]  # Training matches before each test. The last ends the run.
    test_match_count: int
    seed: int
    returns_weights: bool = False


def build_profile(opponent: OpponentKind) -> Profile:
    profile = load_profile("thesis")
    if opponent != "nobody":
        return profile
    rules = dataclasses.replace(profile.rules, kick_off_seconds=0, restart_seconds=0)
    team = dataclasses.replace(profile.team, players=2)
    return dataclasses.replace(profile, rules=rules, team=team)


def build_opponent(opponent: OpponentKind, profile: Profile) -> CompiledAgent:
    agent = build_baseline_agent(OPPONENT, profile)
    if opponent == "unaimed":
        return agent._replace(actions=build_action_records(build_action_table(profile, ())))
    return agent


@cache
def build_teacher(opponent: OpponentKind) -> CompiledAgent:
    return build_baseline_agent(TEACHER, build_profile(opponent))


def create_run_matches(
    run: Run, profile: Profile, purpose: str, first_index: int, count: int
) -> np.ndarray:
    seeds = generate_match_seeds(run.seed, f"thesis {purpose}", first_index, count)
    matches = create_matches(profile, seeds)
    if run.opponent == "nobody":
        away = matches["bodies"][:, profile.team.players : 2 * profile.team.players]
        away["state"], away["position"], away["busy_until"] = REMOVED, OFF_FIELD_POSITION, 2**60
    return matches


def train_online(run: Run, method: Method) -> Arrays:
    """Return goals as `training` [match, team] and `tests` [checkpoint, match, team]."""
    profile, weights = build_profile(run.opponent), np.zeros(method.tiling.size)
    opponent = build_opponent(run.opponent, profile)
    policy = Policy(method.build_policy_config(profile), weights)
    training = TrainingContext(
        create_polar_agent(policy, method.constrained),
        create_td_state(weights),
        method.build_td_config(),
        method.rewards,
        build_teacher(run.opponent) if method.demonstration_count else opponent,
        opponent,
        create_scratch_buffer(),
    )

    def play_schedule(purpose: str, first_index: int, schedule: np.ndarray) -> np.ndarray:
        matches = create_run_matches(run, profile, purpose, first_index, len(schedule))
        run_schedule(matches, schedule, training)
        return matches["teams"]["goals"].copy()

    schedule = method.build_training_schedule(run.checkpoints[-1])
    test_schedule = method.build_test_schedule(run.test_match_count)
    training_goals, test_goals = [], []
    for start, end in pairwise((0, *run.checkpoints)):
        training_goals.append(play_schedule("training", start, schedule[start:end]))
        test_goals.append(play_schedule("test", 0, test_schedule))
    return {
        "training": np.concatenate(training_goals),
        "tests": np.array(test_goals),
        "diverged": np.array(not (np.abs(weights) < DIVERGENCE_THRESHOLD).all()),
        "weights": weights if run.returns_weights else weights[:0],
    }


def train_with_trainer(run: Run, config: TrainingConfig) -> Arrays:
    """Train anew for each checkpoint, since the learning rate depends on the planned length."""
    profile, test_goals = build_profile(run.opponent), []
    opponent = build_opponent(run.opponent, profile)
    for match_count in run.checkpoints:
        trainer = Trainer(profile, match_count, run.seed, config)
        *_, policy = trainer.run_stages(SynchronousExecutor())
        matches = create_run_matches(run, profile, "test", 0, run.test_match_count)
        test_goals.append(play_matches(matches, build_policy_agent(policy, profile), opponent))
    return {"tests": np.array(test_goals)}


def execute_run(run: Run) -> Arrays:
    if isinstance(run.method, TrainingConfig):
        return train_with_trainer(run, run.method)
    return train_online(run, run.method)


def evaluate_baseline(name: str, match_count: int, seed: int) -> Arrays:
    """Play a baseline against `OPPONENT`, to check that the thesis's field gives a real game."""
    profile = build_profile("objective")
    matches = create_matches(profile, generate_match_seeds(seed, "thesis field", 0, match_count))
    agents = build_baseline_agent(name, profile), build_baseline_agent(OPPONENT, profile)
    goals = play_matches(matches, *agents)
    kicks = matches["teams"]["kicks"].sum(axis=1)
    return {"goals": goals.copy(), "kicks": kicks, "stalls": matches["stalls"].copy()}
