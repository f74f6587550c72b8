"""A TCP relay that closes each connection after it has uploaded `max_bytes`."""

import select
import socket
import threading
from contextlib import contextmanager, suppress


@contextmanager
def open_truncating_relay(port, max_bytes):
    """Yield a local port that is relayed to `port`."""

    def relay_connection(client):
        with suppress(OSError), client, socket.create_connection(("127.0.0.1", port)) as server:
            sent_bytes = 0
            while True:
                source = select.select([client, server], [], [])[0][0]
                content = source.recv(4096)
                sent_bytes += len(content) if source is client else 0
                if not content or sent_bytes > max_bytes:
                    return
                (server if source is client else client).sendall(content)

    def accept_connections():
        with suppress(OSError):
            while True:
                threading.Thread(
                    target=relay_connection, args=[listener.accept()[0]], daemon=True
                ).start()

    with socket.create_server(("127.0.0.1", 0)) as listener:
        threading.Thread(target=accept_connections, daemon=True).start()
        yield listener.getsockname()[1]
        listener.shutdown(socket.SHUT_RDWR)
