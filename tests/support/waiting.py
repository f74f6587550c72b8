"""The one polling helper of the tests."""

import time

TIMEOUT_S = 240  # Generous, since a loaded CI machine can be slow to start a process.


def wait_until(condition, description="the condition", timeout_s=TIMEOUT_S):
    """Poll `condition` until it returns a true value, and return that value."""
    deadline = time.monotonic() + timeout_s
    while not (result := condition()):
        assert time.monotonic() < deadline, f"timed out after {timeout_s} s: {description}"
        time.sleep(0.01)
    return result
