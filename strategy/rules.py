"""The rules on restarts, defined once for the controller and the simulator's referee.

They follow the SPL's rule books of 2019 and 2025, and the HSL's of 2026, version 1.1.1.

A restart puts a team under a `Restriction`. While one holds, a goal from that team's kick does not
count. Callers keep the restriction, and pass it through these functions as the game goes on.
"""

from enum import IntEnum

from strategy.array_math import jit_compatible
from strategy.profile import MAX_PLAYERS, Profile

HSL_MIN_ROBOTS = 3  # On the field. A smaller team need not pass after a restart.
SPL_PENALTY_SECONDS = 30.0
HSL_PENALTY_SECONDS = 60.0


class SetPlay(IntEnum):
    """The protocol's `set_play` values, in upper case."""

    NONE = 0  # Open play, or a neutral restart.
    KICK_OFF = 1
    KICK_IN = 2
    CORNER = 3
    GOAL_KICK = 4
    FREE_KICK = 5
    PENALTY = 6


class IndirectRule(IntEnum):
    """The profile's `rules.indirect` values, in upper case."""

    NONE = 0
    KICK_OFF = 1  # SPL 2019.
    TWO_TOUCH = 2  # SPL 2025.
    HSL = 3  # Humanoid Soccer League 2026.


class Restriction(IntEnum):
    NONE = 0
    UNTIL_BALL_LEAVES_CIRCLE = 1
    UNTIL_SECOND_ROBOT = 2  # Until a second robot of the team plays the ball. Its kick may score.
    UNTIL_OTHER_TOUCH = 3  # Until any robot but the taker, of either team, touches the ball.
    AFTER_NEXT_KICK = 4  # The next kick may score. UNTIL_SECOND_ROBOT then holds, and counts it.


class Touch(IntEnum):
    """Who touched the ball, as seen by one team."""

    FIRST_ROBOT = 0  # The team's first robot to play the ball since the restart, once or again.
    SECOND_ROBOT = 1  # Any other robot of the team.
    OPPONENT = 2


def parse_set_play(name: str | None) -> SetPlay:
    return SetPlay[name.upper()] if name else SetPlay.NONE


def format_set_play(set_play: int) -> str | None:
    return SetPlay(set_play).name.lower() if set_play else None


def get_indirect_rule(profile: Profile) -> IndirectRule:
    """Return the profile's rule. A lone field player has no teammate for the second touch."""
    rule = IndirectRule[profile.rules.indirect.upper()]
    is_alone = profile.team.players - profile.team.keeper <= 1
    return IndirectRule.KICK_OFF if is_alone and rule == IndirectRule.TWO_TOUCH else rule


def may_score_at_restart(profile: Profile, set_play: str | None) -> bool:
    """Return whether the taker of `set_play` may score directly. In open play it may."""
    rule, robot_count = get_indirect_rule(profile), profile.team.players
    restriction = get_restart_restriction(rule, parse_set_play(set_play), True, robot_count)
    return set_play is None or restriction == Restriction.NONE


def get_goal_kick_position(profile: Profile) -> complex:
    """Return the position of a goal kick at +x and +y.

    That is the goal area's corner, but in 2019 it was level with the penalty mark.
    """
    field = profile.field
    is_2019 = profile.rules.indirect == "kick_off"
    depth = field.penalty_mark_m if is_2019 else field.goal_area_m[0]
    return complex(field.length_m / 2 - depth, field.goal_area_m[1] / 2)


def get_penalty_seconds(profile: Profile) -> float:
    """Return the time limit of a penalty. It is never shorter than that of other set plays."""
    minimum = HSL_PENALTY_SECONDS if profile.rules.indirect == "hsl" else SPL_PENALTY_SECONDS
    return max(minimum, profile.rules.restart_seconds)


@jit_compatible
def is_free_kick(set_play: int) -> bool:
    """Return whether `set_play` is a free kick in the rule books' sense, as a corner is."""
    return set_play != SetPlay.NONE and set_play != SetPlay.KICK_OFF and set_play != SetPlay.PENALTY


