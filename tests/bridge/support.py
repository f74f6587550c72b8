"""What the controller's tests share. None of it depends on the built-in policy's weights."""

import cmath
import functools

import msgpack
import numpy as np
import zmq

from bridge.control.router import PeerRouter
from bridge.events import EVENT_CLASSES
from bridge.messages import MessageValidator
from strategy.policy import Policy
from strategy.policy_io import load_policy

TIMEOUT_S = 60
SCENARIO = {
    "pose": [0.8, 0.5, 0.0],
    "ball": [1.0, 0.5],
    "teammates": [[-4.0, 0.0], [2.0, -2.0]],
    "opponents": [[4.2, 0.0], [2.5, 2.0]],
}
SURE = {"ball_age": 0, "ball_confidence": 1, "pose_confidence": 1}
load_spl_policy = functools.cache(load_policy)


def create_random_policy(seed):
    weights = np.random.default_rng(seed).normal(0, 0.01, load_spl_policy().weights.shape)
    return Policy(load_spl_policy().config, weights)


def sample_scenario(random):
    """Return a robot on the ball, anywhere on the field, among nine others."""
    ball = random.uniform([-4.3, -2.8], [4.3, 2.8])
    bearing = random.uniform(-np.pi, np.pi)
    position = complex(*ball) - cmath.rect(random.uniform(0.15, 0.5), bearing)
    others = random.uniform([-4.5, -3], [4.5, 3], (9, 2)).tolist()
    return {
        "pose": [position.real, position.imag, bearing],
        "ball": ball.tolist(),
        "teammates": others[:4],
        "opponents": others[4:],
    }


class ControllerHarness:
    """The router, with a clock that the test advances and one peer named b"actuation"."""

    def __init__(self, policy=None, playing=True, boot=1000):
        policy = policy or load_spl_policy()
        self.router, self.validator = PeerRouter(policy, boot), MessageValidator(policy.profile)
        self.now = 100.0
        self.send("hello", peer=b"actuation", role="actuation")
        if playing:
            self.send("game", playing=True)

    def send(self, message_type, peer=b"sensors", **keys):
        message = self.validator.parse_frame(msgpack.packb({"v": 1, "type": message_type, **keys}))
        return self.router.handle_event(message, self.now, peer)

    def send_local(self, message_type, **keys):
        """Give an input that only the controller's own process can."""
        return self.router.handle_event(EVENT_CLASSES[message_type](**keys), self.now)

    def localize(self, after=1 / 30, **changes):
        self.now += after
        outgoing = self.send("localization", **{**SCENARIO, "t": self.now, **changes})
        (decision,) = [message for peer, message in outgoing if peer == self.router.actuation_peer]
        return decision

    def get_state(self, **changes):
        return self.localize(**changes).get("reason", "kick")


class RawZmqPeer:
    """A peer as a team would write it, with nothing of ours."""

    def __init__(self, endpoint, **options):
        self.socket = zmq.Context.instance().socket(zmq.DEALER)
        for name, value in {"linger": 0, "rcvtimeo": TIMEOUT_S * 1000, **options}.items():
            setattr(self.socket, name, value)
        self.socket.connect(endpoint)

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.socket.close()

    def send(self, message_type, **keys):
        self.socket.send(msgpack.packb({"v": 1, "type": message_type, **keys}))

    def receive(self):
        return msgpack.unpackb(self.socket.recv())

    def request(self, message_type, **keys):
        self.send(message_type, **keys)
        return self.receive()
