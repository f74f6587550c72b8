"""Runs one check, and formats the results as the report that a user can send."""

import platform
import time
from collections.abc import Iterator, Sequence
from enum import StrEnum, auto
from typing import Any, NamedTuple

from strategy.support.errors import UserError
from tilekick import __version__
from tilekick.nao.check_session import CheckSession, CheckSkippedError
from tilekick.nao.checks import Check


class CheckStatus(StrEnum):
    PASSED = auto()
    SKIPPED = auto()
    FAILED = auto()


class CheckResult(NamedTuple):
    check: Check
    status: CheckStatus
    cause: str = ""
    facts: tuple[tuple[str, Any], ...] = ()
    calls: tuple[dict[str, Any], ...] = ()


def run_check(check: Check, session: CheckSession) -> CheckResult:
    session.facts, session.calls = {}, []
    status, cause = CheckStatus.PASSED, ""
    try:
        check.run(session)
    except CheckSkippedError as error:
        status, cause = CheckStatus.SKIPPED, str(error)
    except (UserError, OSError) as error:
        status, cause = CheckStatus.FAILED, str(error)
    facts = tuple(item for item in session.facts.items() if item[1] is not None)
    return CheckResult(check, status, cause, facts, tuple(session.calls))


def format_result(result: CheckResult, with_calls: bool = False) -> Iterator[str]:
    status = result.status.upper() if result.status is CheckStatus.FAILED else result.status
    yield f"{result.check.name:<16} {status}" + (f": {result.cause}" if result.cause else "")
    if result.status is CheckStatus.FAILED:
        yield f"    What to do: {result.check.advice}"
    for name, value in result.facts:
        yield f"    {name}: {value}"
    if with_calls and result.calls:
        yield f"    {'NAOqi call':<48} {'Count':>5} {'Max ms':>8}  Last result"
        for call in result.calls:
            yield "    {call:<48} {count:>5} {max_ms:>8.1f}  {result}".format(**call)


def format_report(target_name: str, results: Sequence[CheckResult]) -> str:
    lines = [
        f"tilekick check-nao: {target_name}, {time.strftime('%Y-%m-%d %H:%M:%S %z')}",
        f"Host: tilekick {__version__}, Python {platform.python_version()}, {platform.platform()}",
        "The latency of a motion's call includes the motion.",
    ]
    for result in results:
        lines += ["", *format_result(result, with_calls=True)]
    return "\n".join(lines) + "\n"
