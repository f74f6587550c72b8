"""Arbitrates between the chest button, a `game` peer and GameController."""

import math

from bridge.control.restarts import Owner, Restart, RestartTracker
from bridge.enums import HoldReason
from bridge.events import Button, GameControllerPacket
from bridge.messages import PEER_TIMEOUT_S, Game
from strategy.profile import Profile
from strategy.situation import Situation

GAME_CONTROLLER_TIMEOUT_S = 5.0  # Ten packets; a venue's wireless network loses several in a row.
EXPIRY_TOLERANCE_S = 1.0  # GameController counts whole seconds, and sends two packets in each.
WHISTLED_SET_PLAYS = ("kick_off", "penalty")  # These follow the states *ready* and *set*.


class GameStateArbiter:
    """A key that a live `game` peer sends outranks the tracker. A key that it omits does not."""

    def __init__(self, profile: Profile) -> None:
        self.button: bool | None = None  # False lasts until the next press. True yields to a peer.
        self.game: Game | None = None
        self.game_time = -math.inf
        self.packet: GameControllerPacket | None = None
        self.packet_time = -math.inf
        self.has_conflict = False
        self.tracker = RestartTracker(profile)

    def handle_game(self, game: Game, now: float) -> None:
        previous, tracker = self.game, self.tracker
        self._delay_restart_timer(now)
        self.game, self.game_time = game, now
        if self.button:
            self.button = None
        restart = get_game_restart(game)
        was_announced = previous and get_game_restart(previous)
        if restart and (restart != was_announced or self._awaits_whistle(restart, now)):
            tracker.begin_restart(self._merge_with_packet(restart, now), now)
        elif was_announced and not restart:
            tracker.end_restart(now)
        if game.may_score is not None:  # This peer tracks the rule, and may omit the key when true.
            tracker.clear_restrictions()

    def handle_packet(self, packet: GameControllerPacket, now: float) -> None:
        previous, tracker = self.packet, self.tracker
        self._delay_restart_timer(now)
        self.packet, self.packet_time, self.has_conflict = packet, now, False
        if self.button:
            self.button = None
        if previous is None:
            tracker.join_game()
        restart = get_packet_restart(packet)
        was_announced = previous and get_packet_restart(previous)
        if restart:
            is_new = not was_announced or restart[:3] != was_announced[:3]
            if is_new or self._awaits_whistle(restart, now):
                tracker.begin_restart(restart, now)
            if restart[:2] == ("kick_off", Owner.UNKNOWN) and not packet.playing:
                tracker.end_restart(now)  # A dropped ball is free for both teams at the whistle.
        elif previous and previous.restart == "kick_off":
            if packet.playing and not (packet.ours or packet.theirs):
                tracker.end_restart(now)  # It names the kicking team until the ball is free.
        elif previous and was_announced:
            duration = now - tracker.start_time + EXPIRY_TOLERANCE_S
            has_expired = previous.countdown <= EXPIRY_TOLERANCE_S and (
                duration >= tracker.profile.rules.restart_seconds
            )
            tracker.end_restart(now, has_expired)

    def handle_conflict(self) -> None:
        self.has_conflict = True

    def handle_button(self, button: Button, now: float) -> None:
        """A toggle stops a robot that is active or that a source may activate."""
        playing, has_source = button.playing, self._get_active_source(now) is not None
        if playing is None:
            playing = self.button is False or not (has_source or self.button)
        self.button = None if playing and has_source else playing
        if playing and now - self.packet_time > GAME_CONTROLLER_TIMEOUT_S:
            # A penalty or a conflict outlasts a silent GameController until a person ends it.
            self.packet, self.has_conflict = None, False
            if not has_source:
                self.tracker = RestartTracker(self.tracker.profile)

    def forget_game(self) -> None:
        self.game, self.game_time = None, -math.inf
        self.tracker = RestartTracker(self.tracker.profile)
        if self.packet:
            self.tracker.join_game()
            if restart := get_packet_restart(self.packet):
                self.tracker.begin_restart(restart, self.packet_time)

    def get_hold_reason(self, now: float) -> HoldReason | None:
        """Return why this robot is not in play, if it is not."""
        if self.button is False:
            return HoldReason.STOPPED
        if self.packet and self.packet.penalised:
            return HoldReason.PENALISED
        if self.has_conflict:
            return HoldReason.GAME_CONTROLLER_CONFLICT
        return None if self._is_playing(now) else HoldReason.NOT_PLAYING

    def get_rule_hold_reason(self, now: float) -> HoldReason | None:
        """Return which rule forbids a robot that is in play to touch the ball, if any."""
        game, restart = self._get_live_game(now), self.tracker.restart
        if game and (game.opponent_set_play is not None or game.set_play):
            is_theirs = bool(game.opponent_set_play)
        else:
            is_theirs = restart is not None and restart.owner is not Owner.OURS
        if is_theirs:
            return HoldReason.OPPONENT_SET_PLAY
        if game and game.may_touch is not None:
            return None if game.may_touch else HoldReason.SECOND_TOUCH
        return HoldReason.SECOND_TOUCH if self.tracker.is_taker else None

    def expire_restart(self, now: float) -> None:
        """End a restart whose time is up, unless a source still announces it."""
        restart, rules = self.tracker.restart, self.tracker.profile.rules
        if restart is None or not self._is_playing(now):
            return
        seconds = now - self.tracker.start_time
        if restart.set_play == "kick_off":
            is_over = restart.owner is not Owner.OURS and seconds > rules.kick_off_seconds
        else:
            game = self._get_live_game(now)
            is_announced = self._get_live_packet(now) or (game and get_game_restart(game))
            is_over = seconds > rules.restart_seconds and not is_announced
        if is_over:
            self.tracker.end_restart(now)

    def apply_rules(self, situation: Situation, now: float) -> Situation:
        """Return the situation with `may_score` and `set_play`."""
        game, tracker = self._get_live_game(now), self.tracker
        if self._is_playing(now):
            tracker.observe_play(situation, now)
        restart = tracker.restart
        set_play = restart.set_play if restart and restart.owner is Owner.OURS else None
        may_score = tracker.may_score
        if game:
            set_play = game.set_play or set_play
            may_score = may_score if game.may_score is None else game.may_score
        if may_score and not set_play:
            return situation
        return situation._replace(may_score=may_score, set_play=set_play)

    def _merge_with_packet(self, restart: Restart, now: float) -> Restart:
        """A peer knows whose restart it is, and GameController knows which league's rules apply."""
        packet = self._get_live_packet(now)
        announced = get_packet_restart(packet) if packet else None
        if announced and (restart.owner is Owner.THEIRS or restart.set_play == announced.set_play):
            return announced._replace(owner=restart.owner)
        return restart

    def _delay_restart_timer(self, now: float) -> None:
        if self.tracker.restart and self._awaits_whistle(self.tracker.restart, now):
            self.tracker.start_time = now

    def _awaits_whistle(self, restart: Restart, now: float) -> bool:
        return restart.set_play in WHISTLED_SET_PLAYS and not self._is_playing(now)

    def _is_playing(self, now: float) -> bool:
        source = self._get_active_source(now)
        return source.playing if source else bool(self.button)

    def _get_live_game(self, now: float) -> Game | None:
        return self.game if now - self.game_time <= PEER_TIMEOUT_S else None

    def _get_active_source(self, now: float) -> Game | GameControllerPacket | None:
        return self._get_live_game(now) or self._get_live_packet(now)

    def _get_live_packet(self, now: float) -> GameControllerPacket | None:
        return self.packet if now - self.packet_time <= GAME_CONTROLLER_TIMEOUT_S else None


def get_game_restart(game: Game) -> Restart | None:
    if game.opponent_set_play:
        return Restart(game.set_play or "free_kick", Owner.THEIRS)  # The peer need not name it.
    return Restart(game.set_play, Owner.OURS) if game.set_play else None


def get_packet_restart(packet: GameControllerPacket) -> Restart | None:
    if not packet.restart:
        return None
    owner = Owner.OURS if packet.ours else Owner.THEIRS if packet.theirs else Owner.UNKNOWN
    return Restart(packet.restart, owner, packet.indirect, packet.hsl, packet.robot_count)
