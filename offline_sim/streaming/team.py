"""The home team as the controller's peers: Localization, Vision, game state and Actuation.

One controller serves whichever robot is going for the ball.
"""

import cmath
import math
import random
from collections.abc import Callable

from bridge.command_gate import CommandGate
from bridge.messages import Message
from offline_sim.match.live import Match
from offline_sim.match.state import AWAY, HOME, REMOVED
from offline_sim.streaming.network import LossyChannel, Network
from offline_sim.streaming.transports import Transport
from strategy.kick_variants import KickCommand
from strategy.situation import Situation

FAR_M = 0.5  # This far out of possession, the answer is a hold for some time to come,
FAR_STEPS = 4  # so input goes only on one step in these.
PREVIEW_CLEARANCE_M = 0.2  # From the stance's circle around the ball.

# Called with each message that reaches the controller, the match's time, and the decisions.
DeliveryCallback = Callable[[Message, float, list[Message]], object]


class StreamedTeam:
    follows_preview = True

    def __init__(
        self,
        match: Match,
        transport: Transport,
        network: Network,
        seed: int,
        on_delivery: DeliveryCallback | None = None,
    ) -> None:
        self.match, self.transport, self.on_delivery = match, transport, on_delivery
        rng = random.Random(seed)
        self.uplink, self.downlink = LossyChannel(network, rng), LossyChannel(network, rng)
        self.gate = CommandGate()
        self.gate.handle_welcome({"boot": 0, "now": 0.0}, hello_time=0.0, now=0.0)
        self.striker: int | None = None
        self.situation: Situation | None = None  # What it last told the controller.
        self.command: Message | None = None  # What the striker is carrying out.
        self.swinging = False
        self.kicks = self.plans = self.decisions = self.next_input_step = 0
        match.enable_streaming(HOME)

    def exchange_messages(self) -> None:
        """Send one step's inputs, and execute the latest command."""
        now = self.match.seconds
        self._report_result(now)
        self._send_inputs(now)
        for message in self.uplink.receive(now):
            decisions = self.transport.deliver_message(message, now)
            if self.on_delivery:
                self.on_delivery(message, now, decisions)
            for decision in decisions:
                self.downlink.send(decision, now)
        arrived = self.downlink.receive(now)
        if arrived:
            self.decisions += len(arrived)
            self.gate.decision = arrived[-1]
            if result := self.gate.get_unacknowledged_result():
                self.uplink.send(result, now)
        if not self.swinging:
            self._execute_command(self.gate.get_command(now) if self.striker is not None else None)

    def _report_result(self, now: float) -> None:
        kicks, striker = int(self.match.state["teams"]["kicks"][HOME]), self.match.get_striker(HOME)
        if striker is not None and self.match.state["bodies"]["state"][striker] == REMOVED:
            striker = None
        swinging = self.match.is_kicking(HOME)
        if self.command and (striker != self.striker or (self.swinging and not swinging)):
            outcome = "kicked" if kicks > self.kicks else "failed" if self.swinging else "aborted"
            result = {"type": "result", "id": self.command["id"], "outcome": outcome}
            self.gate.record_result(result, now)
            self.uplink.send(result, now)
            self.command = None
        if striker != self.striker:
            self.next_input_step = 0
        self.kicks, self.striker, self.swinging = kicks, striker, swinging

    def _send_inputs(self, now: float) -> None:
        if self.striker is None or self.match.step < self.next_input_step:
            return
        self.situation = situation = self.match.get_situation(self.striker)
        distance = math.dist(situation.pose[:2], situation.ball)
        if distance > self.match.profile.team.possession_m + FAR_M:
            self.next_input_step = self.match.step + FAR_STEPS
        game_keys = {
            "score": self.match.goals,
            "opponent_set_play": bool(self.match.state["restart_team"] == AWAY),
            "may_touch": self.match.may_touch(self.striker),
        }
        for message in build_input_messages(situation, now, game_keys):
            self.uplink.send(message, now)

    def _execute_command(self, command: Message | None) -> None:
        if command is None and (preview := self._get_preview()):
            self._plan_kick(preview)
        elif command is None:
            self.match.clear_plan(HOME)
        else:
            self.plans += not self.command or command["id"] != self.command["id"]
            self._plan_kick(command)
        self.command = command

    def _plan_kick(self, decision: Message) -> None:
        self.match.set_plan(HOME, *(decision[key] for key in KickCommand._fields))

    def _get_preview(self) -> Message | None:
        """Return the kick to curve in for. Near the ball, the striker would swing on it."""
        if self.striker is None or not self.gate.decision or not self.follows_preview:
            return None
        if (preview := self.gate.decision.get("preview")) is None:
            return None
        state, stance = self.match.state, self.match.profile.kicks[preview["kick"]].stance_m
        distance = abs(state["bodies"]["position"][self.striker] - state["ball"])
        return preview if distance > math.hypot(*stance) + PREVIEW_CLEARANCE_M else None


def build_input_messages(situation: Situation, now: float, game_keys: Message) -> list[Message]:
    x, y, heading = situation.pose
    ball = (complex(*situation.ball) - complex(x, y)) * cmath.rect(1, -heading)
    return [
        {
            "type": "game",
            "playing": True,
            "may_score": situation.may_score,
            "set_play": situation.set_play,
            **game_keys,
        },
        {
            "type": "vision",
            "ball_age": 0.0,
            "ball_confidence": 1.0,
            "pose_confidence": 1.0,
            "ball": (ball.real, ball.imag),
        },
        {
            "type": "localization",
            "t": now,
            "pose": situation.pose,
            "ball": situation.ball,
            "ball_velocity": situation.ball_velocity,
            "teammates": situation.teammates,
            "opponents": situation.opponents,
        },
    ]
