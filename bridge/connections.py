"""Watches the ROUTER socket's connections, which ZeroMQ neither reports nor limits.

A restarted peer may reconnect under its old routing id. It must not be mistaken for the process
that it replaces, or it would receive a command that the other process has already begun.

ZeroMQ accepts connections until descriptors run out, and buffers a multipart message of any length.
So a connection past either limit is shut down underneath it, which it takes for a peer's close.
"""

import math
import socket
import struct
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress

import zmq

if sys.platform != "win32":
    import fcntl
    import resource
    import termios

MONITOR_EVENT = struct.Struct("=HI")  # Its type, and the connection's file descriptor.
TCP_BYTES_RECEIVED = struct.Struct("=128xQ")  # Linux's struct tcp_info, since 4.1.
UNREAD_BYTES = struct.Struct("=i")
RESET_ON_CLOSE = struct.pack("=HH" if sys.platform == "win32" else "=ii", 1, 0)  # struct linger
READABLE, ACCEPTED = int(zmq.POLLIN), int(zmq.EVENT_ACCEPTED)
MAX_CONNECTIONS = 2000
RESERVED_DESCRIPTORS = 128  # For the log, the actuator, and a burst of new connections.
MAX_INCOMPLETE_BYTES = 256 * 1024  # Four times the longest frame.
MAX_BUFFERED_BYTES = 8 * 1024 * 1024  # More than a full queue of the longest frames.
CHECK_INTERVAL_S = 0.01
INSPECTION_PAGE_FAULTS = 128  # Memory that grows causes page faults, which are cheap to count.
INSPECTION_INTERVAL_S = 10.0


class Connection:
    __slots__ = ("accounted_bytes", "has_delivered", "message_time", "peer")

    def __init__(self) -> None:
        self.peer: bytes | None = None  # Its routing id, once it has sent `hello`.
        self.message_time = -math.inf
        self.accounted_bytes = 0  # Received bytes that ZeroMQ no longer holds.
        self.has_delivered = False  # Since the last inspection.


