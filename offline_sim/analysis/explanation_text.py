"""An explanation as text, for the terminal, the chart and the viewer alike."""

import numpy as np

from offline_sim.analysis.explanation import MIN_ROLL_M, VALUE_TOLERANCE, Explanation
from strategy.situation import Situation

NEAR_TIE_MARGIN = 0.002
GUARD_DESCRIPTIONS = {
    "own goal": "could roll into our own goal",
    "forbidden goal": "could score while a goal would not count",
    "out": "are too likely to go out",
    "stance": "would make the robot stand inside a goal post",
    "obstructed": "would probably hit a robot",
    "not allowed now": "are not among the kicks allowed now",
}


def describe_guard(name: str) -> str:
    """Return a predicate for the actions that the constraint `name` removed."""
    return GUARD_DESCRIPTIONS.get(name, f"break the guard {name}")


def format_headline(explanation: Explanation) -> str:
    decision, label = explanation.decision, explanation.format_label(explanation.choice)
    return f"{label}: {decision.intent}, value {decision.value:+z.3f}"


def format_set_play(situation: Situation) -> str:
    """Return the state of play in words, or an empty string for unrestricted open play."""
    parts = [f"our {situation.set_play.replace('_', ' ')}"] if situation.set_play else []
    return "; ".join(parts if situation.may_score else [*parts, "a goal would not count"])


def describe_intent(explanation: Explanation) -> str:
    """Return what the choice is meant to do, as a teammate would need to know it."""
    decision = explanation.decision
    foot = f" with the {decision.foot} foot" if decision.foot else ""
    kick = f"It kicks{foot} in {decision.seconds:.1f} s"
    if decision.intent == "shot":
        return f"{kick}, with a chance of {decision.goal_probability:.0%} to score."
    roll = f"{kick}, and the ball should roll {decision.range:.1f} m"
    if decision.receiver is not None:
        x, y = explanation.situation.teammates[decision.receiver]
        return f"{roll} to the teammate at {x:z.1f}, {y:z.1f}."
    return f"{roll} {'for it to follow' if decision.intent == 'dribble' else 'into space'}."


def describe_roll(distance_m: float) -> str:
    return (
        "The ball is rolling. The kick is planned for where the robot will reach it, "
        f"{distance_m:.1f} m on."
    )


def format_comparison(explanation: Explanation) -> str:
    """Return the heading of the reasons."""
    if not explanation.runners_up:
        return "The guards left no other option"
    runner_up = explanation.runners_up[0]
    margin = explanation.get_score(explanation.choice) - explanation.get_score(runner_up)
    label = explanation.format_label(runner_up)
    if margin < -VALUE_TOLERANCE:
        return f"Why it scores {-margin:.3f} less than {label}"
    near_tie = ", nearly a tie" if margin < NEAR_TIE_MARGIN else ""
    return f"Why it beat {label}, by {margin:z.3f}{near_tie}"


def list_notes(explanation: Explanation) -> list[str]:
    """Return a sentence for each way in which the choice is not simply the highest score."""
    evaluation, choice = explanation.evaluation, explanation.choice
    best = evaluation.best_index
    if evaluation.penalties[best] > 0:
        return ["Every option breaks a guard; this one does least harm."]
    if evaluation.penalties[choice] > 0:
        return ["A guard of this version of tilekick would remove this kick."]
    if evaluation.scores[best] - evaluation.scores[choice] > VALUE_TOLERANCE:
        cause = (
            "keeps the kick that it previewed on the approach, unless another is clearly better"
            if explanation.is_previewed
            else "passes over such a kick when an opponent has just stepped into its path"
        )
        label = explanation.format_label(best)
        return [f"The best score belongs to {label}. The controller {cause}."]
    return []


def format_action_table(explanation: Explanation) -> list[str]:
    """Return the choice and the runners-up as lines for a fixed-width font."""
    evaluation, prediction = explanation.evaluation, explanation.evaluation.prediction
    labels = [explanation.format_label(action) for action in explanation.ranked_actions]
    width = max(map(len, labels))
    lines = [f"  {'':{width}}   value   time   score  goal   out"]
    for index, action in enumerate(explanation.ranked_actions):
        lines.append(
            f"{index + 1} {labels[index]:{width}}  {evaluation.values[action]:+z.3f}"
            f"  {evaluation.seconds[action]:4.1f}s  {explanation.get_score(action):+z.3f}"
            f"  {evaluation.build_decision(action).goal_probability:4.0%}"
            f"  {prediction.out[action]:4.0%}"
        )
    lines.append(f"  Score: the value, less {explanation.time_penalty:g} a second.")
    lines.append("  Goal: past the robots. Out: if none is in the way.")
    return lines


def format_guards(explanation: Explanation) -> list[str]:
    lines = ["Removed by guards:" if explanation.removed else "No guard removed an option."]
    for name, mask in explanation.removed.items():
        best = explanation.find_best_action(mask)
        value = explanation.evaluation.values[best]
        lines.append(f"  {name}: {mask.sum()} of {len(mask)} {describe_guard(name)}")
        lines.append(f"    the best: {explanation.format_label(best)}, {value:+z.3f}")
    return lines


def format_explanation(explanation: Explanation, include_groups: bool = False) -> str:
    lines = [format_headline(explanation), describe_intent(explanation)]
    if set_play := format_set_play(explanation.situation):
        lines.append(f"Play: {set_play}.")
    lines += list_notes(explanation)
    origin = explanation.evaluation.ball
    if (roll := abs(origin - complex(*explanation.situation.ball))) > MIN_ROLL_M:
        lines.append(f"{describe_roll(roll)} That is at {origin.real:z.2f}, {origin.imag:z.2f}.")
    lines += ["", format_comparison(explanation) + (":" if explanation.reasons else ".")]
    lines += [f"  {reason.effect:+.3f}  {reason.text}" for reason in explanation.reasons]
    lines += ["", *format_action_table(explanation), "", *format_guards(explanation)]
    if include_groups:
        contributions = explanation.contributions[:, explanation.choice]
        lines += ["", "What each group of tiles adds to the choice:"]
        lines += [
            f"  {contributions[row]:+z.3f}  {explanation.groups[row]}"
            for row in np.argsort(-np.abs(contributions))
        ]
    return "\n".join(lines)
