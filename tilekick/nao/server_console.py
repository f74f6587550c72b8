"""`virtual-nao --serve`: prints the robot's events, and takes a person's actions from the input."""

import math
import shlex
import sys
from contextlib import suppress

from deploy_scripts import qi_runtime
from tilekick.nao.event_text import format_event
from tilekick.nao.lab_game import GameSetup, set_start_positions
from tilekick.nao.virtual_robot import Event, VirtualNao

SERVE_COMMAND = "tilekick serve --actuation naoqi --red-ball"
BODY_ACTIONS = ("fall", "lift", "overheat", "restore")
HELP = (
    "Enter clicks the chest button. Other commands: double (a double click), ball X Y, "
    f"reset (to the start), {', '.join(BODY_ACTIONS)}, quit."
)


def serve_virtual_nao(setup: GameSetup, port: int, policy_name: str) -> None:
    """Serve until `quit`, SIGINT or SIGTERM. The end of the input does not stop it."""

    def print_event(event: Event) -> None:
        if text := format_event(event):
            with suppress(BrokenPipeError):
                print(text, flush=True)

    with (
        suppress(KeyboardInterrupt),
        VirtualNao(
            setup.policy, speed=setup.speed, seed=setup.seed, port=port, on_event=print_event
        ) as nao,
    ):
        set_start_positions(nao, setup)
        print(f"NAOqi is listening on {nao.url}")
        start = " ".join(f"{value:g}" for value in setup.start)
        flags = f"--policy {shlex.quote(policy_name)} --start {start} --naoqi-url {nao.url}"
        print(f"To play: {SERVE_COMMAND} {flags}")
        print(f"A Python with qi, for your own code: {qi_runtime.get_python_path()}")
        print(HELP, flush=True)
        with suppress(OSError):  # `nohup` leaves an input that cannot be read.
            for line in sys.stdin or ():
                if line.split() in (["quit"], ["q"]):
                    return
                run_console_command(nao, setup, line.split())
        nao.wait_for_exit()
        nao.check_running()


def run_console_command(nao: VirtualNao, setup: GameSetup, words: list[str]) -> None:
    match words:
        case [] | ["click"]:
            nao.click()
        case ["double"]:
            nao.click(click_count=2)
        case ["reset"]:
            nao.run_action("lift")
            set_start_positions(nao, setup)
            nao.run_action("restore")
        case [action] if action in BODY_ACTIONS:
            nao.run_action(action)
        case ["ball", x, y] if is_number(x) and is_number(y):
            nao.run_action("set_positions", ball=(float(x), float(y)))
        case _:
            print(HELP, flush=True)


def is_number(text: str) -> bool:
    try:
        return math.isfinite(float(text))
    except ValueError:
        return False
