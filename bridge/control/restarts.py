"""Tracks what the last restart permits: scoring, and a second touch by this robot.

The rules come from `strategy.rules`, which the simulator's referee shares. GameController does not
report touches, so they are inferred from the ball's movement. A missed touch costs a chance to
kick, whereas a false one breaks a rule, so the inference is conservative.
"""

import cmath
import math
from collections.abc import Iterable
from enum import StrEnum, auto
from typing import NamedTuple

from strategy import rules
from strategy.profile import Profile
from strategy.rules import IndirectRule, Restriction, SetPlay, Touch
from strategy.situation import Point, Situation

KICKED_OFF_M = 0.4  # From the centre mark; more than the error in placing or locating the ball.
CONTACT_RADIUS_M = 0.4
PLAYED_DISTANCE_M = 0.6
REST_RADIUS_M = 0.15  # A ball that rolls PLAYED_DISTANCE_M more leaves this radius
REST_SECONDS = 0.3  # in less than this.
MIN_DEFLECTION = math.radians(30)
SIGNAL_DELAY_S = 3.0  # At most, between a kick, its `result`, and the operator ending the restart.
MAX_CORNER_DISTANCE_M = 0.75


class Owner(StrEnum):
    OURS = auto()
    THEIRS = auto()
    UNKNOWN = auto()


class Restart(NamedTuple):
    set_play: str
    owner: Owner
    is_indirect: bool = False  # Another robot, of either team, must touch the ball before a goal.
    is_hsl: bool = False  # The Humanoid Soccer League's rules apply, whatever the profile says.
    robot_count: int | None = None  # Ours, on the field. The default is the profile's.


class DetectedTouch(NamedTuple):
    touch: Touch  # OPPONENT also if a teammate and an opponent were both beside the ball.
    is_deliberate: bool  # The ball was at rest, so it was kicked and not deflected.


class TouchDetector:
    """Reports a touch when the ball rests or turns beside another robot, and then moves away."""

    def __init__(self) -> None:
        self.anchor: Point | None = None  # The ball has been within REST_RADIUS_M of this
        self.anchor_time = 0.0  # since then.
        self.roll_origin: Point | None = None
        self.contact_position: Point | None = None
        self.has_contact_rested = False
        self.is_teammate_contact = False  # No opponent was near the ball there.

    def detect_touch(self, situation: Situation, now: float) -> DetectedTouch | None:
        ball, contact, detected = situation.ball, self.contact_position, None
        if self.anchor is None or math.dist(ball, self.anchor) > REST_RADIUS_M:
            self.anchor, self.anchor_time = ball, now
        is_resting = now - self.anchor_time >= REST_SECONDS
        if contact and math.dist(ball, contact) > PLAYED_DISTANCE_M:
            if self.has_contact_rested or self._is_deflected(contact, ball):
                touch = Touch.SECOND_ROBOT if self.is_teammate_contact else Touch.OPPONENT
                detected = DetectedTouch(touch, self.has_contact_rested)
                self.roll_origin = contact
            self.contact_position, self.has_contact_rested = None, False
        is_near_opponent = is_in_contact(ball, situation.opponents)
        if is_in_contact(ball, [situation.pose[:2]]):  # The next touch may be this robot's.
            self.contact_position, self.has_contact_rested, self.roll_origin = None, False, ball
        elif is_near_opponent or is_in_contact(ball, situation.teammates):
            if not self.has_contact_rested:
                self.contact_position, self.has_contact_rested = self.anchor, is_resting
            self.is_teammate_contact = not is_near_opponent
        elif is_resting and not self.contact_position:
            self.roll_origin = ball
        return detected

    def _is_deflected(self, contact: Point, ball: Point) -> bool:
        if self.roll_origin is None or math.dist(self.roll_origin, contact) < CONTACT_RADIUS_M:
            return False
        incoming = complex(*contact) - complex(*self.roll_origin)
        outgoing = complex(*ball) - complex(*contact)
        return abs(cmath.phase(outgoing / incoming)) > MIN_DEFLECTION


