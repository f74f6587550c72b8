"""Matches that a test arranges and steps by hand."""

import math
from dataclasses import replace

from offline_sim.jit.decorators import jit_kernel
from offline_sim.match.live import NEVER, Match
from offline_sim.match.referee import record_kick
from offline_sim.match.restarts import restart_play
from offline_sim.match.state import AWAY, DOWN, HOME, NO_INDEX, OPEN_PLAY, WALKING
from strategy.profile import Noise, Walk
from strategy.profile_io import load_profile
from strategy.rules import Restriction

NOISELESS = replace(load_profile("spl"), noise=Noise(0, 0, 0, 0), walk=Walk(falls_per_m=0))


@jit_kernel
def apply_restart(match, kind, team, ball):
    restart_play(match, kind, team, ball)


@jit_kernel
def apply_kick(match, kicker):
    record_kick(match, kicker)


def build_match(profile=NOISELESS, ball=0j, robots=None, seed=0):
    """Return a match in unrestricted open play that never stops for a decision.

    `robots` gives the positions of those that play, by index. The others lie beside the field.
    """
    match = Match(profile, seed)
    match.enable_streaming(HOME)
    match.enable_streaming(AWAY)
    start_set_play(match, OPEN_PLAY, NO_INDEX, ball)
    match.state["teams"]["restriction"] = Restriction.NONE
    for index in range(2 * profile.team.players):
        place_fallen_robot(match, index, complex(index - 7, 20))
    for index, position in (robots or {}).items():
        place_standing_robot(match, index, position)
    return match


def start_set_play(match, kind, team, ball):
    apply_restart(match.state, kind, team, complex(ball))


def place_standing_robot(match, index, position):
    body, offset = match.state["bodies"][index], match.state["ball"] - position
    body["position"], body["facing"] = position, offset / abs(offset)
    body["state"], body["busy_until"] = WALKING, 0


def place_fallen_robot(match, index, position):
    body = match.state["bodies"][index]
    body["position"], body["state"], body["busy_until"] = position, DOWN, NEVER
    body["stride"], body["spin"] = 0, 1


def start_roll(match, displacement, kicker):
    """Record a kick by that robot, wherever it is, that would roll by `displacement`."""
    scale = math.sqrt(2 * match.profile.ball.deceleration_m_s2 / abs(displacement))
    match.state["ball_velocity"] = displacement * scale
    apply_kick(match.state, kicker)


def roll_ball(match, displacement, kicker=1):
    start_roll(match, displacement, kicker)
    advance_until_rest(match)


def advance_until(match, condition, timeout_seconds=120):
    for _ in range(timeout_seconds * 10):
        if condition():
            return
        match.advance(match.step + 1)
    raise AssertionError(f"the condition was still false after {timeout_seconds} s of play")


def advance_until_rest(match):
    advance_until(match, lambda: match.state["ball_velocity"] == 0)


def execute_kick(match, team, kick, direction):
    """Have the team's striker make the kick, and return once the ball has left its foot."""
    kick_counts = match.state["teams"]["kicks"]
    initial_count = kick_counts[team]
    advance_until(match, lambda: match.get_striker(team) is not None)
    match.set_plan(team, kick, direction)
    advance_until(match, lambda: kick_counts[team] > initial_count)
