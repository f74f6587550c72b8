"""The matches that define Tilekick-v1: a fixed agent against each opponent.

`python -m tests.offline_sim.gym.pin` records them again. After a release, do that only together
with a new version of the environment.
"""

import json
import math
import zlib
from pathlib import Path

import gymnasium
import numpy as np

from offline_sim.agents.registry import BASELINES

PIN_PATH = Path(__file__).with_name("v1.json")
MATCH_COUNT = 6


def compute_rounding_checksum():
    """Identify this machine's rounding: the last bit of a sine can make two matches diverge."""
    xs = [number / 20_011 for number in range(1, 20_011)]
    functions = (math.sin, math.cos, math.asin, math.acos, math.log, math.exp, math.atan)
    return zlib.crc32(np.array([function(x) for function in functions for x in xs]).tobytes())


def summarize_matches(opponent):
    """Return, for each match, its step count, its goals, and three means of the observations."""
    envs = gymnasium.make_vec(
        "tilekick.gym:Tilekick-v1", MATCH_COUNT, opponent=opponent, observation="both"
    )
    envs.reset(seed=0)
    kick_count = len(envs.unwrapped.profile.kicks)
    per_kick = envs.single_action_space.n // kick_count
    rows, is_playing, step = [[] for _ in range(MATCH_COUNT)], np.ones(MATCH_COUNT, bool), 0
    while is_playing.any():
        step += 1
        action = step // 2 % kick_count * per_kick + step // 2 % 5  # Each kick, toward the goal.
        observations, _, _, truncated, info = envs.step(np.full(MATCH_COUNT, action))
        arrays = observations["raw"], observations["options"], info["action_mask"]
        for match in np.flatnonzero(is_playing):
            goals = info["goals_for"][match], info["goals_against"][match]
            rows[match].append([*goals, *(np.mean(array[match], dtype=float) for array in arrays)])
        is_playing &= ~truncated
    return [
        [len(row), *map(int, row[-1][:2]), *np.mean(row, axis=0)[2:].round(6).tolist()]
        for row in rows
    ]


if __name__ == "__main__":
    pinned = {"rounding": compute_rounding_checksum()}
    pinned |= {name: summarize_matches(name) for name in BASELINES}
    PIN_PATH.write_text(json.dumps(pinned).replace(', "', ',\n "') + "\n")
