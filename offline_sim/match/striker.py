"""The robot on the ball: when it decides, how it aligns with the ball, and its kick."""

import cmath
import math

from offline_sim.jit.decorators import Record, jit_helper
from offline_sim.jit.vectors import get_norm, get_squared_norm, normalize_vector, scale_vector
from offline_sim.match.ball import launch_ball, predict_stop_position
from offline_sim.match.locomotion import approximate_rotation, steer_robot, stop_robot, turn_toward
from offline_sim.match.perception import has_noticed_kick, set_reaction_delays
from offline_sim.match.referee import record_kick, record_touch
from offline_sim.match.rng import sample_normal_pair, sample_uniform
from offline_sim.match.state import (
    KICKING,
    NO_INDEX,
    OPEN_PLAY,
    STAND_OFF_M,
    STEP_SECONDS,
    WALKING,
    get_team_sign,
)
from offline_sim.match.touches import may_touch

MAX_ALIGNING_BALL_M_S = 0.15  # A faster ball must be trapped first.
MAX_PLAN_DRIFT_M = 0.12  # A plan lapses when the ball has moved this far.
SLOWDOWN_DISTANCE_M = 0.4  # From the ball.
MAX_ORBIT_PER_STEP = 1.1
DUEL_RANGE_M = 0.15  # Beyond the stance's distance from the ball.
ACCIDENTAL_TOUCH_SD = 0.6  # Of the ball's direction, in radians.


@jit_helper
def can_play(match: Record, team_index: int) -> bool:
    striker = match.teams[team_index].striker
    return (
        striker != NO_INDEX
        and match.bodies[striker].state == WALKING
        and (match.restart == OPEN_PLAY or match.restart_team == team_index)
        and get_squared_norm(match.ball_velocity) < MAX_ALIGNING_BALL_M_S**2
        and has_noticed_kick(match, match.bodies[striker])
        and match.step >= match.bodies[striker].busy_until
        and may_touch(match, striker)
    )


@jit_helper
def needs_decision(match: Record, team_index: int) -> bool:
    team = match.teams[team_index]
    if (team.kick != NO_INDEX and match.step < team.replan_at) or match.step < team.wait_until:
        return False
    if not can_play(match, team_index):
        return False
    body = match.bodies[team.striker]
    distance = max(team.decision_distance, body.contact_radius + 2 * STAND_OFF_M)
    return get_squared_norm(body.position - match.ball) < distance * distance


@jit_helper
def set_plan(
    match: Record,
    team_index: int,
    kick: int,
    aim: complex,
    strength: float = 1.0,
    steering: float = 0.0,
    is_mirrored: bool = False,
) -> None:
    """`aim` is the ball's direction in the team's frame, as the striker estimates that frame."""
    team = match.teams[team_index]
    team.kick, team.aim = kick, scale_vector(aim, get_team_sign(team_index))
    team.strength, team.steering, team.is_mirrored = strength, steering, is_mirrored
    resolve_planned_kick(team, match.world.kicks[kick])
    team.planned_ball = match.ball
    team.replan_at = match.step + round(team.replan_seconds / STEP_SECONDS)


@jit_helper
def resolve_planned_kick(team: Record, kick: Record) -> None:
    """Write the variant of `kick` that the team has planned to `team.planned_kick`."""
    planned = team.planned_kick
    planned.unit = kick.unit * cmath.rect(1.0, team.steering * kick.angle_span)
    planned.stance_unit, planned.stance_distance = kick.stance_unit, kick.stance_distance
    if team.is_mirrored:
        planned.unit, planned.stance_unit = planned.unit.conjugate(), kick.stance_unit.conjugate()
    planned.range = kick.range + team.strength * kick.range_span
    planned.range_sd = kick.range_sd + team.strength * kick.range_sd_span
    planned.angle_sd, planned.failure_rate = kick.angle_sd, kick.failure_rate
    planned.steps = kick.steps


