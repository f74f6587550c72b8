"""The lab's one-robot game on a virtual NAO: one click, and it plays until the ball is out."""

import math
import os
import time
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from bridge.client import Client
from bridge.messages import Message
from robot.naoqi.settings import NaoqiSettings
from strategy.situation import Point
from tilekick.nao.controller import STATUS_PERIOD_S, start_naoqi_controller
from tilekick.nao.virtual_robot import TIMEOUT_S, Event, VirtualNao

# The actuator's pauses take real time, so the limit cannot be one of simulated seconds alone.
MAX_REAL_SECONDS = 900.0
INTERRUPTED = "interrupted"


@dataclass(frozen=True)
class GameSetup:
    policy: str | os.PathLike[str] = "naoqi"
    ball: Point = (0.0, 0.0)
    start: tuple[float, float, float] = NaoqiSettings().start  # x, y and degrees.
    speed: float = 1.0
    seed: int = 0
    log_directory: Path | None = None


@dataclass
class GameResult:
    """Times are monotonic. `events` has the virtual NAO's states as well."""

    speed: float
    started_at: float = math.inf
    ended_at: float = math.inf
    ending: str = INTERRUPTED
    memory_mb: float | None = None
    events: list[Event] = field(default_factory=list)

    @property
    def is_interrupted(self) -> bool:
        return self.ending == INTERRUPTED

    def convert_time(self, at: float) -> float:
        """Return the robot's seconds since the click."""
        return max(at - self.started_at, 0.0) * self.speed

    def get_events(self, name: str) -> list[Event]:
        return [event for event in self.events if event["event"] == name]

    def build_summary(self) -> dict[str, Any]:
        goals, own_goals = [[0, 0], *(event["goals"] for event in self.get_events("goal"))][-1]
        return {
            "ending": self.ending,
            "goals": goals,
            "own_goals": own_goals,
            "kicks": len(self.get_events("touch")),
            "moves": sum(event["name"] == "moveTo" for event in self.get_events("motion")),
            "falls": len(self.get_events("fall")),
            "seconds": round(self.convert_time(self.ended_at), 1),
            "violations": [f"{e['name']}: {e['rule']}" for e in self.get_events("violation")],
            "memory_mb": self.memory_mb,
        }


def play_lab_game(
    setup: GameSetup, on_event: Callable[[GameResult, Event], None] = lambda *_: None
) -> GameResult:
    """`on_event` gets the virtual NAO's events, and a "decision" event for each plan and hold."""
    result = GameResult(setup.speed)

    def handle_event(event: Event) -> None:
        if result.started_at <= event["at"] <= result.ended_at:
            result.events.append(event)
            on_event(result, event)

    flags = [f"--policy={setup.policy}", "--red-ball", "--start", *(f"{v:f}" for v in setup.start)]
    flags += [f"--log={setup.log_directory}"] if setup.log_directory else []
    with (
        VirtualNao(setup.policy, speed=setup.speed, seed=setup.seed, on_event=handle_event) as nao,
        start_naoqi_controller(nao, *flags) as controller,
        Client(controller.endpoint, "monitor") as monitor,
        Client(controller.endpoint) as client,
    ):
        set_start_positions(nao, setup)
        monitor.wait(TIMEOUT_S)
        result.started_at = time.monotonic()
        try:
            nao.click()
            last_key, ending = None, None
            while not ending:
                nao.check_running()
                time.sleep(2 * STATUS_PERIOD_S)
                while message := monitor.receive():
                    key = message.get("id"), message.get("reason")
                    if message["type"] == "decision" and key != last_key:
                        last_key = key
                        handle_event({"event": "decision", "at": time.monotonic(), **message})
                status = client.status(TIMEOUT_S)
                result.memory_mb = status["memory_mb"]
                ending = find_ending(nao, status, result.started_at)
            result.ending = ending
        except KeyboardInterrupt:
            pass
        result.ended_at = time.monotonic()
    return result


def set_start_positions(nao: VirtualNao, setup: GameSetup) -> None:
    x, y, heading_deg = setup.start
    nao.run_action("set_positions", pose=(x, y, math.radians(heading_deg)), ball=setup.ball)


def find_ending(nao: VirtualNao, status: Message, started_at: float) -> str | None:
    if nao.state["rolling"]:
        return None
    if goals := nao.get_events("goal"):
        return "goal" if goals[0]["goals"][0] else "own goal"
    if nao.get_events("out"):
        return "ball out"
    # Until the click has taken effect, the robot is halted because it is not on its mark.
    has_started = status["state"] not in ("not_playing", "stale") or nao.get_events("motion")
    if has_started and status["detail"]["halted"]:
        return f"halted: {status['detail']['halted']}"
    return "timeout" if time.monotonic() > started_at + MAX_REAL_SECONDS else None
