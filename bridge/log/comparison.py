"""What a replay shows: where it differs from the log, and from the team's own choices."""

import math
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from bridge.enums import MessageType
from bridge.log.format import Log
from bridge.log.replay import LogClock, ReplayStep, translate_log_errors
from bridge.messages import Message
from strategy.kick_variants import KickCommand, resolve_command
from strategy.policy import Policy
from strategy.situation import Situation

ROUNDING_TOLERANCE = 1e-6  # Values are sums of float32 weights.
NEAR_TIE_TOLERANCE = 1e-5
SAME_DIRECTION_TOLERANCE = math.radians(10)  # About one kick's own spread.
SAME_RANGE_TOLERANCE = 0.25  # Likewise, as a fraction.
MAX_RECENT_PLANS = 16


class Choice(NamedTuple):
    kick: str  # Or "hold", and the reason.
    direction: float | None = None
    range: float | None = None
    foot: str | None = None

    def to_command(self) -> KickCommand:
        assert self.direction is not None
        return KickCommand(self.kick, self.direction, self.range, self.foot)


class Discrepancy(NamedTuple):
    kind: str  # near_tie, mismatch, version_change, other_policy or shadow
    log: str
    seconds: float  # Since the file's first record.
    record: int
    ball: tuple[float, ...] | None
    logged: Choice  # In shadow, the team's own kick.
    preferred: Choice  # By the policy that was replayed.
    gain: float | None  # Its value for what it prefers, less that for what was logged.
    guard: str | None = None  # The guard that forbids what was logged.


@dataclass
class ReplayReport:
    """Totals over any number of files. `policy` is the other one to compare with, if any."""

    policy: Policy | None = None
    seconds: float = 0.0
    records: int = 0
    decisions: int = 0
    exact: int = 0
    rounded: int = 0  # The same choice, with last bits that differ.
    plans: int = 0
    shadow_kicks: int = 0
    findings: list[Discrepancy] = field(default_factory=list)

    def read(self, log: Log, steps: Iterable[ReplayStep]) -> None:
        with translate_log_errors(log):
            comparator = LogComparator(self, log)
            try:
                for step in steps:
                    comparator.compare_step(step)
            finally:
                self.seconds += comparator.clock.seconds


