"""The paper's environment on tilekick's physics: one attacker against one keeper.

The profile is RoboCup 2D at a tenth of its size, so that crossing the field takes as many steps as
it does there. A kick takes one step, in any direction. Each player is a team with one body.
"""

import math

from offline_sim.jit.decorators import Record, jit_helper
from offline_sim.jit.vectors import get_norm, get_squared_norm, normalize_vector, scale_vector
from offline_sim.match.ball import launch_ball, predict_stop_position, roll_ball
from offline_sim.match.keeper import get_keeper_position
from offline_sim.match.locomotion import find_neighbours, move_team, steer_robot, stop_robot
from offline_sim.match.placement import place_robot
from offline_sim.match.referee import handle_ball_out, record_kick
from offline_sim.match.restarts import restart_play
from offline_sim.match.rng import sample_uniform
from offline_sim.match.state import NO_INDEX, OPEN_PLAY, STEP_SECONDS, WALKING
from offline_sim.papers.haql.roles import (
    ATTACKER,
    CATCH,
    COVER,
    CROSS,
    DRIBBLE,
    EPISODE_STEPS,
    GOAL,
    GUARD,
    IN_PROGRESS,
    INTERCEPT,
    KEEPER,
    SHOOT,
    STOPPED,
    clip_to_area,
    get_guard_position,
    is_in_area,
    sample_attack_start,
)
from strategy.profile import Ball, Field, Kick, Profile, Rules, Team, Walk

TOUCH, LOB, SHOT = range(3)
PROFILE = Profile(
    "haql",
    {
        "touch": Kick(0, 6, 0.5, 0.1, STEP_SECONDS),
        "lob": Kick(0, 5, 2.0, 0.2, STEP_SECONDS),
        "shot": Kick(0, 4, 4.5, 0.45, STEP_SECONDS),
    },
    Field(10.5, 6.8, goal_width_m=1.4, post_radius_m=0.006, penalty_area_m=(1.65, 4.03)),
    Team(players=1),
    Rules(indirect="none", match_seconds=EPISODE_STEPS * STEP_SECONDS),
    Ball(radius_m=0.02, deceleration_m_s2=0.8),
    Walk(1.0, 1.0, 1.0, turn_deg_s=360, falls_per_m=0),
)
BALL_RANGE_M = 0.25  # From a body's centre to a ball that it can kick or catch.
INTERCEPT_HORIZON_STEPS = 30
POST_MARGIN_M = 0.1  # A shot is aimed this far inside a post.
PENALTY_MARK_M = 1.1
START_DISTANCE_M = 1.0  # From the attacker to the ball.
# The keeper's sideways travel, as a fraction of the goal. The simulator's default is a NAO's.
KEEPER_TRACKING = 0.6


@jit_helper
def reset_attack(match: Record) -> None:
    ball, attacker = sample_attack_start(match, match.world, START_DISTANCE_M)
    restart_play(match, OPEN_PLAY, NO_INDEX, ball)
    match.teams[KEEPER].keeper_tracking = KEEPER_TRACKING
    place_robot(match, match.bodies[ATTACKER], attacker)
    place_robot(match, match.bodies[KEEPER], get_cover_position(match))


@jit_helper
def get_cover_position(match: Record) -> complex:
    return -get_keeper_position(match.world, match.teams[KEEPER], -match.ball)


@jit_helper
def is_ball_in_range(match: Record, player: int) -> bool:
    return get_squared_norm(match.bodies[player].position - match.ball) < BALL_RANGE_M**2


@jit_helper
def get_intercept_position(match: Record, player: int) -> complex:
    """Return a position beside the first point of the ball's path that `player` reaches in time."""
    world, position = match.world, match.bodies[player].position
    speed, direction = get_norm(match.ball_velocity), normalize_vector(match.ball_velocity)
    target = predict_stop_position(match)
    rolling_steps = int(speed / world.deceleration / STEP_SECONDS)
    for step in range(1, min(INTERCEPT_HORIZON_STEPS, rolling_steps)):
        seconds = step * STEP_SECONDS
        distance = (speed - world.deceleration * seconds / 2) * seconds
        ball = match.ball + scale_vector(direction, distance)
        radius = step * world.forward_stride + BALL_RANGE_M
        reachable = get_squared_norm(ball - position) < radius**2
        if reachable or ball.real > world.half_length - BALL_RANGE_M:
            target = ball
            break
    return target + scale_vector(normalize_vector(position - target), 0.7 * BALL_RANGE_M)


@jit_helper
def select_scripted_action(match: Record, player: int) -> int:
    """The attacker shoots whenever it can. The keeper covers the goal, and collects a slow ball."""
    if player == ATTACKER:
        return SHOOT if is_ball_in_range(match, player) else INTERCEPT
    if not is_in_area(match.world, match.ball):
        return COVER
    if is_ball_in_range(match, player):
        return CATCH
    is_slow = get_norm(match.ball_velocity) * STEP_SECONDS < match.world.forward_stride
    return INTERCEPT if is_slow else COVER


@jit_helper
def execute_move_action(match: Record, player: int, action: int) -> None:
    """Steer `player` for one step. The keeper never leaves its area."""
    world, body = match.world, match.bodies[player]
    if action == INTERCEPT:
        target = get_intercept_position(match, player)
    elif action == COVER:
        target = get_cover_position(match)
    elif action == GUARD:
        cover = get_cover_position(match)
        target = get_guard_position(cover, match.ball, match.ball_velocity, world.post_y)
    else:
        return
    if player == KEEPER:
        target = clip_to_area(world, target)
    steer_robot(world, body, target, normalize_vector(match.ball - body.position), 1)


@jit_helper
def kick_ball(match: Record, player: int, kick_index: int, target: complex) -> None:
    launch_ball(match, match.world.kicks[kick_index], normalize_vector(target - match.ball))
    record_kick(match, player)


@jit_helper
def execute_ball_action(match: Record, player: int, action: int) -> bool:
    """Execute an action on a ball in range, and return whether it was caught."""
    goal = complex(match.world.half_length, 0)
    if player == KEEPER and action == CATCH:
        return True
    if player == KEEPER:
        kick_ball(match, player, TOUCH, match.ball - 1)
    elif action == SHOOT:
        corner_y = math.copysign(match.world.post_y - POST_MARGIN_M, sample_uniform(match) - 0.5)
        kick_ball(match, player, SHOT, complex(goal.real, corner_y))
    elif action == CROSS:
        kick_ball(match, player, LOB, goal - PENALTY_MARK_M)
    elif action == DRIBBLE:
        kick_ball(match, player, TOUCH, goal)
    else:
        match.ball_velocity = 0j
    return False


@jit_helper
def stop_players(match: Record) -> None:
    for player in range(2):
        stop_robot(match.bodies[player])


@jit_helper
def advance_physics(match: Record) -> int:
    """Return the attack's status. An out, a clearance past halfway or a foul stops it."""
    find_neighbours(match)
    for team in range(2):
        move_team(match, team)
    match.step += 1
    goal_count, out_count = match.teams[ATTACKER].goals, match.teams[0].outs + match.teams[1].outs
    if match.ball_velocity != 0:
        previous_position = match.ball
        roll_ball(match)
        handle_ball_out(match, previous_position)
    if match.teams[ATTACKER].goals > goal_count:
        return GOAL
    is_out = match.teams[0].outs + match.teams[1].outs > out_count
    is_foul = match.bodies[ATTACKER].state != WALKING or match.bodies[KEEPER].state != WALKING
    return STOPPED if is_out or is_foul or match.ball.real < 0 else IN_PROGRESS
