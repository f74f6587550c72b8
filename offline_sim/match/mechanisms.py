"""Every assumed constant of the match, with its nominal value and its plausible range.

The match record has a field for each, `setup` writes the nominal values, domain randomization
samples the ranges, and `benchmarks/sensitivity.py` plays both ends of each. A mechanism with a
`scale` is a multiple of that value of the profile.
"""

import math
from collections.abc import Callable
from typing import NamedTuple

from strategy.model_parameters import get_model_parameters
from strategy.profile import Profile

DECISION_DISTANCE_M = 0.6


class Mechanism(NamedTuple):
    nominal: float
    low: float
    high: float
    scale: Callable[[Profile], float] = lambda _: 1.0
    is_switch: bool = False  # It is either `low` or `high`, and never between.
    limit: float = math.inf  # A `variation` above 1 goes beyond `high`, but not beyond this.


def get_dive_reach(profile: Profile) -> float:
    return get_model_parameters(profile).post_y * (profile.team.keeper_style != "standing")


def get_keeper_depth(profile: Profile) -> float:
    style_factor = 2.2 if profile.team.keeper_style == "sweeper" else 1.0
    return style_factor * min(get_model_parameters(profile).post_y / 0.8, 1.0)


def get_length_scale(profile: Profile) -> float:
    return profile.field.scale


# Each team has its own values.
TEAM_MECHANISMS = {
    # Reaction. Each robot's delay is uniform, from half to one and a half times the mean.
    "reaction_seconds": Mechanism(1, 0, 2.2, lambda profile: profile.team.reaction_seconds),
    "recovery_seconds": Mechanism(0.3, 0, 0.8),  # The kicker stands still after its kick.
    # A ball slower than this, in m/s, can be stopped and played.
    "playable_speed": Mechanism(1, 0.3, 3.5, lambda profile: profile.team.playable_ball_m_s),
    # The walk, as multiples of the profile's speeds.
    "speed_scale": Mechanism(1, 0.88, 1.14),
    "sideways_scale": Mechanism(1, 0.6, 1.2),
    "orbit_scale": Mechanism(1, 0.7, 1.6),
    # The approach and the alignment.
    "approach_speed_fraction": Mechanism(1, 0.7, 2.2, lambda profile: profile.walk.near_ball_pace),
    "approach_bias": Mechanism(
        1.1, 0, 2
    ),  # How far a striker without a plan curves behind the ball.
    "orbit_shortcut": Mechanism(2.5, 0.5, 5),  # Radians aimed round the ball, per metre from it.
    "stance_tolerance": Mechanism(0.03, 0.02, 0.06),  # In metres.
    "heading_tolerance": Mechanism(0.03, 0.02, 0.1),  # In radians.
    # Planning: the distance from the ball of the first decision, and the time between decisions.
    "decision_distance": Mechanism(
        1, 0.65, 1.5, lambda profile: min(DECISION_DISTANCE_M, profile.team.possession_m)
    ),
    "replan_seconds": Mechanism(
        1, 0.4, 2.2, lambda profile: DECISION_DISTANCE_M / profile.walk.forward_m_s
    ),
    # Off-ball play.
    "striker_hysteresis": Mechanism(0.3, 0, 0.6),  # A teammate takes over when this much nearer.
    "formation_shift": Mechanism(0, -0.18, 0.18),  # Up the field, as a fraction of its half.
    "formation_width": Mechanism(1, 0.6, 1.5),
    "marking": Mechanism(0, 0, 1, is_switch=True),  # Defenders stay goal-side of an opponent.
    "shot_blocking": Mechanism(0, 0, 1, is_switch=True),  # A supporter stands in the shot's line.
    # The keeper. Its nominal reach and tracking are fitted to the goal rate of real matches.
    "dive_reach": Mechanism(0.4, 0.1, 0.7, get_dive_reach),
    "keeper_depth": Mechanism(0.35, 0.15, 0.7, get_keeper_depth),  # In metres from its goal.
    "keeper_tracking": Mechanism(0.2, 0.05, 0.9),  # Its sideways travel, as a fraction of the goal.
    "keeper_range": Mechanism(  # Where it plays the ball, as a multiple of the penalty area.
        1, 0.5, 1.3, lambda profile: 1.4 if profile.team.keeper_style == "sweeper" else 1.0
    ),
}

# Both teams share these.
WORLD_MECHANISMS = {
    "short_touch_m": Mechanism(0.9, 0.3, 1.8, get_length_scale),  # Such a kick surprises nobody.
    # Contact and duels. Probabilities are per step of contact.
    "body_radius": Mechanism(1, 0.8, 1.15, lambda profile: profile.team.robot_radius_m),
    "sidestep_fraction": Mechanism(
        0.7, 0.3, 1, limit=1
    ),  # Of its speed, while edging round an obstacle.
    "contact_fall_probability": Mechanism(0.004, 0, 0.008),
    "pushing_probability": Mechanism(0.0005, 0, 0.001),
    "accidental_touch_probability": Mechanism(0.08, 0, 0.16),
    "accidental_touch_m": Mechanism(0.8, 0.3, 1.3),  # The farthest that the ball then rolls.
    "duel_failure_probability": Mechanism(0.1, 0, 0.4),  # Per kick, with an opponent at the ball.
    "miss_distance": Mechanism(0.08, 0.04, 0.14),  # A ball that moves this far mid-kick is missed.
    # Rebounds. At the ball's height a robot is narrower than at its shoulders.
    "feet_radius": Mechanism(0.8, 0.6, 1, lambda profile: profile.team.robot_radius_m),
    "robot_restitution": Mechanism(0.3, 0.05, 0.6),  # Of the speed toward the body.
    "post_restitution": Mechanism(0.6, 0.3, 0.8, limit=1),
    "tangential_restitution": Mechanism(0.75, 0.3, 0.95, limit=1),  # Of the speed along the body.
    "foot_roughness": Mechanism(0.45, 0.1, math.pi / 4),  # The deviation of the surface's tilt.
}
