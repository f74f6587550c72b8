"""The gait of NAOqi's walk: the `[gait]` table of a profile."""

import math
from dataclasses import dataclass

from strategy.support.config import bounded_field

# From the locomotion page of the NAOqi 2.8 manual.
MIN_STEP_PERIOD_S, MAX_STEP_PERIOD_S = 0.42, 0.6
DOUBLE_SUPPORT_S = 0.6  # At the start and at the end of a walk.
FOOT_SEPARATION_M = 0.1
MAX_BACKWARD_STEP_M = 0.04


@dataclass(frozen=True)
class Gait:
    """NAOqi's default gait can fall on carpet, so these defaults step slower and lift higher."""

    forward_step_m: float = bounded_field(
        0.01, 0.08, 0.04, doc="The longest step; over 0.06 needs a hard floor."
    )
    side_step_m: float = bounded_field(0.01, 0.06, 0.04, doc="The longest step sideways.")
    turn_step_deg: float = bounded_field(5, 30, 18.0, doc="The largest turn in one step.")
    step_frequency: float = bounded_field(0, 1, 0.4, doc="0 is a step in 0.6 s, and 1 in 0.42 s.")
    step_height_m: float = bounded_field(0.005, 0.035, 0.025, doc="How high a foot is lifted.")

    @property
    def step_period_s(self) -> float:
        return MAX_STEP_PERIOD_S - self.step_frequency * (MAX_STEP_PERIOD_S - MIN_STEP_PERIOD_S)

    def build_move_config(self) -> list[list[str | float]]:
        """Return the `moveConfig` argument of `ALMotion.moveTo`."""
        return [
            ["MaxStepX", self.forward_step_m],
            ["MaxStepY", FOOT_SEPARATION_M + self.side_step_m],
            ["MaxStepTheta", math.radians(self.turn_step_deg)],
            ["MaxStepFrequency", self.step_frequency],
            ["StepHeight", self.step_height_m],
        ]

    def estimate_walk_seconds(self, x: float, y: float, turn: float) -> float:
        """Return the duration of a `moveTo`. Only every other step moves sideways or turns."""
        step_x = self.forward_step_m if x > 0 else min(self.forward_step_m, MAX_BACKWARD_STEP_M)
        step_count = max(
            abs(x) / step_x,
            2 * abs(y) / self.side_step_m,
            2 * abs(turn) / math.radians(self.turn_step_deg),
            1,
        )
        return math.ceil(step_count) * self.step_period_s + 2 * DOUBLE_SUPPORT_S
