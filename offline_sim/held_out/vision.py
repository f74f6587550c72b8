"""A camera with a limited field of view, and a team whose messages are rationed.

A robot remembers opponents where it last saw them, and sometimes sees one that is not there. It
notices a kick at once if it can see the ball, and otherwise only after a search.
"""

import math

from offline_sim.jit.decorators import Record, jit_helper
from offline_sim.jit.vectors import get_norm, get_squared_norm, normalize_vector, scale_vector
from offline_sim.match.perception import localize_point
from offline_sim.match.rng import sample_normal_pair, sample_uniform
from offline_sim.match.state import KICKING, REMOVED, get_robot_count, get_team_sign
from strategy.array_math import ABSENT_POSITION

MIN_VIEW_COSINE = math.cos(math.radians(70))  # The camera's half angle, plus the head's scan.
ROBOT_DETECTION_M = 4.0
MEMORY_STEPS = 80
MESSAGE_STEPS = 50  # 1,200 messages per team in 20 minutes are one per robot in 5 s.
FALSE_POSITIVE_PROBABILITY = 0.08  # Per decision.
FALSE_POSITIVE_SD_M = 1.2
CAMERA_LATENCY_STEPS = 2
SEARCH_STEPS = (8, 25)


@jit_helper
def can_see(match: Record, index: int, point: complex) -> bool:
    """Return whether `point` is in the robot's field of view, with no other robot before it."""
    body = match.bodies[index]
    direction, distance = normalize_vector(point - body.position), get_norm(point - body.position)
    if body.state > KICKING or (direction * body.facing.conjugate()).real < MIN_VIEW_COSINE:
        return False
    for other_index in range(get_robot_count(match)):
        other = match.bodies[other_index]
        local = (other.position - body.position) * direction.conjugate()
        if 0 < local.real < distance - other.radius and abs(local.imag) < 0.7 * other.radius:
            return False
    return True


@jit_helper
def update_known_positions(match: Record, extra: Record) -> None:
    """Update each robot's entries for the opponents that it sees, and for messages that are due."""
    max_squared_distance = (ROBOT_DETECTION_M * max(match.world.scale, 1.0)) ** 2
    for index in range(get_robot_count(match)):
        body, robot = match.bodies[index], extra.robots[index]
        for other_index in range(get_robot_count(match)):
            other = match.bodies[other_index]
            is_in_range = get_squared_norm(other.position - body.position) < max_squared_distance
            if other.state == REMOVED:
                robot.known_until[other_index] = 0
            elif other.team == body.team:
                if match.step >= robot.known_until[other_index]:
                    robot.known_positions[other_index] = other.position + other.position_error
                    robot.known_until[other_index] = match.step + MESSAGE_STEPS
            elif is_in_range and can_see(match, index, other.position):
                robot.known_positions[other_index] = localize_point(match, body, other.position)
                robot.known_until[other_index] = match.step + MEMORY_STEPS


@jit_helper
def write_known_positions(match: Record, extra: Record, index: int) -> None:
    """Replace the robots in `match.belief` with those that this robot knows of."""
    body, robot, belief = match.bodies[index], extra.robots[index], match.belief
    sign = get_team_sign(body.team)
    belief.teammates[0] = belief.opponents[0] = ABSENT_POSITION
    belief.teammate_count = belief.opponent_count = 0
    for other_index in range(get_robot_count(match)):
        position = scale_vector(robot.known_positions[other_index], sign)
        if other_index == index or robot.known_until[other_index] <= match.step:
            continue
        if match.bodies[other_index].team == body.team:
            belief.teammates[belief.teammate_count] = position
            belief.teammate_count += 1
        else:
            belief.opponents[belief.opponent_count] = position
            belief.opponent_count += 1
    has_capacity = belief.opponent_count < match.world.players
    if has_capacity and sample_uniform(match) < FALSE_POSITIVE_PROBABILITY:
        offset = sample_normal_pair(match, FALSE_POSITIVE_SD_M * match.world.scale)
        belief.opponents[belief.opponent_count] = belief.ball + offset
        belief.opponent_count += 1


@jit_helper
def set_search_delays(match: Record) -> None:
    """Delay a robot's notice of a kick if it sees the ball neither now nor half a second later."""
    later = match.ball + scale_vector(match.ball_velocity, 0.5)
    for index in range(get_robot_count(match)):
        steps = CAMERA_LATENCY_STEPS
        if not (can_see(match, index, match.ball) or can_see(match, index, later)):
            steps = SEARCH_STEPS[0]
            steps += int((SEARCH_STEPS[1] - SEARCH_STEPS[0]) * sample_uniform(match))
        match.bodies[index].reaction_end = match.step + steps * (index != match.kicker)
