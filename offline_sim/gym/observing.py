"""Observations: the striker's belief, raw or as the features of each action."""

import math
from typing import NamedTuple

import numpy as np

from offline_sim.agents.base import CompiledAgent, build_belief_context
from offline_sim.gym import specification
from offline_sim.jit.decorators import Record, jit_helper
from offline_sim.jit.vectors import get_squared_norm
from offline_sim.match.state import CORNER, FREE_KICK, GOAL_KICK, KICK_IN, KICK_OFF, PENALTY
from strategy.features.outcome import OutcomeFeatures, compute_features
from strategy.pipeline import assess_action
from strategy.profile import Profile
from strategy.situation import SET_PLAYS

FEATURE_INDICES = np.array([OutcomeFeatures._fields.index(name) for name in specification.FEATURES])
FEATURE_LOW, FEATURE_HIGH = np.array([*specification.FEATURES.values()], np.float32).T.copy()
OFF_FIELD_M = 2.0  # Raw positions are clipped to this far beyond the lines.
RAW_HEADER_SIZE = 15  # The raw entries before the other robots'.
ENTRIES_PER_ROBOT = 3


class ObservationBuffers(NamedTuple):
    """A row per match. An observation that was not requested has no columns."""

    raw: np.ndarray
    options: np.ndarray  # [match, action, feature]
    mask: np.ndarray


def get_raw_limits(profile: Profile) -> np.ndarray:
    """Return the maximum magnitude of each raw entry."""
    position = [profile.field.length_m / 2 + OFF_FIELD_M, profile.field.width_m / 2 + OFF_FIELD_M]
    header = [*position, 1, 1, *position, 5, 5, 1] + [1] * len(SET_PLAYS)
    return np.array(header + [*position, 1] * (2 * profile.team.players - 1), np.float32)


@jit_helper
def write_raw_observation(match: Record, limits: np.ndarray, row: np.ndarray) -> None:
    belief = match.belief
    header = (
        belief.position.real, belief.position.imag,
        math.cos(belief.heading), math.sin(belief.heading),
        belief.ball.real, belief.ball.imag, belief.ball_velocity.real, belief.ball_velocity.imag,
        1.0 * belief.may_score,
        1.0 * (belief.set_play == KICK_OFF), 1.0 * (belief.set_play == KICK_IN),
        1.0 * (belief.set_play == CORNER), 1.0 * (belief.set_play == GOAL_KICK),
        1.0 * (belief.set_play == FREE_KICK), 1.0 * (belief.set_play == PENALTY),
    )  # fmt: skip
    for index in range(len(row)):
        row[index] = header[index] if index < RAW_HEADER_SIZE else 0.0
    opponent_offset = RAW_HEADER_SIZE + ENTRIES_PER_ROBOT * (match.world.players - 1)
    write_robots(belief.teammates[: belief.teammate_count], belief.ball, row[RAW_HEADER_SIZE:])
    write_robots(belief.opponents[: belief.opponent_count], belief.ball, row[opponent_offset:])
    for index in range(len(row)):
        row[index] = min(max(row[index], -limits[index]), limits[index])


@jit_helper
def write_robots(robots: np.ndarray, ball: complex, row: np.ndarray) -> None:
    """Write x, y and 1 for each, the nearest to the ball first."""
    for index in range(len(robots)):
        offset, own_distance = 0, get_squared_norm(robots[index] - ball)
        for other in range(len(robots)):
            distance = get_squared_norm(robots[other] - ball)
            if distance < own_distance or (distance == own_distance and other < index):
                offset += ENTRIES_PER_ROBOT
        row[offset], row[offset + 1] = robots[index].real, robots[index].imag
        row[offset + 2] = 1.0


@jit_helper
def write_action_features(
    match: Record, agent: CompiledAgent, guards: bool, penalties: np.ndarray, features: np.ndarray
) -> None:
    """Write each action's features, and its penalty for violated constraints."""
    context = build_belief_context(match.belief, agent.model)
    for index in range(len(agent.actions)):
        action = agent.actions[index]
        assessment = assess_action(context, action)
        penalties[index] = assessment.penalty if guards else 0.0
        if len(features):
            outcome = compute_features(context, action, assessment)
            for column in range(len(FEATURE_INDICES)):
                feature = outcome[FEATURE_INDICES[column]]
                low, high = FEATURE_LOW[column], FEATURE_HIGH[column]
                features[index, column] = min(max(feature, low), high)
