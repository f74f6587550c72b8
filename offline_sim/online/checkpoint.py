"""Saves an online learner, so that a run can resume."""

import io
import json
import zipfile
from pathlib import Path
from typing import NamedTuple

import numpy as np

from offline_sim.online.evidence import Behavior, Goal
from offline_sim.online.learner import LearningHistory, OnlineLearner, StartStatus
from strategy.policy import Policy
from strategy.policy_io import compute_policy_id, decode_policy, encode_policy
from strategy.support.errors import UserError
from strategy.support.files import write_atomically


class Checkpoint(NamedTuple):
    start: Policy
    history: LearningHistory
    weights: np.ndarray  # The learned and the imitation weights.
    equations: np.ndarray

    def restore_learner(self, learner: OnlineLearner) -> None:
        learner.history, imitation = self.history, learner.imitation
        if learner.is_start_dropped:  # Its basis was built from the start's weights.
            learner.reset_weights()
        learner.least_squares.equations = self.equations
        learner.weights, imitation.weights = self.weights
        imitation.value_table = learner.tile_table.build_value_table(imitation.weights)
        # Or the resumed run would repeat the first one's random numbers.
        learner.rng = np.random.default_rng(
            [int(learner.rng.integers(2**63)), self.history.decision_count]
        )


def save_checkpoint(learner: OnlineLearner, heuristic_name: str | None, path: Path) -> None:
    buffer = io.BytesIO()
    np.savez(
        buffer,
        start=np.frombuffer(encode_policy(learner.start), np.uint8),
        state=np.bytes_(json.dumps([heuristic_name, vars(learner.history)])),
        weights=[learner.weights, learner.imitation.weights],
        equations=learner.least_squares.equations,
    )
    write_atomically(path, buffer.getvalue())


def load_checkpoint(path: Path, start: Policy, heuristic_name: str | None) -> Checkpoint:
    """`start` may also be the run's own result, as when --policy and --out are one file."""
    try:
        with np.load(path) as saved:
            saved_start = decode_policy(saved["start"].tobytes())
            saved_name, fields = json.loads(saved["state"].item())
            history = LearningHistory(**fields)
            history.start_status = StartStatus(history.start_status)
            history.goals = [Goal(Behavior(name), is_ours) for name, is_ours in fields["goals"]]
            weights, equations = saved["weights"], saved["equations"]
    except UserError, ValueError, KeyError, EOFError, TypeError, zipfile.BadZipFile:
        raise UserError(f"{path} is damaged; add --restart to discard it") from None
    start_id = compute_policy_id(saved_start)
    is_same_start = start_id in (compute_policy_id(start), start.training.get("learned_from"))
    if not is_same_start or saved_name != heuristic_name:
        raise UserError(
            f"{path} is a run from the policy {start_id} with "
            f"{f'the heuristic {saved_name}' if saved_name else 'no heuristic'}; "
            "repeat its command, choose another --out, or add --restart to discard it"
        )
    return Checkpoint(saved_start, history, weights, equations)
