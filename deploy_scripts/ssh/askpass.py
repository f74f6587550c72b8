"""The SSH_ASKPASS program: forwards a prompt to the tilekick process that started ssh."""

import json
import os
import socket
import sys

ADDRESS_VARIABLE = "TILEKICK_ASKPASS"


def main() -> int:
    if ADDRESS_VARIABLE not in os.environ:
        sys.exit("tilekick-askpass is for ssh to run, when tilekick logs in to a robot")
    port, token = os.environ[ADDRESS_VARIABLE].split()
    request = [token, " ".join(sys.argv[1:]), os.environ.get("SSH_ASKPASS_PROMPT", "")]
    try:
        with socket.create_connection(("127.0.0.1", int(port))) as connection:
            connection.sendall(json.dumps(request).encode() + b"\n")
            answer = connection.makefile("rb").readline()
    except OSError:
        return 1
    sys.stdout.buffer.write(answer)
    return 0 if answer else 1
