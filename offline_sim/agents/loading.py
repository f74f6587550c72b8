"""Loads what a user names as an agent: a baseline, a policy, a function or an endpoint."""

import math
import os
import re
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from functools import partial
from numbers import Real
from typing import Any, override

from bridge.validators import MAX_ANGLE
from offline_sim.agents.base import build_policy_agent, map_kick_indices
from offline_sim.agents.opponent_policy import OpponentPolicy
from offline_sim.agents.python_functions import import_function
from offline_sim.agents.registry import BASELINES, build_baseline_agent
from offline_sim.agents.sessions import Agent, AgentSession, MatchStatus, PythonAgent
from strategy.kick_variants import OTHER_FOOT, KickCommand, resolve_command
from strategy.policy import Policy
from strategy.policy_io import load_policy
from strategy.profile import Kick, Profile, get_bounds, get_opponent_profile
from strategy.profile_io import load_profile
from strategy.situation import Situation
from strategy.support.errors import UserError, format_suggestion
from strategy.support.files import list_builtin_names

type Strategy = str | os.PathLike[str] | Policy | OpponentPolicy | Callable[[dict[str, Any]], Any]

FUNCTION_NAME = re.compile(r"(\w[\w.-]*|.+\.py):[^\W\d][\w.]*")
HOST_AND_PORT = re.compile(r"[\w.-]+:\d+")
REPLY_TIMEOUT_S = 10
MAX_RANGE_M = 100  # A greater `range` is taken for another unit.
DECIDE_KEYS = ("pose", "ball", "teammates", "opponents", "ball_velocity", "may_score", "set_play")


def resolve_strategy(strategy: Strategy) -> Strategy:
    """Load the strategy if it names a policy; return any other kind unchanged."""
    if isinstance(strategy, OpponentPolicy):
        return strategy.name
    if not isinstance(strategy, str | os.PathLike) or strategy in BASELINES:
        return strategy
    name, policy_names = os.fspath(strategy), list_builtin_names(".policy")
    if name.endswith(".py"):
        raise UserError(f"name the function too, as in {name}:choose")
    if name in policy_names or os.path.isfile(name):
        return load_policy(strategy)
    if is_endpoint(name) or FUNCTION_NAME.fullmatch(name):
        return name
    if HOST_AND_PORT.fullmatch(name):
        raise UserError(f"{name} is no endpoint; did you mean tcp://{name}?")
    suggestion = format_suggestion(name, [*BASELINES, *policy_names])
    raise UserError(f"{name} is no opponent, policy or file; {suggestion}")


def is_endpoint(strategy: Strategy) -> bool:
    return isinstance(strategy, str) and "://" in strategy


def get_strategy_name(strategy: Strategy | Callable[..., object]) -> str:
    if isinstance(strategy, Policy):
        return strategy.profile.name
    if isinstance(strategy, OpponentPolicy):
        return strategy.name
    if isinstance(strategy, str | os.PathLike):
        return os.fspath(strategy)
    return getattr(strategy, "__name__", type(strategy).__name__)


def load_agent(strategy: Strategy, profile: Profile, *, is_away: bool = False) -> Agent:
    """A baseline is built for the simulated `profile`; a policy keeps predicting with its own.

    With `is_away`, the agent has the body of the profile's `[opponent]` table.
    """
    if is_away:
        profile = get_opponent_profile(profile)
    strategy = resolve_strategy(strategy)
    if isinstance(strategy, Policy):
        if strategy.config.features == "outcomes" and strategy.coder.fits_value_table:
            return build_policy_agent(strategy, profile)
        map_kick_indices(strategy.profile, profile)  # Raises if the profile lacks a kick.
        return PythonAgent(partial(open_policy, strategy, profile))
    if isinstance(strategy, str):
        if strategy in BASELINES:
            return build_baseline_agent(strategy, profile)
        if is_endpoint(strategy):
            return PythonAgent(partial(open_endpoint, strategy, profile))
    elif not callable(strategy):
        raise UserError(f"a strategy is a name, a path, a policy or a function: {strategy!r:.40}")
    return PythonAgent(partial(open_function, strategy, profile), is_stateful=True)


@dataclass
class MessageSession(AgentSession):
    """Sends the keys of `decide` to a function, and validates the `decision` that it returns."""

    decide: Callable[[dict[str, Any]], Any]
    profile: Profile
    name: str

    @override
    def choose_kick(
        self, situation: Situation, status: MatchStatus | None = None
    ) -> KickCommand | None:
        decision = self.decide(build_decide_message(situation, status))
        return parse_decision(decision, self.profile, self.name)


