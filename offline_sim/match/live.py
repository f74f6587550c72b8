"""One match driven from Python, a choice or a step at a time."""

import cmath
import math
from collections.abc import Callable
from typing import Any

import numpy as np

from offline_sim.jit.decorators import Record, jit_kernel
from offline_sim.match.engine import advance_match
from offline_sim.match.perception import update_belief
from offline_sim.match.setup import apply_tie_break_rule, create_matches, generate_match_seeds
from offline_sim.match.shoot_out import ShootOutResult, read_shoot_out_result
from offline_sim.match.state import KICKING, NO_INDEX, RESTARTS, STEP_SECONDS
from offline_sim.match.striker import set_plan
from offline_sim.match.touches import may_touch
from strategy.kick_variants import KickCommand, build_variant, resolve_command
from strategy.profile import Profile
from strategy.situation import Situation
from strategy.support.errors import UserError, format_suggestion

NEVER = 2**60


@jit_kernel
def observe_as_robot(match: Record, index: int) -> None:
    update_belief(match, index)


@jit_kernel
def is_touch_allowed(match: Record, index: int) -> bool:
    return may_touch(match, index)


@jit_kernel
def apply_plan(
    match: Record,
    team: int,
    kick: int,
    aim: complex,
    strength: float,
    steering: float,
    is_mirrored: bool,
) -> None:
    set_plan(match, team, kick, aim, strength, steering, is_mirrored)


class Match:
    """`state` is the true state, a MATCH record. Situations are in their team's own frame."""

    def __init__(
        self,
        profile: Profile,
        seed: int = 0,
        records: np.ndarray | None = None,
        advance: Callable[[Record, int], int] = advance_match,
    ) -> None:
        self._advance = advance
        self.profile = profile
        self.kick_names = list(profile.kicks)
        if records is None:
            records = create_matches(profile, generate_match_seeds(seed, "play", 0, 1))
            apply_tie_break_rule(records, profile)
        self.state = records[0]
        self._advance(self.state, 0)

    @property
    def step(self) -> int:
        return int(self.state["step"])

    @property
    def seconds(self) -> float:
        return self.step * STEP_SECONDS

    @property
    def over(self) -> bool:
        return self.step >= self.state["world"]["match_steps"]

    @property
    def goals(self) -> tuple[int, int]:
        home, away = self.state["teams"]["goals"].tolist()
        return home, away

    @property
    def shoot_out(self) -> ShootOutResult | None:
        return read_shoot_out_result(self.state)

    def may_touch(self, robot: int) -> bool:
        """Return False while a restart's taker must leave the ball to another robot."""
        return is_touch_allowed(self.state, robot)

    def advance(self, until_step: int = NEVER) -> int | None:
        """Play on. Return the team that must now be given a plan, or None on reaching the step."""
        team = self._advance(self.state, until_step)
        return None if team == NO_INDEX else team

    def enable_streaming(self, team: int) -> None:
        """Never stop for this team: its striker walks up to the ball and waits for a plan."""
        self.clear_plan(team, NEVER)

    def get_striker(self, team: int) -> int | None:
        index = int(self.state["teams"]["striker"][team])
        return None if index == NO_INDEX else index

    def is_kicking(self, team: int) -> bool:
        """Say whether a kick has begun, which no new plan can change."""
        index = self.get_striker(team)
        return index is not None and self.state["bodies"]["state"][index] == KICKING

    def get_situation(self, robot: int | None = None) -> Situation:
        """Return what a robot believes now; by default, the one that must choose."""
        if robot is not None:
            observe_as_robot(self.state, robot)
        return convert_belief_to_situation(self.state["belief"])

    def set_plan(self, team: int, kick: str, direction: float, *adjustments: Any) -> None:
        """Take the fields of a `KickCommand`. The plan lapses if the ball moves before the kick."""
        if kick not in self.kick_names:
            raise UserError(
                f"there is no kick {kick!r:.40}; {format_suggestion(kick, self.kick_names)}"
            )
        if not math.isfinite(direction):
            raise UserError(f"a kick's direction must be finite, not {direction}")
        if self.get_striker(team) is not None and not self.is_kicking(team):
            variant = resolve_command(self.profile, KickCommand(kick, direction, *adjustments))
            apply_plan(
                self.state,
                team,
                variant.kick_index,
                cmath.rect(1, direction),
                variant.strength,
                variant.steering,
                variant.is_mirrored,
            )

    def clear_plan(self, team: int, steps: int = 0) -> None:
        """Drop the team's plan, and do not stop to ask it for another for that many steps."""
        wait_until = self.state["teams"]["wait_until"]
        wait_until[team] = max(wait_until[team], self.step + steps)
        if not self.is_kicking(team):
            self.state["teams"]["kick"][team] = NO_INDEX


def convert_belief_to_situation(belief: Record) -> Situation:
    position, heading, ball, velocity, ours, theirs, *counts, may_score, set_play = belief.item()
    return Situation(
        pose=(position.real, position.imag, heading),
        ball=(ball.real, ball.imag),
        teammates=[(robot.real, robot.imag) for robot in ours[: counts[0]].tolist()],
        opponents=[(robot.real, robot.imag) for robot in theirs[: counts[1]].tolist()],
        ball_velocity=(velocity.real, velocity.imag),
        may_score=may_score,
        set_play=RESTARTS[set_play],
    )


def read_plan(profile: Profile, team: Record) -> KickCommand:
    """Return the plan in a TEAM record. Its direction is in the home team's frame."""
    name = list(profile.kicks)[team["kick"]]
    variant = build_variant(profile, name, *team[["strength", "steering", "is_mirrored"]].item())
    direction = cmath.phase(team["aim"])
    heading = math.remainder(direction - math.radians(variant.direction_deg), math.tau)
    return KickCommand(name, direction, variant.range_m, variant.foot, heading)
