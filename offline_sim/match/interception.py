"""Playing a rolling ball: where a robot can meet it, and stopping it with a foot."""

import math

from offline_sim.jit.decorators import Record, jit_helper
from offline_sim.jit.vectors import get_norm, get_squared_norm, normalize_vector, scale_vector
from offline_sim.match.ball import predict_stop_position
from offline_sim.match.keeper import MIN_INTERCEPT_SPEED_M_S
from offline_sim.match.perception import has_noticed_kick, observe_point
from offline_sim.match.state import NO_INDEX, STEP_SECONDS, WALKING, get_team_sign

TRAP_REACH_M = 0.06  # Beyond the robot's contact radius.
OWN_KICK_STEPS = 15  # A kicker lets its own kick roll for at least this long.
PATH_SAMPLES = 8


@jit_helper
def get_block_position(match: Record, body: Record, stop: complex, default: complex) -> complex:
    """Return a reachable point in the path of a ball that rolls toward our end, or `default`."""
    world, ball = match.world, observe_point(match, body, match.ball)
    direction, remaining = normalize_vector(stop - ball), get_norm(stop - ball)
    speed = math.sqrt(2 * world.deceleration * remaining)
    local = (body.position - ball) * direction.conjugate()
    is_incoming = speed > MIN_INTERCEPT_SPEED_M_S and direction.real * get_team_sign(body.team) < 0
    if is_incoming and 0 < local.real < remaining:
        seconds = speed / world.deceleration * (1 - math.sqrt(1 - local.real / remaining))
        sideways_speed = world.sideways_stride * body.speed_scale / STEP_SECONDS
        if abs(local.imag) < seconds * sideways_speed + 2 * body.contact_radius:
            return ball + scale_vector(direction, local.real)
    return default


@jit_helper
def find_interception(match: Record, body: Record, stop: complex) -> complex:
    """Return the first point where the robot can meet the ball at a playable speed, or `stop`."""
    world = match.world
    top_speed = min(get_norm(match.ball_velocity), match.teams[body.team].playable_speed)
    direction = normalize_vector(match.ball_velocity)
    walk_speed = world.forward_stride * body.speed_scale / STEP_SECONDS
    for sample in range(PATH_SAMPLES):
        speed = top_speed * (1 - sample / PATH_SAMPLES)
        seconds = (get_norm(match.ball_velocity) - speed) / world.deceleration
        point = stop - scale_vector(direction, speed * speed / (2 * world.deceleration))
        if get_norm(point - body.position) < seconds * walk_speed + body.contact_radius:
            return point
    return stop


@jit_helper
def may_trap(match: Record, index: int) -> bool:
    """Return whether this robot would stop the ball: never a shot that may score for its team."""
    body = match.bodies[index]
    if index == match.kicker and match.step < match.kick_step + OWN_KICK_STEPS:
        return False
    return has_noticed_kick(match, body) and not is_own_shot(match, body)


@jit_helper
def is_own_shot(match: Record, body: Record) -> bool:
    """Return whether the ball will roll over the line that this robot attacks, and may score."""
    stop = predict_stop_position(match)
    return match.kick_may_score and stop.real * get_team_sign(body.team) > match.world.half_length


@jit_helper
def trap_ball(match: Record, team_index: int) -> None:
    """Let the team's striker stop a ball that is slow enough, and within reach of its foot."""
    team = match.teams[team_index]
    if team.striker == NO_INDEX or get_squared_norm(match.ball_velocity) > team.playable_speed**2:
        return
    body = match.bodies[team.striker]
    offset = match.ball - body.position
    if (
        get_squared_norm(offset) < (body.contact_radius + TRAP_REACH_M) ** 2
        and body.state == WALKING
        and may_trap(match, team.striker)
    ):
        match.ball_velocity, match.toucher, match.leaving = 0j, team.striker, NO_INDEX
        match.behavior_update_at = min(match.behavior_update_at, match.step + 1)
