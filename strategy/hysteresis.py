"""Keeps a plan while the robot lines up, although noise makes the best action change.

A plan ends when the ball moves, the rules change, a constraint forbids it, an opponent enters its
lane, or another action is clearly better. In a static scene only noise can favour another action,
so the margin must be large and must last. After a real change, a small margin is enough.

The ball and the robots are checked on every frame, in scalar arithmetic. The actions are evaluated
only when one of those checks fires, when a timer is running, or after EVALUATION_INTERVAL_S.
"""

import cmath
import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from strategy.action_evaluation import ActionEvaluation
from strategy.array_math import PerAction
from strategy.constraints import ConstraintViolations
from strategy.kick_variants import resolve_command
from strategy.policy import Policy
from strategy.rolling_ball import predict_kick_position
from strategy.situation import Decision, Point, Situation

BALL_JUMP_M = 0.25  # One sighting this far from the average is the ball moving, not noise.
BALL_DRIFT_M = 0.2  # So is the average going this far from where the plan was made.
BALL_TIME_CONSTANT_S = 0.3
MAX_MEETING_SHIFT_M = 0.5  # The robot's own steps move the point where it meets a rolling ball.
VIOLATION_DEBOUNCE_S = 0.2  # A slight violation of a constraint must last this long.
# Beyond the constraints' limits by these amounts, a violation ends a plan at once.
SEVERE_OWN_GOAL, SEVERE_FORBIDDEN_GOAL, SEVERE_OUT = 0.01, 0.05, 0.25
MIN_NOISY_SHOT_PROBABILITY = 0.15  # Noise alone takes a shot from its limit down to this.
LANE_HALF_WIDTH_M = 0.25  # An opponent this near to the ball's path blocks it,
OPPONENT_MOVED_M = 0.25  # and has moved there if none stood this near to it before.
BLOCKED_DEBOUNCE_S = 0.09
CONTEST_RADIUS_M = 1.5  # An opponent's step this near to the ball changes the scene,
SCENE_CHANGE_DEBOUNCE_S = 0.15  # once it has been seen for this long.
ROLLING_M_S = 0.15  # So does the ball coming to rest.
# Margins, in goals. Each switch on one ball raises them, so that the robot does kick.
CHANGED_SCENE_MARGIN = 0.005
STATIC_SCENE_MARGIN = 0.02
SWITCH_DEBOUNCE_S = 1.0
BLOCKED_PLAN_PENALTY = 10.0  # But far less than a constraint's penalty.
SAME_DIRECTION_TOLERANCE = 0.02  # Radians.
MAX_RECEIVER_STEP_M = 1.0  # Between frames.

EVALUATION_INTERVAL_S = 0.69  # Under SWITCH_DEBOUNCE_S, so that a lead is confirmed in time.
OUTSCORED_INTERVAL_S = 0.09  # While another action leads.
MEAN_BALL_TOLERANCE_M = 0.08  # The actions are evaluated when the average has moved this far,
MARGINAL_BALL_TOLERANCE_M = 0.1  # or one sighting has, if the plan is near a constraint's limit:
MARGINAL_OWN_GOAL, MARGINAL_FORBIDDEN_GOAL, MARGINAL_OUT, SAFE_SHOT = 5e-4, 5e-3, 0.2, 0.45
CONFIDENCE_TOLERANCE = 0.05
PREVIEW_JUMP_PER_M = 0.15  # The error in a ball's position grows with its distance.


class Plan(NamedTuple):
    """Plain data only, so that a log can carry it. Positions are in the field frame."""

    decision: Decision
    may_score: bool
    set_play: str | None
    initial_ball: tuple[float, float]
    mean_ball: tuple[float, float]  # Averaged over recent sightings.
    initial_opponents: Sequence[Point]
    reference_opponents: Sequence[Point]  # The scene as it was when it last changed.
    is_rolling: bool
    frame_count: int = 1
    switch_count: int = 0  # Plans replaced by a better one, since the ball last moved.
    violation_seconds: float = 0.0
    blocked_seconds: float = 0.0
    scene_change_seconds: float = 0.0
    outscored_seconds: float = 0.0
    stance_offset: tuple[float, float] = (0.0, 0.0)  # From the ball.
    receiver_position: Point | None = None
    # The inputs of the last evaluation, which decide when the next one is due.
    unevaluated_seconds: float = EVALUATION_INTERVAL_S
    evaluated_ball: tuple[float, float] = (0.0, 0.0)
    min_confidence: float = 1.0
    is_marginal: bool = False
    had_teammate_in_lane: bool = False