@contextmanager
def open_policy(policy: Policy, profile: Profile) -> Iterator[AgentSession]:
    def decide(message: dict[str, Any]) -> Any:
        return policy.decide(Situation(**{key: message[key] for key in DECIDE_KEYS}))

    yield MessageSession(decide, profile, "the policy")


@contextmanager
def open_function(function: Any, profile: Profile) -> Iterator[AgentSession]:
    decide = import_function(function) if isinstance(function, str) else function
    yield MessageSession(decide, profile, get_strategy_name(function))


@contextmanager
def open_endpoint(endpoint: str, profile: Profile) -> Iterator[AgentSession]:
    from bridge.client import Client

    def decide(message: dict[str, Any]) -> Any:
        try:
            return client.decide(message, REPLY_TIMEOUT_S)
        except UserError as error:
            raise UserError(f"{endpoint} refused a situation: {error}") from None

    with Client(endpoint) as client:
        yield MessageSession(decide, profile, endpoint)


def fetch_profile_name(endpoint: str) -> str | None:
    """Return the name of a controller's profile, or None for any other peer."""
    from bridge.client import Client

    with Client(endpoint) as client, suppress(UserError):
        probe = build_decide_message(Situation((-0.2, 0, 0), (0, 0)))
        # A team's own peer need answer nothing but `decide`, and so is asked nothing else.
        if {"stance", "intent", "value"} <= client.decide(probe, REPLY_TIMEOUT_S).keys():
            with suppress(TimeoutError):
                return client.status().get("profile")
    return None


def get_builtin_profile(name: str, error_message: str) -> Profile:
    """Return the profile that a controller names. A local file of that name may be another one."""
    if name not in list_builtin_names(".toml"):
        raise UserError(error_message)
    return load_profile(name)


def build_decide_message(situation: Situation, status: MatchStatus | None = None) -> dict[str, Any]:
    message = {key: getattr(situation, key) for key in DECIDE_KEYS}
    return message | status._asdict() if status else message


def parse_decision(decision: Any, profile: Profile, name: str) -> KickCommand | None:
    """Parse a hold, or a kick with its `heading` or `direction`, `range` and `foot`.

    Given both angles, a robot obeys the heading, and steers the ball only as far as the kick
    allows. A key that the kick cannot vary is ignored.
    """
    if hasattr(decision, "_asdict"):
        decision = decision._asdict()
    if decision is None or (isinstance(decision, Mapping) and decision.get("action") == "hold"):
        return None
    if not isinstance(decision, Mapping) or not isinstance(decision.get("kick"), str):
        raise UserError(f"{name} must answer with a kick and its direction, not {decision!r:.60}")
    kick_name = decision["kick"]
    if (kick := profile.kicks.get(kick_name)) is None:
        hint = format_suggestion(kick_name, profile.kicks)
        raise UserError(
            f"{name} chose {kick_name:.40}, which the profile {profile.name} lacks; {hint}"
        )
    range_m, foot = parse_range(decision, kick, name), parse_foot(decision, kick, name)
    if "heading" not in decision:
        return KickCommand(kick_name, parse_angle(decision.get("direction"), name), range_m, foot)
    heading = direction = parse_angle(decision["heading"], name)
    if is_adjustable(kick.direction_deg) and decision.get("direction") is not None:
        direction = parse_angle(decision["direction"], name)
    command = KickCommand(kick_name, direction, range_m, foot, heading)
    offset = math.radians(resolve_command(profile, command).direction_deg)
    return command._replace(direction=heading + offset)


def is_adjustable(value: float | tuple[float, float]) -> bool:
    low, high = get_bounds(value)
    return low < high


def parse_angle(angle: Any, name: str) -> float:
    if not isinstance(angle, Real) or not math.isfinite(angle):
        raise UserError(f"{name} must give a finite direction or heading, not {angle!r:.40}")
    if abs(float(angle)) > MAX_ANGLE:
        raise UserError(f"{name} must give its direction or heading in radians, not {angle:g}")
    return float(angle)


def parse_range(decision: Mapping[str, Any], kick: Kick, name: str) -> float | None:
    if not is_adjustable(kick.range_m) or (range_m := decision.get("range")) is None:
        return None
    if not isinstance(range_m, Real) or not 0 <= float(range_m) <= MAX_RANGE_M:
        raise UserError(
            f"{name} must give a range in metres, from 0 to {MAX_RANGE_M}, not {range_m!r:.40}"
        )
    return float(range_m)


def parse_foot(decision: Mapping[str, Any], kick: Kick, name: str) -> str | None:
    if not kick.mirror or (foot := decision.get("foot")) is None:
        return None
    if not isinstance(foot, str) or foot not in OTHER_FOOT:
        raise UserError(f"{name} must give left, right or None as the foot, not {foot!r:.40}")
    return foot
