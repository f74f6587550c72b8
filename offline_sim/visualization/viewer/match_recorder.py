"""Builds a recording from a simulated match: the true state, and the controller's decisions."""

import time
from typing import Any

import numpy as np

from bridge.control.planner import KickPlanner
from bridge.log.snapshot import decode_event
from bridge.messages import Localization, Message
from offline_sim.analysis.holds import AWAITING_DECISION, NO_STRIKER
from offline_sim.match.live import Match
from offline_sim.streaming.runner import Summary
from offline_sim.streaming.team import StreamedTeam
from offline_sim.visualization.viewer.recording import Recording, RobotPose, build_frame
from strategy.policy import Policy
from strategy.policy_io import compute_policy_id
from strategy.situation import Situation


class MatchRecorder:
    """Pass `callbacks` to `play_over_bridge` as keyword arguments, and its summary to `finish`.

    Over a slow or lossy network, the controller decides on other inputs than the team's latest.
    A second planner therefore fuses exactly the messages that reach the controller.
    """

    def __init__(self, policy: Policy, opponent_name: str, is_realtime: bool = False) -> None:
        self.policy, self.is_realtime = policy, is_realtime
        teams = compute_policy_id(policy), opponent_name
        self.recording = Recording(profile=policy.profile, teams=teams, is_ground_truth=True)
        self._planner = KickPlanner(policy, boot=0)
        # By plan id: the first decision, the situation that it was made in, and that one's time.
        self._plan_origins: dict[int, tuple[Message, Situation | None, float]] = {}

    @property
    def callbacks(self) -> dict[str, Any]:
        return {"watch": self.record_step, "on_delivery": self.record_delivery}

    def record_delivery(self, message: Message, _seconds: float, decisions: list[Message]) -> None:
        # The controller ages its inputs by the wall clock, on which a fast match takes no time.
        event, now = decode_event(message), time.monotonic() if self.is_realtime else 0.0
        if not isinstance(event, Localization):
            self._planner.handlers[type(event)](event, now)
            return
        situation = self._planner.update_situation(event, now).situation
        for decision in decisions:
            if "id" in decision:
                self._plan_origins.setdefault(decision["id"], (decision, situation, event.t))

    def record_step(self, match: Match, team: StreamedTeam) -> None:
        recording, seconds = self.recording, match.seconds
        self._match, recording.profile = match, match.profile
        if team.gate.results:
            recording.add_result(seconds, team.gate.results[-1])
        if team.command:
            decision, situation, observed_at = self._plan_origins[team.command["id"]]
            recording.add_kick_decision(seconds, decision, situation, self.policy, observed_at)
        elif team.striker is None:
            recording.add_hold(seconds, NO_STRIKER)
        else:
            hold = team.gate.decision or {}
            recording.add_hold(seconds, hold.get("reason", AWAITING_DECISION), hold.get("preview"))
        self._record_state(team.striker)

    def build_recording(self, summary: Summary) -> Recording:
        recording = self.recording
        self._record_state(recording.frames[-1].controlled_index)  # A goal may end the match.
        if summary.policy != recording.teams[0]:  # The controller runs a policy that we lack.
            recording.teams = summary.policy, recording.teams[1]
            for plan in recording.plans:
                plan.policy = None
        return recording

    def _record_state(self, controlled_index: int | None) -> None:
        match = self._match
        bodies = match.state["bodies"][: 2 * match.profile.team.players]
        positions, ball = bodies["position"], complex(match.state["ball"])
        headings = np.angle(bodies["facing"])
        columns = bodies["team"], positions.real, positions.imag, headings, bodies["state"]
        robots = map(RobotPose, *(column.tolist() for column in columns), strict=True)
        frame = build_frame(match.seconds, (ball.real, ball.imag), robots, controlled_index)
        self.recording.frames.append(frame)
        self.recording.add_score(match.seconds, match.goals)
        shoot_out, scores = match.state["shoot_out"], self.recording.shoot_out_scores
        if shoot_out["is_active"] or match.shoot_out:
            ours, theirs = shoot_out["goals"].tolist()
            if not scores or scores[-1][1] != (ours, theirs):
                scores.append((frame.seconds, (ours, theirs)))
