"""A learning method's hyperparameters. The defaults are the thesis's last and longest run."""

from dataclasses import dataclass, field

import numpy as np

from offline_sim.papers.thesis.online_learning import MATCH_SETTINGS, RewardConfig
from offline_sim.papers.thesis.tilings import COARSE, build_joint_tiling
from offline_sim.training.td_learning import TDConfig
from strategy.policy import PolicyConfig
from strategy.profile import Profile
from strategy.tiling import Tiling

GOALS_ONLY = RewardConfig()  # Equation 3.2.
POSSESSION_TIME = RewardConfig(per_second=1.0, ends_on_loss=True)  # Equation 3.3.
KEPT_BALL = RewardConfig(per_kept_ball=0.01, ends_on_loss=True)  # Equation 3.4.

# Each phase is (match count, ε). The thesis's own lengths are lost with its figures; its longest
# run played 154 of 577 matches greedily, and its listing has ε = 0.2.
type Phases = tuple[tuple[int, float], ...]
ALTERNATING_PHASES: Phases = ((22, 0.2), (8, 0.0))


@dataclass(frozen=True)
class Method:
    features: str = "polar13"
    tiling: Tiling = field(default_factory=lambda: build_joint_tiling(COARSE))
    rewards: RewardConfig = KEPT_BALL
    off_policy: bool = False
    trace_decay: float = 0.9  # λ
    learning_rate: float = 0.4  # α
    divides_rate: bool = True  # Among the active tiles. The thesis's listing applies it to each.
    demonstration_count: int = 13  # Matches in which the teacher selects the actions.
    initial_phases: Phases = ()
    repeated_phases: Phases = ALTERNATING_PHASES
    constrained: bool = False
    test_exploration: float = 0.0  # ε in the test matches.

    def build_policy_config(self, profile: Profile) -> PolicyConfig:
        return PolicyConfig(profile, self.features, (), self.tiling)

    def build_td_config(self) -> TDConfig:
        divisor = len(self.tiling.groups) * self.tiling.layers if self.divides_rate else 1
        return TDConfig(self.learning_rate / divisor, self.trace_decay, self.off_policy)

    def build_test_schedule(self, match_count: int) -> np.ndarray:
        schedule = np.zeros(match_count, MATCH_SETTINGS)
        schedule["exploration"] = self.test_exploration
        return schedule

    def build_training_schedule(self, match_count: int) -> np.ndarray:
        initial_phases = ((self.demonstration_count, 0.0), *self.initial_phases)
        initial, repeated = (
            [exploration for length, exploration in phases for _ in range(length)]
            for phases in (initial_phases, self.repeated_phases)
        )
        schedule = np.zeros(match_count, MATCH_SETTINGS)
        schedule["exploration"] = np.append(initial, np.resize(repeated, match_count))[:match_count]
        schedule["demonstration"][: self.demonstration_count] = True
        schedule["learning"] = True
        return schedule
