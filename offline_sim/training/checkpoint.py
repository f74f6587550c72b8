"""Saves a training between stages, so that it can resume after Ctrl-C or a power failure."""

import dataclasses
import io
import json
import zipfile
from pathlib import Path

import numpy as np

from offline_sim.fingerprint import compute_source_checksum
from offline_sim.training.trainer import Trainer, TrainerState
from strategy.support.errors import UserError
from strategy.support.files import write_atomically


def serialize_run_config(trainer: Trainer) -> str:
    return json.dumps([trainer.get_hyperparameters(), dataclasses.asdict(trainer.config)])


def save_checkpoint(trainer: Trainer, path: Path) -> None:
    state, buffer = trainer.state, io.BytesIO()
    np.savez(
        buffer,
        source_checksum=compute_source_checksum(),
        run_config=serialize_run_config(trainer),
        weights=[state.weights, state.average, state.best, *state.self_play_snapshots],
        counts=json.dumps([state.curve, state.matches, state.best_matches]),
        equations=trainer.least_squares.equations if trainer.least_squares else (),
    )
    write_atomically(path, buffer.getvalue())


def load_checkpoint(trainer: Trainer, path: Path) -> None:
    """Restore `trainer.state`, or raise UserError if the checkpoint is of any other training."""
    try:
        with np.load(path) as saved:
            if str(saved.get("source_checksum")) != compute_source_checksum():
                raise UserError(
                    f"{path} was written by another version of tilekick, whose training would "
                    "differ; add --restart to discard it"
                )
            run_config, counts = str(saved["run_config"]), json.loads(str(saved["counts"]))
            weights, average, best, *snapshots = saved["weights"]
            equations = saved["equations"]
    except ValueError, KeyError, EOFError, TypeError, zipfile.BadZipFile:
        raise UserError(f"{path} is damaged; add --restart to discard it") from None
    if run_config != serialize_run_config(trainer):
        raise UserError(
            f"{path} is an unfinished training with another profile, length, seed or settings, "
            "or another --from or --against; repeat its command, or add --restart to discard it"
        )
    trainer.state = TrainerState(weights, average, best, snapshots, *counts)
    if trainer.least_squares:
        trainer.least_squares.equations = equations
