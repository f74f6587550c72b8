import math
import select
import socket
from ctypes import sizeof

import pytest

from bridge.client import Client
from offline_sim.streaming.controller_process import start_controller_process
from robot.game_controller import GameControllerLink, encode_reply, parse_packet
from robot.settings import Settings
from strategy.support.errors import UserError
from tests.bridge.support import SCENARIO, TIMEOUT_S, ControllerHarness
from tests.robot.game_controller_packets import (
    CONTROL_DATA,
    FINISHED,
    INITIAL,
    PLAYER,
    READY,
    RETURN_DATA,
    SET,
    STANDBY,
    TEAM,
    build_packet,
)
from tests.support.waiting import wait_until

for_each_version = pytest.mark.parametrize("version", [18, 19, 20])


def parse_fields(version=18, **fields):
    return parse_packet(build_packet(version, **fields), TEAM, PLAYER)


def test_packet_structures_have_the_documented_sizes():
    assert [sizeof(item) for item in (*CONTROL_DATA.values(), RETURN_DATA)] == [118, 198, 158, 32]


@for_each_version
def test_parse_packet_other_states_are_not_playing(version):
    assert parse_fields(version).playing
    for state in (INITIAL, READY, SET, FINISHED):
        assert not parse_fields(version, state=state).playing
    assert not parse_fields(version, game_phase=3).playing
    if version == 18:
        assert not parse_fields(state=STANDBY).playing
    else:
        assert not parse_fields(version, stopped=1).playing


@for_each_version
@pytest.mark.parametrize("teams", [(TEAM, 12), (12, TEAM)])
def test_parse_packet_penalty_of_another_robot_is_ignored(version, teams):
    others = [(12, PLAYER), (TEAM, PLAYER - 1), (TEAM, PLAYER + 1)]
    assert not parse_fields(version, teams=teams, penalised=others).penalised
    assert parse_fields(version, teams=teams, penalised=[(TEAM, PLAYER)]).penalised
    assert parse_packet(build_packet(version, teams, [(TEAM, 20)]), TEAM, 20).penalised


@for_each_version
def test_parse_packet_set_play_numbers_follow_the_league(version):
    names = ["free_kick", "free_kick", "penalty", "kick_in", "goal_kick", "corner"]
    if version == 18:
        names = ["goal_kick", "free_kick", "corner", "kick_in", "penalty"]
    for number, name in enumerate(names, 1):
        assert parse_fields(version, set_play=number).restart == name
    assert parse_fields(version, set_play=len(names) + 1) is None
    assert parse_fields(version).restart is None
    assert parse_fields(version, state=SET).restart == "kick_off"
    assert parse_fields(version, game_phase=1).restart == "penalty"
    assert [parse_fields(version, kicking_team=team).ours for team in (TEAM, 12, 255)] == [1, 0, 0]


@for_each_version
def test_parse_packet_foreign_input_is_ignored(version):
    whole = build_packet(version)
    invalid = [whole[:-1], whole + b"\0", b"RGTr" + whole[4:], whole[:4] + b"\x0f" + whole[5:], b""]
    invalid += [build_packet(version, teams=(3, 4)), build_packet(version, state=9)]
    assert [parse_packet(item, TEAM, PLAYER) for item in invalid] == [None] * len(invalid)


def test_reply_before_localization_has_no_ball():
    reply = RETURN_DATA.from_buffer_copy(encode_reply(TEAM, PLAYER, True, None, math.inf))
    assert (reply.fallen, reply.ball_age) == (1, -1)


def open_udp_socket(address="127.0.0.1"):
    end = socket.socket(socket.AF_INET, socket.SOCK_DGRAM)
    end.bind((address, 0))
    end.settimeout(TIMEOUT_S)
    return end


def find_free_port():
    with open_udp_socket() as probe:
        return probe.getsockname()[1]