@jit_compatible
def allows_goal(restriction: int) -> bool:
    """Return whether a goal counts under `restriction`, whichever robot of the team kicks."""
    return restriction == Restriction.NONE or restriction == Restriction.AFTER_NEXT_KICK


@jit_compatible
def get_restart_restriction(
    rule: int, set_play: int, is_taking: bool = True, robot_count: int = MAX_PLAYERS
) -> Restriction:
    """Return the restriction on a team with `robot_count` robots on the field, at a restart.

    `is_taking` says whether the restart is that team's.
    """
    if rule == IndirectRule.HSL and is_taking and set_play == SetPlay.KICK_IN:
        return Restriction.UNTIL_OTHER_TOUCH
    if rule == IndirectRule.HSL and is_taking and set_play == SetPlay.KICK_OFF:
        if robot_count >= HSL_MIN_ROBOTS:
            return Restriction.UNTIL_SECOND_ROBOT
        return Restriction.UNTIL_BALL_LEAVES_CIRCLE
    if rule == IndirectRule.TWO_TOUCH and set_play != SetPlay.PENALTY:
        return Restriction.UNTIL_SECOND_ROBOT
    if rule == IndirectRule.KICK_OFF and set_play == SetPlay.KICK_OFF:
        return Restriction.UNTIL_BALL_LEAVES_CIRCLE
    return Restriction.NONE


@jit_compatible
def get_restriction_after_penalty(rule: int) -> Restriction:
    """Return the restriction in the open play that follows a penalty kick."""
    return get_restart_restriction(rule, SetPlay.NONE, True, MAX_PLAYERS)


@jit_compatible
def get_restriction_after_timeout(
    rule: int, set_play: int, is_taking: bool, restriction: int
) -> int:
    """Return what a team's `restriction` becomes when `set_play` expires without being taken."""
    if set_play == SetPlay.KICK_OFF:
        return restriction
    if rule != IndirectRule.TWO_TOUCH:
        return Restriction.NONE.value
    if is_taking or set_play == SetPlay.PENALTY:
        return Restriction.UNTIL_SECOND_ROBOT.value
    return Restriction.AFTER_NEXT_KICK.value


@jit_compatible
def counts_as_play(rule: int, is_deliberate: bool) -> bool:
    """Return whether a touch counts toward the two-touch rule. The SPL ignores deflections."""
    return is_deliberate or rule == IndirectRule.HSL


@jit_compatible
def get_restriction_after_touch(
    rule: int, restriction: int, touch: int, is_deliberate: bool
) -> int:
    """Return what a team's `restriction` becomes after a `Touch`."""
    if restriction == Restriction.UNTIL_OTHER_TOUCH and touch != Touch.FIRST_ROBOT:
        return Restriction.NONE.value
    if not counts_as_play(rule, is_deliberate):
        return restriction
    if restriction == Restriction.UNTIL_SECOND_ROBOT and touch == Touch.SECOND_ROBOT:
        return Restriction.NONE.value
    if restriction == Restriction.AFTER_NEXT_KICK:
        return Restriction.UNTIL_SECOND_ROBOT.value
    return restriction


@jit_compatible
def forbids_second_touch(rule: int, set_play: int, robot_count: int) -> bool:
    """Return whether the taker of `set_play` must leave the ball until another robot touches it.

    `robot_count` is the number of robots that its team has on the field.
    """
    if rule != IndirectRule.HSL:
        return False
    was_out = is_free_kick(set_play) and set_play != SetPlay.FREE_KICK
    return set_play == SetPlay.PENALTY or (was_out and robot_count >= HSL_MIN_ROBOTS)


@jit_compatible
def has_left_circle(ball: complex, circle_radius: float, ball_radius: float) -> bool:
    """Return whether the whole ball is outside the centre circle."""
    return ball.real * ball.real + ball.imag * ball.imag > (circle_radius + ball_radius) ** 2
