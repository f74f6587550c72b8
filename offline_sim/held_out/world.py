"""A held-out world, as `evaluate` and streamed play use it."""

from dataclasses import dataclass
from functools import partial
from typing import override

import numpy as np

from offline_sim.agents.base import CompiledAgent
from offline_sim.agents.compiled_policy import ScratchBuffer, create_scratch_buffer
from offline_sim.agents.registry import select_action
from offline_sim.evaluation.worlds import AdvanceFunction, SimulatedWorld
from offline_sim.held_out.engine import advance_held_out_match
from offline_sim.held_out.state import Replacement, create_extra_states
from offline_sim.jit.decorators import Record, jit_kernel
from offline_sim.match.state import HOME, NO_INDEX


@dataclass(frozen=True, kw_only=True)
class HeldOutWorld(SimulatedWorld):
    name: str
    description: str
    replacements: Replacement

    @override
    def get_advance_function(self, match: Record) -> AdvanceFunction:
        return partial(advance_held_out_match, create_extra_states(self.replacements, 1)[0])

    @override
    def run_compiled_matches(
        self, matches: np.ndarray, home: CompiledAgent, away: CompiledAgent
    ) -> None:
        extras = create_extra_states(self.replacements, len(matches))
        run_held_out_matches(matches, extras, home, away, create_scratch_buffer())


@jit_kernel
def run_held_out_matches(
    matches: np.ndarray,
    extras: np.ndarray,
    home: CompiledAgent,
    away: CompiledAgent,
    scratch: ScratchBuffer,
) -> None:
    for index in range(len(matches)):
        match = matches[index]
        while match.step < match.world.match_steps:
            team = advance_held_out_match(extras[index], match, match.world.match_steps)
            if team != NO_INDEX:
                select_action(match, team, home if team == HOME else away, scratch)