def receive_event(link, sender, now, **fields):
    sender.sendto(build_packet(**fields), link.socket.getsockname())
    assert select.select([link.socket], [], [], TIMEOUT_S)[0]
    return next(iter(link.receive_events(now)), None)


def open_link(**settings):
    address = {"game_controller_address": "127.0.0.1", "game_controller_port": find_free_port()}
    return GameControllerLink(Settings(team=TEAM, player=PLAYER, **address, **settings))


@pytest.mark.parametrize(
    "fields", [{"penalised": [(TEAM, PLAYER)]}, {"state": SET}, {"set_play": 4}]
)
def test_link_two_senders_hold_while_they_disagree(fields, caplog):
    link, harness = open_link(), ControllerHarness(playing=False)

    def get_state(sender, after=0.1, **fields):
        harness.now += after
        harness.router.handle_event(receive_event(link, sender, harness.now, **fields), harness.now)
        return harness.get_state()

    with open_udp_socket() as first, open_udp_socket() as second, link.socket:
        assert get_state(first) == get_state(first) == get_state(second) == "kick"
        assert get_state(second, **fields) == get_state(first) == "game_controller_conflict"
        ports = {first.getsockname()[1], second.getsockname()[1]}
        assert {sender["port"] for sender in link.describe_senders(harness.now)} == ports
        assert len(caplog.messages) == 1
        assert all(f"127.0.0.1:{port}" in caplog.text for port in ports)
        assert get_state(first, after=5.1) == "kick"


def test_link_pinned_source_ignores_but_names_the_other():
    with open_udp_socket() as first, open_udp_socket() as second:
        link = open_link(game_controller_source=f"127.0.0.1:{first.getsockname()[1]}")
        with link.socket:
            for _ in range(2):
                assert receive_event(link, second, 100, state=SET) is None
            assert receive_event(link, first, 100).playing
    states = {(sender["playing"], sender["ignored"]) for sender in link.describe_senders(100)}
    assert states == {(True, False), (False, True)}


def test_settings_game_controller_source_must_be_an_address():
    assert Settings(game_controller_source="10.0.255.1").game_controller_source == "10.0.255.1"
    with pytest.raises(UserError, match="game_controller_source must be an IPv4 address"):
        Settings(game_controller_source="10.0.0.300")


@pytest.mark.slow
def test_serve_game_controller_is_obeyed_and_answered(tmp_path):
    port, settings = find_free_port(), tmp_path / "settings.toml"
    with open_udp_socket() as game_controller:
        settings.write_text(
            f'game_controller_address = "127.0.0.1"\ngame_controller_port = {port}\n'
            f"game_controller_reply_port = {game_controller.getsockname()[1]}\n"
        )
        flags = ["--settings", settings, "--game-controller", "--team=7", "--player=2"]
        with (
            start_controller_process(*flags) as launched,
            Client(launched.endpoint, "monitor") as peer,
        ):

            def get_state(**fields):
                game_controller.sendto(build_packet(**fields), ("127.0.0.1", port))
                peer.send("localization", t=0, **{**SCENARIO, "pose": [1, 0.25, math.pi / 2]})
                return peer.status()["state"]

            wait_until(lambda: get_state(state=SET) == "not_playing")
            wait_until(lambda: get_state(version=19) == "kick")
            wait_until(lambda: get_state(version=20, penalised=[(TEAM, PLAYER)]) == "penalised")

            def receive_located_reply():
                get_state()
                if select.select([game_controller], [], [], 0)[0]:
                    reply = RETURN_DATA.from_buffer_copy(game_controller.recv(100))
                    return reply if reply.ball_age >= 0 else None

            reply = wait_until(receive_located_reply)
    assert (reply.header, reply.version, reply.team, reply.player) == (b"RGrt", 4, TEAM, PLAYER)
    assert [reply.fallen, *reply.pose, *reply.ball] == pytest.approx(
        [0, 1000, 250, math.pi / 2, 250, 0], abs=1e-3
    )
