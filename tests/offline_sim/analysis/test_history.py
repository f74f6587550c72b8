from itertools import pairwise

import pytest

from bridge.enums import HoldReason
from bridge.log.format import list_log_files
from offline_sim.analysis.history import KICK_STATE, History
from offline_sim.analysis.holds import HOLD_DESCRIPTIONS, describe_hold
from offline_sim.analysis.timestamps import format_time, parse_time
from offline_sim.visualization.viewer.log_recorder import record_logs
from tests.bridge.recording import create_logging_harness, play_scenarios
from tests.offline_sim.analysis.logs import (
    INCIDENT_HOLDS,
    close_log,
    list_logged_holds,
    write_incident_log,
)


def list_holds(history):
    return [interval.state for interval in history.intervals if interval.state != KICK_STATE]


def test_hold_descriptions_every_reason_has_its_own():
    assert set(HoldReason) <= HOLD_DESCRIPTIONS.keys()
    assert describe_hold("from_the_future").title == "from the future"


def test_history_incident_log_has_every_hold_and_only_logged_goals(tmp_path):
    history = record_logs([write_incident_log(tmp_path)])
    assert list_holds(history) == list_logged_holds(tmp_path) == INCIDENT_HOLDS
    assert all(first.start < second.start for first, second in pairwise(history.intervals))
    interval, end = history.find_interval(6)
    assert (interval.state, interval.start, end) == (
        "stale", pytest.approx(1.55, abs=0.1), pytest.approx(11, abs=0.1),
    )  # fmt: skip
    scores = [(change.score, change.scoring_team) for change in history.scores]
    assert scores == [((2, 0), None), ((3, 0), 0), ((3, 1), 1)]


def test_history_rotated_files_has_every_hold_and_plan(tmp_path, monkeypatch):
    monkeypatch.setattr("bridge.log.writer.MAX_FILE_BYTES", 30_000)
    harness = create_logging_harness(tmp_path)
    decisions = play_scenarios(harness, 10)
    close_log(harness, tmp_path)
    paths = list_log_files(tmp_path)
    assert len(paths) > 2
    history = record_logs(paths)
    assert list_holds(history) == list_logged_holds(tmp_path)
    expected_ids = sorted({decision["id"] for decision in decisions if "id" in decision})
    assert [plan.decision["id"] for plan in history.plans] == expected_ids


def test_history_localization_starts_late_holds_as_stale_until_then(tmp_path):
    harness = create_logging_harness(tmp_path)
    for _ in range(20):
        harness.send("game", playing=True)
        harness.send("hello", peer=b"actuation", role="actuation")
        harness.now += 0.25
    harness.localize()
    history = record_logs([close_log(harness, tmp_path)])
    assert [interval[:2] for interval in history.intervals] == [(0, "stale"), (5.03, KICK_STATE)]


def test_add_score_correction_or_new_match_is_no_goal():
    history = History()
    for seconds, score in enumerate([(1, 0), (1, 0), (2, 0), (1, 0), (0, 1), (0, 2)]):
        history.add_score(seconds, score)
    assert [change.scoring_team for change in history.scores] == [None, 0, None, None, 1]


@pytest.mark.parametrize("seconds", [0, 5.03, 59.99, 60, 164.4, 3723.5])
def test_format_time_parses_back_exactly(seconds):
    assert parse_time(format_time(seconds)) == pytest.approx(seconds)


@pytest.mark.parametrize("text", ["", "-1", "1:-5", "nan", "inf", "1:2:3:4", "1.5:00"])
def test_parse_time_invalid_text_raises(text):
    with pytest.raises(ValueError, match=r"."):
        parse_time(text)
