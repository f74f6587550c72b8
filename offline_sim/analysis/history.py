"""What a controller did over time: its plans, its holds and the score."""

import math
from bisect import bisect_right
from collections.abc import Sequence
from dataclasses import dataclass, field
from operator import attrgetter
from typing import NamedTuple

from bridge.messages import Message
from offline_sim.analysis.explanation import ANGLE_TOLERANCE
from offline_sim.analysis.timestamps import RESOLUTION_S
from strategy.policy import Policy
from strategy.situation import Situation

KICK_STATE = "kick"
MIN_PREVIEW_SHIFT_M = 0.1
RESULT_LOOKBACK_PLANS = 32  # A result may name a plan that later ones have already replaced.


@dataclass(slots=True)
class Plan:
    start: float
    end: float  # When the next plan or hold began, or the plan was last sent.
    decision: Message  # As it was first sent.
    situation: Situation | None  # The one that it was chosen in, if known.
    policy: Policy | None  # None if the controller's policy is not available.
    observed_at: float  # The time of `situation`, which a slow network puts before `start`.
    preview: Message | None = None  # The kick that was announced just before it.
    outcome: str | None = None  # From Actuation's result.
    result_time: float | None = None


class Interval(NamedTuple):
    """One plan or one hold. It lasts until the next interval starts."""

    start: float
    state: str  # KICK_STATE, or the reason to hold.
    plan_index: int | None


class Preview(NamedTuple):
    """The kick that a hold announces. It lasts until the next preview, or the hold's end."""

    start: float
    decision: Message


class ScoreChange(NamedTuple):
    seconds: float
    score: tuple[int, int]  # Ours, theirs.
    scoring_team: int | None  # None for the first known score, a correction or a new match.


@dataclass
class History:
    """Add events in order of time. No two intervals start together, so each has its own time."""

    intervals: list[Interval] = field(default_factory=list)
    plans: list[Plan] = field(default_factory=list)
    previews: list[Preview] = field(default_factory=list)
    scores: list[ScoreChange] = field(default_factory=list)
    end: float = 0.0

    def advance_time(self, seconds: float) -> None:
        self.end = max(self.end, round(seconds, 2))

    def add_hold(self, seconds: float, reason: str, preview: Message | None = None) -> None:
        self._enter_state(seconds, reason, None)
        previous = self.find_preview(self.end)
        if preview and (previous is None or has_preview_changed(previous, preview)):
            self.previews.append(Preview(self.end, preview))

    def add_kick_decision(
        self,
        seconds: float,
        decision: Message,
        situation: Situation | None,
        policy: Policy | None,
        observed_at: float | None = None,
    ) -> None:
        """Begin a plan, or extend the last one if `decision` has its id."""
        is_new = not self.plans or self.plans[-1].decision["id"] != decision["id"]
        preview = self.find_preview(self.end) if is_new else None
        self._enter_state(seconds, KICK_STATE, len(self.plans) - (not is_new))
        if is_new:
            start = self.intervals[-1].start
            observed_at = start if observed_at is None else observed_at
            self.plans.append(Plan(start, start, decision, situation, policy, observed_at, preview))
        self.plans[-1].end = self.end

    def add_result(self, seconds: float, result: Message) -> None:
        self.advance_time(seconds)
        for plan in self.plans[-RESULT_LOOKBACK_PLANS:]:
            if plan.decision["id"] == result["id"] and plan.outcome is None:
                plan.outcome, plan.result_time = result["outcome"], self.end

    def add_score(self, seconds: float, score: Sequence[int]) -> None:
        """Note the score. It counts as a goal if it rose for one team and stood for the other."""
        self.advance_time(seconds)
        ours, theirs = score
        scoring_team = None
        if self.scores:
            previous_ours, previous_theirs = self.scores[-1].score
            if (ours, theirs) == (previous_ours, previous_theirs):
                return
            if ours > previous_ours and theirs == previous_theirs:
                scoring_team = 0
            elif theirs > previous_theirs and ours == previous_ours:
                scoring_team = 1
        self.scores.append(ScoreChange(self.end, (ours, theirs), scoring_team))

    def find_interval(self, seconds: float) -> tuple[Interval, float] | None:
        """Return the interval that contains `seconds` and its end, or None before the first."""
        index = bisect_right(self.intervals, seconds + 1e-6, key=attrgetter("start"))
        if index == 0:
            return None
        is_last = index == len(self.intervals)
        return self.intervals[index - 1], self.end if is_last else self.intervals[index].start

    def find_preview(self, seconds: float) -> Message | None:
        """Return the kick that the hold at `seconds` announces, if any."""
        index = bisect_right(self.previews, seconds + 1e-6, key=attrgetter("start"))
        found = self.find_interval(seconds) if index else None
        if found and self.previews[index - 1].start >= found[0].start:
            return self.previews[index - 1].decision
        return None

    def _enter_state(self, seconds: float, state: str, plan_index: int | None) -> None:
        self.advance_time(seconds)
        start = round(seconds, 2)
        if self.intervals:
            previous = self.intervals[-1]
            if (previous.state, previous.plan_index) == (state, plan_index):
                return
            start = round(max(start, previous.start + RESOLUTION_S), 2)
            if previous.plan_index is not None:
                self.plans[previous.plan_index].end = start
        self.advance_time(start)
        self.intervals.append(Interval(start, state, plan_index))


def has_preview_changed(previous: Message, current: Message) -> bool:
    return (
        math.dist(previous["target"], current["target"]) > MIN_PREVIEW_SHIFT_M
        or any(previous[key] != current[key] for key in ("kick", "foot", "range", "intent"))
        or abs(previous["direction"] - current["direction"]) > ANGLE_TOLERANCE
    )
