"""A whole peer, needing only pyzmq and msgpack: it approaches, lines up, kicks once and reports.

tilekick serve &
python examples/peer.py tcp://127.0.0.1:7455
"""

import cmath
import math
import sys
import time
from contextlib import suppress

import msgpack
import zmq

socket = zmq.Context().socket(zmq.DEALER)
socket.immediate = 1  # Queue nothing for a controller that is not there.
socket.linger = 200
socket.connect(sys.argv[1] if len(sys.argv) > 1 else "tcp://127.0.0.1:7455")


def send_message(message_type, **keys):
    with suppress(zmq.Again):  # The stream repeats itself, so a lost message costs nothing.
        socket.send(msgpack.packb({"v": 1, "type": message_type, **keys}), zmq.DONTWAIT)


position, heading, ball = 1.0 + 0.5j, 0.0, [2.5, 0.3]  # Your Localization goes here.
boot, clock_offset, decision, hello_time = None, math.inf, {}, -math.inf
deadline = time.monotonic() + 60

while (now := time.monotonic()) < deadline:
    if now - hello_time > (1 if boot else 0.1):
        hello_time = now
        send_message("hello", role="actuation", seq=int(now * 1e6))
        send_message("game", playing=True)
    pose = [position.real, position.imag, heading]
    send_message("localization", t=now, pose=pose, ball=ball, teammates=[], opponents=[[4.3, 0.2]])
    time.sleep(1 / 30)

    while socket.poll(0):  # Empty the queue; only the last decision counts.
        message = msgpack.unpackb(socket.recv())
        if message["type"] == "welcome":
            if message["boot"] != boot:
                boot, decision = message["boot"], {}
            clock_offset = message["now"] - message["seq"] / 1e6
        elif message["type"] == "decision":
            decision = message
        elif message["type"] == "error":
            print("rejected:", message["reason"], file=sys.stderr)
    preview = decision.get("preview")  # Far from the ball: walk toward it, but never kick on it.
    may_kick = "id" in decision and time.monotonic() + clock_offset < decision["expires"]
    if not (preview or may_kick):
        continue  # Stand still.

    x, y, turn = (preview or decision)["stance"]
    if preview or math.hypot(x, y) > 0.02 or abs(turn) > 0.03:  # Your walk goes here.
        position += 0.3 * complex(x, y) * cmath.rect(1, heading)
        heading += 0.3 * turn
        decision = {}  # That stance was from where the robot stood before.
        continue
    # Your kick goes here, once per id. `range` and `foot` matter if the kick is adjustable.
    print("kicked", decision["kick"], decision["id"], decision["range"], decision["foot"] or "any")
    send_message("result", id=decision["id"], outcome="kicked")
    break
else:
    sys.exit("no kick within a minute; is tilekick serve running?")
