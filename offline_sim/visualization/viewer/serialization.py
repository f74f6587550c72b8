"""Converts a recording to the JSON that the page's scripts read, and explains its plans."""

import cmath
import math
from collections.abc import Callable
from typing import Any

import numpy as np

from bridge.messages import Message
from offline_sim.analysis.explanation import (
    MIN_ROLL_M,
    Explanation,
    explain_sent_decision,
    format_kick,
)
from offline_sim.analysis.explanation_text import (
    describe_guard,
    describe_intent,
    describe_roll,
    format_comparison,
    format_set_play,
    list_notes,
)
from offline_sim.analysis.history import KICK_STATE, Plan
from offline_sim.analysis.holds import describe_hold
from offline_sim.visualization.viewer.recording import Recording
from strategy.kick_variants import build_variant
from strategy.profile import Profile

# Per ten minutes, to keep the page small. Beyond these, the shortest plans get no explanation.
MAX_EXPLAINED_PLANS, MAX_EXPLAINED_ACTIONS = 800, 150_000

OMITTED = "To keep the page small, the alternatives to this short-lived plan were left out."
NO_POLICY = "To see the alternatives, give the controller's policy with --policy."
NOT_REPRODUCED = (
    "The alternatives cannot be shown, because the situation in which this plan was chosen "
    "could not be reconstructed. The plan may be older than the recording, or from another "
    "version of tilekick."
)


def serialize_recording(
    recording: Recording, on_progress: Callable[[int], object] | None = None
) -> dict[str, Any]:
    """`on_progress` is called with the number of plans that are done."""
    profile, explained = recording.profile, select_explained_plans(recording)
    plans = []
    for index, plan in enumerate(recording.plans):
        plans.append(serialize_plan(plan, profile, index in explained))
        if on_progress:
            on_progress(len(plans))
    hold_reasons = sorted({interval.state for interval in recording.intervals} - {KICK_STATE})
    return {
        "teams": recording.teams,
        "isGroundTruth": recording.is_ground_truth,
        "profile": profile.name,
        "field": vars(profile.field),
        "radii": {"robot": profile.team.robot_radius_m, "ball": profile.ball.radius_m},
        "end": max(recording.end, recording.frames[-1].seconds if recording.frames else 0),
        "frames": recording.frames,
        "intervals": recording.intervals,
        "holds": {reason: describe_hold(reason)._asdict() for reason in hold_reasons},
        "scores": recording.scores,
        "shootOutScores": recording.shoot_out_scores,
        "plans": plans,
        "previews": [
            {"start": start, **serialize_kick(decision, profile)}
            for start, decision in recording.previews
        ],
    }


def select_explained_plans(recording: Recording) -> set[int]:
    """Return the indices of the plans that fit: kicked ones first, then the longest."""
    plans = recording.plans
    examples = {plan.policy: plan.situation for plan in plans if plan.policy and plan.situation}
    action_count = max(
        (len(policy.evaluate_actions(situation).values) for policy, situation in examples.items()),
        default=1,
    )
    per_ten_minutes = min(MAX_EXPLAINED_PLANS, MAX_EXPLAINED_ACTIONS / action_count)
    ranking = sorted(
        range(len(plans)),
        key=lambda index: (plans[index].outcome != "kicked", plans[index].start - plans[index].end),
    )
    return set(ranking[: int(per_ten_minutes * max(recording.end / 600, 1))])


def round_values(value: Any, digits: int = 3) -> Any:
    """Round every float in a number, an array or nested sequences, and return plain data."""
    if isinstance(value, np.ndarray):
        return np.round(value, digits).tolist()
    if isinstance(value, list | tuple | set | frozenset):
        return [round_values(item, digits) for item in value]
    return round(float(value), digits) if isinstance(value, float) else value


def serialize_kick(decision: Message, profile: Profile) -> dict[str, Any]:
    # A decision from an earlier release has no range, and its kick is never adjustable.
    range_m = decision.get("range") or build_variant(profile, decision["kick"]).range_m
    origin = complex(*decision["target"]) - cmath.rect(range_m, decision["direction"])
    return {
        "label": format_kick(decision, profile),
        "origin": round_values((origin.real, origin.imag)),
        **{key: round_values(decision[key]) for key in ("intent", "target", "value")},
    }


def serialize_plan(plan: Plan, profile: Profile, is_explained: bool) -> dict[str, Any]:
    decision, situation = plan.decision, plan.situation
    content = serialize_kick(decision, plan.policy.profile if plan.policy else profile)
    roll = math.dist(content["origin"], decision["ball"])
    content |= {
        "start": plan.start,
        "end": plan.end,
        "observedAt": plan.observed_at,
        "outcome": plan.outcome,
        "resultTime": plan.result_time,
        "ball": round_values(decision["ball"]),
        "rollNote": describe_roll(roll) if roll > MIN_ROLL_M else None,
        "setPlay": format_set_play(situation) if situation else "",
    }
    if not is_explained:
        return content | {"notes": [OMITTED]}
    if situation is None:
        return content | {"notes": [NOT_REPRODUCED]}
    content["situation"] = {
        key: round_values(value, 5)
        for key, value in situation._asdict().items()
        if value is not None
    }
    if plan.policy is None:
        return content | {"notes": [NO_POLICY]}
    explanation = explain_sent_decision(plan.policy, situation, decision, plan.preview)
    if explanation is None:
        del content["situation"]
        return content | {"notes": [NOT_REPRODUCED]}
    content["explanation"] = serialize_explanation(explanation)
    # The two agree but for float32 rounding, which must not show in the last printed digit.
    content["explanation"]["ranking"][0]["value"] = content["value"]
    return content | {"notes": list_notes(explanation)}


def serialize_explanation(explanation: Explanation) -> dict[str, Any]:
    evaluation, actions = explanation.evaluation, explanation.evaluation.actions
    prediction = evaluation.prediction

    def serialize_action(action: int) -> dict[str, Any]:
        return {
            "action": action,
            "label": explanation.format_label(action),
            "value": round(evaluation.values.item(action), 3),
            "seconds": round(evaluation.seconds.item(action), 2),
            "score": round(explanation.get_score(action), 3),
            "goal": round(evaluation.build_decision(action).goal_probability, 3),
            "out": round(prediction.out.item(action), 3),
        }

    return {
        "intent": describe_intent(explanation),
        "receiver": explanation.decision.receiver,
        "kickNames": list(evaluation.profile.kicks),
        "kicks": actions.kick.tolist(),
        "angles": round_values(np.angle(prediction.unit), 2),
        "angleSds": round_values(actions.angle_sd),
        "ranges": round_values(actions.range),
        "rangeSds": round_values(actions.range_sd),
        "values": round_values(evaluation.values),
        "allowed": (evaluation.penalties == 0).astype(int).tolist(),
        "ranking": [serialize_action(action) for action in explanation.ranked_actions],
        "comparison": format_comparison(explanation),
        "reasons": round_values(explanation.reasons),
        "removed": [
            {
                "guard": name,
                "description": describe_guard(name),
                "count": int(mask.sum()),
                "best": serialize_action(explanation.find_best_action(mask)),
            }
            for name, mask in explanation.removed.items()
        ],
        "timePenalty": explanation.time_penalty,
        "groups": explanation.groups,
        "contributions": round_values(explanation.contributions[:, explanation.choice]),
    }
