"""Perception: a drifting pose error, observation noise that grows with distance, and misses."""

import cmath
import math

from offline_sim.jit.decorators import Record, jit_helper
from offline_sim.jit.vectors import get_norm, scale_vector
from offline_sim.match.locomotion import approximate_rotation
from offline_sim.match.rng import sample_normal_pair, sample_uniform
from offline_sim.match.state import OPEN_PLAY, REMOVED, STEP_SECONDS, get_robot_count, get_team_sign
from offline_sim.match.touches import may_score
from strategy.array_math import ABSENT_POSITION

ERROR_CORRELATION = 0.75  # Between successive localization errors, about 7 s apart.
MAX_MISS_PROBABILITY = 0.6


@jit_helper
def update_localization_error(match: Record, body: Record, correlation: float) -> None:
    innovation = math.sqrt(1 - correlation * correlation)
    retained = scale_vector(body.position_error, correlation)
    body.position_error = retained + sample_normal_pair(match, innovation * match.world.position_sd)
    angle = 2 * body.heading_error.imag / (1 + body.heading_error.real)
    angle = (
        correlation * angle + sample_normal_pair(match, innovation * match.world.heading_sd).real
    )
    body.heading_error = approximate_rotation(angle)


@jit_helper
def set_reaction_delays(match: Record, previous_stop: complex, stop: complex) -> None:
    """Delay every robot's notice of a kick, except the kicker's, by more for a longer kick."""
    excess = get_norm(stop - previous_stop) / match.world.short_touch_m - 1
    match.stale_ball = previous_stop
    for index in range(get_robot_count(match)):
        body = match.bodies[index]
        mean_seconds = match.teams[body.team].reaction_seconds * min(max(excess, 0.0), 1.0)
        seconds = mean_seconds * (0.5 + sample_uniform(match)) * (index != match.kicker)
        body.reaction_end = match.step + round(seconds / STEP_SECONDS)


@jit_helper
def has_noticed_kick(match: Record, body: Record) -> bool:
    return match.step >= body.reaction_end


@jit_helper
def observe_point(match: Record, body: Record, point: complex) -> complex:
    """Return where a point seems to be from the robot: where it ends up if it walks there."""
    return point + sample_normal_pair(match, match.world.sight_sd * get_norm(point - body.position))


@jit_helper
def localize_point(match: Record, body: Record, point: complex) -> complex:
    """Return where on the field the robot believes a point that it sees to be."""
    observed = observe_point(match, body, point) - body.position
    return body.position + body.position_error + observed * body.heading_error


@jit_helper
def update_belief(match: Record, index: int) -> None:
    """Fill `match.belief` with this robot's estimates. An empty team holds ABSENT_POSITION."""
    body, belief, players = match.bodies[index], match.belief, match.world.players
    sign = get_team_sign(body.team)
    belief.position = scale_vector(body.position + body.position_error, sign)
    belief.heading = cmath.phase(scale_vector(body.facing * body.heading_error, sign))
    belief.ball = scale_vector(localize_point(match, body, match.ball), sign)
    velocity_noise = 1 + sample_normal_pair(match, match.world.sight_sd)
    belief.ball_velocity = scale_vector(
        match.ball_velocity * body.heading_error * velocity_noise, sign
    )
    belief.may_score = may_score(match, index)
    belief.set_play = match.restart if match.restart_team == body.team else OPEN_PLAY

    belief.teammates[0] = belief.opponents[0] = ABSENT_POSITION
    belief.teammate_count = belief.opponent_count = 0
    for other_index in range(2 * players):
        other = match.bodies[other_index]
        if other_index == index or other.state == REMOVED:
            continue
        if other.team == body.team:  # Teammates broadcast their own estimates.
            reported = other.position + other.position_error
            belief.teammates[belief.teammate_count] = scale_vector(reported, sign)
            belief.teammate_count += 1
            continue
        miss_probability = match.world.missed_per_m * get_norm(other.position - body.position)
        if sample_uniform(match) > min(miss_probability, MAX_MISS_PROBABILITY):
            observed = localize_point(match, body, other.position)
            belief.opponents[belief.opponent_count] = scale_vector(observed, sign)
            belief.opponent_count += 1
