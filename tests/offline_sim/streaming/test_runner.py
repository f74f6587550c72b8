import dataclasses
import json
import random
from collections import Counter
from contextlib import ExitStack

import pytest

from bridge.client import Client
from offline_sim.agents.loading import load_agent
from offline_sim.match.live import Match
from offline_sim.streaming.controller_process import start_controller_process
from offline_sim.streaming.network import LossyChannel, Network
from offline_sim.streaming.runner import play_over_bridge, play_streamed
from offline_sim.streaming.transports import InProcessTransport
from strategy.policy import Policy
from strategy.policy_io import compute_policy_id, save_policy
from strategy.support.errors import UserError
from tests.bridge.recording import read_records
from tests.bridge.support import load_spl_policy
from tilekick.cli import main

pytestmark = pytest.mark.slow


def play_in_process(network, seed=0, watch=None):
    profile = load_spl_policy().profile
    match, opponent = Match(profile, seed), load_agent("random", profile)
    return play_streamed(
        match, InProcessTransport(load_spl_policy()), opponent, network, seed, watch
    )


def test_lossy_channel_delays_and_drops():
    channel = LossyChannel(Network(delay=0.1, drop=0.1), random.Random(1))
    for number in range(1000):
        channel.send(number, now=0.2)
    assert channel.receive(0.2) == []
    assert len(channel.receive(0.3)) == 1000 - channel.dropped == pytest.approx(900, abs=30)


def test_streamed_play_on_a_poor_network_wins_and_kicks_once_per_id():
    swings, goals = Counter(), []

    def record_swing(match, team):
        if team.swinging:
            swings[team.command["id"], int(match.state["bodies"]["busy_until"][team.striker])] += 1

    for seed in range(2):
        swings.clear()
        team = play_in_process(Network(0.1, 0.1), seed, record_swing)
        assert len({id for id, _ in swings}) == len(swings) >= team.kicks > 20
        goals.append(team.match.goals)
    ours, theirs = map(sum, zip(*goals, strict=True))
    assert ours > theirs


@pytest.mark.parametrize("network", [Network(drop=1), Network(delay=0.6)])
def test_streamed_play_without_fresh_decisions_never_kicks(network):
    assert play_in_process(network).kicks == 0


def test_play_log_replays(tmp_path, capsys):
    assert main(["play", "--seconds=120", "--delay=0.1", "--json", f"--log={tmp_path}"]) == 0
    summary = json.loads(capsys.readouterr().out)
    inputs = [record.message for record in read_records(tmp_path)]
    assert (summary["policy"], summary["seconds"]) == (compute_policy_id(load_spl_policy()), 120)
    assert {"localization", "vision", "game", "result"} <= {item["type"] for item in inputs}
    kicked = {item["id"] for item in inputs if item.get("outcome") == "kicked"}
    assert 0 < len(kicked) <= summary["kicks"] <= len(kicked) + 1  # The last may be under way.
    assert main(["replay", str(tmp_path)]) == 0


def test_play_running_controller_with_unknown_profile_needs_the_policy(tmp_path):
    profile = dataclasses.replace(load_spl_policy().profile, name="ours")
    policy, path = (
        Policy(
            dataclasses.replace(load_spl_policy().config, profile=profile),
            load_spl_policy().weights,
        ),
        tmp_path / "p",
    )
    save_policy(policy, path)
    with start_controller_process("--policy", path) as controller:
        with pytest.raises(UserError, match="give its policy with --policy"):
            play_over_bridge(connect=controller.endpoint)
        summary = play_over_bridge(path, connect=controller.endpoint, seconds=60, against="random")
    assert summary.policy == compute_policy_id(policy)
    assert summary.kicks > 0


def test_play_real_actuation_joining_ends_the_match(tmp_path):
    with start_controller_process("--log", tmp_path) as controller, ExitStack() as stack:
        joined = []

        def join_mid_plan(match, team):
            if team.command and not joined:
                joined.append(stack.enter_context(Client(controller.endpoint, "actuation")))
                joined[0].wait()

        with pytest.raises(UserError, match="real Actuation peer is connected"):
            play_over_bridge(connect=controller.endpoint, watch=join_mid_plan)
        received = list(iter(lambda: joined[0].receive(0.3), None))
        assert "kick" not in [message.get("action") for message in received]
    assert main(["replay", str(tmp_path)]) == 0