def update_plan(policy: Policy, plan: Plan | None, situation: Situation, seconds: float) -> Plan:
    """Return the plan to follow, `seconds` after the last frame. A new plan has one frame."""
    if plan is None or have_rules_changed(plan, situation):
        return create_plan(policy, policy.evaluate_actions(situation), situation)
    ball = get_kick_position(policy, plan, situation)
    has_jumped = abs(ball - complex(*plan.mean_ball)) > BALL_JUMP_M
    plan = observe_frame(plan, ball, situation, seconds)
    if has_jumped or math.dist(plan.mean_ball, plan.initial_ball) > BALL_DRIFT_M:
        return create_plan(policy, policy.evaluate_actions(situation), situation)
    if is_evaluation_due(plan, ball, situation):
        return review_plan(policy, plan, situation, seconds)
    return plan


def update_preview(
    policy: Policy, preview: Plan | None, situation: Situation, seconds: float
) -> Plan:
    """Return the kick to approach. Nobody is lining up yet, so a margin is all that steadies it."""
    if preview is None or have_rules_changed(preview, situation):
        return create_plan(policy, policy.evaluate_actions(situation), situation)
    ball = get_kick_position(policy, preview, situation)
    tolerance_m = BALL_JUMP_M + PREVIEW_JUMP_PER_M * abs(ball - complex(*situation.pose[:2]))
    seconds += preview.unevaluated_seconds
    if (
        seconds >= EVALUATION_INTERVAL_S
        or abs(ball - complex(*preview.initial_ball)) > tolerance_m
        or is_kick_disallowed(preview, situation)
    ):
        return confirm_preview(policy, preview, situation)
    return preview._replace(
        decision=refresh_stance(preview, ball, situation.pose), unevaluated_seconds=seconds
    )


def confirm_preview(policy: Policy, preview: Plan, situation: Situation) -> Plan:
    """Return a new plan, which is the previewed kick unless another is clearly better."""
    evaluation = policy.evaluate_actions(situation, preview.decision.to_command())
    is_kept = compute_score_margin(evaluation) <= CHANGED_SCENE_MARGIN
    return create_plan(policy, evaluation, situation, -1 if is_kept else None)


def shift_plan(plan: Plan, offset: complex) -> Plan:
    """Follow a correction of the ball's estimate, which is not a movement of the ball."""
    initial, mean = complex(*plan.initial_ball) + offset, complex(*plan.mean_ball) + offset
    return plan._replace(
        initial_ball=(initial.real, initial.imag),
        mean_ball=(mean.real, mean.imag),
        is_rolling=False,  # Or the estimate's fall to 0 would count as the ball coming to rest.
    )


def build_plan(
    policy: Policy, decision: Decision, ball: tuple[float, float], situation: Situation
) -> Plan:
    rules, opponents = (situation.may_score, situation.set_play), situation.opponents
    receiver = decision.receiver
    return Plan(
        decision, *rules, ball, ball, opponents, opponents, is_ball_rolling(situation),
        stance_offset=compute_stance_offset(policy, decision),
        receiver_position=None if receiver is None else situation.teammates[receiver],
    )  # fmt: skip


def compute_stance_offset(policy: Policy, decision: Decision) -> tuple[float, float]:
    stance = resolve_command(policy.profile, decision.to_command()).stance_m
    offset = complex(*stance) * cmath.rect(1, decision.heading)
    return offset.real, offset.imag


def create_plan(
    policy: Policy, evaluation: ActionEvaluation, situation: Situation, action: int | None = None
) -> Plan:
    """`action` is an index into the evaluation, by default the best."""
    action = evaluation.best_index if action is None else action
    ball = evaluation.ball.real, evaluation.ball.imag
    plan = build_plan(policy, evaluation.build_decision(action), ball, situation)
    return record_evaluation(plan, evaluation, action, situation)


