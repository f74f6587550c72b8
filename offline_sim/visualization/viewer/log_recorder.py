"""Builds a recording from a controller's logs, which hold only what the robot believed."""

from collections.abc import Callable, Sequence
from pathlib import Path

from bridge.enums import HoldReason, MessageType
from offline_sim.analysis.log_history import LogHistoryReader
from offline_sim.analysis.log_timeline import TimelineEntry, open_logs
from offline_sim.visualization.viewer.recording import Frame, Recording, RobotPose, build_frame
from strategy.policy_io import compute_policy_id
from strategy.support.errors import UserError

MIN_FRAME_INTERVAL_S = 0.09  # About ten frames a second, and one more at each new plan or hold.
MAX_HOURS = 4
MAX_FRAME_COUNT = MAX_HOURS * 3600 * 10


def record_logs(
    paths: Sequence[Path], on_progress: Callable[[int], object] | None = None
) -> Recording:
    """`on_progress` is called with the number of bytes read."""
    recording = reader = None
    byte_offset = interval_count = periodic_frame_count = 0
    for log in open_logs(paths):
        recording = recording or Recording(
            profile=log.policy.profile,
            teams=(compute_policy_id(log.policy), "opponents"),
            is_ground_truth=False,
        )
        reader, frames = reader or LogHistoryReader(recording), recording.frames
        for entry in reader.read_file(log):
            if entry.message["type"] != MessageType.LOCALIZATION:
                continue
            is_due = not frames or entry.seconds - frames[-1].seconds > MIN_FRAME_INTERVAL_S
            if is_due or len(recording.intervals) > interval_count:
                frames.append(build_belief_frame(entry, recording.end))
                interval_count = len(recording.intervals)
                periodic_frame_count += is_due
                if periodic_frame_count > MAX_FRAME_COUNT:
                    raise UserError(f"a page holds at most {MAX_HOURS} hours; give fewer log files")
                if on_progress:
                    on_progress(byte_offset + log.bytes_read)
        byte_offset += log.size
    if not (recording and recording.intervals):
        raise UserError("the log holds no streamed decision, so there is nothing to draw")
    return recording


def build_belief_frame(entry: TimelineEntry, seconds: float) -> Frame:
    belief = entry.situation._asdict() if entry.situation else entry.message
    x, y, heading = belief["pose"]
    robots = [RobotPose(0, x, y, heading)]
    for team, key in enumerate(("teammates", "opponents")):
        robots += [RobotPose(team, x, y) for x, y in belief.get(key) or ()]
    has_ball = not entry.decision or entry.decision.get("reason") != HoldReason.NO_BALL
    return build_frame(seconds, belief.get("ball") if has_ball else None, robots, 0)