@jit_helper
def align_striker(match: Record, team_index: int) -> None:
    """Steer the striker toward its stance, and start the kick once it is there."""
    world, team = match.world, match.teams[team_index]
    if get_squared_norm(match.ball - team.planned_ball) > MAX_PLAN_DRIFT_M**2:
        team.kick = NO_INDEX
        match.behavior_update_at = min(match.behavior_update_at, match.step + 1)
    if team.kick == NO_INDEX or not can_play(match, team_index):
        return
    body, kick = match.bodies[team.striker], team.planned_kick
    facing = team.aim * (body.heading_error * kick.unit).conjugate()
    stance_unit = facing * kick.stance_unit
    stance_distance = max(kick.stance_distance, body.contact_radius + 0.01)
    stance = match.ball + scale_vector(stance_unit, stance_distance)
    if (
        get_squared_norm(stance - body.position) < team.stance_tolerance**2
        and get_squared_norm(facing - body.facing) < team.heading_tolerance**2
    ):
        stop_robot(body)
        body.state, body.busy_until = KICKING, match.step + kick.steps
        team.planned_ball = match.ball
        return

    distance = get_norm(body.position - match.ball)
    gap = max(distance - stance_distance, 0.0)
    is_in_duel = body.contact_step == match.step - 1 and gap < DUEL_RANGE_M
    if is_in_duel and sample_uniform(match) < world.accidental_touch_probability:
        apply_accidental_touch(match, team.striker)
    orbit = world.orbit_per_step * team.orbit_scale * body.speed_scale + team.orbit_shortcut * gap
    outward = normalize_vector(body.position - match.ball)
    outward *= turn_toward(outward, stance_unit, min(orbit, MAX_ORBIT_PER_STEP), 1)
    steer_robot(world, body, match.ball + scale_vector(outward, stance_distance), facing, 1)
    if distance < SLOWDOWN_DISTANCE_M and gap > team.stance_tolerance:
        body.stride = scale_vector(body.stride, min(team.approach_speed_fraction, 1.0))


@jit_helper
def apply_accidental_touch(match: Record, index: int) -> None:
    """A robot that collides with another beside the ball catches the ball with a foot."""
    world, direction = match.world, normalize_vector(match.ball - match.bodies[index].position)
    speed = math.sqrt(2 * world.deceleration * world.accidental_touch_m * sample_uniform(match))
    direction *= approximate_rotation(sample_normal_pair(match, ACCIDENTAL_TOUCH_SD).real)
    match.ball_velocity = scale_vector(direction, speed)
    record_touch(match, index)
    match.leaving = NO_INDEX


@jit_helper
def is_contested(match: Record, team_index: int) -> bool:
    """Return whether the other team's striker stands at the ball."""
    index = match.teams[1 - team_index].striker
    if index == NO_INDEX or match.bodies[index].state > KICKING:
        return False
    opponent = match.bodies[index]
    return get_norm(opponent.position - match.ball) < opponent.contact_radius + DUEL_RANGE_M


@jit_helper
def finish_kick(match: Record, team_index: int) -> None:
    world, team = match.world, match.teams[team_index]
    body = match.bodies[team.striker]
    if get_squared_norm(match.ball - team.planned_ball) < world.miss_distance**2:
        previous_stop = predict_stop_position(match)
        if (
            is_contested(match, team_index)
            and sample_uniform(match) < world.duel_failure_probability
        ):
            apply_accidental_touch(match, team.striker)
        else:
            launch_ball(match, team.planned_kick, body.facing)
            match.ball_velocity *= math.sqrt(team.range_scale)
            record_kick(match, team.striker)
            set_reaction_delays(match, previous_stop, predict_stop_position(match))
    body.state, team.kick = WALKING, NO_INDEX
    body.busy_until = match.step + round(team.recovery_seconds / STEP_SECONDS)
    match.behavior_update_at = min(match.behavior_update_at, match.step + 2)
