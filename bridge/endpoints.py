"""ZeroMQ endpoints: the default, the connect address for a bind address, and ipc:// paths."""

import errno
import os
import socket
import stat
import struct
import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress

from strategy.support.errors import UserError

DEFAULT_ENDPOINT = "tcp://127.0.0.1:7455"
LOOPBACK_ADDRESS = "127.0.0.1"
LOOPBACK_BIND_HOSTS = ("*", "0.0.0.0", "lo", "lo0")  # Reachable through the loopback address.
SIOCGIFADDR = 0x8915 if sys.platform == "linux" else 0xC0206921  # Linux; macOS and BSD.
INTERFACE_REQUEST = struct.Struct("16s4x4s16x")  # struct ifreq: the name, and an IPv4 address.


def get_connect_endpoint(bind_endpoint: str) -> str:
    """Return where a peer on this machine connects to reach a socket bound to `bind_endpoint`.

    In a bind address, ZeroMQ takes a name for a network interface. In a connect address, it takes
    a name for a host. So call this on the machine that binds.
    """
    if not bind_endpoint.startswith("tcp://"):
        return bind_endpoint
    host, separator, port = bind_endpoint.removeprefix("tcp://").rpartition(":")
    address = LOOPBACK_ADDRESS if host in LOOPBACK_BIND_HOSTS else get_interface_address(host)
    return f"tcp://{address or host}{separator}{port}"


@contextmanager
def claim_ipc_path(endpoint: str) -> Iterator[None]:
    """Bind inside this context. ZeroMQ deletes whatever is at an ipc:// path, without checking."""
    if not endpoint.startswith("ipc://") or sys.platform == "win32":
        yield
        return
    import fcntl

    path = endpoint.removeprefix("ipc://")
    with ExitStack() as stack:
        with suppress(OSError):  # If the directory is missing, the bind reports it.
            directory = os.open(os.path.dirname(path) or ".", os.O_RDONLY)
            stack.callback(os.close, directory)
            fcntl.flock(directory, fcntl.LOCK_EX)  # Two controllers may start at once.
        if os.path.lexists(path):
            if not stat.S_ISSOCK(os.lstat(path).st_mode):
                raise UserError(f"cannot bind {endpoint}: {path} exists and is not a socket")
            with socket.socket(socket.AF_UNIX) as probe:
                probe.setblocking(False)
                if probe.connect_ex(path) != errno.ECONNREFUSED:
                    raise UserError(f"cannot bind {endpoint}: Address already in use")
        yield


def get_interface_address(name: str) -> str | None:
    """Return the IPv4 address of the network interface `name`, or None if there is none."""
    if sys.platform == "win32":  # ZeroMQ does not bind to interface names there.
        return None
    import fcntl

    with socket.socket(socket.AF_INET, socket.SOCK_DGRAM) as probe:
        try:
            reply = fcntl.ioctl(probe, SIOCGIFADDR, INTERFACE_REQUEST.pack(name.encode(), b""))
        except OSError:
            return None
    return socket.inet_ntoa(INTERFACE_REQUEST.unpack(reply)[1])
