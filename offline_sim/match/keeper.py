"""The keeper: where it stands, when it dives, and where it plays the ball."""

import math

from offline_sim.jit.decorators import Record, jit_helper
from offline_sim.jit.vectors import get_norm, get_squared_norm, normalize_vector
from offline_sim.match.locomotion import knock_down
from offline_sim.match.perception import has_noticed_kick, observe_point
from offline_sim.match.state import STEP_SECONDS, get_team_sign

MIN_INTERCEPT_SPEED_M_S = 0.2
DIVE_WARNING_SECONDS = (0.35, 1.2)  # Less is too late to dive, and more is too early to judge.


@jit_helper
def is_in_keeper_range(world: Record, team: Record, ball: complex) -> bool:
    """`ball` is in the team's frame."""
    is_deep = ball.real < team.keeper_range * world.area_depth - world.half_length
    return is_deep and abs(ball.imag) < team.keeper_range * world.area_half_width


@jit_helper
def get_keeper_position(world: Record, team: Record, ball: complex) -> complex:
    """`ball` and the result are in the team's frame."""
    goal = complex(-world.half_length, 0)
    outward = normalize_vector(ball - goal)
    x = max(outward.real, 0.4) * team.keeper_depth
    return goal + complex(x, outward.imag * world.post_y * team.keeper_tracking)


@jit_helper
def try_dive(match: Record, body: Record, stop: complex) -> None:
    """Dive if the ball is about to pass within the dive's reach, but too far to walk to."""
    dive_reach = match.teams[body.team].dive_reach
    if dive_reach <= body.contact_radius or not has_noticed_kick(match, body):
        return
    ball = observe_point(match, body, match.ball)
    path = observe_point(match, body, stop) - ball
    direction = normalize_vector(path)
    speed = math.sqrt(2 * match.world.deceleration * get_norm(path))
    if direction.real * speed * get_team_sign(body.team) > -MIN_INTERCEPT_SPEED_M_S:
        return
    local = (body.position - ball) * direction.conjugate()
    warning_seconds = (local.real - dive_reach) / speed
    walk_reach = warning_seconds * match.world.sideways_stride * body.speed_scale / STEP_SECONDS
    if (
        get_norm(path) > local.real + 0.1
        and DIVE_WARNING_SECONDS[0] < warning_seconds < DIVE_WARNING_SECONDS[1]
        and 0.6 * body.contact_radius + walk_reach < abs(local.imag) < dive_reach
        and get_squared_norm(body.position - match.ball) > dive_reach * dive_reach
    ):
        body.contact_radius = dive_reach
        knock_down(match, body, match.world.get_up_steps)
