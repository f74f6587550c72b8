"""The leagues' GameController: its packets as events, and the status that it expects.

Layouts follow RoboCupGameControlData.h: version 18 of the Standard Platform League, and 19 and 20
of the Humanoid Soccer League.
"""

import cmath
import math
import socket
import struct
from contextlib import suppress
from typing import NamedTuple

from bridge.control.game_state import GAME_CONTROLLER_TIMEOUT_S
from bridge.events import GameControllerConflict, GameControllerPacket
from bridge.messages import Message
from bridge.warning_log import log_warning
from robot.settings import Settings
from strategy.situation import Situation
from strategy.support.errors import UserError


class Layout(NamedTuple):
    player_bytes: int
    has_stopped: bool  # In version 18, that byte is the type of competition.
    last_state: int
    set_plays: tuple[str | None, ...]
    indirect: tuple[int, ...] = ()  # Set plays from which no goal may be scored.
    is_hsl: bool = False


SPL_SET_PLAYS = (None, "goal_kick", "free_kick", "corner", "kick_in", "penalty")
HSL_SET_PLAYS = (None, "free_kick", "free_kick", "penalty", "kick_in", "goal_kick", "corner")
LAYOUTS = {
    18: Layout(2, False, 5, SPL_SET_PLAYS),
    19: Layout(4, True, 4, HSL_SET_PLAYS, indirect=(2, 4), is_hsl=True),
    20: Layout(3, True, 4, HSL_SET_PLAYS, indirect=(2, 4), is_hsl=True),
}
# Magic, version, stopped, game phase, state, set play, kicking team, secondary time.
PACKET_HEADER = struct.Struct("<4sB3xBBBBxB2xh")
REPLY = struct.Struct("<4sBBBB6f")
TEAM_HEADER_BYTES, PLAYER_COUNT = 10, 20
READY, SET, PLAYING = 1, 2, 3
SHOOT_OUT, TIMEOUT = 1, 3
TEAM_SCORE_OFFSET = 4
NO_KICKING_TEAM = 255
REPLY_INTERVAL_S = 0.9  # It expects 0.5 to 2 replies a second, and sends a packet every 0.5 s.
MAX_PACKETS_PER_CYCLE = 16
MAX_SENDERS = 8

Address = tuple[str, int]


def parse_packet(packet: bytes, team: int, player: int) -> GameControllerPacket | None:
    """Return what a packet tells this robot, or None if it is malformed or for another match."""
    if len(packet) < PACKET_HEADER.size:
        return None
    magic, version, stopped, phase, state, set_play, kicking_team, secondary_time = (
        PACKET_HEADER.unpack_from(packet)
    )
    if magic != b"RGme" or version not in LAYOUTS:
        return None
    layout = LAYOUTS[version]
    team_bytes = TEAM_HEADER_BYTES + PLAYER_COUNT * layout.player_bytes
    if len(packet) != PACKET_HEADER.size + 2 * team_bytes:
        return None
    ours, theirs = packet[PACKET_HEADER.size : -team_bytes], packet[-team_bytes:]
    if ours[0] != team:
        ours, theirs = theirs, ours
    if ours[0] != team or state > layout.last_state or set_play >= len(layout.set_plays):
        return None
    restart = layout.set_plays[set_play]
    if phase == SHOOT_OUT:
        restart = "penalty"
    elif restart is None and (state in (READY, SET) or (state == PLAYING and secondary_time > 0)):
        restart = "kick_off"  # It has no number. The secondary timer runs until the ball is free.
    penalties = ours[TEAM_HEADER_BYTES :: layout.player_bytes]
    return GameControllerPacket(
        playing=state == PLAYING and phase != TIMEOUT and not (layout.has_stopped and stopped),
        penalised=penalties[player - 1] != 0,
        restart=restart,
        ours=kicking_team == team,
        theirs=kicking_team not in (team, NO_KICKING_TEAM),
        indirect=set_play in layout.indirect,
        hsl=layout.is_hsl,
        robot_count=penalties.count(0),
        countdown=secondary_time,
        score=(ours[TEAM_SCORE_OFFSET], theirs[TEAM_SCORE_OFFSET]),
    )


