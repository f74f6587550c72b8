"""Logs that the first release wrote. Never rewrite them: every later version must read them."""

from collections import Counter
from pathlib import Path

import pytest

from bridge.control.planner import KickPlanner
from bridge.log import snapshot
from bridge.log.comparison import ReplayReport
from bridge.log.format import read_log
from bridge.log.replay import read_steps, replay_log, restore_planner
from strategy.hysteresis import Plan
from tilekick.cli import main

SAMPLE = Path(__file__).with_name("version_1.tklog")
# It begins 0.07 s after an opponent has entered the lane of plan 1002, at our indirect free kick.
MID_PLAN_SAMPLE = Path(__file__).with_name("version_1_mid_plan.tklog")


def test_version_1_log_every_record_is_read():
    log = read_log(SAMPLE)
    records = list(log.records)
    assert Counter(record.message["type"] for record in records) == {
        "localization": 20, "vision": 15, "game": 5, "referee": 5, "result": 5, "decide": 5,
        "button": 4, "tick": 2, "handover": 1, "refused": 1, "shutdown": 1,
    }  # fmt: skip
    assert (log.lost_bytes, log.policy.profile.name) == (0, "spl")
    now, message, decision = next(record for record in records if record.decision)
    assert now == 100.03333333333333
    assert message["ball"] == [1.1481305409903544, -1.326063417972663]
    assert (decision["kick"], decision["id"]) == ("side_right", 1001)
    assert decision["direction"] == 0.6069515775087736


@pytest.mark.parametrize("path", [SAMPLE, MID_PLAN_SAMPLE], ids=["start", "mid-plan"])
def test_version_1_log_differences_are_version_changes(path):
    log, report = read_log(path), ReplayReport()
    report.read(log, replay_log(log))
    assert report.decisions >= sum(record.decision is not None for record in log.records)
    assert {finding.kind for finding in report.findings} <= {"version_change", "shadow"}
    assert main(["replay", str(path)]) == 0


def test_version_1_log_holds_are_reproduced():
    holds = [step for step in replay_log(SAMPLE) if step.hold_reason and step.decision]
    assert len(holds) >= 5
    assert all(step.decision["reason"] == step.hold_reason for step in holds)


def test_read_steps_gives_every_hold_and_the_situations_of_a_replay():
    steps = list(read_steps(read_log(SAMPLE)))
    assert [step.situation for step in steps] == [step.situation for step in replay_log(SAMPLE)]
    holds = {(step.event.message_type, step.hold_reason) for step in steps if step.hold_reason}
    assert {("tick", "stale"), ("shutdown", "shutdown"), ("localization", "kicking")} <= holds


def test_mid_plan_header_restores_the_planner():
    log = read_log(MID_PLAN_SAMPLE)
    planner = restore_planner(log, log.policy)
    plan, state, arbiter = planner.plan, planner.state, planner.arbiter
    assert (plan.decision.kick, plan.decision.value) == ("side_left", 0.359375)
    assert (plan.frame_count, plan.may_score, plan.set_play) == (12, False, "free_kick")
    assert plan.blocked_seconds == plan.scene_change_seconds == pytest.approx(2 / 30)
    assert plan.initial_opponents == plan.reference_opponents == [[4.2, 0], [2.5, 2]]
    assert (state.plan_id, state.first_plan_id, state.hold_reason) == (1002, 1002, None)
    assert (state.vision.ball_age, state.vision_time) == (0, pytest.approx(100.4))
    assert (arbiter.packet.restart, arbiter.packet_time) == ("free_kick", 100)


def test_mid_plan_log_continues_the_blocked_lane_timer():
    first_step = next(step for step in replay_log(MID_PLAN_SAMPLE) if step.decision)
    assert first_step.decision["id"] == first_step.record.decision["id"] == 1003


def test_snapshot_schema_covers_every_attribute():
    planner = KickPlanner(read_log(SAMPLE).policy, boot=0)
    sections = snapshot.list_sections(planner)
    parts = [planner.policy.profile, *(part for _, part, _ in sections)]
    for _, part, schema in sections:
        attributes = {name for name, value in vars(part).items() if value not in parts}
        assert {field.attribute for field in schema.values()} == attributes
    assert {field.attribute for field in snapshot.PLAN_SCHEMA.values()} == set(Plan._fields)


def test_snapshot_unknown_key_is_named():
    log = read_log(MID_PLAN_SAMPLE)
    log.header["state"]["plan"]["sightingz"] = 3
    with pytest.raises(ValueError, match=r"state\.plan has the unknown key 'sightingz'"):
        snapshot.restore_snapshot(KickPlanner(log.policy, boot=0), log.header["state"])
