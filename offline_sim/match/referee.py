"""The referee: goals, outs, fouls, timeouts, stuck games, removed robots and the final whistle."""

import math

from offline_sim.jit.decorators import Record, jit_helper
from offline_sim.jit.vectors import get_norm, get_squared_norm, scale_vector
from offline_sim.match.locomotion import penalize_robot
from offline_sim.match.placement import find_free_ball_position, place_robot
from offline_sim.match.restarts import (
    is_in_penalty_area,
    restart_play,
    start_kick_off,
    start_penalty,
)
from offline_sim.match.shoot_out import (
    NO_KICK,
    OTHER_KICK,
    SCORED,
    WIDE,
    finish_attempt,
    start_shoot_out,
    update_attempt,
)
from offline_sim.match.state import (
    CORNER,
    FREE_KICK,
    GOAL_KICK,
    KICK_IN,
    NO_INDEX,
    OPEN_PLAY,
    PENALTY,
    REMOVED,
    get_robot_count,
    get_team_sign,
)
from offline_sim.match.touches import judge_deflection, record_launch
from strategy.rules import (
    IndirectRule,
    Restriction,
    get_restriction_after_timeout,
    has_left_circle,
    is_free_kick,
)

PROGRESS_M = 0.3


@jit_helper
def record_touch(match: Record, index: int) -> None:
    """Record that this robot has set the ball rolling by accident."""
    record_launch(match, index, False)


@jit_helper
def record_kick(match: Record, index: int) -> None:
    record_launch(match, index, True)
    match.teams[match.bodies[index].team].kicks += 1


@jit_helper
def handle_ball_out(match: Record, previous_position: complex) -> None:
    """Judge the ball's roll from `previous_position`: its deflections, and any line crossed."""
    world, ball = match.world, match.ball
    for team_index in range(2):
        team = match.teams[team_index]
        is_restricted = team.restriction == Restriction.UNTIL_BALL_LEAVES_CIRCLE
        if is_restricted and has_left_circle(ball, world.circle_radius, world.ball_radius):
            team.restriction = Restriction.NONE.value
    judge_deflection(match)
    over_end = abs(ball.real) - world.half_length - world.ball_radius
    over_side = abs(ball.imag) - world.half_width - world.ball_radius
    if over_end <= 0 and over_side <= 0:
        if match.shoot_out.is_active:
            update_attempt(match)
        return
    # These are the fractions of the step that have passed since each line was crossed.
    path = ball - previous_position
    since_end = over_end / abs(path.real) if over_end > 0 else -1.0
    since_side = over_side / abs(path.imag) if over_side > 0 else -1.0
    crossing = ball - scale_vector(path, max(since_end, since_side))
    is_over_goal_line = since_end > since_side
    is_in_goal = is_over_goal_line and abs(crossing.imag) < world.post_y
    attackers = 0 if ball.real > 0 else 1

    if match.shoot_out.is_active:
        is_at_target = is_over_goal_line and attackers == match.shoot_out.team
        finish_attempt(match, (SCORED if is_in_goal else WIDE) if is_at_target else OTHER_KICK)
    elif is_in_goal:
        judge_goal(match, attackers, crossing)
    elif is_over_goal_line:
        is_corner = match.bodies[max(match.toucher, 0)].team != attackers
        award_restart(match, CORNER if is_corner else GOAL_KICK, crossing)
    else:
        award_restart(match, KICK_IN, crossing)


@jit_helper
def judge_goal(match: Record, attackers: int, crossing: complex) -> None:
    """The ball has entered the goal that the team `attackers` attacks, at `crossing`."""
    rule, kicker = match.world.indirect, match.bodies[max(match.kicker, 0)]
    is_own_goal = kicker.team != attackers
    if is_own_goal and rule == IndirectRule.HSL and is_free_kick(match.taken_set_play):
        award_restart(match, CORNER, crossing)
    elif is_own_goal or match.kick_may_score:
        match.teams[attackers].goals += 1
        start_kick_off(match, 1 - attackers)
    elif rule == IndirectRule.KICK_OFF:  # The kicker is removed, and the ball is put back.
        match.teams[attackers].outs += 1
        penalize_robot(match, kicker)
        position = find_free_ball_position(match, match.kick_position)
        restart_play(match, OPEN_PLAY, NO_INDEX, position)
    else:
        award_restart(match, GOAL_KICK, crossing)


