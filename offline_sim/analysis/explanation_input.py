"""Selects what `explain` explains: a situation given as JSON, or a moment of a log."""

import json
import math
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

from bridge.control.requests import build_request_situation, get_request_hold_reason
from bridge.enums import MessageType
from bridge.messages import Decide, MessageValidator
from offline_sim.analysis.explanation import (
    Explanation,
    explain_decision,
    explain_sent_decision,
    format_kick,
)
from offline_sim.analysis.history import History, Interval, Plan
from offline_sim.analysis.holds import describe_hold
from offline_sim.analysis.log_history import LogHistoryReader
from offline_sim.analysis.log_timeline import TimelineEntry, open_logs
from offline_sim.analysis.timestamps import RESOLUTION_S, format_time
from strategy.policy import Policy
from strategy.situation import Situation
from strategy.support.errors import UserError
from strategy.support.files import read_limited

MAX_INPUT_BYTES = 256 * 1024 * 1024
MAX_TIME_OFFSET_S = 2.0  # How far --at may lie from a request, or outside the stream.
REQUEST_TIME_OFFSET_S = 0.05  # A `decide` request this near to --at outranks the stream.


class ExplanationInput(NamedTuple):
    policy: Policy
    explanation: Explanation | None  # None for a hold before which no situation was logged.
    introduction: str = ""


def parse_situation(fields: Any, policy: Policy) -> Situation:
    """`fields` holds the keys of the protocol's `decide`."""
    request = MessageValidator(policy.profile).parse_map(fields, Decide)
    if reason := get_request_hold_reason(request, policy.profile):
        raise UserError(
            f"there is no choice to explain: the controller holds, as {reason}. "
            + describe_hold(reason).detail
        )
    return build_request_situation(request, policy.profile)


def read_situation(source: str, line_number: int | None, policy: Policy) -> Situation:
    """`source` is JSON, the path of a JSON file, or - for standard input."""
    if source.lstrip().startswith("{"):
        text, source_name = source, "the situation"
    elif source == "-":
        content = sys.stdin.buffer.read(MAX_INPUT_BYTES)
        text, source_name = content.decode("utf-8-sig", "replace"), "the input"
    else:
        content = read_limited(Path(source), MAX_INPUT_BYTES)
        text, source_name = content.decode("utf-8-sig", "replace"), source
    if line_number is not None:
        lines = text.split("\n", line_number)
        if len(lines) < line_number or not lines[line_number - 1].strip():
            raise UserError(f"{source_name} has nothing on line {line_number}")
        text, source_name = lines[line_number - 1], f"{source_name}, line {line_number}"
    try:
        return parse_situation(json.loads(text), policy)
    except (ValueError, RecursionError) as error:
        if getattr(error, "msg", "") == "Extra data":
            message = f"{source_name} holds more than one situation; choose with --line"
            raise UserError(message) from None
        raise UserError(f"{source_name} is not JSON in UTF-8: {error}") from None
    except UserError as error:
        raise UserError(f"{source_name}: {error}") from None


class LogScan(NamedTuple):
    history: History
    policy: Policy  # Of the file that contains the time.
    last_belief: TimelineEntry | None  # The last `localization` with a situation up to the time.
    request: TimelineEntry | None  # The `decide` request nearest to the time.


def scan_logs(paths: Sequence[Path], seconds: float) -> LogScan:
    """Read until the plan or hold at `seconds` has ended, or to the end of the logs."""
    history = History()
    reader = LogHistoryReader(history)
    policy = last_belief = request = None
    request_offset = MAX_TIME_OFFSET_S
    for entry in (entry for log in open_logs(paths) for entry in reader.read_file(log)):
        is_past = entry.seconds < seconds + RESOLUTION_S / 2
        if is_past or policy is None:
            policy = entry.policy
        if entry.message["type"] != MessageType.DECIDE:
            last_belief = entry if entry.situation and is_past else last_belief
        elif entry.situation and abs(entry.seconds - seconds) < request_offset:
            request, request_offset = entry, abs(entry.seconds - seconds)
        if history.intervals and history.intervals[-1].start > seconds + MAX_TIME_OFFSET_S:
            break
    if policy is None:
        raise UserError(f"{paths[0]} holds no records")
    return LogScan(history, policy, last_belief, request)