def record_evaluation(
    plan: Plan, evaluation: ActionEvaluation, action: int, situation: Situation
) -> Plan:
    prediction = evaluation.prediction
    goal, own_goal = prediction.goal.item(action), np.ravel(prediction.own_goal)
    return plan._replace(
        unevaluated_seconds=0.0,
        evaluated_ball=plan.mean_ball,
        min_confidence=min(plan.min_confidence, get_confidence(situation)),
        is_marginal=own_goal.item(action if own_goal.size > 1 else 0) > MARGINAL_OWN_GOAL
        or (prediction.out.item(action) > MARGINAL_OUT and goal < SAFE_SHOT)
        or (not situation.may_score and goal > MARGINAL_FORBIDDEN_GOAL),
        had_teammate_in_lane=has_robot_in_lane(plan, evaluation.ball, situation.teammates),
    )


def get_kick_position(policy: Policy, plan: Plan, situation: Situation) -> complex:
    """Return where the ball is played. A planned point on its path stays where it is."""
    ball, velocity = complex(*situation.ball), situation.ball_velocity
    if velocity is None or not (velocity[0] or velocity[1]):
        return ball
    position = policy.predict_kick_position(situation)
    if not plan.is_rolling:
        return position
    planned = predict_kick_position(
        policy.model, complex(*plan.mean_ball), ball, complex(*velocity)
    )
    return planned if abs(planned - position) < MAX_MEETING_SHIFT_M else position


def observe_frame(plan: Plan, ball: complex, situation: Situation, seconds: float) -> Plan:
    """Update all that needs no evaluation of the actions."""
    gain = max(1 / (plan.frame_count + 1), -math.expm1(-seconds / BALL_TIME_CONSTANT_S))
    mean_ball = complex(*plan.mean_ball) * (1 - gain) + ball * gain
    mean_position, opponents = (mean_ball.real, mean_ball.imag), situation.opponents
    is_blocked = has_robot_in_lane(plan, ball, opponents) and has_robot_in_lane(
        plan, ball, find_moved_opponents(plan.initial_opponents, opponents)
    )
    nearby = [robot for robot in opponents if math.dist(robot, mean_position) < CONTEST_RADIUS_M]
    has_changed = bool(nearby and find_moved_opponents(plan.reference_opponents, nearby))
    receiver_position = plan.receiver_position
    if receiver_position and (receiver := find_receiver(plan, situation.teammates)) is not None:
        receiver_position = situation.teammates[receiver]
    return plan._replace(
        decision=refresh_stance(plan, ball, situation.pose),
        mean_ball=mean_position,
        frame_count=plan.frame_count + 1,
        blocked_seconds=update_debounce_timer(is_blocked, plan.blocked_seconds, seconds),
        scene_change_seconds=update_debounce_timer(has_changed, plan.scene_change_seconds, seconds),
        unevaluated_seconds=plan.unevaluated_seconds + seconds,
        receiver_position=receiver_position,
    )


def refresh_stance(plan: Plan, ball: complex, pose: Sequence[float]) -> Decision:
    x, y, heading = pose
    move = (ball + complex(*plan.stance_offset) - complex(x, y)) * cmath.rect(1, -heading)
    turn = math.remainder(plan.decision.heading - heading, math.tau)
    return plan.decision._replace(stance=(move.real, move.imag, turn))


def is_evaluation_due(plan: Plan, ball: complex, situation: Situation) -> bool:
    interval = EVALUATION_INTERVAL_S
    if plan.outscored_seconds:
        interval = min(OUTSCORED_INTERVAL_S, SWITCH_DEBOUNCE_S - plan.outscored_seconds)
    sighting_error_m = abs(ball - complex(*plan.evaluated_ball))
    return (
        plan.unevaluated_seconds >= interval
        or plan.violation_seconds > 0
        or plan.blocked_seconds > BLOCKED_DEBOUNCE_S
        or has_scene_changed(plan, situation)
        or math.dist(plan.mean_ball, plan.evaluated_ball) > MEAN_BALL_TOLERANCE_M
        or (plan.is_marginal and sighting_error_m > MARGINAL_BALL_TOLERANCE_M)
        or get_confidence(situation) < plan.min_confidence - CONFIDENCE_TOLERANCE
        or is_kick_disallowed(plan, situation)
        or (not plan.had_teammate_in_lane and has_robot_in_lane(plan, ball, situation.teammates))
    )


