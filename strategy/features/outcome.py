"""The `outcomes` feature set: what an action would lead to.

No feature depends on the number of players, their order, or left and right. One weight array
therefore serves every kick and team size, and a mirrored situation gets the mirrored choice.
Policy files store these names, so a feature is never renamed, changed or removed.
"""

import math
from typing import NamedTuple

import numpy as np

from strategy.actions import ActionTable
from strategy.array_math import (
    ONE,
    ZERO,
    PerAction,
    as_array_constant,
    clip_value,
    get_min_distances,
    jit_compatible,
)
from strategy.context import DecisionContext
from strategy.model_parameters import STANCE_M
from strategy.pipeline import ActionAssessment

STANCE_DISTANCE = as_array_constant(STANCE_M)
MAX_CONTESTED_MARGIN_M = as_array_constant(0.2)  # A goal is wholly open at 1 m more than this.


class OutcomeFeatures(NamedTuple):
    # Probabilities, for use as gates. These five take only opponents as obstacles:
    always: PerAction
    scores: PerAction
    blocked: PerAction
    out: PerAction
    stays: PerAction  # The ball rolls freely, and stops on the field.
    # Positions, as fractions of half the field's length and width:
    ball_x: PerAction
    ball_y: PerAction
    landing_x: PerAction
    landing_y: PerAction
    danger: PerAction  # The root of the angle that their goal subtends, less that of ours.
    # The kick:
    range: PerAction  # As a fraction of half the field's length.
    angle: PerAction  # From the goal's bearing.
    lane: PerAction  # The probability of hitting an opponent; below 0, how clear the lane is.
    may_score: PerAction
    # The duel. Cosines, seen from the ball, of the angle between the nearest opponent and:
    toward_rival: PerAction  # the ball's path;
    stance_to_rival: PerAction  # the stance;
    robot_to_rival: PerAction  # this robot;
    rival_x: PerAction  # the field's +x.
    robot_x: PerAction  # Likewise, between this robot and the field's +x.
    # Races, in metres of walking:
    approach: PerAction  # Until this robot is at the ball.
    delay: PerAction  # Until the kick is made.
    pressure: PerAction  # Until an opponent is at the ball.
    margin: PerAction  # `pressure`, less `delay`.
    backup: PerAction  # Until a teammate is at the ball.
    space: PerAction  # Until an opponent is behind the ball where it stops.
    support: PerAction  # Until a teammate is.
    race: PerAction  # Our lead there, counting the kicker.
    # Probabilities that take teammates as obstacles too:
    goal: PerAction
    no_goal: PerAction
    hits_teammate: PerAction
    rolls_free: PerAction  # As `stays`.
    set_play: PerAction  # A `SetPlay` value: 0 in open play.
    # `goal`, split by whether any opponent is near enough to the ball or its lane to prevent it:
    open_goal: PerAction
    contested_goal: PerAction


@jit_compatible
def compute_features(
    context: DecisionContext, action: ActionTable, assessment: ActionAssessment
) -> OutcomeFeatures:
    model, prediction = context.model, assessment.prediction
    lane = assessment.obstruction.opponents
    blocked = clip_value(lane, ZERO, ONE)
    unblocked = ONE - blocked
    scores, out = unblocked * prediction.goal, unblocked * prediction.out
    stays = unblocked - scores - out
    hits_teammate = clip_value(assessment.obstruction.teammates, ZERO, ONE)
    misses_teammates = ONE - hits_teammate
    goal = scores * misses_teammates
    delay = assessment.seconds * model.walk_speed
    margin = context.pressure - delay
    open_goal = goal * clip_value(np.minimum(margin - MAX_CONTESTED_MARGIN_M, -lane), ZERO, ONE)
    space, support = get_min_distances(
        prediction.landing, context.opponents, context.teammates, STANCE_M
    )
    from_opponent = prediction.unit * context.opponent_unit.conjugate()
    return OutcomeFeatures(
        always=1.0,
        scores=scores,
        blocked=blocked,
        out=out,
        stays=stays,
        ball_x=context.ball.real / model.half_length,
        ball_y=abs(context.ball.imag) / model.half_width,
        landing_x=prediction.landing.real * (1 / model.half_length),
        landing_y=abs(prediction.landing.imag) * (1 / model.half_width),
        danger=math.sqrt(2 * context.wide_goal.half_angle)
        - math.sqrt(2 * context.own_goal.half_angle),
        range=action.range * (1 / model.half_length),
        angle=prediction.off_goal,
        lane=lane,
        may_score=1.0 * context.may_score,
        toward_rival=from_opponent.real,
        stance_to_rival=(from_opponent * action.stance_unit).real,
        robot_to_rival=(context.robot_unit * context.opponent_unit.conjugate()).real,
        rival_x=context.opponent_unit.real,
        robot_x=context.robot_unit.real,
        approach=context.approach_seconds * model.walk_speed,
        delay=delay,
        pressure=context.pressure,
        margin=margin,
        backup=context.backup,
        space=space,
        support=support,
        race=space - np.minimum(support, action.range + STANCE_DISTANCE),
        goal=goal,
        no_goal=ONE - goal,
        hits_teammate=hits_teammate,
        rolls_free=stays * misses_teammates,
        set_play=1.0 * context.set_play,
        open_goal=open_goal,
        contested_goal=goal - open_goal,
    )
