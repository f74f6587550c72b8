import dataclasses

import numpy as np
import pytest

from strategy.policy_io import load_policy
from strategy.profile import Kick
from strategy.profile_io import load_profile
from strategy.situation import Situation
from tests.support.situations import (
    create_random_policy,
    sample_situation,
    simulate_kick,
    violates_guard,
)


def is_inside_post(profile, ball):
    post = complex(profile.field.length_m / 2, profile.field.goal_width_m / 2 + 0.05)
    return abs(complex(abs(ball[0]), abs(ball[1])) - post) < 0.11


@pytest.mark.parametrize("whole_ball", [True, False])
@pytest.mark.parametrize("profile", ["spl", "hsl_small"])
@pytest.mark.slow
def test_constraints_riskiest_allowed_action_keeps_promised_limits(profile, whole_ball):
    policy, rng = create_random_policy(profile), np.random.default_rng(1)
    for _ in range(150):
        situation = sample_situation(rng, policy.profile)
        if is_inside_post(policy.profile, situation.ball):
            continue
        evaluation = policy.evaluate_actions(situation)
        allowed = np.flatnonzero(evaluation.penalties == 0)
        if not len(allowed):  # Robots surround the ball.
            continue
        assert evaluation.best_index in allowed
        for risk in (
            evaluation.prediction.out,
            evaluation.prediction.own_goal,
            evaluation.prediction.goal,
        ):
            decision = evaluation.build_decision(allowed[risk[allowed].argmax()])
            outcomes = simulate_kick(
                policy.profile, situation.ball, decision.to_command(), whole_ball=whole_ball
            )
            assert not violates_guard(outcomes, situation.may_score), (
                situation,
                decision,
                outcomes,
            )


def test_constraints_all_violated_still_avoid_own_goal():
    long_kick = {"cannon": Kick(0, 5, range_m=19, range_sd_m=1, seconds=1)}
    policy = create_random_policy(dataclasses.replace(load_profile(), kicks=long_kick))
    situation = Situation((-3.8, 0, 3.1), (-4, 0), may_score=False)
    assert (policy.evaluate_actions(situation).penalties > 0).all()
    decision = policy.decide(situation)
    assert simulate_kick(policy.profile, situation.ball, decision.to_command()).own_goal == 0


@pytest.mark.parametrize("ball", [(2, 3.2), (4.7, 2), (-4.6, -3.1), (-4.53, 0.2)])
def test_constraints_ball_just_outside_is_kicked_back_in(ball):
    policy = load_policy()
    decision = policy.decide(Situation((ball[0], ball[1] - 0.2, 1.57), ball))
    clipped_ball = np.clip(ball, (-4.5, -3), (4.5, 3))
    assert not violates_guard(
        simulate_kick(policy.profile, clipped_ball, decision.to_command()), True
    )
