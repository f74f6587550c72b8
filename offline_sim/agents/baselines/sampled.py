"""`sampled` (after Berlin United NaoTH): tries each kick in its head, and ignores other robots."""

import cmath
import math
from statistics import NormalDist

import numpy as np

from offline_sim.agents.base import CompiledAgent, KickChoice
from offline_sim.agents.baselines import simple
from offline_sim.agents.baselines.geometry import (
    crosses_goal_line,
    get_boundary_distance,
    get_field_scale,
)
from offline_sim.jit.decorators import Record, jit_helper
from offline_sim.jit.vectors import normalize_vector
from offline_sim.match.state import NO_INDEX
from strategy.context import DecisionContext
from strategy.kick_variants import list_variants
from strategy.model_parameters import ModelParameters
from strategy.profile import Profile

SAMPLE_COUNT = 30
MAX_OUT_SAMPLES = 4  # At least 85 % stay in play or score.
MIN_GOAL_SAMPLES = 9  # 30 % make a shot.
GOAL_BONUS = 10.0  # More than any two potentials differ by.
TURNS = 72  # Of 5 degrees.
TURN = cmath.rect(1, math.tau / TURNS)
LATTICE_STRIDE = 11  # Pairs speeds with angles so that the draws cover both evenly.


def build_agent(profile: Profile) -> CompiledAgent:
    return simple.build_agent(profile)._replace(table=sample_outcomes(profile))


def sample_outcomes(profile: Profile) -> np.ndarray:
    """Return where each kick's draws stop, from the ball in the robot's frame: x, y, x, y, ...

    The same evenly spread draws serve every decision. It is the speed that is Gaussian.
    """
    quantiles = np.array(
        [NormalDist().inv_cdf((row + 0.5) / SAMPLE_COUNT) for row in range(SAMPLE_COUNT)]
    )
    shuffled = quantiles[
        (np.arange(SAMPLE_COUNT) * LATTICE_STRIDE + SAMPLE_COUNT // 2) % SAMPLE_COUNT
    ]
    stops = [
        kick.range_m
        * (1 + quantiles * kick.range_sd_m / (2 * kick.range_m)) ** 2
        * np.exp(1j * np.radians(kick.direction_deg + shuffled * kick.direction_sd_deg))
        for kick in list_variants(profile)
    ]
    return np.array(stops).view(float)


@jit_helper
def compute_potential(model: ModelParameters, point: complex) -> float:
    """Lower is better: a slope up the field, a well at their goal and a hill at ours."""
    x, y = point.real / model.half_length, point.imag / (1.2 * get_field_scale(model))
    well = math.exp(-0.5 * (((x - 1) / 0.5) ** 2 + y * y))
    hill = math.exp(-0.5 * (((x + 1) / 0.75) ** 2 + y * y))
    return hill - well - x


@jit_helper
def compute_kick_cost(context: DecisionContext, samples: np.ndarray, facing: complex) -> float:
    """Return the kick's mean potential, far less for a shot, or infinity if it is dropped."""
    model, goals, outs, total = context.model, 0, 0, 0.0
    half_width = model.post_y - model.post_reach + model.ball_radius
    for draw in range(SAMPLE_COUNT):
        stop = context.ball + facing * complex(samples[2 * draw], samples[2 * draw + 1])
        if get_boundary_distance(model, stop) < 0:
            in_goal = crosses_goal_line(model, context.ball, stop, half_width)
            if in_goal and stop.real < 0:
                return np.inf
            if not (in_goal and context.may_score):
                outs += 1
                if outs > MAX_OUT_SAMPLES:
                    return np.inf
                continue
            goals += 1
            stop = complex(model.half_length, min(max(stop.imag, -half_width), half_width))
        total += compute_potential(model, stop)
    return total / (SAMPLE_COUNT - outs) - GOAL_BONUS * goals * (goals >= MIN_GOAL_SAMPLES)


@jit_helper
def find_best_kick(
    context: DecisionContext, agent: CompiledAgent, facing: complex
) -> tuple[int, float]:
    """Return the best kick from that heading and its cost, or NO_ONE if all are dropped."""
    best, min_cost = NO_INDEX, np.inf
    for kick in range(len(agent.table)):
        cost = compute_kick_cost(context, agent.table[kick], facing)
        if cost < min_cost:
            best, min_cost = kick, cost
    return best, min_cost


@jit_helper
def select_sampled_action(
    match: Record, team: int, context: DecisionContext, agent: CompiledAgent, scratch: Record
) -> KickChoice:
    """Turn toward the goal until a kick beats leaving the ball; or else take the least bad."""
    current_potential = compute_potential(context.model, context.ball)
    facing = context.heading_unit
    turn = TURN if (context.goal_unit * facing.conjugate()).imag > 0 else TURN.conjugate()
    choice, min_cost = KickChoice(agent.actions[0].variant, normalize_vector(-context.ball)), np.inf
    for _ in range(TURNS):
        kick, cost = find_best_kick(context, agent, facing)
        if cost < min_cost:
            choice, min_cost = KickChoice(kick, facing * agent.actions[kick].unit), cost
        if min_cost < current_potential:
            break
        facing *= turn
    return choice
