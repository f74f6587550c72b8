"""What each reason to hold means, in words for users."""

from enum import StrEnum, auto
from typing import NamedTuple

from bridge.enums import HoldReason

# Two states of a simulated Actuation peer, which the controller never sends.
AWAITING_DECISION = "awaiting_decision"
NO_STRIKER = "no_striker"


class HoldCategory(StrEnum):
    ROUTINE = auto()  # Part of normal play.
    RULE = auto()  # The game state or a person forbids play.
    FAULT = auto()  # An input is missing or unusable.


class HoldDescription(NamedTuple):
    category: HoldCategory
    title: str
    detail: str


ROUTINE, RULE, FAULT = HoldCategory
HOLD_DESCRIPTIONS: dict[str, tuple[HoldCategory, str, str]] = {
    HoldReason.STOPPED: (
        RULE, "stopped by the chest button", "The robot stays stopped until the next press.",
    ),
    HoldReason.PENALISED: (RULE, "penalised", "GameController has penalised this robot."),
    HoldReason.GAME_CONTROLLER_CONFLICT: (
        FAULT, "two GameControllers disagree", "Two GameControllers send different game states.",
    ),
    HoldReason.NOT_PLAYING: (
        RULE, "the game is not in play",
        "Neither GameController, a game peer nor the chest button says to play.",
    ),
    HoldReason.STALE: (
        FAULT, "no fresh localization", "Localization is silent, or its messages arrive too late.",
    ),
    HoldReason.NO_VISION: (FAULT, "no vision", "Vision has stopped sending messages."),
    HoldReason.LOST: (FAULT, "the robot is lost", "The confidence in its own pose is too low."),
    HoldReason.OPPONENT_SET_PLAY: (
        RULE, "the opponents' set play", "The robot must wait until the ball is in play.",
    ),
    HoldReason.NO_BALL: (
        FAULT, "no ball", "The ball's position is unknown, too old or too uncertain.",
    ),
    HoldReason.NO_KICK: (RULE, "no kick is allowed", "The list of allowed kicks is empty."),
    HoldReason.BALL_OUT: (RULE, "the ball is out", "The ball lies outside the field."),
    HoldReason.SECOND_TOUCH: (
        RULE, "no second touch", "Another robot must touch the ball before this one may again.",
    ),
    HoldReason.KICKING: (
        ROUTINE, "just kicked", "The controller waits for a new sighting of the kicked ball.",
    ),
    HoldReason.NOT_IN_POSSESSION: (
        ROUTINE, "too far from the ball", "The robot commits to a kick only near the ball.",
    ),
    HoldReason.REPLACED: (RULE, "Actuation was replaced", "A newer Actuation peer took over."),
    HoldReason.SHUTDOWN: (RULE, "the controller shut down", "The controller's process stopped."),
    AWAITING_DECISION: (
        ROUTINE, "waiting for a decision",
        "The last decision is finished or has expired, and the next has not arrived.",
    ),
    NO_STRIKER: (ROUTINE, "no striker", "None of our robots is going for the ball."),
}  # fmt: skip


def describe_hold(reason: str) -> HoldDescription:
    """Describe `reason`, which a later release may have logged and this one may not know."""
    unknown = FAULT, reason.replace("_", " "), "This version of tilekick does not know the reason."
    return HoldDescription(*HOLD_DESCRIPTIONS.get(reason, unknown))
