import errno
import io
import os
import sys
import threading

import pytest

from bridge.client import Client
from bridge.log import format, writer
from bridge.log.format import Log, list_log_files
from bridge.log.replay import replay_log
from offline_sim.streaming.controller_process import start_controller_process
from strategy.support.errors import UserError
from tests.bridge.recording import (
    create_logging_harness,
    play_scenarios,
    read_records,
    wait_for_writer,
)
from tests.bridge.support import SCENARIO, SURE, TIMEOUT_S, load_spl_policy
from tests.formats.test_log import SAMPLE
from tests.support.waiting import wait_until


def is_replayed_exactly(path):
    steps = list(replay_log(path))
    return steps and all(step.decision == step.record.decision for step in steps)


def read_localizations(directory):
    return [
        record for record in read_records(directory) if record.message["type"] == "localization"
    ]


@pytest.mark.slow
def test_writer_rotation_loses_nothing_and_each_file_replays(tmp_path, monkeypatch):
    monkeypatch.setattr(writer, "MAX_FILE_BYTES", 30_000)
    harness = create_logging_harness(tmp_path)
    decisions = play_scenarios(harness, 20)
    harness.log.close(TIMEOUT_S)
    files = list_log_files(tmp_path)
    assert len(files) > 5
    assert any(Log(path).header["state"]["plan"] for path in files)
    assert all(map(is_replayed_exactly, files))
    logged = [record.decision.get("id") for record in read_localizations(tmp_path)]
    assert logged == [decision.get("id") for decision in decisions]


@pytest.mark.slow
def test_writer_cap_deletes_only_the_oldest_logs(tmp_path):
    kept = [tmp_path / "final.tklog", tmp_path / "000001.txt"]
    for path in kept:
        path.write_text("mine")
    for seed in range(2):
        harness = create_logging_harness(tmp_path, max_bytes=10**6)
        play_scenarios(harness, 50, seed)
        harness.log.close(TIMEOUT_S)
    files = list_log_files(tmp_path)
    assert 500_000 < sum(path.stat().st_size for path in files) <= 10**6
    numbers = [int(path.stem) for path in files]
    assert numbers == list(range(numbers[0], numbers[-1] + 1))
    assert numbers[0] > 1
    assert read_localizations(tmp_path)[-1].now == harness.router.planner.state.localization_time
    assert all(path.exists() for path in kept)


def test_writer_without_input_creates_no_file(tmp_path):
    harness = create_logging_harness(tmp_path)
    harness.send_local("tick")
    harness.log.close(TIMEOUT_S)
    assert list_log_files(tmp_path) == []


def test_writer_blocked_disk_drops_records_with_bounded_memory(tmp_path, monkeypatch):
    released = threading.Event()
    monkeypatch.setattr(os, "fsync", lambda _: released.wait(TIMEOUT_S))
    monkeypatch.setattr(writer, "MAX_QUEUED_BYTES", 50_000)
    harness = create_logging_harness(tmp_path)
    play_scenarios(harness, 12)
    assert harness.log.state == "the disk is too slow"
    assert harness.log.waiting_bytes < 52_000
    released.set()
    wait_until(lambda: harness.log.waiting_bytes == 0)
    play_scenarios(harness, 2)
    harness.log.close(TIMEOUT_S)
    assert harness.log.state == "ok"
    assert [is_replayed_exactly(path) for path in list_log_files(tmp_path)] == [True, True]


def stream_idle_frames(harness, frame_count):
    harness.send("game", playing=False)
    for _ in range(frame_count):
        harness.localize()
        wait_for_writer(harness.log)


def count_kicks(directory):
    return sum("id" in record.decision for record in read_localizations(directory))


def limit_disk(monkeypatch, directory, max_bytes):
    class LimitedFile(io.FileIO):
        def write(self, content):
            free_bytes = max_bytes - sum(path.stat().st_size for path in directory.iterdir())
            if free_bytes <= 0:
                raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))
            return super().write(content[:free_bytes])

    monkeypatch.setattr(writer, "FileIO", LimitedFile)


@pytest.mark.slow
@pytest.mark.parametrize("limit", ["cap", "disk"])
def test_writer_idle_frames_never_displace_a_match(tmp_path, monkeypatch, limit):
    if limit == "disk":
        limit_disk(monkeypatch, tmp_path, 1_500_000)
    monkeypatch.setattr(writer, "MAX_FILE_BYTES", 100_000)
    harness = create_logging_harness(tmp_path, 1_500_000 if limit == "cap" else 10**8)
    kick_count = sum("id" in decision for decision in play_scenarios(harness, 5))
    stream_idle_frames(harness, 10_000)
    harness.log.close(TIMEOUT_S)
    files = list_log_files(tmp_path)
    assert len(files) < int(files[-1].stem)
    assert count_kicks(tmp_path) == kick_count > 0
    assert read_localizations(tmp_path)[-1].now == harness.now
    assert harness.log.last_error is None


@pytest.mark.slow
def test_writer_full_disk_deletes_the_oldest_match_for_a_new_one(tmp_path, monkeypatch, caplog):
    limit_disk(monkeypatch, tmp_path, 4 * load_spl_policy().weights.nbytes + 100_000)
    monkeypatch.setattr(writer, "MAX_FILE_BYTES", 30_000)
    harness = create_logging_harness(tmp_path)
    play_scenarios(harness, 30)
    harness.log.close(TIMEOUT_S)
    assert harness.log.last_error is None
    assert "The disk is full, so" in caplog.text
    assert all(map(is_replayed_exactly, list_log_files(tmp_path)))


