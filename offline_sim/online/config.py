"""The hyperparameters of online learning. None depends on the length of the run."""

from typing import NamedTuple


class OnlineConfig(NamedTuple):
    # With this probability, uniform noise of this width is added to the values before choosing.
    exploration: float = 0.5
    exploration_noise: float = 0.08

    # HAQL. Both terms are divided by 1 + transitions / `heuristic_transitions`.
    heuristic_bonus: float = 0.15  # Added to the score of the heuristic's choice.
    imitation_scale: float = 0.02  # Multiplies the imitation model's logits.
    heuristic_transitions: int = 5000

    # Multiplies the prior's variance after the starting weights have been dropped.
    cold_variance_scale: float = 4.0
