import socket
import sys

import pytest

from bridge.endpoints import get_connect_endpoint, get_interface_address


@pytest.mark.parametrize("host", ["*", "0.0.0.0", "lo", "127.0.0.1"])
def test_connect_endpoint_wildcard_is_loopback(host):
    assert get_connect_endpoint(f"tcp://{host}:7455") == "tcp://127.0.0.1:7455"


@pytest.mark.parametrize("endpoint", ["ipc://a:b", "tcp://nao.local:1", "tcp://[::1]:1", "tcp://x"])
def test_connect_endpoint_other_addresses_are_unchanged(endpoint):
    assert get_connect_endpoint(endpoint) == endpoint


@pytest.mark.skipif(sys.platform != "linux", reason="names Linux's loopback interface")
def test_connect_endpoint_interface_name_becomes_its_address():
    assert get_interface_address("lo") == "127.0.0.1"
    for _, name in socket.if_nameindex():
        if address := get_interface_address(name):
            assert get_connect_endpoint(f"tcp://{name}:7455") == f"tcp://{address}:7455"
