"""The state that a held-out world keeps beside the MATCH record, and its mechanisms' switches."""

from enum import Flag, auto

import numpy as np

from offline_sim.match.state import define_record
from strategy.profile import MAX_PLAYERS


class Replacement(Flag):
    """A part of the nominal match that a held-out world replaces with its own model."""

    FOOTSTEPS = auto()  # gait.py and duel.py
    TURF = auto()  # turf.py
    NARROW_VIEW = auto()  # vision.py
    WEAR = auto()  # wear.py
    PRESSING = auto()  # pressing.py
    LOW_BLOCK = auto()  # low_block.py


ROBOT = define_record(
    stride=complex,  # The translation per step during the current footstep,
    spin=complex,  # and the rotation.
    footstep_end=np.int64,
    footsteps_at_ball=np.int64,  # Consecutive footsteps spent aligning beside the ball.
    instability=float,  # Grows with contact and decays without it. The robot falls at 1.
    kick_bias=complex,  # The factor on the velocity of each of its kicks.
    heat=float,  # Of its joints, from 0 to 1.
    known_positions=(complex, 2 * MAX_PLAYERS),  # Of each robot, as last seen or reported,
    known_until=(np.int64, 2 * MAX_PLAYERS),  # and the step at which that entry expires.
)

EXTRA_STATE = define_record(
    **{name.lower(): np.bool_ for name in Replacement.__members__},
    grain=complex,  # The direction in which the turf's blades lean.
    slope=complex,  # The floor's acceleration of the ball, as a fraction of its deceleration.
    patch_offset=complex,
    curl=float,  # The ball's sideways acceleration, likewise.
    dive_reach=(float, 2),
    robots=(ROBOT, 2 * MAX_PLAYERS),
)


def create_extra_states(replacements: Replacement, match_count: int) -> np.ndarray:
    states = np.zeros(match_count, EXTRA_STATE)
    for name, member in Replacement.__members__.items():
        states[name.lower()] = member in replacements
    return states
