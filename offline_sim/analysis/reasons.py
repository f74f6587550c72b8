"""The few reasons, in physical quantities, why one action beat another."""

import math
from collections import defaultdict
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from offline_sim.analysis.attribution import COMPLEMENTS, TIME_PENALTY, compute_feature_shares
from strategy.action_evaluation import ActionEvaluation
from strategy.decision_geometry import MIN_SHOT_PROBABILITY
from strategy.policy import Policy

MAX_REASONS_FOR, MAX_REASONS_AGAINST = 3, 2
MIN_EXIT_PROBABILITY = 0.5  # A shot that leaves the field this often has no landing to speak of.
MIN_EFFECT = 0.0005  # Smaller effects print as 0.000.
MIN_RELATIVE_EFFECT = 0.1  # Of the largest effect.
MAX_DISTANCE_M = 50.0  # A greater distance is to the placeholder for an absent robot.
PERCENT, METRES, SIGNED_METRES = "{:.0%}", "{:z.1f} m", "{:+z.1f} m"
SECONDS, DEGREES = "{:.1f} s", "{:z.0f}°"

# Takes the evaluation, the action's index and the feature's value.
Conversion = Callable[[ActionEvaluation, int, float], float]


class Reason(NamedTuple):
    effect: float  # On the choice's score, less the other action's. Negative speaks against it.
    text: str


class Quantity(NamedTuple):
    """How to say a feature's difference. Features of one topic make one reason together."""

    topic: str
    sentence: str  # Its {} takes one of `comparatives`.
    comparatives: tuple[str, str]  # For a choice whose quantity is lower, and higher.
    number_format: str
    convert: Conversion = lambda evaluation, action, feature: feature


def get_seconds(evaluation: ActionEvaluation, action: int, _: float) -> float:
    return evaluation.seconds.item(action)


def get_range(evaluation: ActionEvaluation, action: int, _: float) -> float:
    return evaluation.actions.range.item(action)


def get_goal_probability(evaluation: ActionEvaluation, action: int, _: float) -> float:
    return evaluation.build_decision(action).goal_probability


def get_landing_x(evaluation: ActionEvaluation, action: int, _: float) -> float:
    return evaluation.prediction.landing.item(action).real - evaluation.context.ball.real


def get_landing_y(evaluation: ActionEvaluation, action: int, _: float) -> float:
    return abs(evaluation.prediction.landing.item(action).imag)


def compute_path_clearance(evaluation: ActionEvaluation, action: int, _: float) -> float:
    """Return the distance from the ball's path to the centre of the nearest opponent."""
    context, unit = evaluation.context, evaluation.prediction.unit.item(action)
    offsets = (np.array(context.opponents) - context.ball) * unit.conjugate()
    return np.abs(offsets - offsets.real.clip(0, evaluation.actions.range.item(action))).min()


def convert_radians(_evaluation: ActionEvaluation, _action: int, angle: float) -> float:
    return math.degrees(angle)


def convert_cosine(_evaluation: ActionEvaluation, _action: int, cosine: float) -> float:
    return math.degrees(math.acos(min(max(cosine, -1), 1)))


SHORTER_LONGER = "less far", "further"
LESS_MORE, NEARER_FURTHER = ("less", "more"), ("nearer to", "further from")
TIME = Quantity("time", "It takes {} time to line up and kick", LESS_MORE, SECONDS, get_seconds)
RANGE = Quantity("progress", "The ball rolls {}", SHORTER_LONGER, METRES, get_range)
QUANTITIES = {
    TIME_PENALTY: TIME,
    "delay": TIME,
    "margin": TIME,
    "scores": Quantity("goal", "It is {} likely to score", LESS_MORE, PERCENT),
    "goal": Quantity("goal", "It is {} likely to score", LESS_MORE, PERCENT),
    "open_goal": Quantity(
        "goal", "It is {} likely to score into an open goal", LESS_MORE, PERCENT
    ),
    "contested_goal": Quantity(
        "goal", "It is {} likely to score", LESS_MORE, PERCENT, get_goal_probability
    ),
    "hits_teammate": Quantity(
        "teammate", "The ball is {} likely to hit a teammate", LESS_MORE, PERCENT
    ),
    "out": Quantity("out", "The ball is {} likely to go out", LESS_MORE, PERCENT),
    "blocked": Quantity("lane", "The ball is {} likely to hit an opponent", LESS_MORE, PERCENT),
    "lane": Quantity(
        "lane", "The ball passes {} an opponent", NEARER_FURTHER, METRES, compute_path_clearance
    ),
    "landing_x": Quantity(
        "progress", "The ball gains {} ground", LESS_MORE, SIGNED_METRES, get_landing_x
    ),
    "range": RANGE,
    "kick_range": RANGE,
    "landing_y": Quantity(
        "aim", "The ball stops {} the field's long axis", NEARER_FURTHER, METRES, get_landing_y
    ),
    "angle": Quantity("aim", "It is aimed {} their goal", NEARER_FURTHER, DEGREES, convert_radians),
    "space": Quantity(
        "race", "An opponent has {} to walk to where the ball stops", SHORTER_LONGER, METRES
    ),
    "race": Quantity(
        "race", "Our lead in the walk to where the ball stops is {}", ("smaller", "larger"),
        SIGNED_METRES,
    ),
    "support": Quantity(
        "support", "A teammate has {} to walk to where the ball stops", SHORTER_LONGER,
        METRES,
    ),
    "toward_rival": Quantity(
        "duel", "It is aimed {} the nearest opponent", NEARER_FURTHER, DEGREES, convert_cosine
    ),
    "stance_to_rival": Quantity(
        "duel", "The robot stands {} the nearest opponent's side of the ball", NEARER_FURTHER,
        DEGREES, convert_cosine,
    ),
}  # fmt: skip
# 1 if more of the quantity is an advantage, -1 if less is. Either may be so for other features.
ADVANTAGE_SIGNS = {
    **dict.fromkeys(("scores", "goal", "open_goal", "contested_goal", "lane", "space", "race"), 1),
    **dict.fromkeys((TIME_PENALTY, "delay", "margin", "out", "blocked", "support"), -1),
}
# A ball that goes in never stops on the field, so these say only how likely a shot is to score.
SHOT_TOPICS = frozenset({"progress", "aim", "race", "support", "lane", "teammate", "out"})


