"""Runs the virtual NAO in a process of its own, acts on it, and keeps a journal of its events."""

import itertools
import json
import os
import signal
import subprocess
import threading
import time
from collections import deque
from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import Any, Self

from deploy_scripts import qi_runtime
from strategy.support.errors import UserError

type Event = dict[str, Any]  # It has at least "event", its name, and "at", the monotonic time.

TIMEOUT_S = 240.0  # Generous, because a loaded host is slow to start a process.
CLICK_S = 0.2  # Long enough for a client that polls the button.
MAX_JOURNAL_EVENTS = 100_000


class VirtualNao:
    """Use as a context manager. `on_event` is called in another thread, also with each state."""

    def __init__(
        self,
        policy: str | os.PathLike[str] = "naoqi",
        *,
        speed: float = 1.0,
        seed: int = 0,
        port: int = 0,
        missing_services: Sequence[str] = (),
        command_prefix: Sequence[str] = (),
        on_event: Callable[[Event], None] = lambda _: None,
    ) -> None:
        self.speed, self.command_prefix, self.on_event = speed, command_prefix, on_event
        self.flags = [f"--policy={policy}", f"--speed={speed}", f"--seed={seed}"]
        self.flags += ["--without", *missing_services]
        self.url = f"tcp://127.0.0.1:{port}"
        self.journal: deque[Event] = deque(maxlen=MAX_JOURNAL_EVENTS)
        self.state: Event = {}
        self._changed = threading.Condition()
        self._command_ids = itertools.count()
        self._has_exited = False
        self.start()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.kill()

    def start(self) -> None:
        port, started_at = self.url.rpartition(":")[2], time.monotonic()
        command = qi_runtime.build_command("robot.naoqi.virtual", ["--port", port, *self.flags])
        # In its own session, so that after Ctrl-C a controller can still rest it.
        self.process = subprocess.Popen(
            [*self.command_prefix, *command],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            text=True,
            start_new_session=True,
        )
        self._has_exited = False
        self._reader = threading.Thread(target=self._read_events, daemon=True)
        self._reader.start()
        try:
            self.url = self.wait_for_event("ready", started_at)["url"]
        except BaseException:
            self.kill()
            raise

    def _read_events(self) -> None:
        assert self.process.stdout
        try:
            for line in self.process.stdout:
                if line.startswith('{"event"') and line.endswith("\n"):  # libqi prints here too.
                    self._handle_event(json.loads(line))
        finally:
            with self._changed:
                self._has_exited = True
                self._changed.notify_all()

    def _handle_event(self, event: Event) -> None:
        self.on_event(event)
        with self._changed:
            if event["event"] == "state":
                self.state = event
            else:
                self.journal.append(event)
                self._changed.notify_all()

    def wait_for_exit(self) -> None:
        self._reader.join()

    def kill(self) -> None:
        self.process.kill()
        self.wait_for_exit()
        with suppress(BrokenPipeError), self.process:
            pass

    def restart(self) -> None:
        """As after a restart of NAOqi, the robot and the ball stay where they were."""
        self.kill()
        pose, ball = self.state["pose"], self.state["ball"]
        self.start()
        self.run_action("set_positions", pose=pose, ball=ball)

    def freeze(self) -> None:
        self.process.send_signal(signal.SIGSTOP)

    def thaw(self) -> None:
        self.process.send_signal(signal.SIGCONT)

    def send_command(self, **fields: Any) -> int:
        """Return the command's id, without waiting for the robot."""
        assert self.process.stdin
        command_id = next(self._command_ids)
        with suppress(BrokenPipeError):  # Whoever waits for the command reports the exit.
            print(json.dumps({"id": command_id, **fields}), file=self.process.stdin, flush=True)
        return command_id

    def run_action(self, action: str | None, **arguments: Any) -> float:
        """Call a method of the robot's `Body`, and return the time at which it was done."""
        command_id = self.send_command(do=action, **arguments)
        return float(self.wait_for_event("done", id=command_id)["at"])

    def set_attributes(self, **attributes: Any) -> float:
        """Set attributes of the robot's `Body`. Afterwards `state` and `journal` are current."""
        return self.run_action(None, set=attributes)

    def click(self, click_count: int = 1) -> float:
        """Click the chest button, and return the time of the press."""
        pressed_at = self.run_action("press")
        time.sleep(CLICK_S)
        self.run_action("release", click_count=click_count)
        return pressed_at

    def get_events(self, event: str, /, since: float = 0.0, **expected: Any) -> list[Event]:
        with self._changed:
            return [
                entry
                for entry in self.journal
                if entry["event"] == event
                and entry["at"] >= since
                and expected.items() <= entry.items()
            ]

    def clear_journal(self) -> None:
        with self._changed:
            self.journal.clear()

    def wait_for_event(self, event: str, /, since: float = 0.0, **expected: Any) -> Event:
        with self._changed:
            self._changed.wait_for(
                lambda: self._has_exited or self.get_events(event, since, **expected), TIMEOUT_S
            )
            if events := self.get_events(event, since, **expected):
                return events[0]
        self.check_running()
        raise UserError(f"the virtual NAO sent no {event} {expected} within {TIMEOUT_S:g} s")

    def check_running(self) -> None:
        if self._has_exited:
            errors = self.get_events("error")
            cause = errors[-1]["cause"] if errors else f"exited with status {self.process.wait()}"
            raise UserError(f"the virtual NAO {cause}")
