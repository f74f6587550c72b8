"""Keeps the controller running, with or without systemd.

It runs the current release, or a release on trial for as long as the requesting agent stays
connected. It outlives deployments and rollbacks, so its requests and responses must stay
compatible in both directions, and it must be able to start a release of any version.
"""

import json
import os
import queue
import signal
import socket
import subprocess
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any

from deploy_scripts.onboard import layout
from deploy_scripts.onboard.output import append_output

STOP_TIMEOUT_S = 40  # Enough to finish a kick, lower the foot and crouch.
RESTART_DELAYS_S = (0.0, 0.5, 1.0, 2.0, 5.0)  # Indexed by the number of consecutive crashes.
STABLE_UPTIME_S = 10  # A crash after this uptime resets the restart delay.
# If the supervisor is killed, `tilekick stop` cannot reach the controller, so it must exit too.
# The child requests that signal in a new interpreter, since `preexec_fn` can deadlock in a process
# with threads. The request survives exec. The check covers a parent that died before the request.
EXEC_WITH_PARENT_DEATH_SIGNAL = f"""import ctypes, os, sys
PR_SET_PDEATHSIG = 1
ctypes.CDLL(None).prctl(PR_SET_PDEATHSIG, {signal.SIGTERM:d})
if os.getppid() == int(sys.argv[1]):
    os.execv(sys.argv[2], sys.argv[2:])
"""


class ControllerProcess:
    """One run of a release's controller. Create it in the main thread, whose exit ends it."""

    def __init__(self, release: Path, on_exit: Callable[["ControllerProcess"], None]) -> None:
        self.start_time = time.monotonic()
        self.last_output_line = ""
        launcher = ["/bin/sh", str(release / "python"), "-S", "-c", EXEC_WITH_PARENT_DEATH_SIGNAL]
        self.process = subprocess.Popen(
            [*launcher, str(os.getpid()), "/bin/sh", *layout.build_controller_command(release)],
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
        )
        threading.Thread(target=self.copy_output, args=[on_exit], daemon=True).start()

    def copy_output(self, on_exit: Callable[["ControllerProcess"], None]) -> None:
        assert self.process.stdout
        with self.process.stdout as output:
            while line := output.readline(4096):
                self.last_output_line = line.decode(errors="replace").rstrip()
                append_output(self.last_output_line)
        self.process.wait()
        on_exit(self)

    def get_exit_reason(self) -> str:
        status = self.process.returncode
        if status < 0:
            return f"signal {-status} ({signal.strsignal(-status)})"
        if status and self.last_output_line:
            return self.last_output_line
        return f"exit status {status}"

    def stop(self) -> None:
        self.process.terminate()
        try:
            self.process.wait(STOP_TIMEOUT_S)
        except subprocess.TimeoutExpired:
            self.process.kill()
            self.process.wait()


class Supervisor:
    """Only the main thread changes its state. Other threads call `schedule_task`."""

    def __init__(self) -> None:
        self.tasks: queue.SimpleQueue[Callable[[], None]] = queue.SimpleQueue()
        self.release: Path | None = None
        self.controller: ControllerProcess | None = None
        self.trial_connection: socket.socket | None = None
        self.crash_count = self.consecutive_crash_count = 0
        self.last_crash: str | None = None

    def run(self) -> None:
        self.switch_release(layout.resolve_release())
        while self.release:
            delay_s = RESTART_DELAYS_S[min(self.consecutive_crash_count, len(RESTART_DELAYS_S) - 1)]
            try:
                task = self.tasks.get(timeout=None if self.controller else delay_s)
            except queue.Empty:
                task = self.start_controller
            task()

    def schedule_task(self, function: Callable[..., None], *arguments: Any) -> None:
        self.tasks.put(partial(function, *arguments))

    def switch_release(self, release: Path | None) -> None:
        if self.controller:
            self.controller.stop()
            append_output("stopped")
        self.controller, self.last_crash = None, None
        self.crash_count = self.consecutive_crash_count = 0
        self.release = release
        self.start_controller()

    def start_controller(self) -> None:
        if self.release is None:
            return
        append_output(f"starting release {self.release.name}")
        on_exit = partial(self.schedule_task, self.handle_exit)
        try:
            self.controller = ControllerProcess(self.release, on_exit)
        except OSError as error:  # Out of memory, processes or file descriptors.
            self.record_crash(f"cannot start a process: {error.strerror}", uptime_s=0)

    def handle_exit(self, controller: ControllerProcess) -> None:
        if controller is self.controller:
            uptime_s = time.monotonic() - controller.start_time
            self.record_crash(controller.get_exit_reason(), uptime_s)

    def record_crash(self, reason: str, uptime_s: float) -> None:
        self.controller, self.last_crash = None, reason
        self.crash_count += 1
        was_stable = uptime_s > STABLE_UPTIME_S
        self.consecutive_crash_count = 0 if was_stable else self.consecutive_crash_count + 1
        append_output(f"the controller exited: {reason}")

    def handle_request(self, connection: socket.socket, request: dict[str, Any]) -> None:
        if request["do"] == "try":
            self.trial_connection = connection
            self.switch_release(layout.RELEASES / request["release"])
        elif request["do"] == "stop":
            self.switch_release(None)
        state = {
            "version": layout.SUPERVISOR_VERSION,
            "release": self.release and self.release.name,
            "pid": self.controller and self.controller.process.pid,
            "crashes": self.crash_count,
            "last_crash": self.last_crash,
        }
        with suppress(OSError):
            connection.sendall(json.dumps(state).encode() + b"\n")

    def handle_disconnect(self, connection: socket.socket) -> None:
        connection.close()
        if connection is self.trial_connection and self.release != layout.resolve_release():
            append_output("the release on trial was not accepted")
            self.switch_release(layout.resolve_release())

    def serve_connection(self, connection: socket.socket) -> None:
        with suppress(OSError, ValueError), connection.makefile("rb") as requests:
            for line in requests:
                self.schedule_task(self.handle_request, connection, json.loads(line))
        self.schedule_task(self.handle_disconnect, connection)

    def accept_connections(self, listener: socket.socket) -> None:
        while True:
            connection = listener.accept()[0]
            threading.Thread(target=self.serve_connection, args=[connection], daemon=True).start()


def main() -> None:
    os.chdir(layout.HOME)
    lock = layout.try_lock("supervisor")
    if lock is None or not layout.ENABLED.exists():
        return
    supervisor = Supervisor()
    for number in (signal.SIGTERM, signal.SIGINT):
        signal.signal(number, lambda *_: supervisor.schedule_task(supervisor.switch_release, None))
    Path(layout.SOCKET).unlink(missing_ok=True)
    listener = socket.socket(socket.AF_UNIX)
    listener.bind(layout.SOCKET)
    os.chmod(layout.SOCKET, 0o600)
    listener.listen()
    threading.Thread(target=supervisor.accept_connections, args=[listener], daemon=True).start()
    with lock:
        supervisor.run()


if __name__ == "__main__":
    main()
