"""The penalty shoot-out that settles a drawn match. Its goals are kept apart from those of play.

The teams alternate for three attempts each. Up to three rounds of sudden death follow, in which
the better outcome wins, and then a coin toss.
"""

from typing import NamedTuple

from offline_sim.jit.decorators import Record, jit_helper
from offline_sim.jit.vectors import get_norm
from offline_sim.match.locomotion import remove_robot
from offline_sim.match.placement import place_robot
from offline_sim.match.restarts import restart_play
from offline_sim.match.rng import sample_index
from offline_sim.match.state import NO_INDEX, PENALTY, POSTS, get_robot_count, get_team_sign
from strategy.rules import IndirectRule

ROUND_COUNT = 3
SUDDEN_DEATH_ROUND_COUNT = 3
TAKER_DISTANCE_2019_M = 1.0  # From the mark. Later rules start it at the penalty area's edge.
# The outcomes of an attempt, from worst to best.
NO_KICK, OTHER_KICK, WIDE, POST_HIT, SAVED, SCORED = range(6)


class ShootOutResult(NamedTuple):
    goals: tuple[int, int]  # Home, then away. They may be equal, since sudden death ranks misses.
    winner: int  # HOME or AWAY.


def read_shoot_out_result(match: Record) -> ShootOutResult | None:
    """Return the result in a MATCH record, if a shoot-out has been played to its end."""
    shoot_out = match["shoot_out"]
    if shoot_out["is_active"] or not shoot_out["attempt_count"]:
        return None
    home, away = shoot_out["goals"].tolist()
    return ShootOutResult((home, away), int(shoot_out["winner"]))


@jit_helper
def start_shoot_out(match: Record) -> None:
    match.shoot_out.is_active, match.shoot_out.team = True, sample_index(match, 2)
    start_attempt(match)


@jit_helper
def start_attempt(match: Record) -> None:
    """Leave only the taker and the keeper on the field, and extend the match by one attempt."""
    world, team = match.world, match.shoot_out.team
    sign = get_team_sign(team)
    for index in range(get_robot_count(match)):
        remove_robot(match, match.bodies[index], 2 * world.penalty_steps)
    restart_play(match, PENALTY, team, complex(sign * world.penalty_mark_x, 0))
    distance = world.penalty_mark_x - (world.half_length - world.area_depth)
    if world.indirect == IndirectRule.KICK_OFF:
        distance = TAKER_DISTANCE_2019_M * world.scale
    distance = max(distance, 2 * world.body_radius)
    place_robot(match, match.bodies[(team + 1) * world.players - 1], match.ball - sign * distance)
    keeper = match.bodies[(1 - team) * world.players]
    place_robot(match, keeper, complex(sign * world.half_length, 0))
    match.shoot_out.outcomes[team] = NO_KICK
    world.match_steps = match.restart_until


@jit_helper
def update_attempt(match: Record) -> None:
    """Rank the attempt so far, and end it once the kicked ball has stopped."""
    if match.kicker == NO_INDEX:
        return
    world, team = match.world, match.shoot_out.team
    outcome = OTHER_KICK
    for index in range(get_robot_count(match), get_robot_count(match) + POSTS):
        post = match.bodies[index]
        if get_norm(post.position - match.ball) < post.contact_radius + 1e-6:
            outcome = POST_HIT
    is_by_keeper = match.bodies[match.toucher].team != team
    if is_by_keeper and abs(match.ball.imag) < world.post_y:
        outcome = SAVED
    match.shoot_out.outcomes[team] = max(match.shoot_out.outcomes[team], outcome)
    # A kick by the keeper, or a second one by the taker, also ends the attempt.
    has_second_kick = match.bodies[match.kicker].team != team or match.fouled_team != NO_INDEX
    if match.ball_velocity == 0 or has_second_kick:
        finish_attempt(match, outcome)


@jit_helper
def finish_attempt(match: Record, outcome: int) -> None:
    shoot_out = match.shoot_out
    shoot_out.outcomes[shoot_out.team] = max(shoot_out.outcomes[shoot_out.team], outcome)
    shoot_out.goals[shoot_out.team] += outcome == SCORED
    shoot_out.attempt_count += 1
    shoot_out.team = 1 - shoot_out.team
    shoot_out.winner = find_winner(match)
    if shoot_out.winner == NO_INDEX:
        start_attempt(match)
    else:
        shoot_out.is_active, match.ball_velocity = False, 0j
        match.world.match_steps = match.step


@jit_helper
def find_winner(match: Record) -> int:
    """Return the winning team, or NO_INDEX if `shoot_out.team` must take another attempt."""
    shoot_out = match.shoot_out
    team, count = shoot_out.team, shoot_out.attempt_count
    if count <= 2 * ROUND_COUNT:
        remaining = 2 * ROUND_COUNT - count
        lead = shoot_out.goals[team] - shoot_out.goals[1 - team]
        if lead > remaining // 2:
            return team
        return 1 - team if -lead > (remaining + 1) // 2 else NO_INDEX
    if count % 2:
        return NO_INDEX
    if shoot_out.outcomes[0] != shoot_out.outcomes[1]:
        return int(shoot_out.outcomes[1] > shoot_out.outcomes[0])
    is_last = count == 2 * (ROUND_COUNT + SUDDEN_DEATH_ROUND_COUNT)
    return sample_index(match, 2) if is_last else NO_INDEX
