"""Prints the log records of tilekick's packages on standard error while a command runs."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager

from tilekick.console import print_notice
from tilekick.shadowing import PACKAGES


class StderrHandler(logging.Handler):
    """Looks up sys.stderr for each record, because a progress bar replaces it while it is shown."""

    def emit(self, record: logging.LogRecord) -> None:
        try:
            print_notice(self.format(record))
        except OSError:  # A closed pipe or a full disk must not stop the command.
            self.handleError(record)


@contextmanager
def log_to_stderr() -> Iterator[None]:
    """Print the bare message of each record at INFO and above."""
    handler = StderrHandler()
    levels = {logger: logger.level for logger in map(logging.getLogger, ("tilekick", *PACKAGES))}
    for logger in levels:
        logger.addHandler(handler)
        logger.setLevel(logging.INFO)
    try:
        yield
    finally:
        for logger, level in levels.items():
            logger.removeHandler(handler)
            logger.setLevel(level)
