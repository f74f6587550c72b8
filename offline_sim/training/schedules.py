"""The hyperparameters that change during a training, as functions of the matches played."""

from typing import NamedTuple

from offline_sim.training.config import TrainingConfig
from offline_sim.training.td_learning import TDConfig


class Schedule(NamedTuple):
    config: TrainingConfig
    total_matches: int

    def get_warmup_remaining(self, matches_played: int) -> float:
        """Return 1 at the start, falling linearly to 0 after `heuristic_matches`."""
        span = self.config.heuristic_matches
        return 1 - matches_played / span if matches_played < span else 0.0

    def get_exploration(self, matches_played: int) -> float:
        return self.config.exploration * (1.0 - self.get_warmup_remaining(matches_played))

    def get_td_config(self, matches_played: int) -> TDConfig:
        config, fraction = self.config, matches_played / self.total_matches
        warmup = self.get_warmup_remaining(matches_played)
        active_tile_count = len(config.tiling.groups) * config.tiling.layers
        learning_rate = config.first_step ** (1 - fraction) * config.last_step**fraction
        learning_rate *= config.early_boost**warmup / active_tile_count
        trace_decay = warmup * config.early_trace_decay + (1 - warmup) * config.trace_decay
        return TDConfig(learning_rate, trace_decay, config.algorithm == "q")
