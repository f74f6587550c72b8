"""Measures strategies in one or more worlds: against opponents, in a league, or in a comparison."""

import dataclasses
import itertools
from collections.abc import Iterable, Sequence
from concurrent.futures import Executor
from numbers import Integral
from typing import NamedTuple

import numpy as np

from offline_sim.agents.loading import (
    Strategy,
    fetch_profile_name,
    get_builtin_profile,
    get_strategy_name,
    is_endpoint,
    load_agent,
    resolve_strategy,
)
from offline_sim.agents.opponent_policy import OpponentPolicy
from offline_sim.evaluation.match_runner import MatchBatch, play_batches
from offline_sim.evaluation.robosoc2d_world import Robosoc2dWorld
from offline_sim.evaluation.statistics import (
    TEN_MINUTES_S,
    Score,
    compute_mean_interval,
    compute_score,
    get_ranking_key,
)
from offline_sim.evaluation.worlds import NOMINAL_WORLD, World
from offline_sim.held_out.registry import HELD_OUT_WORLDS
from offline_sim.match.setup import generate_match_seeds
from offline_sim.parallel.jobs import ProgressCallback
from strategy.policy import Policy
from strategy.profile import Kick, Noise, Profile, get_bounds, scale_value
from strategy.profile_io import load_profile
from strategy.support.errors import UserError, format_suggestion

MAX_MATCHES = 1_000_000
MIN_COMPARISON_MATCHES = 10  # Fewer can all have one result by chance, and so zero variance.
DEFAULT_HELD_OUT_DIVISOR = 4  # By default a held-out world plays a quarter of the matches.
WORLD_GROUPS: dict[str, Sequence[World]] = {
    **{world.name: [world] for world in (NOMINAL_WORLD, *HELD_OUT_WORLDS)},
    "held-out": HELD_OUT_WORLDS,
    Robosoc2dWorld.name: [Robosoc2dWorld()],
}

type Pairing = tuple[Strategy, Strategy]


class Comparison(NamedTuple):
    """How much better one strategy's goal difference is than another's, per ten minutes."""

    strategy: str
    other: str
    gain: float
    gain_interval: tuple[float, float]
    real: bool  # Statistically significant: the interval excludes 0.


class WorldResult(NamedTuple):
    name: str
    description: str
    scores: list[Score]  # One per pairing.
    comparison: Comparison | None = None


