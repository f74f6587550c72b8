import cmath
import math
import random

import pytest

from robot.naoqi.alignment import (
    MAX_MOVE_M,
    MAX_TURN,
    Move,
    is_aligned,
    plan_approach,
    plan_detour,
    plan_next_move,
)
from robot.naoqi.tracking import Pose
from strategy.profile_io import load_profile

STANCES = sorted({kick.stance_m for kick in load_profile("naoqi").kicks.values()})
BALL_RADIUS = 0.05


def compute_gap_to_feet(ball):
    nearest = complex(min(max(ball.real, -0.055), 0.105), min(max(ball.imag, -0.1), 0.1))
    return abs(ball - nearest) - BALL_RADIUS


def compute_stance(pose, stance_m):
    """The ball is at the origin, and the body must face along x."""
    position = pose.transform_to_local(complex(*stance_m))
    return Move(position.real, position.imag, math.remainder(-pose.heading, math.tau))


@pytest.mark.parametrize("stance_m", [*STANCES, (-0.06, -0.18), (-0.3, 0.0)])
def test_plan_next_move_any_start_reaches_stance_without_touching_ball(stance_m):
    rng = random.Random(1)
    for _ in range(150):
        position = cmath.rect(rng.uniform(0.2, 1.2), rng.uniform(-math.pi, math.pi))
        pose = Pose(position, rng.uniform(-math.pi, math.pi))
        for _ in range(20):
            if is_aligned(stance := compute_stance(pose, stance_m), stance_m):
                break
            x, y, turn = plan_next_move(stance, stance_m)
            assert math.hypot(x, y) <= MAX_MOVE_M + 1e-9
            assert abs(turn) <= MAX_TURN
            start = pose
            for tenths in range(1, 11):
                fraction = tenths / 10
                pose = Pose(
                    start.transform_to_parent(complex(x, y) * fraction),
                    start.heading + turn * fraction,
                )
                assert compute_gap_to_feet(pose.transform_to_local(0j)) > 0
        else:
            pytest.fail(f"never aligned from {position}")


@pytest.mark.parametrize("stance", [Move(0.03, 0, 0), Move(0, 0.03, 0), Move(0, 0, 0.2)])
def test_is_aligned_stance_that_would_miss_is_false(stance):
    assert is_aligned(Move(0.005, -0.005, 0.02), STANCES[0])
    assert not is_aligned(stance, STANCES[0])


def test_plan_next_move_ball_under_robot_steps_back():
    assert plan_next_move(Move(*STANCES[0], 0), STANCES[0]).x < 0


@pytest.mark.parametrize("obstacle", [0.2 + 0.05j, 0.2 - 0.05j, -0.2 + 0.05j, 0.2j, 0.2 + 0j])
def test_plan_detour_any_obstacle_increases_distance(obstacle):
    x, y, _ = plan_detour(obstacle)
    assert abs(obstacle - complex(x, y)) > abs(obstacle) + 0.05
    assert y * obstacle.imag <= 0


def test_plan_approach_far_ball_turns_first():
    assert plan_approach(-2 + 0.1j) == (0, 0, MAX_TURN)
    assert plan_approach(2 + 0j) == pytest.approx((MAX_MOVE_M, 0, 0))
