"""Independent runs of an experiment: their seeds, and estimates with confidence intervals."""

from typing import NamedTuple

import numpy as np

from offline_sim.evaluation.statistics import compute_mean_and_margin


class Estimate(NamedTuple):
    """A mean over independent runs, and half the width of its 95 % confidence interval."""

    mean: float
    margin: float

    def __format__(self, format_spec: str) -> str:
        format_spec = (format_spec or "+.2f").replace(".", "z.")  # Never -0.00.
        return f"{self.mean:{format_spec}} ± {self.margin:{format_spec.removeprefix('+')}}"

    @property
    def is_significant(self) -> bool:
        return abs(self.mean) > self.margin

    def select_label(self, positive: str, negative: str, inconclusive: str) -> str:
        """Return a label by whether the interval lies above 0, lies below it, or contains it."""
        if not self.is_significant:
            return inconclusive
        return positive if self.mean > 0 else negative


def estimate_mean(samples: np.ndarray) -> Estimate:
    return Estimate(*compute_mean_and_margin(samples))


def derive_run_seed(seed: int, run_index: int) -> int:
    return int(np.random.SeedSequence([seed, run_index]).generate_state(1, np.uint64)[0])
