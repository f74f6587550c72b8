"""The controller's socket: typed events in, messages out. It never blocks on a peer."""

import time

import zmq

from bridge.backlog import BacklogClock
from bridge.connections import ConnectionMonitor, is_readable
from bridge.endpoints import claim_ipc_path
from bridge.events import Disconnected, Event, Rejected
from bridge.messages import (
    Decide,
    Hello,
    Localization,
    Message,
    MessageError,
    MessageValidator,
    Status,
    pack_message,
)
from strategy.support.errors import UserError

# ZeroMQ's flags are enums, whose operators cost more than a send does.
NO_WAIT = int(zmq.DONTWAIT)
MORE_NO_WAIT = int(zmq.DONTWAIT | zmq.SNDMORE)
SOURCE_DESCRIPTOR = int(zmq.SRCFD)
RECEIVE_BUFFER_BYTES = 64 * 1024  # The kernel's, which limits how fast one peer can fill memory.
MAX_FRAME_BYTES = 64 * 1024  # A peer that sends a longer frame loses its connection.
MAX_QUEUED_PER_PEER = 100  # Beyond this, a flood waits in its sender's memory.
MAX_BATCH_S = 0.05
MAX_BATCH_EVENTS = 256
MAX_BATCH_REQUESTS = 8  # Each costs a decision, which delays the stream.
DISCONNECTED = Disconnected()

PeerEvent = tuple[bytes, Event]


class Server:
    def __init__(self, endpoint: str, validator: MessageValidator) -> None:
        self.validator = validator
        self.backlog_clock = BacklogClock()
        # For each `localization` of the last batch, since when its sender has had a backlog.
        self.backlog_start_times: dict[bytes, float] = {}
        self.context = zmq.Context()
        self.socket = self.context.socket(zmq.ROUTER)
        self.socket.linger = 0
        self.socket.router_handover = 1
        self.socket.maxmsgsize = MAX_FRAME_BYTES
        self.socket.rcvbuf = RECEIVE_BUFFER_BYTES
        self.socket.rcvhwm = MAX_QUEUED_PER_PEER
        self.monitor = ConnectionMonitor(self.socket)
        try:
            with claim_ipc_path(endpoint):
                self.socket.bind(endpoint)
        except UserError:
            self.close()
            raise
        except zmq.ZMQError as error:
            self.close()
            hint = "; write it like tcp://127.0.0.1:7455" if error.errno != zmq.EADDRINUSE else ""
            cause = zmq.strerror(error.errno or 0)
            raise UserError(f"cannot bind {endpoint}: {cause}{hint}") from None
        self.endpoint = self.socket.getsockopt_string(zmq.LAST_ENDPOINT)

    def receive_batch(self, has_connection_events: bool = True) -> list[PeerEvent]:
        """Return the waiting events in order, with only each peer's latest `localization`."""
        batch: list[PeerEvent] = []
        if has_connection_events:
            batch += [(peer, DISCONNECTED) for peer in self.monitor.poll_disconnects()]
        localizations: dict[bytes, PeerEvent] = {}
        self.backlog_start_times.clear()
        start_time, request_count = time.monotonic(), 0
        while len(batch) < MAX_BATCH_EVENTS and request_count < MAX_BATCH_REQUESTS:
            if not is_readable(self.socket):  # Cheaper than the exception from a failed receive.
                self.backlog_clock.record_empty_socket()
                break
            peer = self.socket.recv(NO_WAIT)
            backlog_start_time = self.backlog_clock.record_message(peer, start_time)
            frame = self.socket.recv(copy=False)
            descriptor = get_source_descriptor(frame)
            received = peer, (event := self._parse_frame(frame, descriptor, start_time))
            if isinstance(event, Localization):
                if peer in localizations:
                    batch.remove(localizations[peer])
                localizations[peer] = received
                self.backlog_start_times[peer] = backlog_start_time
            elif isinstance(event, Hello):
                closed_peers = self.monitor.register_peer(peer, descriptor)
                batch += [(closed, DISCONNECTED) for closed in closed_peers]
            request_count += isinstance(event, (Decide, Status))
            batch.append(received)
            if time.monotonic() > start_time + MAX_BATCH_S:
                break
        self.monitor.limit_buffered_bytes(start_time)
        return batch

    def _parse_frame(self, frame: zmq.Frame, descriptor: int, now: float) -> Event:
        is_multipart, byte_count = frame.more, count_wire_bytes(frame)
        while frame.more:
            frame = self.socket.recv(copy=False)
            byte_count += count_wire_bytes(frame)
        self.monitor.record_message(descriptor, byte_count, now)
        if is_multipart:
            if byte_count > MAX_FRAME_BYTES:
                self.monitor.drop_connection(descriptor)
            return Rejected(reason="the message is multipart; send one frame from a DEALER socket")
        try:
            return self.validator.parse_frame(frame.bytes)
        except MessageError as error:
            return Rejected(reason=str(error), seq=error.seq)

    def send_message(self, peer: bytes, message: Message) -> None:
        """A ROUTER drops what it cannot queue, so a peer that never reads costs nothing more."""
        self.socket.send(peer, MORE_NO_WAIT)
        self.socket.send(pack_message(message), NO_WAIT)

    def close(self) -> None:
        self.monitor.close()
        self.context.destroy(linger=200)  # Milliseconds for the last hold to get out.


def get_source_descriptor(frame: zmq.Frame) -> int:
    try:
        return int(frame.get(SOURCE_DESCRIPTOR))
    except zmq.ZMQError:  # An inproc:// peer has none.
        return -1


def count_wire_bytes(frame: zmq.Frame) -> int:
    """ZMTP puts a byte of flags and a length of 1 or 8 bytes before each frame."""
    return len(frame) + (2 if len(frame) < 256 else 9)
