"""Exchanges JSON lines with the remote program of one ssh process."""

import json
import queue
import subprocess
import threading
import time
from collections import deque
from collections.abc import Callable
from contextlib import suppress
from typing import IO, Any, Self

from strategy.support.errors import UserError

SSH_ERROR_STATUS = 255  # ssh's own exit status; any other is the remote program's.
POLL_INTERVAL_S = 0.05
ERROR_HINTS = {
    "HOST IDENTIFICATION HAS CHANGED": (
        "its host key has changed. If it was reflashed, remove the old key with `{remove_key}`"
    ),
    "Host key verification failed": (
        "its host key is not known. Run this at a terminal, or log in once with ssh, to check it"
    ),
    "Permission denied (": "{line} A NAO's user is nao: write nao@HOST, or set User in the config",
}


class ChannelClosedError(UserError):
    def __init__(self, message: str, status: int) -> None:
        super().__init__(message)
        self.status = status


class SshChannel:
    def __init__(
        self, process: subprocess.Popen[bytes], on_poll: Callable[[], None], remove_key_command: str
    ) -> None:
        assert process.stdin
        self.process, self.input = process, process.stdin
        self.on_poll, self.remove_key_command = on_poll, remove_key_command
        self.messages: queue.Queue[dict[str, Any] | None] = queue.Queue()
        self.stderr_lines: deque[str] = deque(maxlen=30)
        self.readers = [
            threading.Thread(target=self.read_messages, args=[process.stdout], daemon=True),
            threading.Thread(target=self.read_stderr, args=[process.stderr], daemon=True),
        ]
        for reader in self.readers:
            reader.start()

    def read_messages(self, stream: IO[bytes]) -> None:
        with stream:
            for line in stream:
                # Login scripts and libraries print lines of their own.
                if line.startswith(b"{"):
                    with suppress(ValueError):
                        self.messages.put(json.loads(line))
        self.messages.put(None)

    def read_stderr(self, stream: IO[bytes]) -> None:
        with stream:
            for line in stream:
                if text := line.decode(errors="replace").strip():
                    self.stderr_lines.append(text)

    def write(self, content: bytes) -> None:
        try:
            self.input.write(content)
            self.input.flush()
        except OSError, ValueError:
            raise self.build_closed_error() from None

    def send(self, message: Any) -> None:
        self.write(json.dumps(message).encode() + b"\n")

    def receive(self, timeout_s: float = 60) -> dict[str, Any]:
        deadline = time.monotonic() + timeout_s
        while time.monotonic() < deadline:
            self.on_poll()
            with suppress(queue.Empty):
                message = self.messages.get(timeout=POLL_INTERVAL_S)
                if message is not None:
                    return message
                self.messages.put(None)
                raise self.build_closed_error()
        raise UserError(f"the robot did not answer within {timeout_s:g} s")

    def build_closed_error(self) -> ChannelClosedError:
        """Close the channel, and return an error that says why ssh exited."""
        self.close()
        self.readers[1].join(1)  # A shared connection's master can hold the pipe open indefinitely.
        status, lines = self.process.returncode, list(self.stderr_lines)
        for marker, hint in ERROR_HINTS.items():
            for line in lines:
                if marker in line and status == SSH_ERROR_STATUS:
                    return ChannelClosedError(
                        hint.format(line=line, remove_key=self.remove_key_command), status
                    )
        return ChannelClosedError("; ".join(lines[-2:]) or "the connection was lost", status)

    def close_input(self) -> None:
        with suppress(OSError):
            self.input.close()

    def close(self, timeout_s: float = 15) -> None:
        """Close the remote program's input, and terminate ssh if it is still running after that."""
        self.close_input()
        try:
            self.process.wait(timeout_s)
        except subprocess.TimeoutExpired:
            self.terminate_process()

    def terminate_process(self) -> None:
        self.process.terminate()
        self.process.wait()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, error_type: type[BaseException] | None, *_: object) -> None:
        if error_type:
            self.terminate_process()
        self.close()
