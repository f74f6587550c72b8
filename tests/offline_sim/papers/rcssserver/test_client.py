"""The client, the server's process and the command, against a mock that replays recordings."""

import csv
import os
import subprocess
import sys
from pathlib import Path

import pytest

from offline_sim.papers.haql.rcssserver import client, episodes, protocol
from offline_sim.papers.haql.rcssserver.process import ServerError, start_server
from offline_sim.papers.haql.roles import GOAL, IN_PROGRESS, STOPPED
from tests.offline_sim.papers.rcssserver import record
from tests.offline_sim.papers.rcssserver.replay_server import (
    FAILING_CYCLE,
    load_recording,
    read_pids,
    write_executable,
)
from tests.support.cli import invoke_cli, run_cli, run_cli_expecting_error
from tests.support.waiting import wait_until

STEPS = load_recording("keeper")


def count_goal_calls(steps):
    return sum("goal_l_" in text for step in steps for text in step["received"]["trainer"])


def is_running(pid):
    state = subprocess.run(["ps", "-o", "stat=", "-p", str(pid)], capture_output=True).stdout
    return state.strip()[:1] not in (b"", b"Z")


def receive_cycles(executable, count, on_cycle=lambda index: None):
    with start_server(executable) as server, client.connect_client(server) as connected:
        for index in range(count):
            on_cycle(index)
            connected.receive_cycle()
            connected.send_commands((protocol.DONE, protocol.DONE))


@pytest.mark.slow
@pytest.mark.parametrize("role_name", record.ROLE_NAMES)
def test_controller_recorded_states_sends_recorded_commands(role_name, tmp_path):
    expected = load_recording(role_name)
    steps, (goals, q_table) = record.record_episode(write_executable(tmp_path, expected), role_name)
    assert steps == expected
    assert goals == count_goal_calls(expected)
    assert q_table.max() > 0  # Ball actions are rewarded.
    assert q_table.min() < 0  # So are the opponent's, negatively.


@pytest.mark.parametrize(
    ("message", "expected"),
    [
        (b"(hear referee 33 goal_l_12)\0", GOAL),
        (b"(hear 33 referee goal_l_1)\0", GOAL),
        (b"(hear referee 33 goal_r_1)\0", STOPPED),
        (b"(hear referee 33 goal_kick_l)\0", STOPPED),
        (b"(hear referee 33 drop_ball)\0", IN_PROGRESS),
        (b"(ok move)\0", IN_PROGRESS),
    ],
)
def test_parse_attack_status_referee_call_gives_status(message, expected):
    assert protocol.parse_attack_status(message) == expected


@pytest.mark.parametrize("message", ["(error illegal_mode)", "(see_global 3 ((b) 1 2 x 4))"])
def test_client_unexpected_message_raises_error_that_quotes_it(message, tmp_path):
    executable = write_executable(tmp_path, [STEPS[0], {"received": {"trainer": [message]}}])
    with pytest.raises(ServerError, match="unexpected message") as caught:
        receive_cycles(executable, 1)
    assert message in str(caught.value)


def test_client_after_stall_skips_to_latest_state_and_keeps_goal(tmp_path):
    goal_index = next(index for index, step in enumerate(STEPS) if count_goal_calls([step]))
    queued = STEPS[goal_index - 1 : goal_index + 2]
    datagrams = [text for step in queued for text in step["received"]["trainer"]]
    executable = write_executable(tmp_path, [STEPS[0], {"received": {"trainer": datagrams}}])
    with start_server(executable) as server, client.connect_client(server) as connected:
        # The mock logs a step after it has sent all of the step's datagrams.
        connected.send_commands((protocol.DONE, protocol.DONE))
        log = tmp_path / "sent"
        wait_until(lambda: log.exists() and log.read_text().count("\n") == 2)
        connected.previous_cycle_time -= 2 * client.STALL_THRESHOLD_S
        state, status = connected.receive_cycle()
    assert (state, status) == (protocol.parse_see_global(datagrams[-1].encode()), GOAL)


@pytest.mark.parametrize(
    ("failure", "expected"),
    [
        ("busy_port", r"cannot bind UDP port \d+: Address already in use"),
        ("crash", "killed by signal 9"),
    ],
)
def test_client_server_failure_names_cause_and_leaves_no_process(failure, expected, tmp_path):
    with pytest.raises(ServerError, match=expected):
        receive_cycles(write_executable(tmp_path, STEPS, failure=failure), 10)
    assert not any(map(is_running, read_pids(tmp_path)))


