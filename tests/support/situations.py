"""Seeded situations, and an independent Monte Carlo model of where a kick sends the ball."""

import math
from typing import NamedTuple

import numpy as np

from strategy.kick_variants import resolve_command
from strategy.policy import Policy, PolicyConfig
from strategy.profile_io import load_profile
from strategy.situation import Situation

FEET_RADIUS_M = 0.12


def sample_situation(rng, profile, max_robots=7):
    """The ball is often near a line or a goal, where errors are likely."""
    half_size = np.array([profile.field.length_m, profile.field.width_m]) / 2
    ball = rng.uniform(-1, 1, 2)
    ball = np.where(rng.random(2) < 0.4, np.sign(ball) * (1 - ball**4 / 4), ball)
    ball *= half_size * [1, 0.4 if rng.random() < 0.3 else 1]
    bearing = rng.uniform(-math.pi, math.pi)
    position = ball - rng.uniform(0.18, 0.8) * np.array([math.cos(bearing), math.sin(bearing)])

    def sample_robots(count):
        near_ball = ball + rng.normal(0, 0.8, (count, 2))
        is_near = rng.random((count, 1)) < 0.3
        return np.where(is_near, near_ball, rng.uniform(-half_size, half_size, (count, 2)))

    return Situation(
        pose=(*position.tolist(), math.remainder(bearing + rng.normal(0, 0.5), math.tau)),
        ball=ball.tolist(),
        teammates=sample_robots(rng.integers(max_robots)).tolist(),
        opponents=sample_robots(rng.integers(max_robots + 1)).tolist(),
        may_score=bool(rng.random() < 0.8),
    )


def mirror_situation(situation):
    x, y, heading = situation.pose
    return situation._replace(
        pose=(x, -y, -heading),
        ball=(situation.ball[0], -situation.ball[1]),
        teammates=[(x, -y) for x, y in situation.teammates],
        opponents=[(x, -y) for x, y in situation.opponents],
    )


class KickOutcomes(NamedTuple):
    """Probabilities."""

    goal: float
    own_goal: float
    out: float
    hit: float


def simulate_kick(profile, ball, command, robots=(), whole_ball=True, samples=20_000):
    """Roll the ball among standing robots. It is out when all of it, or its centre, is."""
    kick, field, rng = resolve_command(profile, command), profile.field, np.random.default_rng(0)
    angles = rng.normal(command.direction, math.radians(kick.direction_sd_deg), samples)
    lengths = rng.normal(kick.range_m, kick.range_sd_m, samples)
    dx, dy = np.cos(angles), np.sin(angles)
    margin = profile.ball.radius_m if whole_ball else 0
    to_end = (np.sign(dx) * (field.length_m / 2 + margin) - ball[0]) / dx
    to_side = (np.sign(dy) * (field.width_m / 2 + margin) - ball[1]) / dy
    to_line, hits = np.minimum(to_end, to_side), np.zeros(samples, bool)
    radius = FEET_RADIUS_M * profile.team.robot_radius_m / 0.15 + profile.ball.radius_m
    for robot in robots:
        local = (complex(*robot) - complex(*ball)) * (dx - 1j * dy)
        to_contact = local.real - np.sqrt(np.maximum(radius**2 - local.imag**2, 0))
        is_in_line = (abs(local.imag) < radius) & (local.real > 0)
        hits |= is_in_line & (to_contact < np.minimum(lengths, to_line))
    leaves = (lengths > to_line) & ~hits
    in_goal = leaves & (to_end < to_side) & (abs(ball[1] + to_end * dy) < field.goal_width_m / 2)
    events = in_goal & (dx > 0), in_goal & (dx < 0), leaves & ~in_goal, hits
    return KickOutcomes(*(event.mean() for event in events))


def violates_guard(outcomes, may_score):
    is_shot = may_score and outcomes.goal >= 0.25
    return (
        outcomes.own_goal > 0.005
        or (not may_score and outcomes.goal > 0.05)
        or (outcomes.out > 0.4 and not is_shot)
    )


def create_random_policy(profile="spl", seed=0):
    """Return a policy with random weights, for a profile or its name."""
    profile = load_profile(profile) if isinstance(profile, str) else profile
    config = PolicyConfig(profile, target_aims=profile.has_variants)
    return Policy(config, np.random.default_rng(seed).normal(0, 0.05, config.tiling.size))
