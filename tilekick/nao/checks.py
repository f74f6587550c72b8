"""The first-day checks of a robot, from harmless to bold. `check-nao` and `pytest --nao` run them.

A check raises UserError if it fails, and CheckSkippedError if it does not apply to this robot.
"""

import math
from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

from bridge.client import Client
from robot.naoqi.safety import MIN_BATTERY_PERCENT
from strategy.support.errors import UserError
from tilekick.nao.check_session import REQUEST_TIMEOUT_S, CheckSession, CheckSkippedError

# Resident memory counts library pages, whose number varies by over 10 MB with the page cache.
MAX_MEMORY_MB = 100
MAX_STILL_TRAVEL_M = 0.01
MIN_STEP_TRAVEL_M = 0.02
BEHIND_BALL = {"pose": (-0.45, 0.0, 0.0), "ball": (0.0, 0.0)}
BALANCE_ADVICE = (
    "Check that the floor is level and firm, and that no joint is loose. If the robot tipped, "
    "leave {} out of your profile, or give it keyframes that work on this robot."
)
STOP_ADVICE = "Press the chest button, run `tilekick rest`, and do not let this robot play."


class Check(NamedTuple):
    name: str
    run: Callable[[CheckSession], None]
    advice: str  # What to do if it fails.
    motion: str | None = None  # What the robot is about to do, if the check moves it.


def compute_travel(before: dict[str, Any], after: dict[str, Any]) -> float:
    return math.dist(before["odometry"][:2], after["odometry"][:2])


def check_connection(session: CheckSession) -> None:
    session.connect()
    session.facts |= session.installation | {"policy": session.request_status()["policy"]}


def check_naoqi(session: CheckSession) -> None:
    probe = session.probe_naoqi()
    session.facts |= {"NAOqi": probe["version"], **probe.get("versions", {})}
    session.calls += probe.get("calls", [])


def check_health(session: CheckSession) -> None:
    probe = session.probe_naoqi()
    session.facts |= {"battery": f"{probe['battery']} %", "posture": probe["posture"]}
    session.facts |= {"motors": "on" if probe["awake"] else "off", "Life": probe.get("life")}
    if probe["hot"]:
        raise UserError(f"joints are hot ({', '.join(probe['hot'])})")
    if probe["battery"] < MIN_BATTERY_PERCENT:
        raise UserError(f"the battery is at {probe['battery']} %, under {MIN_BATTERY_PERCENT} %")


def check_decisions(session: CheckSession) -> None:
    """The times are reported and not judged, because the robot may be busy."""
    with Client(session.target.endpoint) as client:
        alone: dict[str, Any] = BEHIND_BALL | {"teammates": [], "opponents": []}
        decision = client.decide(alone, REQUEST_TIMEOUT_S)
    if decision["action"] != "kick":
        raise UserError(f"alone behind the ball, the controller holds with {decision['reason']}")
    times = session.target.run_module("robot.naoqi.stopwatch", [session.target.policy_path])
    memory_mb = session.request_status()["memory_mb"]
    session.facts |= {
        "a decision": "median {median:.3f} ms, 99th percentile {p99:.3f} ms".format(**times),
        "the controller's resident memory": f"{memory_mb} MB",
    }
    if (memory_mb or 0) > MAX_MEMORY_MB:
        raise UserError(f"the controller uses {memory_mb} MB, over {MAX_MEMORY_MB} MB")


def check_stillness(session: CheckSession) -> None:
    """With a ball before it and no order to play, the robot must not move."""
    before = session.probe_naoqi()
    with session.open_feed() as feed:
        feed.get_situation = lambda: BEHIND_BALL
        require_stillness(session, before)


def require_stillness(session: CheckSession, before: dict[str, Any]) -> None:
    session.wait_for_sensor_readings()
    after = session.probe_naoqi()
    travel_m = compute_travel(before, after)
    if after["walking"] or travel_m > MAX_STILL_TRAVEL_M:
        raise UserError(f"the robot moved {100 * travel_m:.0f} cm without a command")
    if after["awake"] and not before["awake"]:
        raise UserError("the motors were switched on without a command")


def check_standing(session: CheckSession) -> None:
    session.request_motion("stand")


def check_step(session: CheckSession) -> None:
    travel_m = session.request_motion("step")["travel_m"]
    session.facts["travel by odometry"] = f"{100 * travel_m:.1f} cm"
    if travel_m < MIN_STEP_TRAVEL_M:
        raise UserError(f"NAOqi reported success, but the robot moved {100 * travel_m:.1f} cm")


def check_weight_shift(session: CheckSession) -> None:
    session.request_motion("shift")


def check_kick(motion: str, session: CheckSession) -> None:
    session.request_motion("kick", motion=motion)


