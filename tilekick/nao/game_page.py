"""Builds the match page of a lab game from the true state and the controller's log."""

from pathlib import Path

from bridge.enums import MessageType
from bridge.log.format import Log, list_log_files
from bridge.log.replay import read_steps
from offline_sim.analysis.history import ScoreChange
from offline_sim.match.state import DOWN, KICKING, WALKING
from offline_sim.visualization.viewer.recording import Recording, RobotPose, build_frame
from strategy.policy import Policy
from strategy.policy_io import compute_policy_id
from tilekick.nao.lab_game import GameResult

MIN_FRAME_INTERVAL_S = 0.09


def build_recording(result: GameResult, policy: Policy, log_directory: Path) -> Recording:
    teams = compute_policy_id(policy), "nobody"
    recording = Recording(profile=policy.profile, teams=teams, is_ground_truth=True)
    for path in list_log_files(log_directory):
        for step in read_steps(Log(path)):
            now, message, decision = step.record
            if not result.started_at <= now <= result.ended_at:
                continue
            seconds = result.convert_time(now)
            if message["type"] == MessageType.RESULT:
                recording.add_result(seconds, message)
            if decision and decision["action"] == "hold":
                recording.add_hold(seconds, decision["reason"])
            elif decision:
                recording.add_kick_decision(seconds, decision, step.situation, policy)
    recording.scores.append(ScoreChange(0.0, (0, 0), None))
    for goal in result.get_events("goal"):  # The first one ends the game.
        seconds, (ours, theirs) = round(result.convert_time(goal["at"]), 2), goal["goals"]
        recording.scores.append(ScoreChange(seconds, (ours, theirs), 0 if ours else 1))
    recording.advance_time(result.convert_time(result.ended_at))
    for state in result.get_events("state"):
        seconds = result.convert_time(state["at"])
        if not recording.frames or seconds > recording.frames[-1].seconds + MIN_FRAME_INTERVAL_S:
            is_lying = state["posture"].startswith("Lying")
            body_state = DOWN if is_lying else KICKING if state["foot_up"] else WALKING
            x, y, heading = state["pose"]
            robot = RobotPose(0, x, y, heading, body_state)
            recording.frames.append(build_frame(seconds, state["ball"], [robot], 0))
    return recording
