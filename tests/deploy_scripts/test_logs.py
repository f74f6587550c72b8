import random
import signal
import threading

import pytest

from bridge.client import Client
from deploy_scripts.log_sync import compute_fingerprints, get_directory_name, store_chunks
from deploy_scripts.onboard import log_transfer, output
from deploy_scripts.remote import open_tunnel, run_module
from deploy_scripts.ssh.client import SshClient
from strategy.support.errors import UserError
from strategy.support.files import lock_output_path
from tests.deploy_scripts.testbed import SITUATION_AT_BALL
from tests.support.cli import run_cli_expecting_error
from tests.support.waiting import wait_until


def test_fetch_copies_each_byte_once_and_archives_replaced_logs(tmp_path, monkeypatch):
    remote, local, rng = tmp_path / "robot/1.tklog", tmp_path / "1.tklog", random.Random(6)
    remote.parent.mkdir()
    monkeypatch.setattr(log_transfer, "LOGS", remote.parent)
    monkeypatch.setattr(log_transfer, "CHUNK_BYTES", 100)

    def fetch_chunks(max_chunk_count=None):
        events = list(log_transfer.read_missing_chunks(compute_fingerprints(tmp_path)))
        return store_chunks(events[:max_chunk_count], tmp_path, print).byte_count

    expected = []
    for _ in range(3):  # A reflashed robot numbers its logs from 1 again.
        content, byte_count = b"", 0
        for _ in range(20):
            content += rng.randbytes(rng.randrange(20, 400))
            remote.write_bytes(content)
            byte_count += fetch_chunks(rng.randrange(4))
        assert byte_count + fetch_chunks() == len(content)
        expected.append(content)
    copies = [tmp_path / "earlier-1/1.tklog", tmp_path / "earlier-2/1.tklog", local]
    assert [path.read_bytes() for path in copies] == expected


def test_append_output_limits_file_count_and_keeps_newest_lines(tmp_path, monkeypatch):
    monkeypatch.setattr(output, "LOGS", tmp_path)
    monkeypatch.setattr(output, "MAX_FILE_BYTES", 200)
    for number in range(200):
        output.append_output(f"line {number}")
    files = sorted(tmp_path.iterdir())
    assert len(files) == output.MAX_FILE_COUNT
    assert files[-1].read_text().endswith("line 199\n")


@pytest.mark.parametrize(
    ("robot", "directory"),
    [("nao@10.0.0.5", "nao@10.0.0.5"), ("ssh://a:22", "ssh_a_22"), ("../up", "_._up")],
)
def test_get_directory_name_returns_one_portable_component(robot, directory):
    assert get_directory_name(robot) == directory


@pytest.mark.parametrize("names", [("nao1", "NAO1"), ("ssh://a:22", "ssh_a_22")])
def test_logs_for_robots_with_one_directory_fails_before_login(monkeypatch, names):
    monkeypatch.delattr("tilekick.commands.logs.run_on_robots")
    assert "would share the log directory" in run_cli_expecting_error("logs", *names)


def test_logs_reports_archived_and_skipped_files_and_refuses_a_concurrent_fetch(testbed, nao):
    nao.run_shell("cd .tilekick/logs; echo first > notes; echo x > 'a b.txt'; mkdir saved")
    summary = testbed.run_cli("logs", "nao1").stdout
    assert "NOT FETCHED: 'a b.txt'" in summary
    assert "NOT FETCHED: 'saved': Is a directory" in summary
    assert "older copy" not in testbed.run_cli("logs", "nao1").stdout

    nao.run_shell("echo second > .tilekick/logs/notes")
    directory = testbed.directory / "logs/nao1"
    with lock_output_path(directory / "logs"):
        assert "another tilekick run" in testbed.run_cli("logs", "nao1", status=1).stdout
    assert "older copy is now logs/nao1/earlier-1/notes" in testbed.run_cli("logs", "nao1").stdout
    contents = [(directory / name).read_text() for name in ("earlier-1/notes", "notes")]
    assert contents == ["first\n", "second\n"]


def test_logs_follow_prints_output_and_plans_and_leaves_no_process(testbed, nao):
    following, lines = testbed.start_cli("logs", "nao1", "--follow"), []
    reader = threading.Thread(target=lambda: lines.extend(following.stdout), daemon=True)
    reader.start()
    wait_until(lambda: any("listening on" in line for line in lines))
    with (
        SshClient(testbed.config) as ssh,
        open_tunnel(ssh, "nao1") as port,
        Client(f"tcp://127.0.0.1:{port}") as client,
    ):

        def is_plan_shown():
            client.send("game", playing=True)
            client.send("localization", **SITUATION_AT_BALL, t=1)
            return any(", value " in line for line in lines)

        wait_until(is_plan_shown)
    testbed.run_cli("stop", "nao1")
    wait_until(lambda: any(line.endswith(" stopped\n") for line in lines[-3:]))
    following.send_signal(signal.SIGINT)
    reader.join()
    assert (following.communicate()[1], following.returncode) == ("", 130)
    assert all(line.startswith("nao1: ") for line in lines)
    wait_until(lambda: not nao.find_processes("sshd") and not nao.find_processes("follow"))


def test_run_module_passes_arguments_verbatim_and_reports_failure(testbed, nao):
    nao.run_shell(
        'echo \'import json, sys; print(json.dumps({"received": [*sys.argv[1:], input()]}));'
        ' sys.exit("no more")\' > .tilekick/current/echo_module.py'
    )
    arguments = ["$(touch pwned); 'é\"", "-c", ""]
    with (
        SshClient(testbed.config) as ssh,
        run_module(ssh, "nao1", "echo_module", arguments) as module,
    ):
        module.send(5)
        assert module.receive() == {"received": [*arguments, "5"]}
        with pytest.raises(UserError, match="no more"):
            module.receive()
