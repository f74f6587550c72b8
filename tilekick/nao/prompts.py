"""Questions to the person beside the robot. A stop word or the end of input raises EOFError."""

import sys

STOP_WORDS = ("q", "quit", "n", "no", "stop")


def read_reply(prompt: str) -> str:
    reply = input(prompt).strip().lower()
    if reply in STOP_WORDS:
        raise EOFError
    return reply


def wait_for_confirmation(prompt: str) -> None:
    """Only a bare Enter or a yes confirms, and not one typed before the question was asked."""
    discard_pending_input()
    while read_reply(prompt) not in ("", "y", "yes"):
        pass


def discard_pending_input() -> None:
    if not sys.stdin.isatty():
        return
    if sys.platform == "win32":
        import msvcrt

        while msvcrt.kbhit():
            msvcrt.getwch()
    else:
        import termios

        termios.tcflush(sys.stdin, termios.TCIFLUSH)