def read_log_input(
    paths: Sequence[Path], seconds: float | None, other_policy: Policy | None
) -> ExplanationInput:
    """Explain the plan or the hold at `seconds`, or the last plan if `seconds` is None."""
    scan = scan_logs(paths, math.inf if seconds is None else seconds)
    history, request = scan.history, scan.request
    if seconds is None:
        if not history.plans:
            raise UserError("the log holds no streamed kick; choose a moment with --at")
        return explain_plan(history.plans[-1], history.plans[-1].start, other_policy)
    if seconds > history.end + MAX_TIME_OFFSET_S:
        raise UserError(
            f"the log has nothing at {format_time(seconds)}: it ends at {format_time(history.end)}"
        )

    found = history.find_interval(seconds)
    if request and (not found or abs(request.seconds - seconds) <= REQUEST_TIME_OFFSET_S):
        assert request.situation
        introduction = f"At {format_time(request.seconds)}, a peer asked for a decision."
        return explain_situation(request.situation, request.policy, other_policy, introduction)
    if not found:
        if not history.intervals or history.intervals[0].start > seconds + MAX_TIME_OFFSET_S:
            raise UserError(f"the log has no decision near {format_time(seconds)}")
        return read_log_input(paths, history.intervals[0].start, other_policy)
    interval, end = found
    seconds = min(seconds, history.end)
    if interval.plan_index is not None:
        return explain_plan(history.plans[interval.plan_index], seconds, other_policy)
    return explain_hold(scan, interval, end, seconds, other_policy)


def explain_plan(plan: Plan, seconds: float, other_policy: Policy | None) -> ExplanationInput:
    """Explain `plan` in the situation in which it was chosen."""
    assert plan.policy
    decision = plan.decision
    introduction = f"At {format_time(seconds)}, "
    if plan.start != seconds:
        introduction += f"as chosen at {format_time(plan.start)}, "
    introduction += "the controller's plan was:"
    if plan.situation and not other_policy:
        explanation = explain_sent_decision(plan.policy, plan.situation, decision, plan.preview)
        if explanation:
            return ExplanationInput(plan.policy, explanation, introduction)
    label = format_kick(decision, plan.policy.profile)
    introduction += f" {label}: {decision['intent']}, value {decision['value']:+z.3f}."
    if not other_policy:
        introduction += (
            "\nIts alternatives cannot be reconstructed: it is older than the log, or from "
            "another version of tilekick."
        )
    if not plan.situation:
        return ExplanationInput(plan.policy, None, introduction)
    return explain_situation(plan.situation, plan.policy, other_policy, introduction)


def explain_hold(
    scan: LogScan, interval: Interval, end: float, seconds: float, other_policy: Policy | None
) -> ExplanationInput:
    hold = describe_hold(interval.state)
    introduction = (
        f"At {format_time(seconds)}, the controller held ({interval.state}), "
        f"from {format_time(interval.start)} to {format_time(end)}: {hold.title}. {hold.detail}"
    )
    if preview := scan.history.find_preview(seconds):
        label = format_kick(preview, scan.policy.profile)
        introduction += f"\nIts preview, the kick to approach, was {label}: {preview['intent']}."
    belief = scan.last_belief
    if not (belief and belief.situation):
        return ExplanationInput(scan.policy, None, introduction)
    introduction += f"\nThe last situation that it knew was at {format_time(belief.seconds)}."
    return explain_situation(belief.situation, belief.policy, other_policy, introduction)


def explain_situation(
    situation: Situation, log_policy: Policy, other_policy: Policy | None, introduction: str
) -> ExplanationInput:
    """Explain the greedy choice of `other_policy`, or else of the log's own policy."""
    policy = other_policy or log_policy
    if situation.kicks is not None:
        known_kicks = [kick for kick in situation.kicks if kick in policy.profile.kicks]
        situation = situation._replace(kicks=known_kicks or None)
    name = "the other policy" if other_policy else "its policy"
    introduction += f"\nIn that situation, {name} would choose:"
    return ExplanationInput(policy, explain_decision(policy, situation), introduction)