def plan_worlds(names: Iterable[str] | None, matches: int) -> dict[World, int]:
    """Return the number of matches per pairing in each named world, or in the default ones."""
    validate_match_count(matches)
    if names is None:
        reduced = max(matches // DEFAULT_HELD_OUT_DIVISOR, min(matches, MIN_COMPARISON_MATCHES))
        return {NOMINAL_WORLD: matches} | dict.fromkeys(HELD_OUT_WORLDS, reduced)
    match_counts: dict[World, int] = {}
    for name in names:
        if not isinstance(name, str) or name not in WORLD_GROUPS:
            suggestion = format_suggestion(str(name), WORLD_GROUPS)
            raise UserError(f"there is no world {name!s:.40}; {suggestion}")
        match_counts |= dict.fromkeys(WORLD_GROUPS[name], matches)
    if not match_counts:
        raise UserError("an evaluation needs at least one world")
    return match_counts


def evaluate_pairings(
    profile: Profile,
    pairings: Sequence[Pairing],
    match_counts: dict[World, int],
    seed: int,
    executor: Executor,
    *,
    harsh: bool = False,
    compare: bool = False,
    on_progress: ProgressCallback | None = None,
) -> list[WorldResult]:
    """Play every pairing in every world on the same seeds, and return a result per world.

    With `compare`, the two halves of `pairings` are two strategies against the same opponents.
    """
    if compare and min(match_counts.values()) < MIN_COMPARISON_MATCHES:
        raise UserError(f"a comparison takes at least {MIN_COMPARISON_MATCHES} matches")
    seeds = generate_evaluation_seeds(seed, max(match_counts.values()))
    played_profile = build_harsh_profile(profile) if harsh else profile
    # Keyed by identity, since a user's callable need not be hashable.
    homes, aways = ({id(item): item for item in side} for side in zip(*pairings, strict=True))
    home_agents = {key: load_agent(strategy, profile) for key, strategy in homes.items()}
    away_agents = {
        key: load_agent(strategy, profile, is_away=True) for key, strategy in aways.items()
    }
    batches = [
        MatchBatch(
            played_profile, home_agents[id(home)], away_agents[id(away)], seeds[:count], world
        )
        for world, count in match_counts.items()
        for home, away in pairings
    ]
    goals_by_world = itertools.batched(
        play_batches(batches, executor, on_progress), len(pairings), strict=True
    )
    seconds, results = profile.rules.match_seconds, []
    for world, goals in zip(match_counts, goals_by_world, strict=True):
        scores = [
            compute_score(get_strategy_name(home), get_strategy_name(away), pairing_goals, seconds)
            for (home, away), pairing_goals in zip(pairings, goals, strict=True)
        ]
        comparison = compute_comparison(scores, np.array(goals), seconds) if compare else None
        results.append(WorldResult(world.name, world.description, scores, comparison))
    return results


def compute_comparison(scores: list[Score], goals: np.ndarray, match_seconds: float) -> Comparison:
    """`goals` is [pairing, match, team]. Matches on one seed are correlated, and are one sample."""
    first, second = (goals @ [1, -1]).reshape(2, len(scores) // 2, -1).mean(axis=1)
    gain, (low, high) = compute_mean_interval((first - second) * (TEN_MINUTES_S / match_seconds))
    names = scores[0].strategy, scores[-1].strategy
    return Comparison(*names, gain, (low, high), real=low > 0 or high < 0)


def rank_worlds(results: Sequence[WorldResult], index: int) -> list[tuple[str, Score]]:
    """Return each world's name and its score for the pairing at `index`, worst ratio first."""
    scores = [(result.name, result.scores[index]) for result in results]
    return sorted(scores, key=lambda item: get_ranking_key(item[1]))


def validate_match_count(matches: int) -> None:
    if not isinstance(matches, Integral) or not 2 <= matches <= MAX_MATCHES:
        raise UserError(f"an evaluation takes 2 to {MAX_MATCHES:,} matches, not {matches!r:.40}")


def generate_evaluation_seeds(seed: int, matches: int) -> np.ndarray:
    validate_match_count(matches)
    if not isinstance(seed, Integral) or seed < 0:
        raise UserError(f"a seed is a whole number from 0 up, not {seed!r:.40}")
    return generate_match_seeds(seed, "evaluate", 0, matches)


def select_default_profile(strategies: Sequence[Strategy]) -> Profile:
    """Return the first policy's profile, or else the first controller's, or else `spl`."""
    resolved = [resolve_strategy(strategy) for strategy in strategies]
    for original, strategy in zip(strategies, resolved, strict=True):
        if isinstance(original, OpponentPolicy):
            return original.profile
        if isinstance(strategy, Policy):
            return strategy.profile
    for strategy in resolved:
        if is_endpoint(strategy) and (name := fetch_profile_name(str(strategy))):
            error_message = f"{strategy} plays by the profile {name:.40}; give it with --profile"
            return get_builtin_profile(name, error_message)
    return load_profile()


def build_harsh_profile(profile: Profile) -> Profile:
    """Return the profile with kicks 20 % shorter, spreads 50 % wider and noise doubled."""
    kicks = {name: build_harsh_kick(kick) for name, kick in profile.kicks.items()}
    noise = Noise(*(2 * value for value in dataclasses.astuple(profile.noise)))
    return dataclasses.replace(profile, kicks=kicks, noise=noise)


def build_harsh_kick(kick: Kick) -> Kick:
    range_m = scale_value(kick.range_m, 0.8)
    # A profile allows no deviation above the range, at either end.
    deviations = get_bounds(scale_value(kick.range_sd_m, 1.5))
    low, high = map(min, deviations, get_bounds(range_m), strict=True)
    return dataclasses.replace(
        kick,
        range_m=range_m,
        range_sd_m=(low, high) if low != high else low,
        direction_sd_deg=1.5 * kick.direction_sd_deg,
    )
