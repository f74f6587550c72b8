"""The paper's two learning tasks: grids, actions, rewards and heuristics, for any environment.

Positions are in the field frame, in which the attacker plays toward +x.
"""

import cmath
from typing import NamedTuple, Protocol

from offline_sim.jit.decorators import Record, jit_helper
from offline_sim.match.rng import sample_uniform

ATTACKER, KEEPER = 0, 1
EPISODE_STEPS = 3000

# Both players have the first two actions. The others are ball actions, except for GUARD.
STAND, INTERCEPT = range(2)
CARRY, CATCH, GUARD = range(2, 5)
SHOOT, CROSS, DRIBBLE, HOLD = range(2, 6)
COVER = -1  # Only the scripted keeper has this action.

IN_PROGRESS, GOAL, STOPPED = range(3)  # The status of an attack after a step.


class FieldSize(Protocol):
    @property
    def half_length(self) -> float: ...
    @property
    def half_width(self) -> float: ...
    @property
    def area_depth(self) -> float: ...
    @property
    def area_half_width(self) -> float: ...


class Role(NamedTuple):
    player: int
    action_count: int
    cell_count: int  # The last cell is every position off the grid.
    ball_reward: float  # For executing a ball action other than `unrewarded_action`.
    unrewarded_action: int
    goal_reward: float
    opponent_reward: float  # For a step on which the opponent executes a ball action.


# The attacker's grid is figure 4's 9 x 7, finer near the goal. The edges are fractions of the
# field's half length and half width.
COLUMN_EDGES = (0.17, 0.34, 0.5, 0.62, 0.72, 0.8, 0.87, 0.94)
ROW_EDGES = (-0.6, -0.3, -0.1, 0.1, 0.3, 0.6)
AREA_GRID_SIZE = 4  # Rows, and columns, of the keeper's grid.
KEEPER_ROLE = Role(KEEPER, 5, AREA_GRID_SIZE**2 + 1, 25.0, STAND, -100.0, -25.0)
ROLES = {
    "keeper": KEEPER_ROLE,
    "attacker": Role(ATTACKER, 6, 9 * 7 + 1, 3.0, HOLD, 100.0, -4.0),
    # An ablation, not in the paper: it removes the repeatable reward for carrying.
    "catcher": KEEPER_ROLE._replace(unrewarded_action=CARRY),
}


@jit_helper
def get_cell_index(field: FieldSize, role: Role, position: complex) -> int:
    if role.player == KEEPER:
        depth = max(field.half_length - position.real, 0.0) / field.area_depth
        lateral = (position.imag / field.area_half_width + 1) / 2
        if depth > 1 or not 0 <= lateral <= 1:
            return role.cell_count - 1
        column, row = int(depth * AREA_GRID_SIZE), int(lateral * AREA_GRID_SIZE)
        return min(row, AREA_GRID_SIZE - 1) * AREA_GRID_SIZE + min(column, AREA_GRID_SIZE - 1)
    if position.real < 0:
        return role.cell_count - 1
    column = row = 0
    for edge in COLUMN_EDGES:
        column += position.real > edge * field.half_length
    for edge in ROW_EDGES:
        row += position.imag > edge * field.half_width
    return row * (len(COLUMN_EDGES) + 1) + column


@jit_helper
def is_in_area(field: FieldSize, position: complex) -> bool:
    return (
        position.real > field.half_length - field.area_depth
        and abs(position.imag) < field.area_half_width
    )


@jit_helper
def clip_to_area(field: FieldSize, position: complex) -> complex:
    return complex(
        min(max(position.real, field.half_length - field.area_depth), field.half_length),
        min(max(position.imag, -field.area_half_width), field.area_half_width),
    )


@jit_helper
def is_ball_action(player: int, action: int) -> bool:
    return action > INTERCEPT and not (player == KEEPER and action == GUARD)


@jit_helper
def is_heuristic_action(role: Role, same_cell: bool, action: int) -> bool:
    """The heuristic suggests any ball action in the ball's cell, and INTERCEPT elsewhere."""
    return is_ball_action(role.player, action) if same_cell else action == INTERCEPT


@jit_helper
def get_ball_action_reward(role: Role, player: int, action: int) -> float:
    """Return the learner's reward when `player`, itself or its opponent, executes a ball action."""
    if player != role.player:
        return role.opponent_reward
    return role.ball_reward * (action != role.unrewarded_action)


@jit_helper
def get_guard_position(cover: complex, ball: complex, velocity: complex, post_y: float) -> complex:
    """Return where the ball's path crosses the x of `cover`, or `cover` if it does not."""
    if velocity.real <= 0 or ball.real >= cover.real:
        return cover
    y = ball.imag + velocity.imag * (cover.real - ball.real) / velocity.real
    return complex(cover.real, min(max(y, -post_y), post_y))


@jit_helper
def sample_attack_start(rng: Record, field: FieldSize, distance: float) -> tuple[complex, complex]:
    """Return a ball position between halfway and the area, and one `distance` behind it."""
    x = distance + sample_uniform(rng) * (field.half_length - field.area_depth - distance)
    ball = complex(x, (2 * sample_uniform(rng) - 1) * field.area_half_width)
    return ball, ball - cmath.rect(distance, 2 * sample_uniform(rng) - 1)
