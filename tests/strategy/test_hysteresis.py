import cmath
import math

import numpy as np
import pytest

from strategy.hysteresis import find_moved_opponents, has_robot_in_lane, is_in_lane, update_plan
from strategy.policy import Policy
from strategy.situation import Situation
from tests.bridge.support import SCENARIO, create_random_policy, load_spl_policy, sample_scenario

FRAME_S = 1 / 30
STILL = Situation(**SCENARIO)


class BiasedPolicy(Policy):
    """Values nothing but the kicks that it is told to."""

    def __init__(self, **bonus):
        super().__init__(load_spl_policy().config, np.zeros_like(load_spl_policy().weights))
        self.bonus = bonus

    def evaluate_actions(self, situation, also=None):
        evaluation = super().evaluate_actions(situation, also)
        bonus = np.array([self.bonus.get(name, 0) for name in self.profile.kicks])
        return evaluation._replace(scores=evaluation.scores + bonus[evaluation.actions.kick])


def measure_plan_lifetime(policy, plan, situation, max_seconds=3):
    """Show the plan `situation()` on every frame, and return how long it lasts and what follows."""
    for frame in range(1, round(max_seconds / FRAME_S) + 1):
        plan = update_plan(policy, plan, situation(), FRAME_S)
        if plan.frame_count == 1:
            return frame * FRAME_S, plan
    return math.inf, plan


def add_noise(scenario, random):
    def perturb_points(points):
        return random.normal(points, 0.05).tolist()

    pose = random.normal(scenario["pose"], [0.05, 0.05, 0.03]).tolist()
    return Situation(
        pose,
        perturb_points(scenario["ball"]),
        perturb_points(scenario["teammates"]),
        perturb_points(scenario["opponents"]),
    )


@pytest.mark.parametrize(
    "policy", [load_spl_policy, lambda: create_random_policy(3)], ids=["spl", "random"]
)
@pytest.mark.slow
def test_plan_under_noise_rarely_changes_within_a_second(policy):
    policy, random, changed = policy(), np.random.default_rng(5), 0
    for _ in range(150):
        scenario = sample_scenario(random)
        plan = update_plan(policy, None, add_noise(scenario, random), 0)
        kept, _ = measure_plan_lifetime(
            policy, plan, lambda scenario=scenario: add_noise(scenario, random), 29 / 30
        )
        changed += kept < 1
    assert changed <= 13  # At a true 5 %, more than this happens one time in fifty.


def test_plan_in_a_static_scene_never_changes():
    random = np.random.default_rng(6)
    for _ in range(10):
        situation = Situation(**sample_scenario(random))
        plan = update_plan(load_spl_policy(), None, situation, 0)
        assert (
            measure_plan_lifetime(load_spl_policy(), plan, lambda situation=situation: situation)[0]
            == math.inf
        )


@pytest.mark.parametrize("walking", [False, True])
def test_plan_opponent_entering_the_lane_changes_it(walking):
    policy, ball = BiasedPolicy(forward=0.1), complex(*STILL.ball)

    def add_opponent(aside):
        position = ball + complex(0.8, aside) * cmath.rect(1, direction)
        return STILL._replace(opponents=[*STILL.opponents, (position.real, position.imag)])

    direction = policy.decide(STILL).direction
    plan = update_plan(policy, None, add_opponent(0.6), 0)
    if walking:
        steps = iter(np.arange(0.6, 0, -0.25 * FRAME_S))
        kept, plan = measure_plan_lifetime(policy, plan, lambda: add_opponent(next(steps)))
        assert 0 < kept - (0.6 - 0.25) / 0.25 <= 0.3
    else:
        kept, plan = measure_plan_lifetime(policy, plan, lambda: add_opponent(0))
        assert kept <= 0.3
    assert abs(plan.decision.direction - direction) > 0.05


def test_plan_single_false_detection_keeps_it():
    plan = update_plan(load_spl_policy(), None, STILL, 0)
    false_detection = complex(*STILL.ball) + cmath.rect(0.5, plan.decision.direction)
    frames = iter(
        [STILL._replace(opponents=[(false_detection.real, false_detection.imag)]), *[STILL] * 4]
        * 20
    )
    assert measure_plan_lifetime(load_spl_policy(), plan, lambda: next(frames))[0] == math.inf