def encode_reply(
    team: int, player: int, fallen: bool, situation: Situation | None, ball_age: float
) -> bytes:
    numbers = [0.0, 0.0, 0.0, -1.0, 0.0, 0.0]
    if situation:
        x, y, heading = situation.pose
        ball = 1000 * (complex(*situation.ball) - complex(x, y)) * cmath.rect(1, -heading)
        heading = math.remainder(heading, math.tau)
        numbers = [1000 * x, 1000 * y, heading, ball_age, ball.real, ball.imag]
    return REPLY.pack(b"RGrt", 4, player, team, fallen, *numbers)


class Sender(NamedTuple):
    packet: GameControllerPacket  # Its latest.
    receive_time: float
    packet_count: int

    def get_instruction(self) -> tuple[object, ...]:
        """Return what two GameControllers must agree on."""
        packet = self.packet
        restart = packet.restart and (packet.restart, packet.ours, packet.theirs)
        return packet.playing, packet.penalised, restart


class GameControllerLink:
    def __init__(self, settings: Settings) -> None:
        self.settings = settings
        self.senders: dict[Address, Sender] = {}  # The least recently heard comes first.
        self.reply_time = self.warning_time = -math.inf
        self.socket = socket.socket(socket.AF_INET, socket.SOCK_DGRAM)
        # The team's own code may listen to the same broadcasts.
        self.socket.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
        self.socket.setblocking(False)
        address, port = settings.game_controller_address, settings.game_controller_port
        try:
            self.socket.bind((address, port))
        except OSError as error:
            self.socket.close()
            cause = f"cannot listen for GameController on {address}:{port}: {error.strerror}"
            raise UserError(cause) from None

    def receive_events(self, now: float) -> list[GameControllerPacket | GameControllerConflict]:
        events = []
        with suppress(OSError):  # Nothing more is waiting, or the network is down.
            for _ in range(MAX_PACKETS_PER_CYCLE):
                content, address = self.socket.recvfrom(2048)
                if packet := parse_packet(content, self.settings.team, self.settings.player):
                    self._record_sender(address, packet, now)
                    if self._is_obeyed(address):
                        events.append(self._find_conflict(now) or packet)
        return events

    def send_reply(
        self, now: float, fallen: bool, situation: Situation | None, ball_age: float
    ) -> None:
        if now - self.reply_time < REPLY_INTERVAL_S:
            return
        self.reply_time, settings = now, self.settings
        reply = encode_reply(settings.team, settings.player, fallen, situation, ball_age)
        for host in {address[0] for address in self.senders if self._is_obeyed(address)}:
            with suppress(OSError):
                self.socket.sendto(reply, (host, settings.game_controller_reply_port))

    def describe_senders(self, now: float) -> list[Message]:
        return [
            {
                "address": address[0],
                "port": address[1],
                "playing": sender.packet.playing,
                "penalised": sender.packet.penalised,
                "set_play": sender.packet.restart,
                "ignored": not self._is_obeyed(address),
            }
            for address, sender in sorted(self._get_live_senders(now).items())
        ]

    def _record_sender(self, address: Address, packet: GameControllerPacket, now: float) -> None:
        senders = self._get_live_senders(now)
        previous = senders.pop(address, None)
        if previous is None:  # A script may send each packet from a new port.
            senders = {
                other: sender
                for other, sender in senders.items()
                if other[0] != address[0] or sender.packet_count > 1
            }
        senders[address] = Sender(packet, now, previous.packet_count + 1 if previous else 1)
        self.senders = dict(list(senders.items())[-MAX_SENDERS:])

    def _find_conflict(self, now: float) -> GameControllerConflict | None:
        obeyed = [address for address in self.senders if self._is_obeyed(address)]
        if len({self.senders[address].get_instruction() for address in obeyed}) == 1:
            return None
        addresses = [f"{host}:{port}" for host, port in sorted(obeyed)]
        if now - self.warning_time > GAME_CONTROLLER_TIMEOUT_S:
            log_warning(
                __name__,
                "The GameControllers at %s disagree, so the robot holds. Stop one, or choose one "
                "with --game-controller-source.",
                " and ".join(addresses),
            )
        self.warning_time = now
        return GameControllerConflict(addresses=addresses)

    def _get_live_senders(self, now: float) -> dict[Address, Sender]:
        return {
            address: sender
            for address, sender in self.senders.items()
            if now - sender.receive_time <= GAME_CONTROLLER_TIMEOUT_S
        }

    def _is_obeyed(self, address: Address) -> bool:
        host, port = address
        return self.settings.game_controller_source in (None, host, f"{host}:{port}")
