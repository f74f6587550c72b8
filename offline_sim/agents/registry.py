"""Every built-in agent by name, and the one dispatch through which compiled code reaches them.

A baseline is a pair of functions. `build_agent(profile)` returns its `CompiledAgent`. The compiled
`select_kick(match, team, context, agent, scratch)` returns its `KickChoice`. That function may read
only the context, `match.belief` and its team's own plan, and may draw random numbers from `match`.
"""

from collections.abc import Callable, Sequence
from typing import NamedTuple

from offline_sim.agents.base import POLICY_KIND, CompiledAgent, KickChoice, build_belief_context
from offline_sim.agents.baselines import mdp, objective, power, rated, sampled, simple, targets
from offline_sim.agents.compiled_policy import (
    ScratchBuffer,
    preselect_actions,
    select_policy_action,
)
from offline_sim.jit.decorators import Record, jit_inline, jit_kernel
from offline_sim.match.striker import set_plan
from strategy.context import DecisionContext
from strategy.profile import Profile
from strategy.support.errors import UserError, format_suggestion

type KickSelector = Callable[
    [Record, int, DecisionContext, CompiledAgent, ScratchBuffer], KickChoice
]


class Baseline(NamedTuple):
    build_agent: Callable[[Profile], CompiledAgent]
    select_kick: KickSelector


BASELINES = {
    "random": Baseline(simple.build_agent, simple.select_random_action),
    "centre": Baseline(simple.build_agent, simple.select_centre_action),
    "shoot": Baseline(simple.build_agent, simple.select_shoot_action),
    "sampled": Baseline(sampled.build_agent, sampled.select_sampled_action),
    "targets": Baseline(simple.build_agent, targets.select_target_action),
    "rated": Baseline(rated.build_agent, rated.select_rated_action),
    "objective": Baseline(objective.build_agent, select_policy_action),
    "mdp": Baseline(mdp.build_agent, mdp.select_mdp_action),
    "power": Baseline(simple.build_agent, power.select_power_action),
}
OPPONENTS = tuple(name for name in BASELINES if name not in ("random", "centre"))  # The defaults.


def check_baseline_name(name: str) -> None:
    if name not in BASELINES:
        raise UserError(f"there is no opponent {name}; {format_suggestion(name, BASELINES)}")


def build_baseline_agent(name: str, profile: Profile) -> CompiledAgent:
    check_baseline_name(name)
    return BASELINES[name].build_agent(profile)._replace(kind=1 + list(BASELINES).index(name))


@jit_inline
def select_policy_or_raise(
    match: Record, team: int, context: DecisionContext, agent: CompiledAgent, scratch: ScratchBuffer
) -> KickChoice:
    if agent.kind != POLICY_KIND:
        raise ValueError("agent.kind is not in the registry")
    return select_policy_action(match, team, context, agent, scratch)


def build_dispatcher(selectors: Sequence[KickSelector], kind: int = 1) -> KickSelector:
    """Return a compiled chain of `if agent.kind == ...` tests, one for each selector."""
    if not selectors:
        return select_policy_or_raise
    select_kick, select_other = selectors[0], build_dispatcher(selectors[1:], kind + 1)

    def dispatch_kind(
        match: Record,
        team: int,
        context: DecisionContext,
        agent: CompiledAgent,
        scratch: ScratchBuffer,
    ) -> KickChoice:
        if agent.kind == kind:
            return select_kick(match, team, context, agent, scratch)
        return select_other(match, team, context, agent, scratch)

    dispatch_kind.__qualname__ = f"dispatch_kind_{kind}"  # Numba names symbols by this.
    return jit_inline(dispatch_kind)  # A call would copy every field of `context` and `agent`.


select_kick = build_dispatcher([baseline.select_kick for baseline in BASELINES.values()])


@jit_kernel
def select_action(match: Record, team: int, agent: CompiledAgent, scratch: ScratchBuffer) -> None:
    """Give the team's striker a plan, chosen by `agent` from `match.belief`."""
    context = build_belief_context(match.belief, agent.model)
    choice = select_kick(match, team, context, preselect_actions(context, agent, scratch), scratch)
    variant, plan = agent.variants[choice.variant], match.teams[team]
    # The body faces as the agent expects that it must, so a biased kick misses its aim.
    facing = choice.aim * variant.unit.conjugate()
    strength, steering = variant.strength, variant.steering
    set_plan(match, team, variant.world_kick, facing, strength, steering, variant.is_mirrored)
    plan.aim *= plan.planned_kick.unit