@jit_helper
def award_restart(match: Record, kind: int, crossing: complex) -> None:
    """Restart play with a kick-in, corner or goal kick, after the ball left at `crossing`."""
    world, last_team = match.world, match.bodies[max(match.toucher, 0)].team
    match.teams[last_team].outs += 1
    attackers = 0 if crossing.real > 0 else 1
    team, x, y = attackers, world.half_length, world.half_width
    if kind == KICK_IN:
        team, x = 1 - last_team, min(abs(crossing.real), x)
    elif kind == GOAL_KICK:
        team, x, y = 1 - attackers, world.goal_kick_position.real, world.goal_kick_position.imag
    position = complex(math.copysign(x, crossing.real), math.copysign(y, crossing.imag))
    restart_play(match, kind, team, find_free_ball_position(match, position))


@jit_helper
def update_referee(match: Record) -> None:
    """Do the referee's work of one behaviour period."""
    judge_deflection(match)
    if match.shoot_out.is_active:
        update_attempt(match)
        return
    if match.fouled_team != NO_INDEX:
        award_foul(match)
    if match.restart != OPEN_PLAY and match.step >= match.restart_until:
        expire_restart(match)
    check_progress(match)
    for index in range(get_robot_count(match)):
        body = match.bodies[index]
        if body.state == REMOVED and match.step >= body.busy_until:
            return_removed_robot(match, body)


@jit_helper
def expire_restart(match: Record) -> None:
    for team_index in range(2):
        team = match.teams[team_index]
        team.restriction = get_restriction_after_timeout(
            match.world.indirect, match.restart, team_index == match.restart_team, team.restriction
        )
    match.restart, match.restart_team = OPEN_PLAY, NO_INDEX


@jit_helper
def award_foul(match: Record) -> None:
    """Give a free kick at the ball, or a penalty for pushing in the offender's penalty area.

    A foul during a restart gives neither. The rules of 2019 have penalties only in a shoot-out.
    """
    world, team, is_indirect = match.world, match.fouled_team, match.is_foul_indirect
    match.fouled_team, match.is_foul_indirect = NO_INDEX, False
    if match.restart != OPEN_PLAY:
        return
    position = match.ball
    if is_indirect:
        if is_in_penalty_area(world, 1 - team, position):
            x = get_team_sign(team) * (world.half_length - world.area_depth)
            position = find_free_ball_position(match, complex(x, position.imag))
    elif world.indirect != IndirectRule.KICK_OFF and is_in_penalty_area(
        world, 1 - team, match.foul_position
    ):
        start_penalty(match, team)
        return
    restart_play(match, FREE_KICK, team, position)
    if is_indirect:
        match.teams[team].restriction = Restriction.UNTIL_OTHER_TOUCH.value


@jit_helper
def check_progress(match: Record) -> None:
    """Restart a stuck game. A long walk toward the ball is progress, however slow the robot."""
    gap, nearer_team = math.inf, NO_INDEX
    for team in range(2):
        striker = match.teams[team].striker
        if striker != NO_INDEX and get_norm(match.bodies[striker].position - match.ball) < gap:
            gap, nearer_team = get_norm(match.bodies[striker].position - match.ball), team
    threshold = PROGRESS_M * min(match.world.scale, 1.0)
    has_ball_moved = get_squared_norm(match.ball - match.progress_ball) > threshold**2
    if has_ball_moved or gap < match.progress_gap - threshold:
        match.progress_ball, match.progress_gap = match.ball, gap
        match.progress_step = max(match.step, match.restart_until * (match.restart != OPEN_PLAY))
    elif match.step - match.progress_step >= match.world.stall_steps:
        match.stalls += 1
        is_dropped_ball = match.world.indirect != IndirectRule.KICK_OFF
        start_kick_off(match, NO_INDEX if is_dropped_ball else nearer_team)


@jit_helper
def return_removed_robot(match: Record, body: Record) -> None:
    """It returns level with its own penalty mark, at the touchline farther from the ball."""
    y = math.copysign(match.world.half_width, -match.ball.imag)
    place_robot(match, body, complex(-match.world.penalty_mark_x * get_team_sign(body.team), y))


@jit_helper
def handle_full_time(match: Record) -> None:
    """The match has reached `world.match_steps`. Raise that if the rules let it continue."""
    world, rule = match.world, match.world.indirect
    has_ball_stop_rule = rule == IndirectRule.TWO_TOUCH or rule == IndirectRule.HSL
    if match.shoot_out.is_active:
        finish_attempt(match, NO_KICK)
    elif match.shoot_out.attempt_count:
        return
    elif (has_ball_stop_rule and match.ball_velocity != 0) or (
        rule == IndirectRule.HSL and match.restart == PENALTY
    ):
        world.match_steps = match.step + 1
    elif world.has_shoot_out and match.teams[0].goals == match.teams[1].goals:
        start_shoot_out(match)
