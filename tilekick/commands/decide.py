"""Print one JSON decision for each situation in a file of JSON Lines.

A line that cannot be used is answered with an `error`, and makes the exit status 1.
"""

import argparse
import atexit
import codecs
import gc
import io
import json
import os
import sys
from collections.abc import Callable, Iterator
from typing import TYPE_CHECKING

from bridge.messages import Decide, Message, MessageError, MessageValidator
from strategy.support.errors import UserError
from strategy.support.files import list_builtin_names
from tilekick.console import print_notice, show_read_progress

if TYPE_CHECKING:
    from tilekick.api.decide import AnyPolicy

USES_LOGGING = False
GC_THRESHOLD = 100_000  # Allocations. A batch makes many objects, and hardly any cycles.
MAX_LINE_LENGTH = 64 * 1024
CHUNK_BYTES = 64 * 1024
MAX_ERRORS_SHOWN = 10
FORMAT_ADVICE = "write one situation on each line"


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("file", metavar="FILE", help="situations, one a line; - is standard input")
    parser.add_argument(
        "--policy", default="spl", help="a built-in policy or opponent, or a file; default: spl"
    )
    parser.add_argument("--profile", help="the kicks and field of an opponent; default: spl")


def run_command(arguments: argparse.Namespace) -> int:
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    gc.set_threshold(GC_THRESHOLD)
    atexit.register(gc.freeze)  # The collections at exit would cost as much as loading the policy.
    from tilekick.api.decide import BatchDecider

    decider = BatchDecider(load_policy_or_opponent(arguments.policy, arguments.profile))
    parser = LineParser(MessageValidator(decider.policy.profile))
    output = sys.stdout  # A progress bar replaces sys.stdout while it is shown.
    encode = json.JSONEncoder(check_circular=False).encode
    source = sys.stdin.fileno() if arguments.file == "-" else arguments.file
    with open(source, "rb", closefd=arguments.file != "-") as file:
        size = os.fstat(file.fileno()).st_size if file.seekable() else 0
        with show_read_progress("Deciding", 0 if output.isatty() else size) as on_progress:
            for lines in read_line_batches(file, on_progress):
                decider.expected_count = decider.expected_count or len(lines) * size // CHUNK_BYTES
                parsed = parser.parse_lines(lines)
                requests = [item for item in parsed if isinstance(item, Decide)]
                answers = iter(decider.answer_requests(requests))
                messages = [next(answers) if isinstance(item, Decide) else item for item in parsed]
                # Whole lines, at once: Ctrl-C may come, or the peer may be waiting for them.
                output.write("".join([encode(message) + "\n" for message in messages]))
                output.flush()
    if parser.error_count > MAX_ERRORS_SHOWN:
        print_notice(f"tilekick decide: {parser.error_count:,} lines in all could not be used")
    return int(parser.error_count > 0)


def load_policy_or_opponent(name: str, profile: str | None) -> AnyPolicy:
    from strategy.policy_io import load_policy

    is_policy = name in list_builtin_names(".policy") or os.path.exists(name)
    if name.isidentifier() and not is_policy:
        from offline_sim.agents.loading import resolve_strategy
        from tilekick.api.decide import load_opponent

        resolve_strategy(name)  # Its error lists the policies and the opponents.
        return load_opponent(name, profile or "spl")
    if profile:
        raise UserError(f"--profile is for an opponent; the policy {name} has its own")
    return load_policy(name)


class LineParser:
    def __init__(self, validator: MessageValidator) -> None:
        self.validator = validator
        self.line_number = self.error_count = 0

    def parse_lines(self, lines: list[str]) -> list[Decide | Message]:
        """Return a request, or an `error` answer, for each line that is not blank."""
        parsed: list[Decide | Message] = []
        for line_number, line in enumerate(lines, self.line_number + 1):
            try:
                if line and not line.isspace():
                    parsed.append(self.validator.parse_map(parse_json(line), Decide))
            except MessageError as error:
                parsed.append(error.build_answer())
                self.error_count += 1
                if self.error_count <= MAX_ERRORS_SHOWN:
                    print_notice(f"tilekick decide: line {line_number}: {error}")
        self.line_number += len(lines)
        return parsed


def parse_json(line: str) -> object:
    try:
        return json.loads(line)
    except (ValueError, RecursionError) as error:
        raise MessageError(f"not JSON ({getattr(error, 'msg', error)}); {FORMAT_ADVICE}") from None


def read_line_batches(
    file: io.BufferedReader, on_progress: Callable[[int], None]
) -> Iterator[list[str]]:
    """Yield the complete lines that have arrived, without waiting for more."""
    # A remark in another encoding, which only `meta` can hold, does no harm.
    text_decoder = codecs.getincrementaldecoder(json.detect_encoding(file.peek(4)))("replace")
    decoder = io.IncrementalNewlineDecoder(text_decoder, translate=True)
    partial_line, line_count, byte_count = "", 0, 0
    while chunk := file.read1(CHUNK_BYTES):
        *lines, partial_line = (partial_line + decoder.decode(chunk)).split("\n")
        if len(lines[0] if lines else partial_line) > MAX_LINE_LENGTH:
            limit = f"{MAX_LINE_LENGTH // 1024} KB"
            raise UserError(f"line {line_count + 1} is over {limit}; {FORMAT_ADVICE}")
        yield lines
        line_count, byte_count = line_count + len(lines), byte_count + len(chunk)
        on_progress(byte_count)
    yield [partial_line + decoder.decode(b"", final=True)]
