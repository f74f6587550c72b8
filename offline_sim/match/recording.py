"""The match recorder: the true state at every step."""

import numpy as np

from offline_sim.agents.base import CompiledAgent
from offline_sim.agents.compiled_policy import ScratchBuffer, create_scratch_buffer
from offline_sim.agents.registry import select_action
from offline_sim.jit.decorators import jit_kernel
from offline_sim.match.engine import advance_match
from offline_sim.match.state import MATCH, NO_INDEX


def record_states(matches: np.ndarray, home: CompiledAgent, away: CompiledAgent) -> np.ndarray:
    """Play the first match to its end, and return its MATCH record as of each step."""
    frames = np.empty(matches["world"]["match_steps"][0] + 1, MATCH)
    fill_frames(matches, home, away, create_scratch_buffer(), frames)
    return frames


@jit_kernel
def fill_frames(
    matches: np.ndarray,
    home: CompiledAgent,
    away: CompiledAgent,
    scratch: ScratchBuffer,
    frames: np.ndarray,
) -> None:
    match = matches[0]
    for step in range(len(frames)):
        team = advance_match(match, step)
        while team != NO_INDEX:
            select_action(match, team, away if team else home, scratch)
            team = advance_match(match, step)
        frames[step] = match
