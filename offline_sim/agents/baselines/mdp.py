"""`mdp`: the fewest seconds to a goal on an empty field. It stands in for the thesis's teacher."""

import numpy as np

from offline_sim.agents.base import CompiledAgent, KickChoice, build_base_agent
from offline_sim.jit.decorators import Record, jit_helper
from offline_sim.jit.overloads import compute_max_obstruction
from strategy.actions import ActionTable, build_action_table
from strategy.array_math import ABSENT_POSITION, PerAction
from strategy.context import DecisionContext, build_decision_context
from strategy.kick_model import KickPrediction, estimate_kick_seconds, predict_kick
from strategy.model_parameters import ModelParameters, get_model_parameters
from strategy.profile import Profile

COLUMNS, ROWS = 46, 16  # 0.2 m apart on the league's field. The rows cover y from 0 up.
# Costs, as the time to walk that many lengths of the field:
OUT, OWN_GOAL, BLOCKED = 0.5, 10.0, 0.1
TYPICAL_ORBIT = 0.7  # Radians stepped round the ball before each later kick.
MAX_SWEEPS = 100
CONVERGENCE_SECONDS = 0.01


def build_agent(profile: Profile) -> CompiledAgent:
    constants = np.array([get_max_walk_distance(profile)])
    return build_base_agent(profile)._replace(
        table=run_value_iteration(profile), constants=constants
    )


@jit_helper
def get_grid_coordinates(model: ModelParameters, point: PerAction) -> tuple[PerAction, PerAction]:
    """Return the point's column and row, with their fractions."""
    x = np.minimum(np.maximum(point.real / model.half_length, -1.0), 1.0)
    y = np.minimum(np.abs(point.imag) / model.half_width, 1.0)
    return (x + 1) * ((COLUMNS - 1) / 2), y * (ROWS - 1)


@jit_helper
def compute_step_cost(
    context: DecisionContext,
    action: ActionTable,
    prediction: KickPrediction,
    max_walk_distance: float,
) -> tuple[PerAction, PerAction]:
    """Return an action's cost until the next kick, and the probability that there is one."""
    model = context.model
    crossing = 2 * model.half_length / model.walk_speed
    stays = np.maximum(1.0 - prediction.goal - prediction.out, 0.0)
    lost = prediction.out if context.may_score else prediction.out + prediction.goal
    following = np.minimum(action.range, max_walk_distance) / model.walk_speed
    following += TYPICAL_ORBIT / model.orbit_speed
    return crossing * (
        OUT * lost + OWN_GOAL * prediction.own_goal
    ) + stays * following, stays + lost


def get_max_walk_distance(profile: Profile) -> float:
    """After a kick longer than this, a teammate is usually that near the ball."""
    return profile.field.length_m / max(profile.team.players - profile.team.keeper, 1)


def run_value_iteration(profile: Profile) -> np.ndarray:
    """Return the value of each cell, as [column, row], by value iteration."""
    model, actions, no_robots = (
        get_model_parameters(profile),
        build_action_table(profile),
        [ABSENT_POSITION],
    )
    xs = np.linspace(-model.half_length, model.half_length, COLUMNS)
    balls = (xs[:, None] + 1j * np.linspace(0, model.half_width, ROWS)).ravel()
    steps, walk = [], get_max_walk_distance(profile)
    for ball in balls.tolist():
        context = build_decision_context(model, ball, 0.0, ball, no_robots, no_robots, True, 0)
        prediction = predict_kick(context, actions)
        steps.append(
            (
                *compute_step_cost(context, actions, prediction, walk),
                *get_grid_coordinates(model, prediction.landing),
            )
        )
    costs, continue_probability, columns, rows = np.array(steps).transpose(1, 0, 2)
    costs = costs + actions.seconds
    cells = (np.rint(columns) * ROWS + np.rint(rows)).astype(np.intp)

    values = np.abs(balls - model.half_length) / model.walk_speed
    for _ in range(MAX_SWEEPS):
        before, values = values, (costs + continue_probability * values[cells]).min(axis=1)
        if np.abs(values - before).max() < CONVERGENCE_SECONDS:
            break
    return values.reshape(COLUMNS, ROWS)


@jit_helper
def interpolate_value(model: ModelParameters, values: np.ndarray, point: complex) -> float:
    x, y = get_grid_coordinates(model, point)
    column, row = min(int(x), COLUMNS - 2), min(int(y), ROWS - 2)
    near = values[column, row] + (y - row) * (values[column, row + 1] - values[column, row])
    column += 1
    far = values[column, row] + (y - row) * (values[column, row + 1] - values[column, row])
    return far + (column - x) * (near - far)


@jit_helper
def select_mdp_action(
    match: Record, team: int, context: DecisionContext, agent: CompiledAgent, scratch: Record
) -> KickChoice:
    model = context.model
    here = interpolate_value(model, agent.table, context.ball)
    if_blocked = here + BLOCKED * 2 * model.half_length / model.walk_speed
    choice, min_cost = KickChoice(agent.actions[0].variant, context.goal_unit), np.inf
    for index in range(len(agent.actions)):
        action = agent.actions[index]
        prediction = predict_kick(context, action)
        cost, continue_probability = compute_step_cost(
            context, action, prediction, agent.constants[0]
        )
        cost += continue_probability * interpolate_value(model, agent.table, prediction.landing)
        blocked_cost = max(if_blocked - cost, 0.0)
        cost += estimate_kick_seconds(context, action, prediction.angle)
        if cost < min_cost:
            lane = compute_max_obstruction(context, context.opponents, action, prediction.unit)
            cost += blocked_cost * min(max(lane, 0.0), 1.0)
            if cost < min_cost:
                choice, min_cost = KickChoice(action.variant, prediction.unit), cost
    return choice
