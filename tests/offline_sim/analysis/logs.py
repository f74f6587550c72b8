"""Writes the logs that the tests of analysis and of the viewer read."""

from dataclasses import replace
from functools import cache

from bridge.log.format import Log, list_log_files
from strategy.policy import Policy
from strategy.profile_io import load_profile
from tests.bridge.recording import create_logging_harness
from tests.bridge.support import SCENARIO, SURE, TIMEOUT_S, load_spl_policy

# In order, the holds of `write_incident_log`.
INCIDENT_HOLDS = [
    "stale", "not_playing", "no_ball", "stopped", "not_in_possession", "lost", "shutdown",
]  # fmt: skip


@cache
def create_adjustable_policy():
    """The weights of `spl`, with the adjustable and mirrored kicks of `hsl_small`."""
    spl = load_spl_policy()
    config = replace(spl.config, profile=load_profile("hsl_small"), target_aims=True)
    return Policy(config, spl.weights)


def close_log(harness, directory):
    """Return the path of the last file."""
    harness.log.close(TIMEOUT_S)
    return list_log_files(directory)[-1]


def write_incident_log(directory):
    """Log holds from a timer, `game`, the button, bad inputs and shutdown, and two goals.

    Localization stops from 1 s to 11 s. The ball is also lost near their goal and found on the
    centre mark while the score stands, which must not count as a goal.
    """
    harness = create_logging_harness(directory)
    score = [2, 0]

    def stream_frames(seconds, pose_confidence=1.0, **changes):
        for _ in range(round(30 * seconds)):
            harness.send("game", playing=True, score=score)
            harness.send("vision", **SURE | {"pose_confidence": pose_confidence})
            harness.localize(**changes)

    stream_frames(1)
    for _ in range(100):
        harness.now += 0.1
        harness.send("hello", peer=b"actuation", role="actuation")
        harness.send_local("tick")
    stream_frames(1)
    harness.send("game", playing=False)  # A hold that lasts no time at all.
    stream_frames(1, pose=[4.0, 0, 0], ball=[4.2, 0])
    stream_frames(1, pose=[4.0, 0, 0], ball=None)
    stream_frames(1, pose=[-0.2, 0, 0], ball=[0, 0])
    harness.send_local("button", playing=False)
    stream_frames(1)
    harness.send_local("button", playing=True)
    stream_frames(1, ball_velocity=[1.0, -0.5])
    score[0] += 1
    stream_frames(1, pose=[-3, 0, 0])
    score[1] += 1
    stream_frames(1, pose_confidence=0.01)
    harness.send("decide", **SCENARIO | {"ball": None})
    stream_frames(1)
    harness.send_local("shutdown")
    return close_log(harness, directory)


def list_logged_holds(directory):
    """Return the reason of each run of streamed holds, read straight from the records."""
    reasons, previous = [], None
    for path in list_log_files(directory):
        for _, message, decision in Log(path).records:
            if decision and message["type"] != "decide":
                reason = decision.get("reason")
                reasons += [reason] if reason not in (None, previous) else []
                previous = reason
    return reasons
