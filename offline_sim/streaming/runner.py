"""Plays a match in which the home team's kicks come from a controller."""

import os
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from bridge.client import Client
from bridge.log.writer import FLUSH_INTERVAL_S, create_log_directory
from offline_sim.agents.loading import Strategy, get_builtin_profile, load_agent
from offline_sim.agents.sessions import Agent, open_agent
from offline_sim.match.live import Match
from offline_sim.match.state import AWAY
from offline_sim.streaming.controller_process import start_controller_process
from offline_sim.streaming.network import Network
from offline_sim.streaming.team import DeliveryCallback, StreamedTeam
from offline_sim.streaming.transports import Transport, ZmqTransport
from strategy.policy_io import load_policy
from strategy.support.errors import UserError

Watcher = Callable[[Match, StreamedTeam], object]
PERFECT_NETWORK = Network()


class Summary(NamedTuple):
    policy: str  # Its identity, as the controller gave it.
    goals_for: int
    goals_against: int
    seconds: float  # Of the match.
    wall_seconds: float
    decisions: int
    plans: int
    kicks: int
    messages: int
    dropped: int
    round_trip_ms: float | None  # The median, from `localization` to a kick's decision.
    log_error: str | None = None  # Why the controller's log lost records, if it did.
    shoot_out: tuple[int, int] | None = None  # Its goals, ours first, if one settled a draw.


def play_streamed(
    match: Match,
    transport: Transport,
    opponent: Agent,
    network: Network = PERFECT_NETWORK,
    seed: int = 0,
    watch: Watcher | None = None,
    on_delivery: DeliveryCallback | None = None,
) -> StreamedTeam:
    """Play the match out. `watch` is called at every step, once the home team has acted."""
    team = StreamedTeam(match, transport, network, seed, on_delivery)
    with open_agent(opponent, match.profile) as away:
        while not match.over:
            team.exchange_messages()
            if watch:
                watch(match, team)
            next_step = match.step + 1
            while match.advance(next_step) is not None:
                away.plan_kick(match, AWAY)
    return team


def play_over_bridge(
    policy: str | os.PathLike[str] | None = None,
    *,
    connect: str | None = None,
    against: Strategy = "objective",
    seconds: float | None = None,
    seed: int = 0,
    network: Network = PERFECT_NETWORK,
    log: str | os.PathLike[str] | None = None,
    watch: Watcher | None = None,
    on_delivery: DeliveryCallback | None = None,
) -> Summary:
    """Play one match over ZeroMQ, with the controller at `connect`, or else with a new one.

    The match is played in the policy's profile, or in the built-in one that the controller names.
    """
    profile = load_policy(policy or "spl").profile if policy or not connect else None
    with open_controller(connect, policy or "spl", log) as endpoint:
        with Client(endpoint) as status_client:
            status = status_client.status(10)
        if status["moves_robot"]:
            raise UserError(
                "that controller moves a robot, which must not act on a simulated match"
            )
        if status["actuation"] and status["state"] != "stale":
            raise UserError("that controller is in use: it has Localization and Actuation peers")
        name = status["profile"]
        error_message = f"the controller's profile is {name:.40}; give its policy with --policy"
        profile = profile or get_builtin_profile(name, error_message)
        if seconds is not None:
            profile = replace(profile, rules=replace(profile.rules, match_seconds=seconds))
        opponent, match = load_agent(against, profile, is_away=True), Match(profile, seed)
        with Client(endpoint, "actuation", simulated=True) as client:
            if missing := set(client.wait()["kicks"]) - set(profile.kicks):
                raise UserError(f"the profile {profile.name} has no kick {min(missing)}")
            transport, started = ZmqTransport(client), time.perf_counter()
            try:
                team = play_streamed(match, transport, opponent, network, seed, watch, on_delivery)
            finally:
                client.send("game", playing=False)
            wall_seconds = time.perf_counter() - started
            if status["log"] != "off":
                time.sleep(2 * FLUSH_INTERVAL_S)  # For the last records to reach the disk.
            log_error = client.status(10).get("log_error")
    times = sorted(transport.round_trips)
    return Summary(
        status["policy"],
        *match.goals,
        seconds=round(match.seconds, 1),
        wall_seconds=round(wall_seconds, 2),
        decisions=team.decisions,
        plans=team.plans,
        kicks=team.kicks,
        messages=team.uplink.sent + team.downlink.sent,
        dropped=team.uplink.dropped + team.downlink.dropped,
        round_trip_ms=round(1000 * times[len(times) // 2], 3) if times else None,
        log_error=log_error,
        shoot_out=match.shoot_out.goals if match.shoot_out else None,
    )


def format_summary(summary: Summary, against: str) -> str:
    lines = [
        f"{summary.policy} {summary.goals_for} : {summary.goals_against} {against}",
        f"{summary.seconds:g} s of play took {summary.wall_seconds:.1f} s: {summary.decisions:,} "
        f"decisions came over the bridge, for {summary.plans:,} plans and {summary.kicks:,} kicks.",
    ]
    if summary.shoot_out:
        lines.insert(1, "The shoot-out ended {} : {}.".format(*summary.shoot_out))
    if summary.round_trip_ms is not None:
        lines.append(
            f"The median kick decision took {summary.round_trip_ms:.2f} ms, there and back."
        )
    if summary.dropped:
        lines.append(f"{summary.dropped:,} of {summary.messages:,} messages were dropped.")
    return "\n".join(lines)


@contextmanager
def open_controller(
    endpoint: str | None, policy: str | os.PathLike[str], log: str | os.PathLike[str] | None
) -> Iterator[str]:
    if endpoint is not None:
        yield endpoint
        return
    if log:
        create_log_directory(Path(log))  # For a one-line error, which the controller cannot raise.
    flags = [f"--policy={os.fspath(policy)}", *([f"--log={os.fspath(log)}"] if log else [])]
    with start_controller_process(*flags) as controller:
        yield controller.endpoint
