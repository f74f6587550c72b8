"""One measured kick, and how it was commanded."""

from typing import NamedTuple


class KickSetting(NamedTuple):
    """The command to an adjustable or mirrored kick. None means that it is not known."""

    strength: float | None = None  # From 0 at the low end of `range_m` to 1 at the high end.
    steering: float | None = None  # Likewise for `direction_deg`.
    foot: str | None = None


class Landing(NamedTuple):
    kick: str
    position: complex  # Where the ball stopped, in metres from where it lay, in the robot frame.
    source: str  # Its file and row, for messages.
    logged: bool = False  # Observed by the robot, so nobody can correct it.
    range_error: float = 0.0  # The standard errors of a logged position, in metres and radians.
    direction_error: float = 0.0
    setting: KickSetting = KickSetting()