def test_writer_full_disk_file_that_begins_in_play_needs_no_decision(tmp_path, monkeypatch):
    monkeypatch.setattr(writer, "MAX_FILE_BYTES", 1)  # Each record begins a file.
    harness = create_logging_harness(tmp_path)
    harness.send("game", playing=True)
    assert harness.localize(**SCENARIO)["action"] == "kick"
    harness.localize(**SCENARIO)
    wait_until(lambda: harness.log.waiting_bytes == 0)
    limit_disk(monkeypatch, tmp_path, sum(path.stat().st_size for path in tmp_path.iterdir()))
    harness.send("vision", **SURE)
    harness.log.close(TIMEOUT_S)
    assert harness.log.last_error is None


def test_writer_disk_filled_by_another_program_costs_one_file(tmp_path, monkeypatch):
    for number in range(1, 5):
        (tmp_path / f"{number:06d}.tklog").write_bytes(SAMPLE.read_bytes())
    limit_disk(monkeypatch, tmp_path, 0)
    harness = create_logging_harness(tmp_path)
    for _ in range(2):
        play_scenarios(harness, 1)
        wait_until(lambda: harness.log.waiting_bytes == 0)
        harness.now += 2
    harness.log.close(TIMEOUT_S)
    assert harness.log.state == os.strerror(errno.ENOSPC)
    assert len(list_log_files(tmp_path)) == 3


@pytest.mark.slow
def test_writer_shared_directory_keeps_the_other_open_file(tmp_path):
    quiet, busy = (create_logging_harness(tmp_path, max_bytes=10**6) for _ in range(2))
    stream_idle_frames(quiet, 1)
    wait_until(lambda: quiet.log.waiting_bytes == 0)
    (quiet_path,) = list_log_files(tmp_path)
    stream_idle_frames(busy, 6000)
    busy.log.close(TIMEOUT_S)
    stream_idle_frames(quiet, 1)
    quiet.log.close(TIMEOUT_S)
    assert not (tmp_path / "000002.tklog").exists()
    assert sum(record.decision is not None for record in Log(quiet_path).records) == 2


def stream_until(client, condition):
    def send_frame():
        client.send("game", playing=True)
        client.send("localization", t=0, **SCENARIO)
        return condition(client.status(TIMEOUT_S))

    wait_until(send_frame)


@pytest.mark.skipif(sys.platform != "linux", reason="limits another process's file size")
@pytest.mark.slow
def test_serve_write_error_is_reported_and_the_log_resumes(tmp_path, capfd):
    import resource

    with (
        start_controller_process("--log", tmp_path) as controller,
        Client(controller.endpoint) as client,
    ):

        def set_file_size_limit(size):
            resource.prlimit(
                controller.process.pid, resource.RLIMIT_FSIZE, (size, resource.RLIM_INFINITY)
            )

        stream_until(client, lambda _: read_localizations(tmp_path))
        set_file_size_limit(1000)
        stream_until(
            client, lambda status: (status["log"], status["state"]) == ("File too large", "kick")
        )
        set_file_size_limit(resource.RLIM_INFINITY)
        stream_until(client, lambda status: status["log"] == "ok")
        assert client.status(TIMEOUT_S)["log_error"] == "File too large"
    assert "is losing records: File too large" in capfd.readouterr().err
    assert [is_replayed_exactly(path) for path in list_log_files(tmp_path)] == [True, True]


@pytest.mark.slow
def test_serve_killed_keeps_what_was_written(tmp_path):
    for _ in range(2):
        expected = len(read_localizations(tmp_path)) + 5
        with (
            start_controller_process("--log", tmp_path) as controller,
            Client(controller.endpoint) as client,
        ):
            stream_until(
                client, lambda _, expected=expected: len(read_localizations(tmp_path)) > expected
            )
            saved = read_localizations(tmp_path)
            controller.process.kill()
        assert read_localizations(tmp_path)[: len(saved)] == saved
    assert [is_replayed_exactly(path) for path in list_log_files(tmp_path)] == [True, True]


@pytest.mark.parametrize("tail", [b"", bytes(5000)], ids=["cut", "zero-filled"])
def test_reader_damaged_tail_keeps_the_whole_blocks(tmp_path, tail):
    records, path = list(Log(SAMPLE).records), tmp_path / "cut.tklog"
    path.write_bytes(SAMPLE.read_bytes()[:-10] + tail)
    log = Log(path)
    intact = list(log.records)
    assert 0 < len(intact) < len(records)
    assert intact == records[: len(intact)]
    assert log.lost_bytes > len(tail)


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"kick,x,y\n", "is not a tilekick log"),
        (b"", "is cut short before its first record"),
        (format.encode_header({"policy": bytes(100)})[:50], "is cut short before its first record"),
        (bytes(5000), "is cut short before its first record"),
        (SAMPLE.read_bytes().replace(b"machine", b"mAchine"), "is damaged"),
        (format.FILE_HEADER.pack(format.MAGIC, 2), "is newer than this tilekick"),
    ],
    ids=["foreign", "empty", "cut", "zero-filled", "flipped", "newer"],
)
def test_reader_unreadable_file_names_the_cause(tmp_path, content, cause):
    (tmp_path / "log").write_bytes(content)
    with pytest.raises(UserError, match=cause):
        Log(tmp_path / "log")
