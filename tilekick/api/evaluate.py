"""`tilekick evaluate` as a function."""

import itertools
import os
from collections.abc import Iterable
from contextlib import nullcontext
from typing import Any, NamedTuple

from offline_sim.agents.loading import Strategy
from offline_sim.agents.registry import OPPONENTS
from offline_sim.evaluation.evaluator import (
    Comparison,
    WorldResult,
    evaluate_pairings,
    plan_worlds,
    select_default_profile,
)
from offline_sim.evaluation.statistics import Score
from offline_sim.parallel.executors import open_executor
from strategy.profile import Profile
from strategy.profile_io import load_profile
from strategy.support.errors import UserError
from tilekick.console import show_progress_bar


class Evaluation(NamedTuple):
    """`scores` and `comparison` are those of the first world, by default the nominal one."""

    profile: Profile  # Before `harsh`.
    scores: list[Score]  # One per pairing.
    comparison: Comparison | None
    worlds: list[WorldResult]


def evaluate(
    strategy: Strategy = "spl",
    against: Strategy | Iterable[Strategy] = OPPONENTS,
    *,
    matches: int = 400,
    seed: int = 0,
    profile: str | os.PathLike[str] | Profile | None = None,
    worlds: str | Iterable[str] | None = None,
    harsh: bool = False,
    league: bool = False,
    compare: Strategy | None = None,
    cores: int | None = None,
    scheduler: str | None = None,
    show_progress: bool = False,
) -> Evaluation:
    """Play `matches` against each opponent, and return the goals with 95 % confidence intervals.

    A strategy is an opponent's name; a policy, loaded or by name or path; the endpoint of anything
    that answers `decide`; or a function, itself or as "module:function". A function gets the keys
    of a `decide` message as a dict, and returns a dict with `kick` and `heading` or `direction`,
    or None to hold. Of the two the heading wins, as on a robot. It may add `range` for an
    adjustable kick, and `foot` for a mirrored one. A function plays one match at a time, so it may
    keep state.

    `worlds` takes the names that `--world` does. By default the nominal world plays `matches`, and
    each held-out world a quarter as many. The other keywords are the command's options.

    >>> [score] = evaluate("spl", "shoot", matches=20, worlds="nominal").scores
    >>> score.goals_for > score.goals_against
    True
    """
    if league and compare is not None:
        raise UserError("ask for a league or a comparison, not both")
    opponents = remove_duplicates(convert_to_list(against))
    if not opponents:
        raise UserError("an evaluation needs at least one opponent")
    match_counts = plan_worlds(None if worlds is None else convert_to_list(worlds), matches)
    candidates = [strategy] if compare is None else [strategy, compare]
    if profile is None:
        profile = select_default_profile(candidates + opponents)
    elif not isinstance(profile, Profile):
        profile = load_profile(profile)
    pairings = list(itertools.product(candidates, opponents))
    if league:
        participants = remove_duplicates(candidates + opponents)
        pairings = list(itertools.combinations(participants, 2)) or pairings

    total_matches = len(pairings) * sum(match_counts.values())
    progress_bar = show_progress_bar("Playing", total_matches) if show_progress else nullcontext()
    with open_executor(cores, scheduler) as executor, progress_bar as on_progress:
        results = evaluate_pairings(
            profile,
            pairings,
            match_counts,
            seed,
            executor,
            harsh=harsh,
            compare=compare is not None,
            on_progress=on_progress,
        )
    return Evaluation(profile, results[0].scores, results[0].comparison, results)


def convert_to_list(value: object) -> list[Any]:
    return list(value) if isinstance(value, Iterable) and not isinstance(value, str) else [value]


def remove_duplicates(strategies: Iterable[Strategy]) -> list[Strategy]:
    """A user's callable need not be hashable."""
    unique = {item if isinstance(item, str) else id(item): item for item in strategies}
    return list(unique.values())