def review_plan(policy: Policy, plan: Plan, situation: Situation, seconds: float) -> Plan:
    """Compare the plan with every action. The plan is the evaluation's last action."""
    evaluation = policy.evaluate_actions(situation, plan.decision.to_command())
    margin = compute_score_margin(evaluation)
    is_violating = evaluation.penalties.item(-1) > 0 == evaluation.penalties.min()
    is_outscored = margin > STATIC_SCENE_MARGIN * 2 ** min(plan.switch_count, 10)
    # A lead may date from just after the last evaluation, so count it from then. If it is gone at
    # the next one, it was noise, and that credit is withdrawn.
    lead_seconds = plan.unevaluated_seconds if is_outscored else EVALUATION_INTERVAL_S
    plan = plan._replace(
        decision=plan.decision._replace(seconds=evaluation.seconds.item(-1)),
        violation_seconds=update_debounce_timer(is_violating, plan.violation_seconds, seconds),
        outscored_seconds=update_debounce_timer(is_outscored, plan.outscored_seconds, lead_seconds),
    )
    if plan.blocked_seconds > BLOCKED_DEBOUNCE_S:
        evaluation = penalize_blocked_actions(plan, evaluation, situation.opponents)
        return reselect_action(policy, plan, evaluation, situation)
    if plan.violation_seconds > VIOLATION_DEBOUNCE_S or has_severe_violation(evaluation):
        return reselect_action(policy, plan, evaluation, situation)
    should_switch = plan.outscored_seconds > SWITCH_DEBOUNCE_S
    if has_scene_changed(plan, situation):
        should_switch |= margin > CHANGED_SCENE_MARGIN * (1 + plan.switch_count)
        plan = plan._replace(
            reference_opponents=situation.opponents,
            is_rolling=plan.is_rolling and is_ball_rolling(situation),
            scene_change_seconds=0.0,
        )
    if should_switch:
        plan = plan._replace(switch_count=plan.switch_count + 1)
        return reselect_action(policy, plan, evaluation, situation)
    return record_evaluation(plan, evaluation, -1, situation)


def reselect_action(
    policy: Policy, plan: Plan, evaluation: ActionEvaluation, situation: Situation
) -> Plan:
    """Choose again for the same ball. If the choice is the same, the plan continues."""
    new_plan = create_plan(policy, evaluation, situation)._replace(switch_count=plan.switch_count)
    if not is_same_kick(plan.decision, new_plan.decision):
        return new_plan
    return new_plan._replace(
        decision=plan.decision,
        frame_count=plan.frame_count,
        stance_offset=plan.stance_offset,
        receiver_position=plan.receiver_position,
    )


def is_same_kick(first: Decision, second: Decision) -> bool:
    angles = first.direction - second.direction, first.heading - second.heading
    return (first.kick, first.range, first.foot) == (
        second.kick,
        second.range,
        second.foot,
    ) and all(abs(math.remainder(angle, math.tau)) < SAME_DIRECTION_TOLERANCE for angle in angles)


def have_rules_changed(plan: Plan, situation: Situation) -> bool:
    return plan.may_score != situation.may_score or plan.set_play != situation.set_play


def is_kick_disallowed(plan: Plan, situation: Situation) -> bool:
    return situation.kicks is not None and plan.decision.kick not in situation.kicks


def has_scene_changed(plan: Plan, situation: Situation) -> bool:
    has_ball_stopped = plan.is_rolling and not is_ball_rolling(situation)
    return has_ball_stopped or plan.scene_change_seconds > SCENE_CHANGE_DEBOUNCE_S


def get_confidence(situation: Situation) -> float:
    return situation.ball_confidence * situation.pose_confidence


def compute_score_margin(evaluation: ActionEvaluation) -> float:
    """Return how far the best action is ahead of the plan."""
    return evaluation.scores.item(evaluation.best_index) - evaluation.scores.item(-1)


def is_ball_rolling(situation: Situation) -> bool:
    velocity = situation.ball_velocity
    return velocity is not None and math.hypot(*velocity) > ROLLING_M_S