class RestartTracker:
    def __init__(self, profile: Profile) -> None:
        self.profile = profile
        self.touches = TouchDetector()
        self.restart: Restart | None = None  # Until the ball is in play.
        self.start_time = -math.inf
        self.ended_restart: Restart | None = None  # Ours, until it is known who took it.
        self.end_time = -math.inf
        self.teammate_touch_time = -math.inf  # During the restart.
        self.expired_ball: Point | None = None  # Where the ball lay when the restart expired.
        self.restriction: int = Restriction.NONE  # Under the profile's rule.
        self.league_restriction: int = (
            Restriction.NONE
        )  # Under the rule of GameController's league.
        self.is_taker = False  # This robot may not play the ball until another has.

    @property
    def may_score(self) -> bool:
        return rules.allows_goal(self.restriction) and rules.allows_goal(self.league_restriction)

    def join_game(self) -> None:
        """No touch has been seen in a game that is already under way."""
        self.restriction = rules.get_restart_restriction(self._get_rule(), SetPlay.NONE)

    def begin_restart(self, restart: Restart, now: float) -> None:
        self.restart, self.start_time, self.ended_restart = restart, now, None
        set_play, may_be_ours = rules.parse_set_play(restart.set_play), is_possibly_ours(restart)
        self.restriction, self.league_restriction = (
            rules.get_restart_restriction(rule, set_play, may_be_ours, self._count_robots(restart))
            for rule in self._list_rules(restart)
        )
        if restart.is_indirect and may_be_ours:
            self.league_restriction = Restriction.UNTIL_OTHER_TOUCH
        self.is_taker, self.touches = False, TouchDetector()
        self.teammate_touch_time, self.expired_ball = -math.inf, None

    def end_restart(self, now: float, has_expired: bool = False) -> None:
        if (restart := self.restart) is None:
            return
        set_play = rules.parse_set_play(restart.set_play)
        self.restart, self.end_time = None, now
        self.ended_restart = restart if restart.owner is Owner.OURS else None
        if set_play == SetPlay.PENALTY:
            self.restriction = rules.get_restriction_after_penalty(self._get_rule())
        elif now - self.teammate_touch_time <= SIGNAL_DELAY_S:
            self._apply_touch(DetectedTouch(Touch.SECOND_ROBOT, True))
        elif has_expired:
            self.ended_restart, self.expired_ball = None, self.touches.anchor
            restrictions = self.restriction, self.league_restriction
            self.restriction, self.league_restriction = (
                rules.get_restriction_after_timeout(rule, set_play, is_possibly_ours(restart), each)
                for rule, each in zip(self._list_rules(restart), restrictions, strict=True)
            )

    def handle_own_kick(self, now: float) -> None:
        if self.restart and self.restart.owner is Owner.OURS:
            self.teammate_touch_time = -math.inf
            self.end_restart(now)
        if (restart := self.ended_restart) and now - self.end_time <= SIGNAL_DELAY_S:
            set_play, robot_count = (
                rules.parse_set_play(restart.set_play),
                self._count_robots(restart),
            )
            self.is_taker = any(
                rules.forbids_second_touch(rule, set_play, robot_count)
                for rule in self._list_rules(restart)
            )
        self._apply_touch(DetectedTouch(Touch.FIRST_ROBOT, True))

    def clear_restrictions(self) -> None:
        self.restriction = self.league_restriction = Restriction.NONE

    def observe_play(self, situation: Situation, now: float) -> None:
        """Take a situation from a moment when the game is in the state *playing*."""
        is_restricted = self.restriction or self.league_restriction or self.is_taker
        if not (is_restricted or self.restart or self.ended_restart):
            return
        profile, ball = self.profile, complex(*situation.ball)
        if self.restart and self.restart.set_play == "kick_off" and abs(ball) > KICKED_OFF_M:
            self.end_restart(now)
        if self.restart and self.restart.owner is Owner.UNKNOWN and self._is_our_spot(ball):
            self.restart = self.restart._replace(owner=Owner.OURS)
        if rules.has_left_circle(ball, profile.field.circle_diameter_m / 2, profile.ball.radius_m):
            self.restriction, self.league_restriction = (
                Restriction.NONE if each == Restriction.UNTIL_BALL_LEAVES_CIRCLE else each
                for each in (self.restriction, self.league_restriction)
            )
        if self.restriction == Restriction.AFTER_NEXT_KICK and (
            self.expired_ball is None or math.dist(situation.ball, self.expired_ball) > KICKED_OFF_M
        ):
            self._apply_touch(DetectedTouch(Touch.OPPONENT, True))  # The kicker may be unseen.
        detected = self.touches.detect_touch(situation, now)
        if detected and not self.restart:
            self._apply_touch(detected)
        elif detected == (Touch.SECOND_ROBOT, True):
            # The referee also moves the ball, so this counts only if the restart ends soon after.
            self.teammate_touch_time = now

    def _apply_touch(self, detected: DetectedTouch) -> None:
        self.restriction = rules.get_restriction_after_touch(
            self._get_rule(), self.restriction, *detected
        )
        self.league_restriction = rules.get_restriction_after_touch(
            IndirectRule.HSL, self.league_restriction, *detected
        )
        self.is_taker &= detected.touch == Touch.FIRST_ROBOT
        self.ended_restart = None

    def _list_rules(self, restart: Restart) -> tuple[IndirectRule, IndirectRule]:
        """Return the rules of `restriction` and of `league_restriction`."""
        return self._get_rule(), IndirectRule.HSL if restart.is_hsl else IndirectRule.NONE

    def _count_robots(self, restart: Restart) -> int:
        return self.profile.team.players if restart.robot_count is None else restart.robot_count

    def _is_our_spot(self, ball: complex) -> bool:
        """Only we take a corner at the opponents' end, or a goal kick at our own."""
        assert self.restart
        field = self.profile.field
        if self.restart.set_play == "corner":
            corner = complex(field.length_m / 2, math.copysign(field.width_m / 2, ball.imag))
            return abs(ball - corner) < MAX_CORNER_DISTANCE_M
        is_in_area = 0 < ball.real + field.length_m / 2 < field.penalty_area_m[0]
        return self.restart.set_play == "goal_kick" and is_in_area

    def _get_rule(self) -> IndirectRule:
        return rules.get_indirect_rule(self.profile)


def is_possibly_ours(restart: Restart) -> bool:
    return restart.owner is not Owner.THEIRS


def is_in_contact(ball: Point, robots: Iterable[Point]) -> bool:
    return any(math.dist(ball, robot) <= CONTACT_RADIUS_M for robot in robots)
