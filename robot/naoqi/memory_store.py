"""Values that tilekick keeps in ALMemory, where they outlive its process but not NAOqi."""

from contextlib import suppress

from robot.naoqi.session import Call, NaoqiCallError, NaoqiSession

# Without this, a crash or a deploy would start a robot that somebody had stopped.
HALTED = "tilekick/Halted"
AWAKE = "tilekick/Awake"  # tilekick switched the motors on, and so has to switch them off.
REST_REQUEST = "tilekick/RestRequest"  # A new value asks a running process to rest the robot.
REST_ACKNOWLEDGED = "tilekick/RestAcknowledged"  # The request that it is carrying out.


class MemoryStore:
    def __init__(self, session: NaoqiSession) -> None:
        self.session = session
        self._written: dict[str, int] = {}
        self._pending: dict[str, Call] = {}

    def read_values(self, *keys: str) -> list[int | None]:
        return list(self.session.call("ALMemory.getListData", list(keys)))

    def write_value(self, key: str, value: int) -> None:
        """Never waits, so call it repeatedly: NAOqi may reorder calls, so writes do not overlap."""
        pending = self._pending.get(key)
        if self._written.get(key) != value and (not pending or pending.future.isFinished()):
            self._written[key] = value
            with suppress(NaoqiCallError):
                self._pending[key] = self.session.start_call("ALMemory.insertData", key, value)