@pytest.mark.slow
def test_client_silent_server_times_out_and_leaves_no_process(tmp_path, monkeypatch):
    def shorten_timeout(index):
        if index == FAILING_CYCLE:
            monkeypatch.setattr(client, "RESPONSE_TIMEOUT_S", 0.4)

    with pytest.raises(ServerError, match=r"no response within 0\.4 s"):
        receive_cycles(write_executable(tmp_path, STEPS, failure="silence"), 10, shorten_timeout)
    assert not any(map(is_running, read_pids(tmp_path)))


@pytest.mark.slow
def test_start_server_parent_is_killed_server_exits(tmp_path):
    script = (
        "import sys\n"
        "from offline_sim.papers.haql.rcssserver.process import start_server\n"
        "with start_server(sys.argv[1]): input()"
    )
    with subprocess.Popen(
        [sys.executable, "-c", script, write_executable(tmp_path, STEPS)],
        stdin=subprocess.PIPE,
        cwd=Path(__file__).parents[4],
        env=os.environ | {"TMPDIR": str(tmp_path)},
    ) as parent:
        (pid,) = wait_until(lambda: (tmp_path / "pids").exists() and read_pids(tmp_path))
        assert is_running(pid)
        parent.kill()
    wait_until(lambda: not is_running(pid), "the server's exit")


@pytest.mark.slow
def test_reproduce_unusable_server_fails_in_one_line_without_output(tmp_path):
    old_server = write_executable(tmp_path, STEPS, version="18.1.3")
    for path, expected in [
        (tmp_path / "missing", "is not an executable file; build one from https://"),
        (tmp_path, "is not an executable file"),
        ("", "is not an executable file"),
        ("true", "printed no rcssserver version"),
        (old_server, "is version 18.1.3; version 19 is required"),
    ]:
        result = invoke_cli("reproduce", "haql", "--rcssserver", path, "--out", tmp_path / "out")
        (line,) = result.stderr.splitlines()
        assert result.exit_code == 1
        assert expected in line
    assert not (tmp_path / "out").exists()


@pytest.mark.parametrize(
    ("arguments", "expected"),
    [
        (("thesis", "--rcssserver", "rcssserver"), "is for haql"),
        (("haql", "--out-of-range", "waits"), "needs --rcssserver"),
        (("haql", "--rcssserver", "x", "--scheduler", "tcp://127.0.0.1:1"), "on this machine"),
    ],
)
def test_reproduce_conflicting_server_options_fail(arguments, expected, tmp_path):
    assert expected in run_cli_expecting_error("reproduce", *arguments, "--out", tmp_path)


@pytest.mark.slow
def test_reproduce_after_server_crash_resumes_and_reports_both_environments(tmp_path, monkeypatch):
    episode_steps = record.CYCLE_COUNT // 10
    monkeypatch.setattr(episodes, "EPISODE_STEPS", episode_steps)
    executable = write_executable(tmp_path, STEPS, failure="crash", failing_start=4)
    out = tmp_path / "out"
    command = ("reproduce", "haql", "--quick", "--rcssserver", executable, "--cores", "1")
    error = run_cli_expecting_error(*command, "--out", out)
    assert "rcssserver was killed by signal 9; finished runs are kept" in error
    assert not any(map(is_running, read_pids(tmp_path)))

    (tmp_path / "pids").unlink()
    write_executable(tmp_path, STEPS)
    run_cli(*command, "--out", out)
    assert len(read_pids(tmp_path)) == 2 * 2 * 3 - 3  # Runs x players x methods, less the kept.
    assert not any(map(is_running, read_pids(tmp_path)))
    assert {path.name for path in out.iterdir()} == {
        "haql-rcssserver-quick.html",
        "haql-rcssserver-quick.csv",
    }
    with (out / "haql-rcssserver-quick.csv").open() as file:
        rows = [row for row in csv.DictReader(file) if row["environment"] == "rcssserver 19.0.0"]
    assert sum(int(row["goals"]) for row in rows) == 12 * count_goal_calls(STEPS)
    page = (out / "haql-rcssserver-quick.html").read_text()
    labels = ("in the paper", "that fetches, rcssserver 19.0.0", "that fetches, tilekick")
    positions = [page.partition("Beside the paper")[2].index(f"Keeper {each}") for each in labels]
    assert positions == sorted(positions)
    assert "full-state sensing" in page
    assert "the claim “Q-learning improves”" in page
