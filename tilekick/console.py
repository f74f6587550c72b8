"""Progress output, notices and argument parsers that the host's commands share."""

import argparse
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager

PROGRESS_LINE_COUNT = 10
TRAINING_MATCHES = 12_000
MIN_PROGRESS_BYTES = 2_000_000  # A smaller file is read too quickly to need a progress bar.
PROGRESS_STEP_BYTES = 100_000


def print_notice(text: str) -> None:
    """Print on standard error, so that standard output holds only results."""
    print(text, file=sys.stderr, flush=True)


@contextmanager
def show_progress_bar(label: str, total: int) -> Iterator[Callable[[int], None]]:
    """Yield a function to call with the amount done: a bar on a terminal, a few lines in a log."""
    if sys.stderr.isatty():
        from rich.console import Console
        from rich.progress import Progress

        with Progress(console=Console(stderr=True), transient=True) as bar:
            task = bar.add_task(label, total=total)
            yield lambda done: bar.update(task, completed=done)
        return
    line_count = 0

    def print_progress(done: int) -> None:
        nonlocal line_count
        if done * PROGRESS_LINE_COUNT // total > line_count:
            line_count = done * PROGRESS_LINE_COUNT // total
            print_notice(f"{label}: {done:,} of {total:,}")

    yield print_progress


@contextmanager
def show_read_progress(label: str, size: int) -> Iterator[Callable[[int], None]]:
    """Yield a function to call, at any rate, with the number of bytes read so far."""
    if size < MIN_PROGRESS_BYTES:
        yield lambda _: None
        return
    shown_bytes = 0
    with show_progress_bar(f"{label}, KB", size // 1000) as on_progress:

        def update_progress(read_bytes: int) -> None:
            nonlocal shown_bytes
            if read_bytes - shown_bytes >= PROGRESS_STEP_BYTES:
                shown_bytes = read_bytes
                on_progress(min(read_bytes, size) // 1000)

        yield update_progress


def warn_if_compiling(module: str = "offline_sim.rollout") -> None:
    """`module` holds the compiled code that the command needs last."""
    from offline_sim.jit.cache import is_cached

    if not is_cached(module):
        print_notice("Compiling a part of the simulator. Each part compiles once, in about 20 s.")


def make_integer_parser(minimum: int, maximum: int) -> Callable[[str], int]:
    def parse_integer(text: str) -> int:
        if not text.isdecimal() or not minimum <= int(text) <= maximum:
            raise argparse.ArgumentTypeError(
                f"must be a whole number from {minimum} to {maximum:,}"
            )
        return int(text)

    return parse_integer


def add_seed_and_cores_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--seed", type=make_integer_parser(0, 2**63), default=0, help="default: 0")
    parser.add_argument(
        "--cores",
        type=make_integer_parser(1, 1024),
        help="default: all; the result is the same with any",
    )


def add_scheduler_argument(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--scheduler",
        metavar="ADDRESS",
        help="run on a Dask cluster, such as tcp://HOST:8786; the result is the same",
    )
