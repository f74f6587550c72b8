"""What rcssserver does with the client's commands: in the stored recordings, and in live ones."""

import cmath
import math
import re
import shutil
import subprocess
import sys
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pytest

from offline_sim.papers.haql.rcssserver import protocol, skills
from offline_sim.papers.haql.roles import ATTACKER, GOAL, IN_PROGRESS, KEEPER, STOPPED
from tests.offline_sim.papers.rcssserver import record
from tests.offline_sim.papers.rcssserver.replay_server import load_recording

LOOPBACK_ONLY = (
    "unshare", "--map-root-user", "--net", "sh", "-c", 'ip link set lo up && exec "$@"', "sh",
)  # fmt: skip
LIVE_CYCLE_COUNT = 1500


class Cycle(NamedTuple):
    state: np.ndarray
    messages: list[bytes]
    statuses: set[int]
    sent: dict[str, list[str]]


def parse_cycle(step):
    *messages, state = (datagram.encode() for datagram in step["received"]["trainer"])
    statuses = set(map(protocol.parse_attack_status, messages)) - {IN_PROGRESS}
    return Cycle(np.array(protocol.parse_see_global(state)), messages, statuses, step["sent"])


def record_live(directory):
    if not (server := shutil.which("rcssserver")):
        pytest.skip("no rcssserver on PATH; docs/papers.md says where to get one")
    if not shutil.which("unshare") or subprocess.run([*LOOPBACK_ONLY, "true"]).returncode:
        pytest.skip("rcssserver listens on every interface, and `unshare --net` with `ip` failed")
    command = [sys.executable, "-m", record.__name__, server, directory, str(LIVE_CYCLE_COUNT)]
    subprocess.run([*LOOPBACK_ONLY, *command], check=True, cwd=Path(__file__).parents[4])
    return [load_recording(name, directory) for name in record.ROLE_NAMES]


@pytest.fixture(scope="module", params=["stored", pytest.param("live", marks=pytest.mark.system)])
def episodes(request, tmp_path_factory):
    if request.param == "live":
        recordings = record_live(tmp_path_factory.mktemp("recordings"))
    else:
        recordings = map(load_recording, record.ROLE_NAMES)
    return [list(map(parse_cycle, steps[1:])) for steps in recordings]


def find_transitions(episodes, socket_name, prefix):
    """Return each cycle in which a command starts with `prefix`, with the following cycle."""
    transitions = [
        (before, after)
        for cycles in episodes
        for before, after in pairwise(cycles)
        if before.sent[socket_name][0].startswith(prefix)
    ]
    assert len(transitions) >= 5
    return transitions


def test_synchronous_mode_server_advances_one_cycle_per_step(episodes):
    for cycles in episodes:
        assert [cycle.state[0] for cycle in cycles] == list(range(len(cycles)))


def test_skills_constants_equal_server_parameters(episodes):
    (message,) = (m for m in episodes[0][0].messages if m.startswith(b"(server_param"))
    parameters = dict(re.findall(r"\((\w+) ([^()]+)\)", message.decode()))
    constants = {
        name: value for name in parameters if (value := getattr(skills, name.upper(), None))
    } | {"maxpower": skills.MAX_POWER}
    assert len(constants) == 13
    assert constants == {name: float(parameters[name]) for name in constants}


def test_attack_status_goal_exactly_when_ball_is_in_goal(episodes):
    cycles = [cycle for cycles in episodes for cycle in cycles]
    assert sum(GOAL in cycle.statuses for cycle in cycles) >= 3
    for cycle in cycles:
        ball = skills.get_ball(cycle.state).position
        if GOAL in cycle.statuses:
            assert ball.real > skills.PITCH.half_length
            assert abs(ball.imag) < skills.GOAL_WIDTH / 2 + 1
        elif ball.real > skills.PITCH.half_length + skills.BALL_SIZE:
            assert cycle.statuses == {STOPPED}


def test_restart_commands_position_ball_and_players_at_rest(episodes):
    for before, after in find_transitions(episodes, "trainer", "(change_mode"):
        moves = [re.search(r"\) (\S+) ([^ )]+)", text) for text in before.sent["trainer"][2:5]]
        ball, players = skills.get_ball(after.state), (ATTACKER, KEEPER)
        bodies = [ball, *(skills.get_player(after.state, player) for player in players)]
        expected = [complex(float(move[1]), float(move[2])) for move in moves]
        assert [body.position for body in bodies] == pytest.approx(expected, abs=0.01)
        assert ball.velocity == 0
        assert not after.statuses
        for body in bodies[1:]:
            angle = skills.get_relative_angle(body, ball.position - body.position)
            assert abs(math.degrees(angle)) < 1


def test_catch_command_in_range_stops_attack(episodes):
    for _, after in find_transitions(episodes, "keeper", "(catch"):
        assert after.statuses == {STOPPED}
        assert any(b"goalie_catch_ball_r" in message for message in after.messages)


def test_kick_command_shot_heads_for_corner_of_goal(episodes):
    errors = []
    for before, after in find_transitions(episodes, "attacker", "(kick 100"):
        start = skills.get_ball(before.state).position
        velocity = skills.get_ball(after.state).velocity
        corners = (skills.GOAL_CENTER + sign * skills.SHOT_Y * 1j for sign in (1, -1))
        errors.append(min(abs(cmath.phase(velocity / (corner - start))) for corner in corners))
    assert math.degrees(np.median(errors)) < 3  # The server adds noise to each kick.


def test_dash_command_full_power_reaches_run_speed(episodes):
    distances = [
        abs(np.subtract(*(skills.get_player(c.state, ATTACKER).position for c in transition)))
        for transition in find_transitions(episodes, "attacker", "(dash 100")
    ]
    assert np.median(distances) == pytest.approx(skills.RUN_SPEED, rel=0.1)
