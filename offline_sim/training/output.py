"""The files of a training. Only a finished policy is ever written under the final name."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

from strategy.policy import Policy
from strategy.policy_io import MAGIC, save_policy
from strategy.support.errors import UserError
from strategy.support.files import check_output_path, lock_output_path

logger = logging.getLogger(__name__)


class TrainingOutput(NamedTuple):
    policy_path: Path
    unfinished_path: Path  # The best policy so far.
    checkpoint_path: Path

    def save_finished(self, policy: Policy) -> None:
        save_policy(policy, self.policy_path)
        self.checkpoint_path.unlink(missing_ok=True)
        self.unfinished_path.unlink(missing_ok=True)


def check_policy_output(path: Path) -> None:
    """Raise UserError unless a policy may be written there, replacing at most another policy."""
    check_output_path(path)
    if path.exists():
        with path.open("rb") as file:
            if not MAGIC.startswith(file.read(len(MAGIC))):
                raise UserError(f"{path} exists and is not a policy; choose another --out")


@contextmanager
def open_training_output(path: Path) -> Iterator[TrainingOutput]:
    """Lock the output, and refuse now what would fail or destroy a file after the training."""
    with lock_output_path(path):
        output = TrainingOutput(
            path,
            path.with_name(f"{path.stem}.unfinished{path.suffix}"),
            path.with_name(f"{path.name}.checkpoint"),
        )
        check_policy_output(path)
        check_policy_output(output.unfinished_path)
        check_output_path(output.checkpoint_path)
        try:
            yield output
        except KeyboardInterrupt:
            if output.checkpoint_path.exists() and output.unfinished_path.exists():
                logger.info(
                    "Stopped. The best policy so far is %s; repeat the command to resume.",
                    output.unfinished_path,
                )
            raise
