"""The process's own counters and timings, for `status`."""

import math
import os
from collections import deque
from pathlib import Path

from bridge.messages import Message

MAX_TIMED_DECISIONS = 1000
QUANTILES = {"median": 0.5, "p99": 0.99, "most": 1.0}  # By their keys in `decision_ms`.


class ProcessMetrics:
    def __init__(self, now: float) -> None:
        self.start_time = now
        self.decision_count = 0
        self.decision_seconds: deque[float] = deque(maxlen=MAX_TIMED_DECISIONS)

    def record_decision(self, decision: Message, seconds: float) -> None:
        self.decision_count += 1
        if decision["action"] == "kick":  # A hold evaluates nothing, and would bias the times.
            self.decision_seconds.append(seconds)

    def build_report(self, now: float, localization_time: float) -> Message:
        times = sorted(self.decision_seconds)
        milliseconds = {
            name: round(1000 * times[math.ceil(fraction * len(times)) - 1], 3)
            for name, fraction in QUANTILES.items()
            if times
        }
        input_age = now - localization_time
        return {
            "pid": os.getpid(),
            "uptime": round(now - self.start_time, 3),
            "decisions": self.decision_count,
            "decision_ms": milliseconds or None,
            "last_input": round(input_age, 3) if math.isfinite(input_age) else None,
            "memory_mb": get_resident_megabytes(),
        }


def get_resident_megabytes(process_id: int | str = "self") -> float | None:
    """Return None where the system has no /proc."""
    try:
        page_count = int(Path(f"/proc/{process_id}/statm").read_bytes().split()[1])
    except OSError:
        return None
    return round(page_count * os.sysconf("SC_PAGE_SIZE") / 1e6, 2)
