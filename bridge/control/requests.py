"""Answers to `decide`, which has no state and no effect on the stream."""

from bridge.control.fusion import get_input_hold_reason, get_situation_fields, is_ball_out
from bridge.enums import HoldReason
from bridge.messages import Decide, Message, build_hold_decision, build_kick_decision
from strategy.policy import Policy
from strategy.profile import Profile
from strategy.rules import may_score_at_restart
from strategy.situation import Decision, Situation


def get_request_hold_reason(request: Decide, profile: Profile) -> HoldReason | None:
    if hold_reason := get_input_hold_reason(vars(request)):
        return hold_reason
    assert request.ball
    return HoldReason.BALL_OUT if is_ball_out(request.ball, profile) else None


def build_request_situation(request: Decide, profile: Profile) -> Situation:
    """`request` must have no reason to hold."""
    fields = get_situation_fields(request, profile)
    if request.may_score is None:
        fields["may_score"] = may_score_at_restart(profile, request.set_play)
    return Situation(**fields)


def build_request_answer(request: Decide, situation: Situation, decision: Decision) -> Message:
    """`receiver` indexes the teammates as they were sent, with any false detections."""
    receiver = decision.receiver
    if receiver is not None:
        receiver = request.teammates.index(situation.teammates[receiver])
    return build_kick_decision(decision, request.seq, receiver=receiver)


def answer_decide_request(policy: Policy, request: Decide) -> Message:
    if hold_reason := get_request_hold_reason(request, policy.profile):
        return build_hold_decision(hold_reason, request.seq)
    situation = build_request_situation(request, policy.profile)
    return build_request_answer(request, situation, policy.decide(situation))