@pytest.mark.parametrize(("bonus", "kept"), [(0.11, math.inf), (0.13, 1), (5, 1)])
def test_plan_outscored_for_a_second_changes(bonus, kept):
    plan = update_plan(BiasedPolicy(forward=0.1), None, STILL, 0)
    seconds, plan = measure_plan_lifetime(
        BiasedPolicy(forward=0.1, dribble=bonus), plan, lambda: STILL
    )
    assert seconds == pytest.approx(kept, abs=0.1)
    assert plan.decision.kick == ("dribble" if kept == 1 else "forward")


@pytest.mark.parametrize(("bonus", "changes"), [(0.102, False), (0.11, True)])
@pytest.mark.parametrize(
    "before",
    [STILL._replace(opponents=[(0.4, 1.2)]), STILL._replace(ball_velocity=(0.2, 0))],
    ids=["an opponent moves", "the ball stops"],
)
def test_plan_after_a_scene_change_yields_to_a_small_margin(before, bonus, changes):
    plan = update_plan(BiasedPolicy(forward=0.1), None, before, 0)
    policy, after = BiasedPolicy(forward=0.1, dribble=bonus), STILL._replace(opponents=[(0.4, 0.8)])
    after = STILL if before.ball_velocity else after
    assert measure_plan_lifetime(policy, plan, lambda: before)[0] == math.inf
    assert (measure_plan_lifetime(policy, plan, lambda: after)[0] <= 0.2) == changes


def test_plan_alternating_best_actions_converge():
    plan, changes = update_plan(BiasedPolicy(forward=1), None, STILL, 0), 0
    for _ in range(10):
        other = "dribble" if plan.decision.kick == "forward" else "forward"
        policy = BiasedPolicy(**{plan.decision.kick: 1, other: 1.05})
        kept, plan = measure_plan_lifetime(policy, plan, lambda: STILL, 1.5)
        changes += kept < math.inf
    assert 1 <= changes <= 3


def test_plan_ball_jump_or_drift_ends_it():
    plan = update_plan(load_spl_policy(), None, STILL, 0)
    assert (
        measure_plan_lifetime(load_spl_policy(), plan, lambda: STILL._replace(ball=(1.3, 0.5)))[0]
        == FRAME_S
    )
    assert (
        measure_plan_lifetime(load_spl_policy(), plan, lambda: STILL._replace(ball=(1.23, 0.5)))[0]
        < 1
    )


def test_plan_disallowed_kick_ends_at_once():
    policy = BiasedPolicy(forward=0.1)
    plan = update_plan(policy, None, STILL, 0)
    assert (
        update_plan(policy, plan, STILL._replace(kicks=["long"]), FRAME_S).decision.kick == "long"
    )


def test_plan_constraint_violation_ends_it_within_a_quarter_second():
    """Falling confidence widens the spreads, which turns some plans unsafe with nothing moved."""
    policy, random, ended = create_random_policy(1), np.random.default_rng(7), []
    for _ in range(300):
        sure = Situation(**sample_scenario(random))
        plan, unsure = update_plan(policy, None, sure, 0), sure._replace(pose_confidence=0.2)
        evaluation = policy.evaluate_actions(unsure, (plan.decision.kick, plan.decision.direction))
        if evaluation.penalties[-1] > 0 == evaluation.penalties.min():
            kept, _ = measure_plan_lifetime(policy, plan, lambda unsure=unsure: unsure)
            assert kept <= (FRAME_S if evaluation.prediction.own_goal[-1] > 0.015 else 0.25)
            ended.append(kept)
    assert min(ended) == FRAME_S < max(ended)


def test_find_moved_opponents_single_robot_equals_general_matching():
    rng, distant = np.random.default_rng(0), [50.0, 50.0]
    for _ in range(200):
        robot, *previous = rng.uniform(0, 1, (rng.integers(1, 7), 2)).tolist()
        expected = find_moved_opponents(previous, [robot, distant])[:-1]
        assert find_moved_opponents(previous, [robot]) == expected


def test_has_robot_in_lane_equals_is_in_lane():
    rng, plan = np.random.default_rng(0), update_plan(load_spl_policy(), None, STILL, FRAME_S)
    for direction, range_m, x, y in rng.uniform([-4, 0, -1, -1], [4, 1, 1, 1], (1000, 4)).tolist():
        plan = plan._replace(decision=plan.decision._replace(direction=direction, range=range_m))
        expected = is_in_lane(complex(x, y), cmath.rect(1, direction), range_m)
        assert has_robot_in_lane(plan, 1 + 2j, [(1 + x, 2 + y)]) == expected
