"""Transitions against an opponent that runs in Python: a user's function or an endpoint."""

from contextlib import nullcontext
from types import SimpleNamespace

import numpy as np

from offline_sim.agents.base import CompiledAgent
from offline_sim.agents.compiled_policy import create_scratch_buffer
from offline_sim.agents.registry import select_action
from offline_sim.agents.sessions import PythonAgent
from offline_sim.evaluation.match_runner import STATEFUL_AGENT_LOCK
from offline_sim.match.live import Match
from offline_sim.match.state import HOME
from offline_sim.rollout import (
    GOAL_POLL_STEPS,
    MIN_STEPS_PER_TRANSITION,
    TRANSITION,
    complete_transition,
    record_transition,
)
from strategy.profile import Profile


def collect_python_transitions(
    profile: Profile, matches: np.ndarray, home: CompiledAgent, away: PythonAgent
) -> np.ndarray:
    """As `collect_transitions`, but with no exploring starts, since `away` may keep state."""
    capacity = matches["world"]["match_steps"].sum() // MIN_STEPS_PER_TRANSITION
    transitions, count = np.recarray(capacity, TRANSITION), 0
    scratch = create_scratch_buffer()
    lock = STATEFUL_AGENT_LOCK if away.is_stateful else nullcontext()
    with lock, away.open_session() as opponent:
        for index in range(len(matches)):
            match = Match(profile, records=matches[index : index + 1])
            is_open, goal_difference = False, 0
            while not match.over:
                team = match.advance(match.step + GOAL_POLL_STEPS)
                ours, theirs = match.goals
                reward, goal_difference = ours - theirs - goal_difference, ours - theirs
                is_recorded = team == HOME and count < capacity
                if is_open and (reward or is_recorded):
                    complete_transition(transitions[count - 1], match.step, reward)
                    is_open = False
                if team == HOME:
                    select_action(match.state, team, home, scratch)
                elif team is not None:
                    opponent.plan_kick(match, team)
                if is_recorded:
                    fields = {name: scratch[name] for name in ("chosen", "greedy", "features")}
                    record_transition(transitions[count], match.step, SimpleNamespace(**fields))
                    is_open, count = True, count + 1
    return np.asarray(transitions[:count])
