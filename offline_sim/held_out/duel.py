"""Contact between footstep walkers. It shares no code with the nominal collisions and duels.

Robots shove one another aside, and lose their balance gradually. A foot that reaches the ball
moves it. A ball that is kicked while an opponent's foot is on it squirts out sideways.
"""

import math

from offline_sim.jit.decorators import Record, jit_helper
from offline_sim.jit.vectors import get_norm, get_squared_norm, normalize_vector, scale_vector
from offline_sim.match.locomotion import apply_fall, penalize_pushing
from offline_sim.match.referee import record_touch
from offline_sim.match.rng import sample_normal_pair, sample_uniform
from offline_sim.match.state import (
    KICKING,
    NO_INDEX,
    OPEN_PLAY,
    POSTS,
    REMOVED,
    WALKING,
    get_robot_count,
)

INSTABILITY_PER_SHOVE = 0.16  # The mean, for an overlap of one full stride.
ONE_LEG_FACTOR = 2.0  # A kicking robot is this much easier to unbalance.
INSTABILITY_DECAY = 0.93  # Per step.
FOUL_PROBABILITY = 0.12  # When a robot topples an opponent that faces away from it.
NUDGE_M = 0.35  # The farthest that the ball rolls off a walking foot.
NUDGE_DIRECTION_SD = 0.4
PINCH_REACH_M = 0.05  # Beyond the opponent's contact radius.
PINCH_PROBABILITY = 0.5
PINCH_ROLL_M = (0.2, 1.0)


@jit_helper
def resolve_contacts(match: Record, extra: Record) -> None:
    """Separate the bodies that overlap after a step, beginning with the team that moved first."""
    robot_count = get_robot_count(match)
    for turn in range(robot_count):
        index = (turn + match.first * match.world.players) % robot_count
        body, robot = match.bodies[index], extra.robots[index]
        robot.instability *= INSTABILITY_DECAY
        if body.state != WALKING or robot.stride == 0:
            continue
        for other_index in range(robot_count + POSTS):
            other = match.bodies[other_index]
            distance = body.radius + other.radius
            is_overlapping = get_squared_norm(other.position - body.position) < distance * distance
            if is_overlapping and other_index != index and body.state != REMOVED:
                shove_body(match, extra, index, other_index)
    for turn in range(robot_count):
        index = (turn + match.first * match.world.players) % robot_count
        body = match.bodies[index]
        is_touching = get_squared_norm(match.ball - body.position) < body.contact_radius**2
        if is_touching and body.state == WALKING and index != match.leaving:
            nudge_ball(match, index)


@jit_helper
def shove_body(match: Record, extra: Record, index: int, other_index: int) -> None:
    """Two walking robots share their overlap. Any other body stands firm."""
    body, other = match.bodies[index], match.bodies[other_index]
    normal = normalize_vector(other.position - body.position)
    overlap = body.radius + other.radius - get_norm(other.position - body.position)
    share = 0.5 * (other.state == WALKING)
    other.position += scale_vector(normal, overlap * share)
    body.position -= scale_vector(normal, overlap * (1 - share))

    impulse = INSTABILITY_PER_SHOVE * min(overlap / match.world.forward_stride, 1.0)
    unbalance_robot(match, body, extra.robots[index], impulse)
    if other.state > KICKING:
        return
    impulse *= ONE_LEG_FACTOR if other.state == KICKING else 1.0
    has_fallen = unbalance_robot(match, other, extra.robots[other_index], impulse)
    is_from_behind = (other.facing * normal.conjugate()).real > -0.5
    is_pushing = has_fallen and is_from_behind and other.team != body.team
    if is_pushing and sample_uniform(match) < FOUL_PROBABILITY:
        penalize_pushing(match, body, other)


@jit_helper
def unbalance_robot(match: Record, body: Record, robot: Record, impulse: float) -> bool:
    """Add a random multiple of `impulse` to its instability, and return whether it falls."""
    robot.instability -= impulse * math.log(1 - sample_uniform(match))
    if robot.instability < 1:
        return False
    robot.instability = 0.0
    apply_fall(match, body)
    return True


@jit_helper
def nudge_ball(match: Record, index: int) -> None:
    """A foot has reached the ball. At a restart the robot steps back without touching it."""
    body = match.bodies[index]
    direction = normalize_vector(match.ball - body.position)
    body.position = match.ball - scale_vector(direction, body.contact_radius + 1e-6)
    if match.restart == OPEN_PLAY and match.ball_velocity == 0:
        direction *= complex(1, sample_normal_pair(match, NUDGE_DIRECTION_SD).real)
        deflect_ball(match, index, direction, NUDGE_M * sample_uniform(match))


@jit_helper
def deflect_ball(match: Record, index: int, direction: complex, distance: float) -> None:
    speed = math.sqrt(2 * match.world.deceleration * distance * min(match.world.scale, 1.0))
    match.ball_velocity = scale_vector(normalize_vector(direction), speed)
    record_touch(match, index)
    match.leaving = NO_INDEX


@jit_helper
def try_pinch(match: Record, team_index: int) -> bool:
    """End the striker's kick with a pinched ball, if an opponent's foot holds it."""
    team, players = match.teams[team_index], match.world.players
    body = match.bodies[team.striker]
    if get_norm(match.ball - team.planned_ball) > PINCH_REACH_M or match.restart != OPEN_PLAY:
        return False
    for index in range((1 - team_index) * players, (2 - team_index) * players):
        opponent = match.bodies[index]
        reach = opponent.contact_radius + PINCH_REACH_M
        is_holding = opponent.state <= KICKING and get_norm(opponent.position - match.ball) < reach
        if is_holding and sample_uniform(match) < PINCH_PROBABILITY:
            across = (opponent.position - body.position) * 1j
            side = ((match.ball - body.position) * across.conjugate()).real
            distance = PINCH_ROLL_M[0] + (PINCH_ROLL_M[1] - PINCH_ROLL_M[0]) * sample_uniform(match)
            direction = scale_vector(across, math.copysign(1.0, side))
            deflect_ball(match, team.striker, direction, distance)
            body.state, team.kick = WALKING, NO_INDEX
            return True
    return False
