"""Calls to NAOqi, each with a timeout. On the robot, no other module imports `qi`.

A frozen NAOqi leaves calls pending while its connection looks alive, so every call is asynchronous.
A process that has used a session must end with `os._exit`: libqi can crash in Python's shutdown.
"""

import time
from collections.abc import Callable
from typing import Any

RESPONSE_TIMEOUT_S = 3.0  # Added to the expected duration of every call.


class NaoqiConnectionError(Exception):
    """NAOqi is gone or does not answer. A call that was sent may still take effect."""


class NaoqiCallError(Exception):
    """NAOqi answered a call with an error, or reported that it failed."""


class CallLog:
    """Per method: the number of calls, their latencies and the last result."""

    def __init__(self) -> None:
        self._entries: dict[str, dict[str, Any]] = {}

    def record(self, name: str, result: Any, latency_s: float) -> None:
        entry = self._entries.setdefault(name, {"call": name, "count": 0, "max_ms": 0.0})
        entry["count"] += 1
        entry["max_ms"] = max(entry["max_ms"], round(1000 * latency_s, 2))
        is_plain = result is None or isinstance(result, bool | int | float | str | list)
        entry["result"] = f"{result}"[:200] if is_plain else "ok"

    def take_entries(self) -> list[dict[str, Any]]:
        entries, self._entries = list(self._entries.values()), {}
        return entries


class Call:
    def __init__(self, session: "NaoqiSession", name: str, future: Any, duration_s: float) -> None:
        self.session, self.name, self.future = session, name, future
        self.started_at = time.monotonic()
        self.timeout_s = duration_s + RESPONSE_TIMEOUT_S
        self._finish_times: list[float] = []
        if session.call_log:  # A poll may come a whole tick after the answer.
            finish_times = self._finish_times
            future.addCallback(lambda _: finish_times.append(time.monotonic()))

    def poll(self, wait_s: float = 0.0) -> bool:
        """Return whether the call has finished. Raise NaoqiConnectionError after its timeout."""
        self.future.wait(round(wait_s * 1000))
        if self.future.isFinished():
            return True
        if time.monotonic() > self.started_at + self.timeout_s:
            self._record("no answer")
            raise NaoqiConnectionError(
                f"NAOqi did not answer {self.name} within {self.timeout_s:.0f} s"
            )
        return False

    def get_result(self) -> Any:
        """Return the result of a finished call."""
        try:
            result = self.future.value(0)
        except RuntimeError as error:
            cause = " ".join(str(error).split("\n\nAt:")[0].split())[:200]
            self._record(f"error: {cause}")
            if self.session.is_connected:
                raise NaoqiCallError(f"NAOqi refused {self.name}: {cause}") from None
            url = self.session.url
            raise NaoqiConnectionError(f"there is no NAOqi at {url} ({cause})") from None
        self._record(result)
        return result

    def _record(self, result: Any) -> None:
        if log := self.session.call_log:
            finished_at = min([*self._finish_times, time.monotonic()])
            log.record(self.name, result, finished_at - self.started_at)


def wait_for_result(call: Call) -> Any:
    while not call.poll(0.1):
        pass
    return call.get_result()


class NaoqiSession:
    def __init__(
        self,
        url: str,
        wait: Callable[[Call], Any] = wait_for_result,
        call_log: CallLog | None = None,
    ) -> None:
        """`wait` returns a call's result when it has finished, and may do other work meanwhile."""
        import qi  # Imported here, so that settings can be validated without it.

        qi.logging.setLevel(qi.logging.FATAL)
        self.url, self.wait, self.call_log = url, wait, call_log
        self._session = qi.Session()
        self._services: dict[str, Any] = {}
        self._subscribers: list[Any] = []  # Dropping one would end its events silently.

    @property
    def is_connected(self) -> bool:
        return bool(self._session.isConnected())

    def connect(self, *services: str) -> None:
        self.wait(Call(self, "connect", self._session.connect(self.url, _async=True), 0))
        self.find_services(*services)

    def find_services(self, *services: str) -> None:
        for name in services:
            future = self._session.service(name, _async=True)
            self._services[name] = self.wait(Call(self, f"service {name}", future, 0))

    def start_call(self, name: str, *arguments: Any, duration_s: float = 0.0) -> Call:
        """Start `Service.method`, which is expected to take at most `duration_s`."""
        service, method = name.split(".")
        try:
            future = getattr(self._services[service], method)(*arguments, _async=True)
        except (AttributeError, RuntimeError) as error:
            raise NaoqiCallError(f"NAOqi refused {name}: {error}") from None
        return Call(self, name, future, duration_s)

    def call(self, name: str, *arguments: Any, duration_s: float = 0.0) -> Any:
        return self.wait(self.start_call(name, *arguments, duration_s=duration_s))

    def subscribe(self, event: str, callback: Callable[[Any], None]) -> None:
        """Pass each value of an ALMemory event to `callback`, on one of libqi's threads."""
        subscriber = self.call("ALMemory.subscriber", event)
        self._subscribers.append(subscriber)
        future = subscriber.signal.connect(callback, _async=True)
        self.wait(Call(self, f"subscribe {event}", future, 0))

    def close(self) -> None:
        self._session.close()
