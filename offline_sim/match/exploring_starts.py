"""Exploring starts: random states, so that training meets what kick-offs seldom lead to."""

import cmath
import math

from offline_sim.jit.decorators import Record, jit_helper
from offline_sim.jit.vectors import scale_vector
from offline_sim.match.formation import get_slot_position
from offline_sim.match.keeper import get_keeper_position
from offline_sim.match.locomotion import remove_robot
from offline_sim.match.placement import clear_field, place_robot
from offline_sim.match.restarts import restart_play, start_penalty
from offline_sim.match.rng import sample_index, sample_normal_pair, sample_uniform
from offline_sim.match.state import (
    FREE_KICK,
    HOME,
    NO_INDEX,
    OPEN_PLAY,
    get_robot_count,
    get_team_sign,
    is_keeper,
)
from strategy.rules import Restriction

PENALTY_PROBABILITY = 0.08
FREE_KICK_PROBABILITY = 0.1
UNRESTRICTED_PROBABILITY = 0.75  # Under the two-touch rule, as in most of a match.
ABSENCE_PROBABILITY = 0.15  # Of a start in which robots are missing, as after penalties or falls.
ABSENCE_STEPS = 150


@jit_helper
def sample_edge_biased(match: Record) -> float:
    """Return a number from -1 to 1, more often near its ends."""
    number = 2 * sample_uniform(match) - 1
    return math.copysign(1 - number * number, number) if sample_uniform(match) < 0.4 else number


@jit_helper
def sample_ball_position(match: Record) -> complex:
    world = match.world
    x = 0.998 * sample_edge_biased(match) * world.half_length
    y = sample_edge_biased(match) * world.half_width * (0.45 if sample_uniform(match) < 0.3 else 1)
    if abs(abs(y) - world.post_y) < 0.25:  # The ball must not be inside a post.
        x = math.copysign(min(abs(x), world.half_length - 0.25), x)
    return complex(x, y)


@jit_helper
def reset_to_random_state(match: Record) -> None:
    sample = sample_uniform(match)
    if sample < PENALTY_PROBABILITY:
        start_penalty(match, HOME)
        return
    if sample < PENALTY_PROBABILITY + FREE_KICK_PROBABILITY:
        restart_play(match, FREE_KICK, HOME, sample_ball_position(match))
    else:
        restart_play(match, OPEN_PLAY, NO_INDEX, sample_ball_position(match))
        for team in range(2):
            if sample_uniform(match) < UNRESTRICTED_PROBABILITY:
                match.teams[team].restriction = Restriction.NONE.value
    place_robots_randomly(match)


@jit_helper
def place_robots_randomly(match: Record) -> None:
    """Place each team's last robot near the ball, and the others near formation slots."""
    world, ball = match.world, match.ball
    clear_field(match)
    position_sd = world.scale * (0.3 + 1.2 * sample_uniform(match))
    absent_fraction = 1.3 * sample_uniform(match) * (sample_uniform(match) < ABSENCE_PROBABILITY)
    for index in range(get_robot_count(match)):
        body = match.bodies[index]
        team, sign = match.teams[body.team], get_team_sign(body.team)
        if index != world.players - 1 and sample_uniform(match) < absent_fraction:
            remove_robot(match, body, ABSENCE_STEPS)
            continue
        if index % world.players == world.players - 1:
            distance = 0.2 + 2.5 * world.scale * sample_uniform(match) ** 2
            position = ball + cmath.rect(distance, math.tau * sample_uniform(match))
        elif is_keeper(match, index):
            position = scale_vector(get_keeper_position(world, team, ball * sign), sign)
            position += sample_normal_pair(match, 0.15)
        else:
            position = get_slot_position(world, team, sample_index(match, 6), ball * sign) * sign
            position += sample_normal_pair(match, position_sd)
        place_robot(match, body, position)
