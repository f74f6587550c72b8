"""`tilekick train` as a function."""

import logging
import os
from collections.abc import Iterable, Mapping
from contextlib import ExitStack, nullcontext
from pathlib import Path
from typing import Any

from offline_sim.agents.loading import Strategy
from offline_sim.parallel.executors import open_local_executor
from offline_sim.training.checkpoint import load_checkpoint, save_checkpoint
from offline_sim.training.config import TrainingConfig, load_training_config
from offline_sim.training.output import open_training_output
from offline_sim.training.trainer import Trainer, get_continuation_defaults
from strategy.policy import Policy
from strategy.policy_io import load_policy, save_policy
from strategy.profile import Profile
from strategy.profile_io import load_profile
from strategy.support.config import parse_dataclass
from tilekick.api.evaluate import convert_to_list
from tilekick.console import TRAINING_MATCHES, show_progress_bar, warn_if_compiling

logger = logging.getLogger(__name__)

type File = str | os.PathLike[str]


def train(
    profile: File | Profile | None = None,
    *,
    start: File | Policy | None = None,
    against: Strategy | Iterable[Strategy] = (),
    matches: int = TRAINING_MATCHES,
    seed: int = 0,
    settings: File | Mapping[str, Any] | None = None,
    out: File | None = None,
    restart: bool = False,
    cores: int | None = None,
    show_progress: bool = False,
) -> Policy:
    """Learn a policy. `settings` is a settings file, or a mapping with the same keys.

    `start` is a policy from whose weights the training continues. `profile` is by default that
    policy's, or else `spl`. `against` takes what `evaluate` takes; these strategies play half of
    the matches, and the league of the settings plays the rest.

    With `out`, the policy is saved there, and the same call resumes an interrupted training.
    """
    if not isinstance(start, Policy | None):
        start = load_policy(start)
    if profile is None:
        profile = start.profile if start else "spl"
    if not isinstance(profile, Profile):
        profile = load_profile(profile)
    config = load_settings(settings, get_continuation_defaults(start) if start else {})
    with ExitStack() as stack:
        output = None if out is None else stack.enter_context(open_training_output(Path(out)))
        if show_progress:
            warn_if_compiling()
        trainer = Trainer(profile, matches, seed, config, start, convert_to_list(against))
        if output and output.checkpoint_path.exists() and not restart:
            load_checkpoint(trainer, output.checkpoint_path)
            logger.info("Resuming after %s matches.", f"{trainer.state.matches:,}")
        progress_bar = show_progress_bar("Training", matches) if show_progress else nullcontext(int)
        with open_local_executor(cores) as executor, progress_bar as on_progress:
            for policy in trainer.run_stages(executor, on_progress):
                if output:
                    save_policy(policy, output.unfinished_path)
                    save_checkpoint(trainer, output.checkpoint_path)
        policy = trainer.build_best_policy()
        if output:
            output.save_finished(policy)
        return policy


def load_settings(
    settings: File | Mapping[str, Any] | None, defaults: Mapping[str, Any]
) -> TrainingConfig:
    if isinstance(settings, Mapping | None):
        return parse_dataclass(TrainingConfig, {**defaults, **(settings or {})})
    return load_training_config(Path(settings), defaults)
