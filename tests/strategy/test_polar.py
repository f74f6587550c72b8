import math

import numpy as np
import pytest

from offline_sim.papers.thesis.tilings import (
    COARSE,
    FINE,
    MEDIUM,
    build_grouped_tiling,
    build_joint_tiling,
)
from strategy.features.polar import Cone, PolarFeatures, compute_cone_overlap
from strategy.policy import Policy, PolicyConfig
from strategy.policy_io import decode_policy, encode_policy
from strategy.profile_io import load_profile
from strategy.situation import Situation

PROFILE = load_profile("thesis")
DIAGONAL = math.hypot(5.37, 3.6)
MIRRORED_KICKS = {
    "half_left": "half_right",
    "half_right": "half_left",
    "left": "right",
    "right": "left",
}


def create_polar_policy(features="polar13", tiling=None):
    tiling = tiling or build_joint_tiling(COARSE)
    weights = np.random.default_rng(1).normal(0, 0.02, tiling.size)
    return Policy(PolicyConfig(PROFILE, features, (), tiling), weights)


def sample_situations(count):
    rng = np.random.default_rng(2)
    for _ in range(count):
        ball, *robots = (rng.uniform(-1, 1, (13, 2)) * (2.6, 1.7)).tolist()
        pose = (*(ball + rng.normal(0, 0.2, 2)), rng.uniform(-math.pi, math.pi))
        ours, theirs = rng.integers(0, 7, 2)
        yield Situation(pose, ball, robots[:ours], robots[6 : 6 + theirs])


def compute_state(features="polar13", heading=0.0, **robots):
    evaluation = create_polar_policy(features).evaluate_actions(
        Situation((0, 0, heading), (0, 0), **robots)
    )
    return PolarFeatures(*evaluation.features[:, 0])


def get_positions(situation, role, count):
    """Turn the polar compute_state of a robot that faces +x back into positions."""
    pairs = [
        (
            getattr(situation, f"{role}{rank}_distance") * DIAGONAL,
            getattr(situation, f"{role}{rank}_angle"),
        )
        for rank in range(1, count + 1)
    ]
    return [(round(r * math.cos(a), 6), round(r * math.sin(a), 6)) for r, a in pairs]


def test_polar_angles_are_heading_relative_and_absent_robots_far():
    situation = compute_state(heading=math.pi / 2, teammates=[(0, 1)])
    assert (situation.heading, situation.goal_angle) == pytest.approx((math.pi / 2, -math.pi / 2))
    assert situation.goal_distance == pytest.approx(5.37 / 2 / DIAGONAL)
    assert (situation.teammate1_distance, situation.teammate1_angle) == pytest.approx(
        (1 / DIAGONAL, 0)
    )
    assert (
        situation.teammate2_distance,
        situation.opponent1_distance,
        situation.opponent1_angle,
    ) == (1, 1, 0)


def test_polar_teammates_rank_by_distance_and_clearance():
    behind, ahead, far = (-1, 0), (1, 0), (-2.5, 1)
    assert get_positions(compute_state(teammates=[far, behind, ahead]), "teammate", 2) == [
        ahead,
        behind,
    ]
    marked, free = (1, 1), (1, -1)
    situation = compute_state(teammates=[marked, free], opponents=[(1.2, 1.2), (1.4, 0.8)])
    assert get_positions(situation, "teammate", 2) == [free, marked]


def test_polar_obstructing_opponent_outranks_nearer_one():
    harmless, teammate = (-0.3, 0), (0, 1.5)
    on_shot, on_pass, on_their_shot = (1, 0), (0, 0.8), (0.9, 1.0)
    for threat in (on_shot, on_pass, on_their_shot):
        situation = compute_state(teammates=[teammate], opponents=[harmless, threat])
        assert get_positions(situation, "opponent", 2) == [threat, harmless]
    behind_receiver, too_far = (0, 1.79), (2.0, -0.1)
    for irrelevant in (behind_receiver, too_far):
        situation = compute_state(teammates=[teammate], opponents=[irrelevant, harmless])
        assert get_positions(situation, "opponent", 2) == [harmless, irrelevant]


def test_polar9_considers_only_best_teammate():
    robots = {"teammates": [(0.5, -0.5), (-1, 1.5)], "opponents": [(-0.5, 0.75), (-0.4, -0.1)]}
    assert get_positions(compute_state("polar13", **robots), "opponent", 1) == [(-0.5, 0.75)]
    assert get_positions(compute_state("polar9", **robots), "opponent", 1) == [(-0.4, -0.1)]


def test_cone_overlap_wraps_at_pi():
    wide = Cone(math.pi - 0.05, 0.3)
    scores = [compute_cone_overlap(wide, Cone(-math.pi + turn, 0.1)) for turn in (0.05, 0.3, 0.5)]
    assert scores == [2, 1, 0]


@pytest.mark.parametrize("resolution", [FINE, MEDIUM, COARSE])
def test_thesis_tiling_wraps_and_separates_kicks(resolution):
    policy = create_polar_policy(tiling=build_joint_tiling(resolution))
    assert policy.weights.size == 51_200 * 6

    def find_tiles(heading):
        features = policy.evaluate_actions(Situation((0, 0, heading), (0, 0))).features
        return policy.coder.find_active_tiles(features)[0]

    assert find_tiles(0).shape == (6, resolution.layers)
    assert len(np.unique(find_tiles(0))) >= find_tiles(0).size - 1  # One may collide by chance.
    assert (find_tiles(math.pi - 0.02) == find_tiles(0.02 - math.pi)).mean() > 0.5
    assert (find_tiles(math.pi) == find_tiles(0)).mean() < 0.05


def test_thesis_tiling_has_13_or_9_variables():
    assert [len(build_joint_tiling(MEDIUM, teammates).axes) - 2 for teammates in (2, 1)] == [13, 9]


def test_polar_reordered_robots_give_same_features():
    policy = create_polar_policy()
    for situation in sample_situations(100):
        turned = situation._replace(
            teammates=situation.teammates[::-1], opponents=situation.opponents[::-1]
        )
        assert (
            policy.evaluate_actions(situation).features == policy.evaluate_actions(turned).features
        ).all()


def test_polar_mirrored_policy_gives_mirrored_choice():
    policy = create_polar_policy("polar13_mirrored", build_grouped_tiling(COARSE))
    for situation in sample_situations(200):
        mirror = Situation(
            np.multiply(situation.pose, (1, -1, -1)),
            (situation.ball[0], -situation.ball[1]),
            *([(x, -y) for x, y in team] for team in (situation.teammates, situation.opponents)),
        )
        kick = policy.decide(situation).kick
        assert policy.decide(mirror).kick == MIRRORED_KICKS.get(kick, kick)


@pytest.mark.parametrize("features", ["polar13", "polar9", "polar13_mirrored"])
def test_polar_saved_policy_decides_alike_from_present_heading(features):
    policy = create_polar_policy(features)
    loaded = decode_policy(encode_policy(policy))
    for situation in sample_situations(20):
        assert loaded.decide(situation) == policy.decide(situation)
        assert loaded.decide(situation).heading == pytest.approx(situation.pose[2])
