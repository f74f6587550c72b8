"""Domain randomization: each training match has its own mechanisms, and its own kicks and walk.

Neither team is told the sampled values. `amount` scales every deviation from the nominal world.
"""

from collections.abc import Mapping

import numpy as np

from offline_sim.match.mechanisms import TEAM_MECHANISMS, WORLD_MECHANISMS, Mechanism

SWITCH_PROBABILITY = 0.35
SHARED_STYLE_PROBABILITY = 0.5  # That both teams have the same mechanisms, as in one simulator.


def randomize_parameters(matches: np.ndarray, amount: float, rng: np.random.Generator) -> None:
    world, teams = matches["world"], matches["teams"]
    randomize_profile_values(world, amount, rng)
    samples = rng.random((*world.shape, len(WORLD_MECHANISMS)))
    randomize_mechanisms(world, WORLD_MECHANISMS, amount, samples)
    samples = rng.random((*teams.shape, len(TEAM_MECHANISMS)))
    is_shared = rng.random(len(matches)) < SHARED_STYLE_PROBABILITY
    samples[is_shared, 1] = samples[is_shared, 0]
    randomize_mechanisms(teams, TEAM_MECHANISMS, amount, samples)


def randomize_mechanisms(
    records: np.ndarray, table: Mapping[str, Mechanism], amount: float, samples: np.ndarray
) -> None:
    """Vary records that hold nominal values. `samples` is uniform, as [..., mechanism]."""
    for index, (name, mechanism) in enumerate(table.items()):
        nominal, low, high = mechanism[:3]
        if mechanism.is_switch:
            value = np.where(samples[..., index] < SWITCH_PROBABILITY * amount, high, low)
        else:  # The nominal value is the median.
            value = np.interp(samples[..., index], (0, 0.5, 1), (low, nominal, high))
            value = np.clip(
                nominal + amount * (value - nominal), min(low, low / 2), mechanism.limit
            )
        set_mechanism(records, name, mechanism, value)


def set_mechanism(
    records: np.ndarray, name: str, mechanism: Mechanism, value: np.ndarray | float
) -> None:
    """Change records that hold the nominal value to `value`, which is in the table's units."""
    records[name] = records[name] * (value / mechanism.nominal) if mechanism.nominal else value


def randomize_profile_values(world: np.ndarray, amount: float, rng: np.random.Generator) -> None:
    """Vary what the profile states, since no measurement of it holds on every carpet."""
    kicks = world["kicks"]

    def sample_factors(limit: float, shape: tuple[int, ...] = world.shape) -> np.ndarray:
        """Return log-uniform factors from `1 / limit` to `limit`."""
        return limit ** rng.uniform(-amount, amount, shape)

    range_scale = sample_factors(1.2)[:, None] * sample_factors(1.1, kicks.shape)
    spread_scale = sample_factors(1.4)[:, None]
    for suffix in ("", "_span"):
        kicks[f"range{suffix}"] *= range_scale
        kicks[f"range_sd{suffix}"] *= range_scale * spread_scale
    kicks["angle_sd"] *= spread_scale
    kicks["unit"] *= np.exp(1j * rng.normal(0, 0.025 * amount, kicks.shape))
    kicks["steps"] = np.rint(kicks["steps"] * sample_factors(1.4)[:, None])
    world["deceleration"] *= sample_factors(1.3)

    speed_scale = sample_factors(1.15)
    for name in ("forward_stride", "sideways_stride", "backward_stride"):
        world[name] *= speed_scale
    world["turn_per_step"] *= speed_scale
    world["orbit_per_step"] *= speed_scale
    world["falls_per_m"] *= sample_factors(2)

    noise_scale = sample_factors(2)
    for name in ("position_sd", "heading_sd", "sight_sd", "missed_per_m"):
        world[name] *= noise_scale
