"""Passes a log's inputs through the planner again."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from typing import NamedTuple

from bridge.control.ball_motion import get_decision_ball_state
from bridge.control.planner import KickPlanner
from bridge.control.requests import (
    answer_decide_request,
    build_request_situation,
    get_request_hold_reason,
)
from bridge.enums import HoldReason, MessageType
from bridge.events import Event
from bridge.log.format import Log, Record
from bridge.log.snapshot import complete_decision, decode_decision, decode_event, restore_snapshot
from bridge.messages import Decide, Localization, Message, Result, SituationKeys
from strategy.hysteresis import Plan, build_plan, compute_stance_offset
from strategy.policy import Policy
from strategy.situation import Situation
from strategy.support.errors import UserError

MAX_SENDER_INTERVAL_S = 120.0  # Longer than any penalty; a larger step means the clock was set.
POINT_KEYS = ("target", "stance", "ball", "ball_velocity")
RECORD_ERRORS = (TypeError, ValueError, LookupError, AttributeError, ArithmeticError)


class ReplayStep(NamedTuple):
    record: Record
    situation: Situation | None  # What the controller made of a `localization` or `decide`.
    decision: Message | None  # What it decides now. The record holds what it decided then.

    @property
    def event(self) -> Event:
        return decode_event(self.record.message)

    @property
    def hold_reason(self) -> HoldReason | None:
        """The reason of the logged decision, if that is a hold, whatever event caused it."""
        logged = self.record.decision
        return HoldReason(logged["reason"]) if logged and logged["action"] == "hold" else None


class LogClock:
    """Seconds since a file's first record."""

    def __init__(self) -> None:
        self.seconds = 0.0
        self._origin: float | None = None
        self._last_localization: tuple[float, float] | None = None  # Its `t`, and `seconds` then.

    def read(self, record: Record) -> float:
        if self._origin is None:
            self._origin = record.now
        seconds = max(self.seconds, record.now - self._origin)
        if record.message["type"] == MessageType.LOCALIZATION:
            # A simulated match runs faster than the controller's clock, but not the sender's.
            sender_time, previous = record.message["t"], self._last_localization
            if previous and 0 < sender_time - previous[0] <= MAX_SENDER_INTERVAL_S:
                seconds = max(seconds, previous[1] + sender_time - previous[0])
            self._last_localization = sender_time, seconds
        self.seconds = seconds
        return seconds


def read_steps(log: Log) -> Iterator[ReplayStep]:
    """Yield a step for each record, with its situation but without evaluating the policy."""
    planner = restore_planner(log, log.policy)
    with translate_log_errors(log):
        for record in log.records:
            event, situation = decode_event(record.message), None
            if isinstance(event, Localization):
                situation = planner.update_situation(event, record.now).situation
            elif isinstance(event, Decide):
                situation = find_request_situation(event, log.policy)
            elif handler := planner.handlers.get(type(event)):
                handler(event, record.now)
            if record.decision and record.decision["action"] == "hold":
                HoldReason(record.decision["reason"])  # Fail here, where the error is translated.
            yield ReplayStep(record, situation, None)


def replay_log(
    log: Log | str | os.PathLike[str], policy: Policy | None = None
) -> Iterator[ReplayStep]:
    """Yield a step for each record, decided by `policy` or else by the log's own policy.

    Where the log's own policy decides differently, as it may on another machine, the replay adopts
    the logged plan, so that one difference does not cause all later ones.
    """
    log = log if isinstance(log, Log) else Log(log)
    planner = restore_planner(log, policy or log.policy)
    logged_id = planner.state.plan_id
    with translate_log_errors(log):
        for record in log.records:
            previous_plan, event, logged = (
                planner.plan,
                decode_event(record.message),
                record.decision,
            )
            if isinstance(event, Result):  # Another policy numbers its plans differently.
                event.id += planner.state.plan_id - logged_id
            elif policy and isinstance(event, SituationKeys) and event.kicks:
                kicks = [name for name in event.kicks if name in policy.profile.kicks]
                event = event.from_fields({**vars(event), "kicks": kicks})
            situation, decision = replay_event(planner, event, record.now)
            if logged and "id" in logged:
                if policy is None and situation and logged != decision:
                    continued_plan = previous_plan if logged["id"] == logged_id else None
                    resynchronize_planner(planner, logged, situation, continued_plan)
                logged_id = logged["id"]
            elif policy is None and planner.preview and logged and logged != decision:
                resynchronize_preview(planner, logged.get("preview"))
            yield ReplayStep(record, situation, decision)


def restore_planner(log: Log, policy: Policy) -> KickPlanner:
    planner = KickPlanner(policy, boot=0)
    with translate_log_errors(log):
        restore_snapshot(planner, log.header["state"])
    return planner


@contextmanager
def translate_log_errors(log: Log) -> Iterator[None]:
    """Checksums detect damage, but not a file that another program wrote incorrectly."""
    try:
        yield
    except RECORD_ERRORS as error:
        raise UserError(f"{log.path} is damaged: {log.describe_error(error)}") from None


def replay_event(
    planner: KickPlanner, event: Event, now: float
) -> tuple[Situation | None, Message | None]:
    if isinstance(event, Decide):
        answer = answer_decide_request(planner.policy, event)
        return find_request_situation(event, planner.policy), convert_tuples(answer)
    handler = planner.handlers.get(type(event))
    decision = handler(event, now) if handler else None
    situation = planner.situation if isinstance(event, Localization) else None
    return situation, decision and convert_tuples(decision)


def find_request_situation(request: Decide, policy: Policy) -> Situation | None:
    if get_request_hold_reason(request, policy.profile):
        return None
    return build_request_situation(request, policy.profile)


def convert_tuples(decision: Message) -> Message:
    """Change a decision, in place, to the form in which it reads back from a log."""
    if "preview" in decision:
        convert_tuples(decision["preview"])
    if "stance" in decision:
        for key in POINT_KEYS:
            if key in decision:
                decision[key] = [*decision[key]]
    return decision


def resynchronize_preview(planner: KickPlanner, logged: Message | None) -> None:
    """A log from the first release has no preview, so none may influence its next plan."""
    assert planner.preview
    if logged is None:
        planner.preview = None
        return
    decision = decode_decision(logged)
    stance_offset = compute_stance_offset(planner.policy, decision)
    planner.preview = planner.preview._replace(decision=decision, stance_offset=stance_offset)


def resynchronize_planner(
    planner: KickPlanner, logged: Message, situation: Situation, continued_plan: Plan | None
) -> None:
    """Give the planner the logged plan. `continued_plan` is its previous one, if that went on."""
    state, policy, (x, y) = planner.state, planner.policy, logged["ball"]
    decision = complete_decision(decode_decision(logged), policy.profile)
    if planner.plan and state.plan_id == logged["id"]:
        plan = planner.plan
    else:
        plan = continued_plan or build_plan(
            policy, decision._replace(receiver=None), (x, y), situation
        )
    stance_offset = compute_stance_offset(policy, decision)
    planner.plan = plan._replace(decision=decision, stance_offset=stance_offset)
    planner.preview = None
    state.plan_id, state.hold_reason = logged["id"], None
    state.planned_ball = get_decision_ball_state(logged)
    state.first_plan_id = min(state.first_plan_id, state.plan_id)
