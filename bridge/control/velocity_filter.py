"""Filters `ball_velocity`, whose noise would move the point where the ball is kicked.

The filter estimates the sender's noise from successive samples. It passes a noiseless velocity
unchanged, follows a step that the noise cannot explain at once, and averages anything else.
"""

import math

from strategy.situation import Point

TIME_CONSTANT_S = 0.15
NOISE_WINDOW_SAMPLES = 30
NEGLIGIBLE_NOISE_M_S = 0.03
PRIOR_NOISE_M_S = 0.2  # Assumed at the start. Its variance halves with each sample.
SETTLING_SAMPLES = 8
SMALL_SAMPLE_MARGIN = 5  # Few samples may underestimate the noise, so it is scaled by 1 + this / n.
MIN_OUTLIER_M_S = 0.6  # A larger difference between samples is clipped, since it may be a kick.
STEP_SIGMAS = 5.0
SIGNIFICANT_SIGMAS = 4.5


class VelocityFilter:
    def __init__(self) -> None:
        self.mean: Point = (0.0, 0.0)
        self.mean_count = 0  # Samples since the last step or gap.
        self.last_sample: Point = (0.0, 0.0)
        self.noise_variance = 0.0  # Along one axis.
        self.noise_count = 0

    @property
    def is_settling(self) -> bool:
        """Whether the last sample corrected a first estimate, made before the noise was known."""
        return self.mean_count > 1 and self.noise_count <= SETTLING_SAMPLES and self.is_noisy

    @property
    def is_noisy(self) -> bool:
        return self.noise_variance >= NEGLIGIBLE_NOISE_M_S**2

    def reset_mean(self) -> None:
        self.mean_count = 0

    def filter_sample(self, velocity: Point, seconds: float, deceleration: float) -> Point:
        """Take a sample `seconds` after the previous one, and return the estimate."""
        sample, mean = complex(*velocity), complex(*self.mean)
        noise = math.sqrt(self.noise_variance + PRIOR_NOISE_M_S**2 * 0.5**self.noise_count)
        noise *= 1 + SMALL_SAMPLE_MARGIN / max(self.noise_count, SETTLING_SAMPLES)
        speed_loss = deceleration * seconds
        mean *= 1 - speed_loss / abs(mean) if abs(mean) > speed_loss else 0
        if self.mean_count:
            difference = max(math.dist(velocity, self.last_sample) - speed_loss, 0.0)
            difference = min(difference, max(4 * noise, MIN_OUTLIER_M_S))
            self.noise_count = min(self.noise_count + 1, NOISE_WINDOW_SAMPLES)
            self.noise_variance += (difference**2 / 4 - self.noise_variance) / self.noise_count
        is_step = abs(sample - mean) > STEP_SIGMAS * noise
        self.mean_count = 1 if is_step else self.mean_count + 1
        if not self.is_noisy:
            self.mean = self.last_sample = velocity
            return velocity
        gain = max(1 / self.mean_count, -math.expm1(-seconds / TIME_CONSTANT_S))
        mean += (sample - mean) * gain
        self.mean, self.last_sample = (mean.real, mean.imag), velocity
        mean_noise = noise * math.sqrt(max(1 / self.mean_count, gain / (2 - gain)))
        is_first = self.noise_count < SETTLING_SAMPLES
        is_significant = is_first or abs(mean) > SIGNIFICANT_SIGMAS * mean_noise
        return self.mean if is_significant else (0.0, 0.0)