def check_walk_stops(is_hold: bool, session: CheckSession) -> None:
    """The situation never changes, so the robot walks until a hold or silence stops it."""
    with session.open_feed(needs_actuator=True) as feed:
        start = session.probe_naoqi()
        feed.get_situation, feed.playing = lambda: BEHIND_BALL, True
        session.wait_in_play(
            lambda: compute_travel(start, session.probe_naoqi()) > MIN_STEP_TRAVEL_M, "walk"
        )
        if is_hold:
            feed.playing = False
        else:
            feed.get_situation = lambda: None
        expected = "not_playing" if is_hold else "stale"
        session.wait_until(lambda: feed.state == expected, f"hold with {expected}")
        session.wait_until(lambda: not session.probe_naoqi()["walking"], "stop walking")
        require_stillness(session, session.probe_naoqi())


def check_policy_kicks(session: CheckSession) -> None:
    """There is no ball: the feed says that the robot is on each kick's stance."""
    with session.open_feed(needs_actuator=True) as feed:
        with Client(session.target.endpoint, "monitor") as client:
            names = client.wait(REQUEST_TIMEOUT_S)["kicks"]
        for index, name in enumerate(names):
            kick_count = session.request_status()["detail"]["kicks"]
            ball = (0.0, 0.3 * (index % 2))  # A ball that never moves would halt the robot.

            def get_situation(ball: tuple[float, float] = ball) -> dict[str, Any]:
                return {"pose": feed.stance_pose or (-0.3, ball[1], 0.0), "ball": ball}

            def has_kicked(kick_count: int = kick_count) -> bool:
                return bool(session.request_status()["detail"]["kicks"] > kick_count)

            feed.kicks, feed.stance_pose, feed.get_situation = [name], None, get_situation
            feed.playing = True
            session.wait_in_play(has_kicked, f"make the kick {name}")
            feed.playing = False
            session.wait_until(lambda: feed.state == "not_playing", "hold with not_playing")
        session.wait_for_sensor_readings()
        session.facts["kicks"] = ", ".join(names)
        if (posture := session.probe_naoqi()["posture"]) not in ("Standing", "Crouching"):
            raise UserError(f"after its kicks the robot's posture is {posture}")


def check_rest(session: CheckSession) -> None:
    session.close_motion_server()
    if "versions" not in session.probe_naoqi():
        raise CheckSkippedError("the robot's release is older than this check; deploy again")
    if error := session.target.run_module("robot.naoqi.rest", session.target.naoqi_arguments)[
        "error"
    ]:
        raise UserError(error)


CHECKS = (
    Check("connect", check_connection, "Run `tilekick doctor`, which names the cause."),
    Check(
        "naoqi",
        check_naoqi,
        "Restart NAOqi with `nao restart` on the robot. It must be version 2.8, and in its stock "
        "mode: remove ~/robocup.conf if it exists.",
    ),
    Check("health", check_health, "Rest and charge the robot, and let its joints cool."),
    Check("decide", check_decisions, "Deploy again, and read `tilekick logs`."),
    Check("stay_still", check_stillness, "Stop other programs that use ALMotion, and try again."),
    Check(
        "stand",
        check_standing,
        "Put the robot on its feet on the floor, and do not touch its chest button.",
        "switch Autonomous Life off and stand up",
    ),
    Check(
        "step",
        check_step,
        "Clear a metre all round it. If it swayed or fell, lower `step_frequency` and "
        "`forward_step_m` in the profile's [gait].",
        "walk 10 cm ahead",
    ),
    Check(
        "shift_weight",
        check_weight_shift,
        BALANCE_ADVICE.format("every kick but `dribble`"),
        "shift its weight onto the left foot and back",
    ),
    Check(
        "slow_kick",
        partial(check_kick, "sample"),
        BALANCE_ADVICE.format("every kick but `dribble`"),
        "swing the right foot at the speed of Aldebaran's sample",
    ),
    Check(
        "soft_kick",
        partial(check_kick, "forward_soft"),
        BALANCE_ADVICE.format("`forward_soft` and `forward_strong`"),
        "make the soft kick",
    ),
    Check(
        "strong_kick",
        partial(check_kick, "forward_strong"),
        BALANCE_ADVICE.format("`forward_strong`"),
        "make the strong kick",
    ),
    Check(
        "stop_on_hold",
        partial(check_walk_stops, True),
        STOP_ADVICE,
        "walk under the controller until it holds",
    ),
    Check(
        "stop_on_silence",
        partial(check_walk_stops, False),
        STOP_ADVICE,
        "walk under the controller until Localization falls silent",
    ),
    Check(
        "policy_kicks",
        check_policy_kicks,
        BALANCE_ADVICE.format("that kick"),
        "make each kick of the deployed policy",
    ),
    Check(
        "rest",
        check_rest,
        "Hold the robot, and press its chest button for five seconds to switch it off.",
        "crouch and switch its motors off",
    ),
)
