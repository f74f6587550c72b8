"""Plays batches of matches between any two agents, in any world, in parallel."""

import threading
from collections.abc import Sequence
from concurrent.futures import Executor
from contextlib import nullcontext
from itertools import zip_longest
from typing import NamedTuple

import numpy as np

from offline_sim.agents.base import CompiledAgent
from offline_sim.agents.sessions import Agent, PythonAgent
from offline_sim.evaluation.worlds import NOMINAL_WORLD, World
from offline_sim.parallel.jobs import Job, ProgressCallback, run_jobs
from strategy.profile import Profile

JOBS_PER_BATCH = 8
MIN_MATCHES_PER_JOB, MAX_MATCHES_PER_JOB = 4, 100
STATEFUL_AGENT_LOCK = threading.Lock()


class MatchBatch(NamedTuple):
    profile: Profile
    home: Agent
    away: Agent
    seeds: np.ndarray  # One per match.
    world: World = NOMINAL_WORLD


def play_batches(
    batches: Sequence[MatchBatch], executor: Executor, on_progress: ProgressCallback | None = None
) -> list[np.ndarray]:
    """Return each batch's goals as [match, team]. `on_progress` receives the matches finished."""
    chunks = [split_batch(batch) for batch in batches]
    # Round-robin over the batches, so that an agent that cannot play fails at once.
    jobs = {
        (batch_index, chunk_index): Job(play_batch, (chunk,), len(chunk.seeds))
        for chunk_index, row in enumerate(zip_longest(*chunks))
        for batch_index, chunk in enumerate(row)
        if chunk
    }
    goals = run_jobs(jobs, executor, on_progress=on_progress)
    return [
        np.concatenate([goals[batch_index, chunk_index] for chunk_index in range(len(row))])
        for batch_index, row in enumerate(chunks)
    ]


def split_batch(batch: MatchBatch) -> list[MatchBatch]:
    size = MIN_MATCHES_PER_JOB
    agents_are_compiled = all(
        isinstance(agent, CompiledAgent) for agent in (batch.home, batch.away)
    )
    if agents_are_compiled and batch.world.is_compiled:
        size = min(max(len(batch.seeds) // JOBS_PER_BATCH, size), MAX_MATCHES_PER_JOB)
    starts = range(0, len(batch.seeds), size)
    return [batch._replace(seeds=batch.seeds[start : start + size]) for start in starts]


def play_batch(batch: MatchBatch) -> np.ndarray:
    agents = batch.home, batch.away
    is_stateful = any(isinstance(agent, PythonAgent) and agent.is_stateful for agent in agents)
    with STATEFUL_AGENT_LOCK if is_stateful else nullcontext():
        return batch.world.play_matches(batch.profile, *agents, batch.seeds)
