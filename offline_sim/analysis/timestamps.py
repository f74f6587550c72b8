"""Times on a recording's clock, as the viewer shows them and `explain --at` reads them."""

import math

RESOLUTION_S = 0.01


def parse_time(text: str) -> float:
    """Return the seconds in 95.5, 1:35.5 or 1:01:35.5; raise ValueError for anything else."""
    *leading, seconds = text.split(":")
    hours, minutes = [0] * (2 - len(leading)) + [int(part) for part in leading]
    total = 3600 * hours + 60 * minutes + float(seconds)
    if "-" in text or not math.isfinite(total):
        raise ValueError(f"{text!r} is not a time")
    return total


def format_time(seconds: float) -> str:
    """Return minutes and seconds, such as 1:35.5, with hundredths only if they are not zero."""
    minutes, hundredths = divmod(round(100 * seconds), 6000)
    return f"{minutes}:{hundredths / 100:05.2f}".removesuffix("0")
