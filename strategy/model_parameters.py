"""The numbers of a profile that a decision needs, in a form that compiled code can read."""

import math
from typing import NamedTuple

from strategy.array_math import jit_compatible
from strategy.profile import Profile

STANCE_M = 0.2  # About how far from the ball a robot stands to kick, whatever the kick.
BLOCKING_MARGIN_M = 0.05  # A ball whose centre passes this near a robot's body hits it.


class ModelParameters(NamedTuple):
    half_length: float
    half_width: float
    post_y: float  # Of a post's centre, which stands on the goal line.
    post_reach: float  # How near to that centre the ball's comes when they touch.
    post_clearance: float  # Likewise for a robot's centre.
    blocking_radius: float  # A ball whose centre passes this near a robot's centre hits it.
    ball_radius: float
    deceleration: float
    walk_speed: float
    turn_speed: float
    orbit_speed: float
    playable_speed: float
    target_aims: bool  # Whether any action is aimed at a gap or a teammate.


def get_model_parameters(profile: Profile, target_aims: bool = False) -> ModelParameters:
    field = profile.field
    return ModelParameters(
        half_length=field.length_m / 2,
        half_width=field.width_m / 2,
        post_y=field.goal_width_m / 2 + field.post_radius_m,
        post_reach=field.post_radius_m + profile.ball.radius_m,
        post_clearance=field.post_radius_m + profile.team.robot_radius_m,
        blocking_radius=profile.team.robot_radius_m + BLOCKING_MARGIN_M,
        ball_radius=profile.ball.radius_m,
        deceleration=profile.ball.deceleration_m_s2,
        walk_speed=profile.walk.forward_m_s,
        turn_speed=math.radians(profile.walk.turn_deg_s),
        orbit_speed=math.radians(profile.walk.orbit_deg_s),
        playable_speed=float(profile.team.playable_ball_m_s),
        target_aims=target_aims,
    )


@jit_compatible
def clip_to_field(model: ModelParameters, point: complex) -> complex:
    x = min(max(point.real, -model.half_length), model.half_length)
    return complex(x, min(max(point.imag, -model.half_width), model.half_width))
