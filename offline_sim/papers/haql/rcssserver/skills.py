"""The paper's actions and the scripted players, as one rcssserver command per cycle.

The constants are the defaults of rcssserver 19, in metres and cycles. Angles are in radians,
except in a command's arguments.
"""

import cmath
import math
from typing import NamedTuple

import numpy as np

from offline_sim.jit.decorators import Record, jit_helper
from offline_sim.jit.vectors import get_norm, normalize_vector
from offline_sim.match.rng import sample_uniform
from offline_sim.papers.haql.rcssserver.protocol import CATCH_BALL, DASH, KICK, NO_COMMAND, TURN
from offline_sim.papers.haql.roles import (
    ATTACKER,
    CATCH,
    COVER,
    CROSS,
    DRIBBLE,
    GUARD,
    INTERCEPT,
    KEEPER,
    SHOOT,
    clip_to_area,
    get_guard_position,
    is_in_area,
)


class Pitch(NamedTuple):
    half_length: float
    half_width: float
    area_depth: float
    area_half_width: float


PITCH = Pitch(52.5, 34.0, 16.5, 20.16)
GOAL_CENTER = complex(PITCH.half_length, 0)
PENALTY_MARK = GOAL_CENTER - 11
GOAL_WIDTH = 14.02
BALL_DECAY = 0.94
BALL_SIZE = 0.085
BALL_SPEED_MAX = 3.0
PLAYER_DECAY = 0.4
PLAYER_SIZE = 0.3
INERTIA_MOMENT = 5.0
DASH_POWER_RATE = 0.006
KICK_POWER_RATE = 0.027
KICKABLE_MARGIN = 0.7
CATCHABLE_AREA_L = 1.2
MAX_CATCH_ANGLE = 90.0  # Degrees.
MAX_POWER = 100.0

KICK_RANGE = PLAYER_SIZE + BALL_SIZE + KICKABLE_MARGIN
RUN_SPEED = MAX_POWER * DASH_POWER_RATE / (1 - PLAYER_DECAY)
INTERCEPT_HORIZON_CYCLES = 100
POSITION_TOLERANCE = 0.5  # A player turns if its heading would miss the target by more,
ANGLE_TOLERANCE = math.radians(7)  # and is off by more than this.
DRIBBLE_SPEED = 0.8
CROSS_ARRIVAL_SPEED = 0.5
GUARD_DEPTH = 3.0  # From the goal line.
# As in UvA Trilearn's basic team: where a shot is aimed, and the rectangle that the keeper is on.
SHOT_Y = 0.4 * GOAL_WIDTH
COVER_DEPTH = 0.7 * PITCH.area_depth
COVER_HALF_WIDTH = PITCH.area_half_width / 2
MIN_COVER_DEPTH = 3.5


class Body(NamedTuple):
    position: complex
    velocity: complex
    heading: complex  # A unit vector.


class Command(NamedTuple):
    command_type: int
    first_argument: float
    second_argument: float


@jit_helper
def get_ball(state: np.ndarray) -> Body:
    """`state` is as `protocol.parse_see_global` returns it."""
    _, x, y, vx, vy = state[:5]
    return Body(complex(x, y), complex(vx, vy), 1 + 0j)


@jit_helper
def get_player(state: np.ndarray, player: int) -> Body:
    x, y, vx, vy, angle = state[5 + 5 * player : 10 + 5 * player]
    return Body(complex(x, y), complex(vx, vy), cmath.rect(1.0, math.radians(angle)))


@jit_helper
def get_relative_angle(body: Body, vector: complex) -> float:
    return cmath.phase(vector * body.heading.conjugate())


@jit_helper
def is_catchable(body: Body, ball: Body) -> bool:
    offset = ball.position - body.position
    return (
        get_norm(offset) < CATCHABLE_AREA_L
        and abs(math.degrees(get_relative_angle(body, offset))) < MAX_CATCH_ANGLE
        and is_in_area(PITCH, ball.position)
    )


@jit_helper
def is_ball_in_range(body: Body, ball: Body, player: int, action: int) -> bool:
    """Return whether the server would accept the command of a ball action."""
    if player == KEEPER and action == CATCH:
        return is_catchable(body, ball)
    return get_norm(ball.position - body.position) < KICK_RANGE


@jit_helper
def predict_interception(body: Body, ball: Body) -> tuple[complex, int]:
    """Return the first point of the ball's path that the player reaches in time, and the cycle.

    If there is none, return the point that it misses by least, and `INTERCEPT_HORIZON_CYCLES`.
    """
    position, velocity = ball.position, ball.velocity
    best_position, min_delay = position, math.inf
    # A player at rest needs this much longer than one at full speed.
    start_cycles = (PLAYER_DECAY - get_norm(body.velocity) / RUN_SPEED) / (1 - PLAYER_DECAY)
    for cycle in range(1, INTERCEPT_HORIZON_CYCLES):
        position, velocity = position + velocity, velocity * BALL_DECAY
        if position.real > PITCH.half_length:
            break
        offset = position - body.position
        distance = get_norm(offset) - KICK_RANGE + POSITION_TOLERANCE / 2
        run_cycles = distance / RUN_SPEED + start_cycles + needs_turn(body, offset)
        if distance <= 0 or run_cycles <= cycle:
            return position, cycle
        if run_cycles - cycle < min_delay:
            best_position, min_delay = position, run_cycles - cycle
    return best_position, INTERCEPT_HORIZON_CYCLES


