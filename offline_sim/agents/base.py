"""A compiled agent: one team's way of choosing kicks, as the arrays that compiled code reads."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from offline_sim.agents.compiled_tiles import (
    EMPTY_TILE_CODER,
    CompiledTileCoder,
    compile_tile_coder,
)
from offline_sim.jit.decorators import Record, jit_helper
from offline_sim.match.state import define_record
from strategy.actions import DIRECTIONS_DEG, ActionTable, build_action_table
from strategy.context import DecisionContext, build_decision_context
from strategy.kick_variants import get_fraction, list_variants
from strategy.model_parameters import ModelParameters, get_model_parameters
from strategy.policy import TIE_BREAKING_TIME_PENALTY, Policy
from strategy.preselection import list_group_members
from strategy.profile import Profile
from strategy.rolling_ball import predict_kick_position
from strategy.support.errors import UserError
from strategy.tile_coding import REAL

ACTION = define_record(
    **dict.fromkeys(ActionTable._fields, float)
    | dict.fromkeys(("kick", "variant", "group", "reference"), np.int64)
    | dict.fromkeys(("unit", "stance_unit", "stance_offset"), complex)
)
VARIANT = define_record(
    world_kick=np.int64,  # The index in the world's profile, which may differ from the agent's.
    strength=float,
    steering=float,
    is_mirrored=np.bool_,
    unit=complex,  # The ball's direction from the body, as the agent expects it.
)
MAX_ACTIONS = 2368  # After preselection. It is a multiple of the vectorized loops' block size.
POLICY_KIND = 0  # The `kind` of a learned policy. The registry numbers the baselines from 1.
UNSET_KIND = -1


class KickChoice(NamedTuple):
    variant: int  # An index into the agent's variants.
    aim: complex  # The ball's direction, in the agent's field frame.


class CompiledAgent(NamedTuple):
    kind: int  # Selects the agent's function in the registry.
    model: ModelParameters
    actions: np.ndarray  # ACTION records, variant by variant.
    variants: np.ndarray  # VARIANT records.
    group_members: np.ndarray  # As `list_group_members` gives them.
    constants: np.ndarray = np.empty(0)  # A baseline's tunable parameters.
    table: np.ndarray = np.empty((0, 0))  # A baseline's precomputed data.
    coder: CompiledTileCoder = EMPTY_TILE_CODER
    value_table: np.ndarray = np.empty(0, REAL)
    time_penalty: float = TIE_BREAKING_TIME_PENALTY
    exploration: float = 0.0  # The probability of adding noise to the values before choosing.
    exploration_noise: float = 0.0


def build_action_records(actions: ActionTable) -> np.ndarray:
    return np.rec.fromarrays(actions, ACTION).view(np.ndarray).view(ACTION)


def build_base_agent(
    profile: Profile, directions_deg: Sequence[float] = DIRECTIONS_DEG, target_aims: bool = False
) -> CompiledAgent:
    """Return an agent with the profile's kicks in these directions, and no `kind` yet."""
    actions = build_action_table(profile, directions_deg, target_aims=target_aims)
    if (count := actions.group.max() + 1) > MAX_ACTIONS:
        raise UserError(
            f"the kicks and directions give {count:,} actions; the limit is {MAX_ACTIONS:,}"
        )
    variants = [
        (
            variant.kick_index,
            variant.strength,
            variant.steering,
            variant.is_mirrored,
            np.exp(1j * np.radians(variant.direction_deg)),
        )
        for variant in list_variants(profile)
    ]
    return CompiledAgent(
        UNSET_KIND,
        get_model_parameters(profile, target_aims),
        build_action_records(actions),
        np.array(variants, VARIANT),
        list_group_members(actions),
    )


def build_policy_agent(policy: Policy, world: Profile) -> CompiledAgent:
    """Return the policy as an agent. It predicts by its own profile, whatever `world` is."""
    config = policy.config
    agent = build_base_agent(policy.profile, config.directions_deg, config.target_aims)
    world_kicks = map_kick_indices(policy.profile, world)
    agent.variants["world_kick"] = world_kicks[agent.variants["world_kick"]]
    for record, variant in zip(agent.variants, policy.variants, strict=True):
        # Where only the world's kick is adjustable, the policy commands its own fixed value.
        own, real = policy.profile.kicks[variant.name], world.kicks[variant.name]
        if not isinstance(own.range_m, tuple):
            record["strength"] = get_fraction(real.range_m, own.range_m)
        if not isinstance(own.direction_deg, tuple):
            record["steering"] = get_fraction(real.direction_deg, own.direction_deg)
    return agent._replace(
        kind=POLICY_KIND,
        coder=compile_tile_coder(policy.coder),
        value_table=policy.value_table,
        time_penalty=float(policy.config.haste),
    )


def map_kick_indices(profile: Profile, world: Profile) -> np.ndarray:
    names = list(world.kicks)
    if missing := [name for name in profile.kicks if name not in names]:
        raise UserError(f"the profile {world.name} lacks the policy's kicks: {', '.join(missing)}")
    return np.array([names.index(name) for name in profile.kicks])


@jit_helper
def build_belief_context(belief: Record, model: ModelParameters) -> DecisionContext:
    return build_decision_context(
        model,
        belief.position,
        belief.heading,
        predict_kick_position(model, belief.position, belief.ball, belief.ball_velocity),
        belief.teammates[: max(belief.teammate_count, 1)],
        belief.opponents[: max(belief.opponent_count, 1)],
        belief.may_score,
        belief.set_play,
    )