class ConnectionMonitor:
    def __init__(self, router: "zmq.Socket[bytes]") -> None:
        self.router = router
        self.events = router.get_monitor_socket(zmq.EVENT_ACCEPTED | zmq.EVENT_DISCONNECTED)
        self.connections: dict[int, Connection] = {}  # By descriptor, oldest first.
        self.max_connections = reserve_descriptors(MAX_CONNECTIONS)
        self.drop_count = 0
        self._dropped_descriptors: set[int] = set()
        self._check_time = self._inspection_time = -math.inf
        self._page_fault_count = 0

    def poll_disconnects(self) -> list[bytes]:
        """Return the registered peers whose connections have closed since the last call."""
        peers = []
        while is_readable(self.events):
            event, descriptor = MONITOR_EVENT.unpack(self.events.recv_multipart()[0])
            self._dropped_descriptors.discard(descriptor)
            if (closed := self.connections.pop(descriptor, None)) and closed.peer is not None:
                peers.append(closed.peer)
            if event == ACCEPTED:
                self.connections[descriptor] = Connection()
        if len(self.connections) - len(self._dropped_descriptors) > self.max_connections:
            self._drop_excess_connections()
        return peers

    def record_message(self, descriptor: int, byte_count: int, now: float) -> None:
        if connection := self.connections.get(descriptor):
            connection.accounted_bytes += byte_count
            connection.message_time, connection.has_delivered = now, True

    def register_peer(self, peer: bytes, descriptor: int) -> list[bytes]:
        """Return the disconnected peers, including `peer` if its `hello` is on a new connection."""
        peers = self.poll_disconnects()  # First, since a closed descriptor may have been reused.
        connection = self.connections.get(descriptor)
        if connection is None or connection.peer != peer:
            for other in self.connections.values():
                other.peer = None if other.peer == peer else other.peer
            if connection:
                connection.peer = peer
            peers.append(peer)
        return peers

    def limit_buffered_bytes(self, now: float) -> None:
        """Drop each TCP connection that is sending a message far over the limit."""
        if sys.platform != "linux" or now - self._check_time < CHECK_INTERVAL_S:
            return
        self._check_time = now
        page_fault_count = resource.getrusage(resource.RUSAGE_SELF).ru_minflt
        is_growing = page_fault_count - self._page_fault_count > INSPECTION_PAGE_FAULTS
        if not is_growing and now - self._inspection_time < INSPECTION_INTERVAL_S:
            return
        self._inspection_time, self._page_fault_count = now, page_fault_count
        read_counts = {descriptor: count_read_bytes(descriptor) for descriptor in self.connections}
        # If no whole message is waiting now, whatever ZeroMQ had read by then is incomplete.
        is_drained = not is_readable(self.router)
        max_bytes = MAX_INCOMPLETE_BYTES if is_drained else MAX_BUFFERED_BYTES
        for descriptor, connection in self.connections.items():
            if read_counts[descriptor] - connection.accounted_bytes > max_bytes:
                self.drop_connection(descriptor)
            elif is_drained and connection.has_delivered:  # Heartbeats are never delivered.
                connection.accounted_bytes = read_counts[descriptor]
                connection.has_delivered = False

    def drop_connection(self, descriptor: int) -> None:
        if descriptor in self.connections and descriptor not in self._dropped_descriptors:
            self._dropped_descriptors.add(descriptor)
            self.drop_count += 1
            with suppress(OSError), borrow_socket(descriptor) as connection:
                # Close with a reset, or a sender that the window blocks would never notice.
                connection.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, RESET_ON_CLOSE)
                connection.shutdown(socket.SHUT_RDWR)

    def close(self) -> None:
        self.router.disable_monitor()  # Or ZeroMQ's thread would block on its next event.

    def _drop_excess_connections(self) -> None:
        """Drop the longest silent, beginning with the oldest of those that never sent anything."""
        live = sorted(
            (each for each in self.connections if each not in self._dropped_descriptors),
            key=lambda descriptor: self.connections[descriptor].message_time,
        )
        newest = next(reversed(self.connections))
        for descriptor in [each for each in live if each != newest][: -self.max_connections + 1]:
            self.drop_connection(descriptor)


def is_readable(zmq_socket: "zmq.Socket[bytes]") -> bool:
    return bool(zmq.zmq_poll([(zmq_socket, READABLE)], 0))


def reserve_descriptors(connection_count: int) -> int:
    """Raise the process's limit on open files, and return how many connections it allows."""
    if sys.platform == "win32":
        return connection_count
    soft_limit, hard_limit = resource.getrlimit(resource.RLIMIT_NOFILE)
    required = connection_count + RESERVED_DESCRIPTORS
    if soft_limit == resource.RLIM_INFINITY or soft_limit >= required:
        return connection_count
    limit = required if hard_limit == resource.RLIM_INFINITY else min(required, hard_limit)
    resource.setrlimit(resource.RLIMIT_NOFILE, (limit, hard_limit))
    return max(limit - RESERVED_DESCRIPTORS, limit // 2)


@contextmanager
def borrow_socket(descriptor: int) -> Iterator[socket.socket]:
    """Wrap a descriptor that ZeroMQ owns, without ever closing it."""
    connection = socket.socket(fileno=descriptor)
    try:
        yield connection
    finally:
        connection.detach()


def count_read_bytes(descriptor: int) -> int:
    """Return how much ZeroMQ has read from a TCP connection, or 0 if the system does not say."""
    if sys.platform == "linux":
        with suppress(OSError, struct.error), borrow_socket(descriptor) as connection:
            info = connection.getsockopt(socket.SOL_TCP, socket.TCP_INFO, TCP_BYTES_RECEIVED.size)
            unread = fcntl.ioctl(descriptor, termios.FIONREAD, bytes(UNREAD_BYTES.size))
            return int(TCP_BYTES_RECEIVED.unpack(info)[0] - UNREAD_BYTES.unpack(unread)[0])
    return 0