class LogComparator:
    """Compares the steps of one file, and adds to the report."""

    def __init__(self, report: ReplayReport, log: Log) -> None:
        self.report, self.name, self.policy = report, str(log.path), report.policy or log.policy
        self.clock, self.record = LogClock(), -1
        self.plan_id: int | None = None
        self.is_from_other_version = log.is_from_other_version
        self.last_difference: object = None  # The logged plan or hold that last differed.
        self.situation: Situation | None = None
        self.plan_situations: dict[int, Situation] = {}
        self.reported_id = 0

    def compare_step(self, step: ReplayStep) -> None:
        report, (_, message, logged) = self.report, step.record
        self.clock.read(step.record)
        self.record += 1
        report.records += 1
        if message["type"] == MessageType.LOCALIZATION:
            self.situation = step.situation
        elif message["type"] == MessageType.RESULT and message.get("kick"):
            self._compare_reported_kick(message)
        if not (logged or step.decision):
            return
        report.decisions += 1
        plan_id = logged.get("id") if logged else None
        if plan_id is not None and step.situation:
            report.plans += plan_id != self.plan_id
            self.plan_id, self.plan_situations[plan_id] = plan_id, step.situation
            if len(self.plan_situations) > MAX_RECENT_PLANS:
                del self.plan_situations[next(iter(self.plan_situations))]
        if logged == step.decision:
            report.exact += 1
        elif report.policy is None:
            self._compare_with_own_policy(step)
        else:
            self._compare_with_other_policy(step)

    def _compare_with_own_policy(self, step: ReplayStep) -> None:
        logged, recomputed = step.record.decision or {}, step.decision or {}
        if (
            self.is_from_other_version and logged
        ):  # A key that only this version sends is no change.
            recomputed = {key: value for key, value in recomputed.items() if key in logged}
        if logged == recomputed:
            self.report.exact += 1
        elif is_close(logged, recomputed):
            self.report.rounded += 1
        elif not self.is_from_other_version:
            self._add_finding("mismatch", step)
        elif (segment := self._get_segment(step)) != self.last_difference:
            self.last_difference = segment
            self._add_finding("version_change", step)

    def _get_segment(self, step: ReplayStep) -> object:
        """Return a key that is equal for the consecutive decisions of one logged plan or hold."""
        if step.record.message["type"] == MessageType.DECIDE:
            return self.record
        return self.plan_id, "id" in (step.record.decision or {})

    def _add_finding(self, kind: str, step: ReplayStep) -> None:
        decisions = step.record.decision, step.decision
        previews = [decision and decision.get("preview") for decision in decisions]
        if kind == "mismatch" and all(previews):  # A near-tie between previews is no fault.
            choices = [get_choice({"action": "kick", **(each or {})}) for each in previews]
        else:
            choices = [get_choice(decision) for decision in decisions]
        self.report.findings.append(self._build_discrepancy(kind, step.situation, *choices))

    def _compare_with_other_policy(self, step: ReplayStep) -> None:
        """Report each logged plan or hold once, where the other policy first differs."""
        logged, recomputed = get_choice(step.record.decision), get_choice(step.decision)
        if logged.direction is None and recomputed.direction is None:
            return
        segment = self._get_segment(step)
        if segment != self.last_difference and not choices_agree(logged, recomputed):
            self.last_difference = segment
            self._add_finding("other_policy", step)

    def _compare_reported_kick(self, result: Message) -> None:
        """Evaluate the team's kick in its plan's last situation, or else in the latest one."""
        situation = self.plan_situations.get(result["id"], self.situation)
        repeated = result["id"] == self.reported_id != 0
        if situation is None or result["outcome"] == "aborted" or repeated:
            return
        self.reported_id = result["id"]
        self.report.shadow_kicks += 1
        theirs = Choice(result["kick"], *map(result.get, ("direction", "range", "foot")))
        if theirs.direction is None and theirs.kick in self.policy.profile.kicks:
            variant = resolve_command(
                self.policy.profile, theirs._replace(direction=0).to_command()
            )
            theirs = theirs._replace(
                direction=situation.pose[2] + math.radians(variant.direction_deg)
            )
        ours = self.policy.decide(situation)
        preferred = Choice(ours.kick, ours.direction, ours.range, ours.foot)
        if not choices_agree(theirs, preferred):
            self.report.findings.append(
                self._build_discrepancy("shadow", situation, theirs, preferred)
            )

    def _build_discrepancy(
        self, kind: str, situation: Situation | None, logged: Choice, preferred: Choice
    ) -> Discrepancy:
        gain = guard = None
        known = situation if logged.kick in self.policy.profile.kicks else None
        if known and preferred.direction is not None and logged.direction is not None:
            theirs = self.policy.evaluate_command(known, logged.to_command())
            ours = self.policy.evaluate_command(known, preferred.to_command())
            gain = float(ours.values[-1] - theirs.values[-1])
            violations = theirs.violations._asdict().items()
            guard = next(
                (name for name, violation in violations if np.ravel(violation)[-1] > 0), None
            )
            if kind == "mismatch" and abs(ours.scores[-1] - theirs.scores[-1]) < NEAR_TIE_TOLERANCE:
                kind = "near_tie" if logged != preferred else kind
        ball = situation and tuple(situation.ball)
        where = self.name, round(self.clock.seconds, 3), self.record, ball or None
        return Discrepancy(kind, *where, logged, preferred, gain, guard)


def get_choice(decision: Message | None) -> Choice:
    if decision and decision["action"] == "kick":
        kick, direction = str(decision["kick"]), float(decision["direction"])
        return Choice(kick, direction, decision.get("range"), decision.get("foot"))
    return Choice(f"hold ({decision['reason']})" if decision else "no decision")


def choices_agree(first: Choice, second: Choice) -> bool:
    if first.kick != second.kick or first.direction is None or second.direction is None:
        return first[:2] == second[:2]
    turn = math.remainder(first.direction - second.direction, math.tau)
    is_same_range = not (first.range and second.range) or math.isclose(
        first.range, second.range, rel_tol=SAME_RANGE_TOLERANCE
    )
    return abs(turn) <= SAME_DIRECTION_TOLERANCE and is_same_range


def is_close(first: object, second: object) -> bool:
    if isinstance(first, dict) and isinstance(second, dict):
        return first.keys() == second.keys() and all(is_close(first[k], second[k]) for k in first)
    if isinstance(first, list) and isinstance(second, list):
        return len(first) == len(second) and all(map(is_close, first, second))
    if isinstance(first, float) and isinstance(second, float):
        return abs(first - second) <= ROUNDING_TOLERANCE
    return first == second