def compute_reasons(
    policy: Policy, evaluation: ActionEvaluation, choice: int, other: int
) -> list[Reason]:
    """Return the main reasons for `choice` over `other`, the main ones against, and the rest.

    The effects sum to the difference between the two scores, constraints aside.
    """
    shares = compute_feature_shares(policy, evaluation, choice, other)
    goal, out = (
        column[[choice, other]]
        for column in (evaluation.prediction.goal, evaluation.prediction.out)
    )
    has_shot = ((goal >= MIN_SHOT_PROBABILITY) & (goal + out >= MIN_EXIT_PROBABILITY)).any()
    topics = defaultdict(list)
    for name in shares.keys() - COMPLEMENTS.keys():
        topic = get_quantity(name).topic
        topics["goal" if has_shot and topic in SHOT_TOPICS else topic].append(name)

    reasons = []
    for topic, names in sorted(topics.items()):
        effect = math.fsum(shares[name] for name in names)
        # The topic's own features come first, and of those the main contributor.
        names.sort(
            key=lambda name: (get_quantity(name).topic != topic, -effect * shares[name], name)
        )
        texts = (
            describe_difference(policy, evaluation, name, (choice, other), effect) for name in names
        )
        if text := next(filter(None, texts), None):
            reasons.append(Reason(effect, text))

    reasons.sort(key=lambda reason: -abs(reason.effect))
    threshold = max(MIN_EFFECT, MIN_RELATIVE_EFFECT * abs(reasons[0].effect) if reasons else 0)
    selected = [reason for reason in reasons if reason.effect >= threshold][:MAX_REASONS_FOR]
    selected += [reason for reason in reasons if reason.effect <= -threshold][:MAX_REASONS_AGAINST]
    remainder = sum(shares.values()) - sum(reason.effect for reason in selected)
    if abs(remainder) >= MIN_EFFECT:
        selected.append(Reason(remainder, "All other differences together"))
    return selected


def get_quantity(feature: str) -> Quantity:
    default = Quantity(feature, f"Its feature {feature} is {{}}", ("lower", "higher"), "{:z.2f}")
    return QUANTITIES.get(feature, default)


def describe_difference(
    policy: Policy,
    evaluation: ActionEvaluation,
    feature: str,
    actions: tuple[int, int],
    effect: float,
) -> str | None:
    """Return a sentence with both actions' quantities, or None if they do not explain `effect`.

    They do not if they print the same, or if the worse one has the gain. That sign comes from
    features that vary together, such as a higher risk that goes with a higher chance to score.
    """
    quantity, names = get_quantity(feature), policy.feature_set.names
    row = evaluation.features[names.index(feature)] if feature in names else evaluation.seconds
    first, second = (quantity.convert(evaluation, action, row.item(action)) for action in actions)
    first_text, second_text = map(quantity.number_format.format, (first, second))
    is_distance = quantity.number_format in (METRES, SIGNED_METRES)
    if first_text == second_text or (is_distance and abs(first) > MAX_DISTANCE_M):
        return None
    if ADVANTAGE_SIGNS.get(feature, 0) * (first - second) * effect < 0:
        return None
    sentence = quantity.sentence.format(quantity.comparatives[bool(first > second)])
    return f"{sentence}: {first_text} against {second_text}"
