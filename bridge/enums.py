"""The protocol's enumerated values. Each member's value is its spelling on the wire and in logs."""

from enum import StrEnum, auto


class MessageType(StrEnum):
    # From peers. STATUS is also the answer's type.
    HELLO = auto()
    LOCALIZATION = auto()
    VISION = auto()
    GAME = auto()
    RESULT = auto()
    DECIDE = auto()
    STATUS = auto()
    # To peers.
    WELCOME = auto()
    DECISION = auto()
    ERROR = auto()
    # From the controller's own process. A peer cannot send these.
    TICK = auto()
    BUTTON = auto()
    GAME_CONTROLLER = "referee"
    GAME_CONTROLLER_CONFLICT = auto()
    HANDOVER = auto()
    SIMULATION_OVER = auto()
    SHUTDOWN = auto()
    REJECTED = "refused"
    DISCONNECTED = auto()


class HoldReason(StrEnum):
    """In order of precedence."""

    STOPPED = auto()
    PENALISED = auto()
    GAME_CONTROLLER_CONFLICT = auto()
    NOT_PLAYING = auto()
    STALE = auto()
    OPPONENT_SET_PLAY = auto()
    SECOND_TOUCH = auto()
    NO_VISION = auto()
    LOST = auto()
    NO_BALL = auto()
    NO_KICK = auto()
    BALL_OUT = auto()
    KICKING = auto()
    NOT_IN_POSSESSION = auto()
    REPLACED = auto()
    SHUTDOWN = auto()


class Role(StrEnum):
    ACTUATION = auto()
    MONITOR = auto()


class Outcome(StrEnum):
    KICKED = auto()
    ABORTED = auto()
    FAILED = auto()