@jit_helper
def needs_turn(body: Body, offset: complex) -> bool:
    local = offset * body.heading.conjugate()
    tolerance = max(POSITION_TOLERANCE, local.real * math.tan(ANGLE_TOLERANCE))
    return local.real < 0 or abs(local.imag) > tolerance


@jit_helper
def build_turn_command(body: Body, vector: complex) -> Command:
    """The server divides the moment by a factor that grows with the player's speed."""
    inertia = 1 + INERTIA_MOMENT * get_norm(body.velocity)
    moment = math.degrees(get_relative_angle(body, vector)) * inertia
    return Command(TURN, min(max(moment, -180.0), 180.0), 0.0)


@jit_helper
def build_run_command(body: Body, target: complex, ball: Body) -> Command:
    """Turn or dash toward `target`. Once there, face the ball."""
    offset = target - body.position - body.velocity
    if get_norm(offset) < POSITION_TOLERANCE:
        return build_turn_command(body, ball.position - body.position)
    if needs_turn(body, offset):
        return build_turn_command(body, offset)
    # The last dash stops short of the target, so that the player does not collide with the ball.
    distance = (offset * body.heading.conjugate()).real - POSITION_TOLERANCE / 2
    return Command(DASH, min(max(distance / DASH_POWER_RATE, 0.0), MAX_POWER), 0.0)


@jit_helper
def build_kick_command(body: Body, ball: Body, target: complex, speed: float) -> Command:
    """Send the ball toward `target` at `speed`, or at the highest speed that one kick gives."""
    offset = ball.position - body.position
    gap = get_norm(offset) - PLAYER_SIZE - BALL_SIZE
    loss = abs(get_relative_angle(body, offset)) / math.pi + gap / KICKABLE_MARGIN
    rate = KICK_POWER_RATE * (1 - loss / 4)
    direction = normalize_vector(target - ball.position)
    velocity = ball.velocity * direction.conjugate()  # Along and across `direction`.
    max_gain = math.sqrt(max((rate * MAX_POWER) ** 2 - velocity.imag**2, 0.0))
    acceleration = direction * min(speed, velocity.real + max_gain) - ball.velocity
    power = min(get_norm(acceleration) / rate, MAX_POWER)
    return Command(KICK, power, math.degrees(get_relative_angle(body, acceleration)))


@jit_helper
def get_cover_position(ball: complex, depth: float, half_width: float) -> complex:
    """Return where the line from the goal to `ball` leaves a rectangle in front of the goal."""
    offset = ball - GOAL_CENTER
    scale = 1 / max(-offset.real / depth, abs(offset.imag) / half_width, 1e-9)
    position = GOAL_CENTER + offset * scale
    max_x = PITCH.half_length - min(depth, MIN_COVER_DEPTH)
    return complex(min(position.real, max_x), position.imag)


@jit_helper
def get_keeper_position(ball: Body, action: int) -> complex:
    """Return the target of COVER or GUARD."""
    if action == COVER:
        return get_cover_position(ball.position, COVER_DEPTH, COVER_HALF_WIDTH)
    cover = get_cover_position(ball.position, GUARD_DEPTH, GOAL_WIDTH / 2)
    return get_guard_position(cover, ball.position, ball.velocity, GOAL_WIDTH / 2)


@jit_helper
def select_scripted_action(state: np.ndarray, player: int) -> int:
    """The attacker shoots whenever it can. The keeper intercepts a ball that it reaches first."""
    body, ball = get_player(state, player), get_ball(state)
    if player == ATTACKER:
        return SHOOT if is_ball_in_range(body, ball, player, SHOOT) else INTERCEPT
    if is_catchable(body, ball):
        return CATCH
    position, cycle = predict_interception(body, ball)
    _, attacker_cycle = predict_interception(get_player(state, ATTACKER), ball)
    return INTERCEPT if is_in_area(PITCH, position) and cycle <= attacker_cycle else COVER


@jit_helper
def build_move_command(body: Body, ball: Body, player: int, action: int) -> Command:
    """The keeper never leaves its area."""
    if action == INTERCEPT:
        target, _ = predict_interception(body, ball)
    elif action in (COVER, GUARD):
        target = get_keeper_position(ball, action)
    else:
        return Command(NO_COMMAND, 0.0, 0.0)
    if player == KEEPER:
        target = clip_to_area(PITCH, target)
    return build_run_command(body, target, ball)


@jit_helper
def build_ball_command(rng: Record, body: Body, ball: Body, player: int, action: int) -> Command:
    """Return the command for an action on a ball in range."""
    if player == KEEPER and action == CATCH:
        angle = get_relative_angle(body, ball.position - body.position)
        return Command(CATCH_BALL, math.degrees(angle), 0.0)
    if player == KEEPER:
        target, speed = ball.position - 1, DRIBBLE_SPEED
    elif action == SHOOT:
        corner_y = math.copysign(SHOT_Y, sample_uniform(rng) - 0.5)
        target, speed = complex(PITCH.half_length, corner_y), BALL_SPEED_MAX
    elif action == CROSS:
        distance = get_norm(PENALTY_MARK - ball.position)
        target, speed = PENALTY_MARK, CROSS_ARRIVAL_SPEED + distance * (1 - BALL_DECAY)
    else:
        target, speed = GOAL_CENTER, DRIBBLE_SPEED if action == DRIBBLE else 0.0
    return build_kick_command(body, ball, target, speed)
