"""Off-ball play, which no agent controls: who goes for the ball, and where each robot walks."""

from offline_sim.jit.decorators import Record, jit_helper
from offline_sim.jit.vectors import get_norm, get_squared_norm, normalize_vector, scale_vector
from offline_sim.match.ball import predict_stop_position
from offline_sim.match.formation import get_supporter_position
from offline_sim.match.interception import (
    find_interception,
    get_block_position,
    is_own_shot,
    may_trap,
)
from offline_sim.match.keeper import get_keeper_position, is_in_keeper_range, try_dive
from offline_sim.match.locomotion import steer_robot, stop_robot
from offline_sim.match.perception import has_noticed_kick, observe_point
from offline_sim.match.restarts import avoid_penalty_area
from offline_sim.match.state import (
    BEHAVIOR_PERIOD_STEPS,
    KICK_OFF,
    KICKING,
    NO_INDEX,
    OPEN_PLAY,
    PENALTY,
    STAND_OFF_M,
    WALKING,
    get_team_sign,
    is_keeper,
)
from offline_sim.match.touches import may_touch
from strategy.model_parameters import STANCE_M
from strategy.rules import Restriction

SECOND_TOUCH_M = 1.5  # Under the two-touch rule, the first kicker yields to a teammate by this.
STRIKER_CLEARANCE_M = 0.7  # What supporters keep from the ball.


@jit_helper
def update_team_targets(match: Record, team_index: int) -> None:
    """Choose the team's striker, and steer each of its robots for one behaviour period."""
    world, stop = match.world, predict_stop_position(match)
    select_striker(match, team_index, stop)
    for index in range(team_index * world.players, (team_index + 1) * world.players):
        body = match.bodies[index]
        if match.ball_velocity != 0 and is_keeper(match, index) and body.state == WALKING:
            try_dive(match, body, stop)
        if body.state != WALKING:
            continue
        if match.step < body.busy_until:  # It is recovering from its own kick.
            stop_robot(body)
            continue
        ball = observe_ball_stop(match, body, stop)
        target = apply_restart_rules(match, index, get_target_position(match, index, ball), ball)
        facing = normalize_vector(ball - body.position)
        steer_robot(world, body, target, facing, BEHAVIOR_PERIOD_STEPS)


@jit_helper
def observe_ball_stop(match: Record, body: Record, stop: complex) -> complex:
    """Return where the robot expects the ball to stop. It may not have noticed the last kick."""
    return observe_point(match, body, stop if has_noticed_kick(match, body) else match.stale_ball)


@jit_helper
def select_striker(match: Record, team_index: int, stop: complex) -> None:
    world, team = match.world, match.teams[team_index]
    if team.striker != NO_INDEX and match.bodies[team.striker].state == KICKING:
        return
    sign = get_team_sign(team_index)
    best_index, min_cost = NO_INDEX, 1e9
    for index in range(team_index * world.players, (team_index + 1) * world.players):
        body = match.bodies[index]
        if body.state != WALKING or not may_touch(match, index):
            continue
        ball = observe_ball_stop(match, body, stop)
        if is_keeper(match, index) and not is_in_keeper_range(world, team, ball * sign):
            continue
        if is_intercepting(match, index):
            ball = find_interception(match, body, ball)
        cost = get_norm(ball - STANCE_M * sign - body.position)
        if team.restriction == Restriction.UNTIL_SECOND_ROBOT and index == team.first_toucher:
            cost += SECOND_TOUCH_M * world.scale
        cost -= team.striker_hysteresis * (index == team.striker)
        if cost < min_cost:
            best_index, min_cost = index, cost
    if best_index != team.striker:
        team.striker, team.kick = best_index, NO_INDEX


@jit_helper
def is_intercepting(match: Record, index: int) -> bool:
    return match.ball_velocity != 0 and may_trap(match, index)


@jit_helper
def get_target_position(match: Record, index: int, ball: complex) -> complex:
    """Return where the robot should walk. `ball` is where it expects the ball to stop."""
    world, body = match.world, match.bodies[index]
    team, sign = match.teams[body.team], get_team_sign(body.team)
    sees_rolling_ball = match.ball_velocity != 0 and has_noticed_kick(match, body)
    if sees_rolling_ball and index != match.kicker and is_own_shot(match, body):
        return body.position  # Walking on could block the shot.
    if index == team.striker:
        interception = (
            find_interception(match, body, ball) if is_intercepting(match, index) else ball
        )
        if interception != ball:
            return interception
        target = get_approach_position(match, body, ball)
    elif is_keeper(match, index):
        tracked = scale_vector(match.ball if sees_rolling_ball else ball, sign)
        return scale_vector(get_keeper_position(world, team, tracked), sign) - body.position_error
    else:
        target = get_supporter_position(match, index, ball) - body.position_error
        clearance = STRIKER_CLEARANCE_M * min(2 * world.scale, 1)
        target = enforce_ball_distance(body, target, ball, clearance)
    return get_block_position(match, body, ball, target) if sees_rolling_ball else target


@jit_helper
def apply_restart_rules(match: Record, index: int, target: complex, ball: complex) -> complex:
    if match.restart == OPEN_PLAY:
        return target
    body = match.bodies[index]
    is_striker, is_ours = index == match.teams[body.team].striker, match.restart_team == body.team
    if match.restart == KICK_OFF or match.restart == PENALTY:
        return target if is_ours and is_striker else body.position
    if is_ours or (is_keeper(match, index) and not is_striker):
        return target
    target = enforce_ball_distance(body, target, ball, match.world.restart_distance + body.radius)
    return avoid_penalty_area(match, body, target)


@jit_helper
def get_approach_position(match: Record, body: Record, stop: complex) -> complex:
    """Return the target of a striker that has no plan: beside the ball, and toward its own goal."""
    world, bias = match.world, match.teams[body.team].approach_bias
    x = min(max(stop.real, -world.half_length), world.half_length)
    stop = complex(x, min(max(stop.imag, -world.half_width), world.half_width))
    outward = normalize_vector(body.position - stop) - bias * get_team_sign(body.team)
    return stop + scale_vector(normalize_vector(outward), body.contact_radius + STAND_OFF_M)


@jit_helper
def enforce_ball_distance(body: Record, target: complex, ball: complex, distance: float) -> complex:
    """Return `target`, moved so that neither it nor the next strides come within `distance`."""
    if get_squared_norm(target - ball) < distance * distance:
        target = ball + scale_vector(normalize_vector(target - ball), distance)
    if get_squared_norm(body.position - ball) < (distance + 0.15) ** 2:
        outward = normalize_vector(body.position - ball)
        path = (target - body.position) * outward.conjugate()
        if path.real < 0:
            shortfall = distance + 0.05 - get_norm(body.position - ball)
            return body.position + outward * complex(shortfall, min(max(path.imag, -0.3), 0.3))
    return target
