"""The messages of rcssserver's text protocol that the experiments use.

Each datagram is an S-expression that ends with a null byte. Lengths are in metres, times in
cycles, and angles in degrees. The left team, which attacks, plays toward +x.
"""

import cmath
import math
import re

from offline_sim.papers.haql.roles import GOAL, IN_PROGRESS, STOPPED

# From protocol version 18, a player is sent a `see` message in every cycle. Only the trainer's
# view is used, so all clients ask for the version before it. The physics does not depend on it.
PROTOCOL_VERSION = 17
TEAM_NAMES = (b"attacker", b"keeper")  # By player. The first to connect is the left team.

TRAINER_INIT = b"(init (version %d))\0" % PROTOCOL_VERSION
PLAYER_INITS = (
    b"(init %s (version %d))\0" % (TEAM_NAMES[0], PROTOCOL_VERSION),
    b"(init %s (version %d) (goalie))\0" % (TEAM_NAMES[1], PROTOCOL_VERSION),
)
INIT_REPLIES = (b"(init l 1 ", b"(init r 1 ")
SUBSCRIBE_COMMANDS = (b"(ear on)\0", b"(eye on)\0")
PROBE = b"(probe)\0"  # Not a command: the server answers with an error.
DONE = b"(done)\0"
THINK = b"(think)\0"

NO_COMMAND, DASH, TURN, KICK, CATCH_BALL = range(5)
# By command type, with the number of arguments that it takes.
COMMAND_FORMATS = (
    (b"", 0),
    (b"(dash %.1f)", 1),
    (b"(turn %.1f)", 1),
    (b"(kick %.1f %.1f)", 2),
    (b"(catch %.1f)", 1),
)

# The ball has x, y, vx and vy. A player also has its body angle, and then fields that are unused.
SEE_GLOBAL = re.compile(
    rb"\(see_global (\d+) .*?\(\(b\) (\S+) (\S+) (\S+) (\S+)\)"
    + rb" \(\(p [^)]*\) (\S+) (\S+) (\S+) (\S+) (\S+) [^)]*\)" * 2
)
REFEREE_CALL = re.compile(rb"\(hear (?:\d+ referee|referee \d+) (\w+)\)")
# The referee drops a ball that has not moved for 100 cycles, and play goes on.
CONTINUING_CALLS = (b"play_on", b"drop_ball")


class ProtocolError(Exception):
    """The server sent an error, or a message that cannot be parsed."""

    def __init__(self, message: bytes) -> None:
        super().__init__(repr(message.rstrip(b"\0")[:200].decode(errors="replace")))


def format_player_command(command_type: int, *arguments: float) -> bytes:
    """Return one datagram with the command and the `(done)` that ends the player's cycle."""
    template, argument_count = COMMAND_FORMATS[command_type]
    return template % arguments[:argument_count] + DONE


def format_restart_commands(ball: complex, positions: list[complex]) -> list[bytes]:
    """Return the trainer's commands that start an attack, with players at rest facing the ball."""
    commands = [
        b"(change_mode play_on)\0",
        b"(recover)\0",
        b"(move (ball) %.3f %.3f)\0" % (ball.real, ball.imag),
    ]
    for team_name, position in zip(TEAM_NAMES, positions, strict=True):
        pose = (position.real, position.imag, math.degrees(cmath.phase(ball - position)))
        commands.append(b"(move (player %s 1) %.3f %.3f %.1f 0 0)\0" % (team_name, *pose))
    return commands


def parse_see_global(message: bytes) -> list[float]:
    """Return the time, the ball's x, y, vx and vy, and then those and the angle of each player."""
    try:
        return [*map(float, SEE_GLOBAL.match(message).groups())]  # type: ignore[union-attr]
    except AttributeError, ValueError:
        raise ProtocolError(message) from None


def parse_attack_status(message: bytes) -> int:
    """Return the status of the attack after a message to the trainer, other than `see_global`."""
    if message.startswith((b"(error", b"(warning")):
        raise ProtocolError(message)
    call = REFEREE_CALL.match(message)
    if call is None or call[1] in CONTINUING_CALLS:
        return IN_PROGRESS
    return GOAL if re.fullmatch(rb"goal_l_\d+", call[1]) else STOPPED
