"""What the held-out tactics share: which robots they direct, and how a target is applied."""

from offline_sim.jit.decorators import Record, jit_helper
from offline_sim.jit.vectors import get_squared_norm, normalize_vector
from offline_sim.match.interception import get_block_position
from offline_sim.match.locomotion import steer_robot
from offline_sim.match.perception import has_noticed_kick
from offline_sim.match.state import BEHAVIOR_PERIOD_STEPS, WALKING, is_keeper
from offline_sim.match.team_behavior import apply_restart_rules, enforce_ball_distance

STRIKER_CLEARANCE_M = 0.55


@jit_helper
def is_supporter(match: Record, index: int) -> bool:
    body = match.bodies[index]
    is_striker = index == match.teams[body.team].striker
    return body.state == WALKING and not is_striker and not is_keeper(match, index)


@jit_helper
def rank_supporter(match: Record, index: int, point: complex) -> tuple[int, int]:
    """Return how many of the team's supporters are nearer to `point`, and how many it has."""
    body, players = match.bodies[index], match.world.players
    squared_distance, rank, count = get_squared_norm(body.position - point), 0, 0
    for other_index in range(body.team * players, (body.team + 1) * players):
        if is_supporter(match, other_index):
            count += 1
            rank += get_squared_norm(match.bodies[other_index].position - point) < squared_distance
    return rank, count


@jit_helper
def steer_to_target(match: Record, index: int, target: complex, ball: complex) -> None:
    """Replace the robot's nominal target. `ball` is where it expects the ball to stop."""
    world, body = match.world, match.bodies[index]
    if match.step < body.busy_until:
        return
    x = min(max(target.real, -0.97 * world.half_length), 0.97 * world.half_length)
    y = min(max(target.imag, -world.half_width), world.half_width)
    target = complex(x, y) - body.position_error
    if not is_keeper(match, index):
        clearance = STRIKER_CLEARANCE_M * min(2 * world.scale, 1.0)
        target = enforce_ball_distance(body, target, ball, clearance)
    if match.ball_velocity != 0 and has_noticed_kick(match, body):
        target = get_block_position(match, body, ball, target)
    target = apply_restart_rules(match, index, target, ball)
    steer_robot(world, body, target, normalize_vector(ball - body.position), BEHAVIOR_PERIOD_STEPS)
