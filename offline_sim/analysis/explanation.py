"""Why a policy chooses an action in one situation: the data behind `explain` and the viewer."""

import cmath
import math
from typing import NamedTuple

import numpy as np

from bridge.messages import Message
from offline_sim.analysis.reasons import Reason, compute_reasons
from strategy.action_evaluation import ActionEvaluation
from strategy.kick_variants import KickCommand
from strategy.policy import Policy
from strategy.profile import Profile
from strategy.situation import Decision, Situation

RUNNER_UP_COUNT = 4
NOT_ALLOWED = "not allowed now"
MIN_ROLL_M = 0.1  # A shorter predicted roll is not pointed out.
VALUE_TOLERANCE = 1e-5  # Values are float32 sums, whose last bits depend on the processor.
POSITION_TOLERANCE_M = 1e-4
ANGLE_TOLERANCE = 1e-9


class Explanation(NamedTuple):
    """Actions are indices into the arrays of `evaluation`."""

    situation: Situation
    evaluation: ActionEvaluation
    choice: int
    runners_up: list[int]  # The best action of each other kick that violates no constraint.
    removed: dict[str, np.ndarray]  # For each constraint that removed any, a mask over the actions.
    reasons: list[Reason]  # For the choice over the first runner-up.
    groups: list[str]
    contributions: np.ndarray  # [tile group, action]
    time_penalty: float  # The score that a second costs: the policy's `haste`.
    is_previewed: bool = False  # The controller kept the kick that it announced on its approach.

    @property
    def decision(self) -> Decision:
        return self.evaluation.build_decision(self.choice)

    @property
    def ranked_actions(self) -> list[int]:
        return [self.choice, *self.runners_up]

    def get_kick_name(self, action: int) -> str:
        return list(self.evaluation.profile.kicks)[self.evaluation.actions.kick[action]]

    def format_label(self, action: int) -> str:
        decision = self.evaluation.build_decision(action)
        return format_kick(decision._asdict(), self.evaluation.profile)

    def get_score(self, action: int) -> float:
        """Return the value less the time penalty, without any constraint's penalty."""
        evaluation = self.evaluation
        return evaluation.values.item(action) - self.time_penalty * evaluation.seconds.item(action)

    def find_best_action(self, mask: np.ndarray) -> int:
        return int(np.where(mask, self.evaluation.values, -np.inf).argmax())


def format_kick(decision: Message, profile: Profile) -> str:
    """Name the kick and its direction, and its range and foot if the policy chooses those."""
    parts = [f"{decision['kick']} at {round(math.degrees(decision['direction']))}°"]
    kick = profile.kicks.get(decision["kick"])
    if kick and isinstance(kick.range_m, tuple) and decision.get("range"):
        parts.append(f"{decision['range']:.1f} m")
    if kick and kick.mirror and decision.get("foot"):
        parts.append(f"{decision['foot']} foot")
    return ", ".join(parts)


def read_command(decision: Message) -> KickCommand:
    """A decision from an earlier release has no range and no foot."""
    return KickCommand(**{key: decision[key] for key in KickCommand._fields if key in decision})


def is_same_command(first: KickCommand, second: KickCommand) -> bool:
    angles = (first.direction, second.direction), (first.heading or 0, second.heading or 0)
    return (
        first.kick == second.kick
        and all(abs(math.remainder(a - b, math.tau)) < ANGLE_TOLERANCE for a, b in angles)
        and (first.foot is None or first.foot == second.foot)
        and (not first.range or math.isclose(first.range, second.range or 0))
    )


def explain_decision(policy: Policy, situation: Situation) -> Explanation:
    """Explain the policy's greedy choice."""
    evaluation = policy.evaluate_actions(situation)
    return build_explanation(policy, situation, evaluation, evaluation.best_index)


def explain_sent_decision(
    policy: Policy, situation: Situation, decision: Message, preview: Message | None = None
) -> Explanation | None:
    """Explain a controller's kick decision, or return None if it was not made in `situation`.

    It was not if `policy` gives that kick another value or target there than `decision` holds.
    `preview` is the kick that the controller announced just before, if any.
    """
    command = read_command(decision)
    if command.kick not in policy.profile.kicks:
        return None
    evaluation = policy.evaluate_actions(situation)
    aim_errors = np.abs(evaluation.prediction.unit - cmath.rect(1, command.direction))
    matches = [
        action
        for action in np.flatnonzero(aim_errors < ANGLE_TOLERANCE).tolist()
        if is_same_command(command, evaluation.build_decision(action).to_command())
    ]
    if matches:
        choice = max(matches, key=evaluation.scores.item)
    else:  # A controller also evaluates its previous plan, and may choose that again.
        evaluation = policy.evaluate_actions(situation, command)
        choice = len(evaluation.values) - 1
    recomputed = evaluation.build_decision(choice)
    if (
        abs(recomputed.value - decision["value"]) > VALUE_TOLERANCE
        or math.dist(recomputed.target, decision["target"]) > POSITION_TOLERANCE_M
    ):
        return None
    is_previewed = preview is not None and is_same_command(command, read_command(preview))
    return build_explanation(policy, situation, evaluation, choice)._replace(
        is_previewed=is_previewed
    )


def build_explanation(
    policy: Policy, situation: Situation, evaluation: ActionEvaluation, choice: int
) -> Explanation:
    kicks = evaluation.actions.kick.tolist()
    ranking = np.argsort(-evaluation.scores, kind="stable")
    best_by_kick: dict[int, int] = {}
    for action in ranking[evaluation.penalties[ranking] == 0].tolist():
        if action != choice:
            best_by_kick.setdefault(kicks[action], action)
    # Another action of the chosen kick is listed only if it scores more, or is all that is left.
    sibling = best_by_kick.get(kicks[choice], choice)
    is_outscored = evaluation.scores[sibling] > evaluation.scores[choice] + VALUE_TOLERANCE
    if len(best_by_kick) > 1 and not is_outscored:
        best_by_kick.pop(kicks[choice], None)
    runners_up = list(best_by_kick.values())[:RUNNER_UP_COUNT]

    removed = {
        name.replace("_", " "): np.broadcast_to(violation > 0, len(kicks))
        for name, violation in evaluation.violations._asdict().items()
    }
    removed[NOT_ALLOWED] = np.isinf(evaluation.penalties)
    return Explanation(
        situation,
        evaluation,
        choice,
        runners_up,
        {name: mask for name, mask in removed.items() if mask.any()},
        compute_reasons(policy, evaluation, choice, runners_up[0]) if runners_up else [],
        get_group_names(policy),
        policy.coder.compute_contributions(policy.weights, evaluation.features),
        policy.config.haste,
    )


def get_group_names(policy: Policy) -> list[str]:
    return [
        ", ".join(group.features) + ("" if group.gate == "always" else f" × {group.gate}")
        for group in policy.config.tiling.groups
    ]
