"""The state machine that decides whether the robot may move. It has no clock and no socket.

Its inputs are the controller's decisions, the robot's hazards, the chest button and the halt flag
of the previous process. A hazard forbids motion while it lasts and leaves a halt behind, so that a
robot never starts by itself after it is put down, stood up or cooled. A halt ends only when play is
commanded again: by the chest button, or by the game stopping and restarting.
"""

import math
from enum import Enum, StrEnum, auto

from bridge.control.game_state import GAME_CONTROLLER_TIMEOUT_S
from bridge.enums import HoldReason

# These holds do not say whether the game is in play.
NEUTRAL_HOLDS = frozenset({HoldReason.STALE, HoldReason.REPLACED, HoldReason.SHUTDOWN})
NOT_PLAYING_HOLDS = frozenset(
    {
        HoldReason.STOPPED,
        HoldReason.PENALISED,
        HoldReason.NOT_PLAYING,
        HoldReason.GAME_CONTROLLER_CONFLICT,
    }
)
INHERITED_HALT = "it was stopped or halted before this process started"


class MotionState(StrEnum):
    """In order of precedence."""

    HAZARD = auto()  # A hazard is present.
    HALTED = auto()  # A hazard has passed, or the actuator gave up.
    STOPPED = auto()  # By the chest button.
    NOT_PLAYING = auto()
    ENABLED = auto()


class ButtonRequest(Enum):
    """What to tell the controller. The value is the argument of `ButtonCallback`."""

    STOP = False
    TOGGLE = None


class MotionStateMachine:
    def __init__(self) -> None:
        self.hazard: str | None = None
        self.halt_reason: str | None = None  # Set in the states HAZARD and HALTED.
        self.is_playing = False
        self._is_stopped = False
        self._press_stopped_play = False
        self._was_clicked = False
        self._inherited_halt_until = -math.inf

    @property
    def state(self) -> MotionState:
        if self.halt_reason is not None:
            return MotionState.HAZARD if self.hazard else MotionState.HALTED
        if self.is_playing:
            return MotionState.ENABLED
        return MotionState.STOPPED if self._is_stopped else MotionState.NOT_PLAYING

    @property
    def may_move(self) -> bool:
        return self.state is MotionState.ENABLED

    @property
    def should_persist_halt(self) -> bool:
        """Whether a process that replaces this one must start in the state HALTED."""
        return self._is_stopped or self.halt_reason is not None

    def handle_decision(self, hold_reason: str | None, now: float) -> None:
        """Take a current decision: its reason to hold, or None for a kick."""
        if hold_reason in NEUTRAL_HOLDS:
            return
        self.is_playing = hold_reason not in NOT_PLAYING_HOLDS
        self._is_stopped = hold_reason == HoldReason.STOPPED
        if not self.is_playing and now >= self._inherited_halt_until:
            self.halt_reason = self.hazard

    def handle_hazard(self, hazard: str | None) -> None:
        """Take the hazard that the sensors report now, or None."""
        self.hazard = hazard
        self.halt_reason = hazard or self.halt_reason

    def halt(self, reason: str) -> None:
        """Halt for a cause that does not last, such as a search that found no ball."""
        self.halt_reason = self.halt_reason or reason

    def inherit_halt(self, now: float) -> None:
        """Take over the previous process's halt.

        A new controller says `not_playing` until it hears from GameController or a `game` peer, so
        for that long a stop in play does not end the halt.
        """
        self._inherited_halt_until = now + GAME_CONTROLLER_TIMEOUT_S
        self.halt(INHERITED_HALT)

    def handle_connection_loss(self, reason: str) -> None:
        """A click applies only to the session in which it was made."""
        self.hazard = None
        if self._was_clicked:
            self.halt(reason)

    def handle_press(self) -> ButtonRequest | None:
        """Take the start of a press of the chest button, long or short."""
        self._press_stopped_play = self.may_move
        if not self._press_stopped_play:
            return None
        self.is_playing = False
        return ButtonRequest.STOP

    def handle_click(self) -> ButtonRequest | None:
        """Take the click that ends a short press."""
        self._inherited_halt_until = -math.inf
        if self._press_stopped_play:
            self._press_stopped_play = False
            return None
        resumes = self.is_playing and self.state is MotionState.HALTED
        self.halt_reason = self.hazard
        if resumes:
            return None
        self._was_clicked = True
        return ButtonRequest.TOGGLE
