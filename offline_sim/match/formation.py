"""Where the supporters stand: formation slots that follow the ball, marking, and shot blocking."""

import math

from offline_sim.jit.decorators import Record, jit_helper
from offline_sim.jit.vectors import get_norm, get_squared_norm, normalize_vector, scale_vector
from offline_sim.match.state import REMOVED, get_team_sign

MARKING_DISTANCE_M = 0.5  # From the marked opponent, toward our goal.
MARKING_RANGE_M = 2.0  # From the slot. Like the next, it scales with the field.
SHOT_BLOCKING_DISTANCE_M = 1.1  # From the ball, toward our goal.

# The slots, from the rearmost; and for each number of supporters, the slots that they fill.
LAST_BACK, SECOND_BACK, COVER, WING, SECOND_FORWARD, FORWARD = range(6)
SLOTS_BY_SUPPORTER_COUNT = (
    (COVER, 0, 0, 0, 0, 0),
    (LAST_BACK, FORWARD, 0, 0, 0, 0),
    (LAST_BACK, COVER, FORWARD, 0, 0, 0),
    (LAST_BACK, SECOND_BACK, COVER, FORWARD, 0, 0),
    (LAST_BACK, SECOND_BACK, COVER, SECOND_FORWARD, FORWARD, 0),
    (LAST_BACK, SECOND_BACK, COVER, WING, SECOND_FORWARD, FORWARD),
)


@jit_helper
def get_supporter_position(match: Record, index: int, ball: complex) -> complex:
    """Return where a supporter should stand. `ball` and the result are in the match's frame."""
    world, body = match.world, match.bodies[index]
    team, sign = match.teams[body.team], get_team_sign(body.team)
    slot, own_goal = assign_formation_slot(match, index), complex(-sign * world.half_length, 0)
    if team.shot_blocking and slot == COVER:
        distance = min(SHOT_BLOCKING_DISTANCE_M * world.scale, 0.6 * get_norm(own_goal - ball))
        return ball + scale_vector(normalize_vector(own_goal - ball), distance)
    position = scale_vector(get_slot_position(world, team, slot, scale_vector(ball, sign)), sign)
    if team.marking and slot <= SECOND_BACK:
        return get_marking_position(match, 1 - body.team, position, own_goal)
    return position


@jit_helper
def get_slot_position(world: Record, team: Record, slot: int, ball: complex) -> complex:
    """Return the slot's position. `ball` and the result are in the team's frame."""
    x, y = ball.real / world.half_length, ball.imag / world.half_width
    far_side = -math.copysign(min(0.8 + abs(y), 1.0), y) * team.formation_width
    if slot == LAST_BACK:
        x, y = min(0.35 * x - 0.52, x - 0.1), 0.3 * y + 0.15 * far_side
    elif slot == SECOND_BACK:
        x, y = 0.4 * x - 0.4, 0.35 * y + 0.3 * far_side
    elif slot == COVER:
        x, y = 0.85 * x - 0.3, 0.65 * y + 0.2 * far_side
    elif slot == WING:
        x, y = 0.8 * x, 0.55 * far_side
    elif slot == SECOND_FORWARD:
        x, y = min(0.6 * x + 0.3, 0.55), 0.3 * y - 0.35 * far_side
    else:
        x, y = min(0.55 * x + 0.42, 0.68), 0.2 * y + 0.4 * far_side
    x = min(max(x + team.formation_shift, -0.86), 0.85)
    return complex(x * world.half_length, y * world.half_width)


@jit_helper
def get_marking_position(
    match: Record, opposing_team: int, slot_position: complex, own_goal: complex
) -> complex:
    """Return a point goal-side of the opposing supporter nearest the slot, if one is in range."""
    players, target = match.world.players, slot_position
    min_squared_distance = (MARKING_RANGE_M * match.world.scale) ** 2
    for index in range(opposing_team * players, (opposing_team + 1) * players):
        opponent = match.bodies[index].position
        squared_distance = get_squared_norm(opponent - slot_position)
        if squared_distance < min_squared_distance and index != match.teams[opposing_team].striker:
            target = opponent + normalize_vector(own_goal - opponent) * MARKING_DISTANCE_M
            min_squared_distance = squared_distance
    return target


@jit_helper
def assign_formation_slot(match: Record, index: int) -> int:
    """The rearmost supporter takes the rearmost slot, and so on."""
    body, world = match.bodies[index], match.world
    sign, first = get_team_sign(body.team), body.team * world.players
    depth = (body.position + body.position_error).real * sign
    striker, other_count, behind_count = match.teams[body.team].striker, 0, 0
    for other_index in range(first + world.has_keeper, first + world.players):
        other = match.bodies[other_index]
        if other_index != index and other_index != striker and other.state != REMOVED:
            other_count += 1
            behind_count += (other.position + other.position_error).real * sign < depth
    return SLOTS_BY_SUPPORTER_COUNT[min(other_count, 5)][min(behind_count, 5)]