def update_debounce_timer(condition: bool, timer: float, seconds: float) -> float:
    """Count up while `condition` holds and down while it does not, so that flicker cancels."""
    return timer + seconds if condition else max(timer - seconds, 0.0)


def has_severe_violation(evaluation: ActionEvaluation) -> bool:
    if evaluation.penalties[-1] <= evaluation.penalties[evaluation.best_index]:
        return False
    excess = ConstraintViolations(*(np.ravel(column)[-1] for column in evaluation.violations))
    return bool(
        math.isinf(evaluation.penalties[-1])  # The kick is no longer allowed.
        or excess.own_goal > SEVERE_OWN_GOAL
        or excess.forbidden_goal > SEVERE_FORBIDDEN_GOAL
        or (excess.out > SEVERE_OUT and evaluation.prediction.goal[-1] < MIN_NOISY_SHOT_PROBABILITY)
    )


def has_robot_in_lane(plan: Plan, ball: complex, robots: Sequence[Point]) -> bool:
    """This is `is_in_lane` for the plan alone, unrolled because it runs on every frame."""
    decision, ball_x, ball_y = plan.decision, ball.real, ball.imag
    cosine, sine = math.cos(decision.direction), math.sin(decision.direction)
    for x, y in robots:
        if -LANE_HALF_WIDTH_M < (y - ball_y) * cosine - (x - ball_x) * sine < LANE_HALF_WIDTH_M:
            ahead = (x - ball_x) * cosine + (y - ball_y) * sine
            if 0 < ahead < decision.range + LANE_HALF_WIDTH_M:
                return True
    return False


def is_in_lane(from_ball: complex, unit: PerAction, range_m: PerAction) -> PerAction:
    offset = from_ball * unit.conjugate()
    is_ahead = (offset.real > 0) & (offset.real < range_m + LANE_HALF_WIDTH_M)
    return is_ahead & (abs(offset.imag) < LANE_HALF_WIDTH_M)


def penalize_blocked_actions(
    plan: Plan, evaluation: ActionEvaluation, opponents: Sequence[Point]
) -> ActionEvaluation:
    """Slightly favour lanes that no opponent has entered, and rank the plan below any safe action.

    The values already count the risk of a block, and overruling them by more loses goals.
    """
    units, actions = evaluation.prediction.unit, evaluation.actions
    is_blocked = np.zeros(len(units), bool)
    for robot in find_moved_opponents(plan.initial_opponents, opponents):
        is_blocked |= is_in_lane(complex(*robot) - evaluation.ball, units, actions.range)
    is_plan = actions.kick == actions.kick[-1]  # At any strength, with either foot.
    is_plan &= abs(units - units[-1]) < SAME_DIRECTION_TOLERANCE
    penalties = CHANGED_SCENE_MARGIN * is_blocked + BLOCKED_PLAN_PENALTY * is_plan
    return evaluation._replace(scores=evaluation.scores - penalties)


def find_receiver(plan: Plan, teammates: Sequence[Point]) -> int | None:
    """Return the index of the plan's receiver. Teammates come unnamed and in any order."""
    if plan.receiver_position is None or not teammates:
        return None
    distances = [math.dist(teammate, plan.receiver_position) for teammate in teammates]
    min_distance = min(distances)
    return distances.index(min_distance) if min_distance < MAX_RECEIVER_STEP_M else None


def find_moved_opponents(previous: Sequence[Point], current: Sequence[Point]) -> list[Point]:
    """Robots come unnamed and in any order, so pair the nearest first."""
    if len(current) == 1:  # The usual case on each frame, and no other robot competes for a match.
        for position in previous:
            if math.dist(position, current[0]) < OPPONENT_MOVED_M:
                return []
        return [current[0]]
    pairs = [
        (distance, previous_index, index)
        for index, position in enumerate(current)
        for previous_index, previous_position in enumerate(previous)
        if (distance := math.dist(previous_position, position)) < OPPONENT_MOVED_M
    ]
    matches: dict[int, int] = {}
    for _, previous_index, index in sorted(pairs):
        if previous_index not in matches.values():
            matches.setdefault(index, previous_index)
    return [position for index, position in enumerate(current) if index not in matches]
