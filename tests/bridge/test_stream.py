"""What the protocol promises of the stream, on a clock that the test moves."""

import cmath
import math

import pytest

from bridge.events import Disconnected
from bridge.log.snapshot import take_snapshot
from tests.bridge.support import SCENARIO, SURE, ControllerHarness

MOVED = {"ball": [1.3, 0.5]}
PACKET = {"playing": True, "penalised": False, "restart": None, "ours": False, "indirect": False}


def summarize_outgoing(outgoing):
    return [(peer, message.get("reason", message["type"])) for peer, message in outgoing]


def test_stream_first_decision_equals_decide():
    harness = ControllerHarness()
    ((peer, requested),) = harness.send("decide", peer=b"asker", seq=4, **SCENARIO)
    streamed = harness.localize(seq=4)
    assert peer == b"asker"
    ball = {"ball": (1.0, 0.5), "ball_velocity": (0, 0)}
    assert streamed == requested | ball | {"id": 1001, "expires": harness.now + 0.5}


def test_decide_without_game_or_possession_leaves_the_stream_unchanged():
    harness = ControllerHarness(playing=False)
    before = take_snapshot(harness.router.planner)
    ((_, answer),) = harness.send("decide", pose=[-4, 2, 0], ball=[3, 0], kicks=["side_left"])
    assert answer["kick"] == "side_left"
    assert take_snapshot(harness.router.planner) == before


@pytest.mark.parametrize(
    ("changes", "reason"),
    [({"ball": None}, "no_ball"), ({"kicks": []}, "no_kick"), ({"pose_confidence": 0}, "lost")],
)
def test_decide_unusable_input_holds(changes, reason):
    assert summarize_outgoing(ControllerHarness().send("decide", **SCENARIO | changes)) == [
        (b"sensors", reason)
    ]


def test_stream_without_game_state_holds():
    harness = ControllerHarness(playing=False)
    assert (
        harness.get_state()
        == harness.get_state(ball=None)
        == harness.get_state(ball=[4, 0])
        == "not_playing"
    )
    harness.send("game", playing=True)
    assert harness.get_state() == "kick"


def test_stream_stop_is_sent_without_localization():
    harness = ControllerHarness()
    harness.localize()
    ((peer, decision),) = harness.send("game", playing=False, seq=9)
    assert (peer, decision["reason"], decision["seq"]) == (b"actuation", "not_playing", 9)
    assert harness.send("game", playing=False) == []


def test_stream_game_timeout_holds():
    harness = ControllerHarness(playing=False)
    harness.send_local("button", playing=True)
    harness.send("game", playing=True)
    assert harness.get_state(after=2.9) == "kick"
    harness.now += 0.2
    harness.send("hello", peer=b"actuation", role="actuation")
    assert summarize_outgoing(harness.send_local("tick")) == [(b"actuation", "not_playing")]
    assert harness.get_state() == "not_playing"


def test_button_without_other_source_toggles_play():
    harness = ControllerHarness(playing=False)
    for expected in ("kick", "stopped", "kick"):
        harness.send_local("button", playing=None)
        assert harness.get_state(after=10) == expected


def test_button_stop_overrides_every_source():
    harness = ControllerHarness()
    harness.localize()
    assert summarize_outgoing(harness.send_local("button", playing=None)) == [
        (b"actuation", "stopped")
    ]
    harness.send("game", playing=True)
    harness.send_local("referee", **PACKET)
    assert harness.get_state() == "stopped"
    harness.send_local("button", playing=None)
    assert harness.get_state() == "kick"


def test_button_start_yields_to_a_game_peer():
    harness = ControllerHarness(playing=False)
    harness.send("game", playing=False)
    harness.send_local("button", playing=True)
    assert harness.get_state() == harness.get_state(after=5) == "not_playing"


def test_penalty_overrides_and_outlasts_a_silent_game_controller():
    harness = ControllerHarness()
    harness.send_local("referee", **PACKET | {"penalised": True})
    harness.send_local("button", playing=True)
    assert harness.get_state() == "penalised"
    harness.now += 60
    harness.send("game", playing=True)
    assert harness.get_state() == "penalised"
    harness.send_local("button", playing=True)
    assert harness.get_state() == "kick"


@pytest.mark.parametrize("playing", [True, False])
def test_game_peer_overrides_game_controller(playing):
    harness, expected = ControllerHarness(), {True: "kick", False: "not_playing"}
    harness.send("game", playing=playing)
    harness.send_local("referee", **PACKET | {"playing": not playing})
    assert harness.get_state() == expected[playing]
    assert harness.get_state(after=3) == expected[not playing]
    assert harness.get_state(after=2) == "not_playing"


def test_game_peer_sets_the_rules():
    harness, close_in = (
        ControllerHarness(),
        {"pose": [3.3, 0, 0], "ball": [3.5, 0], "opponents": []},
    )

    def get_rules():
        situation = harness.router.planner.situation
        return situation.may_score, situation.set_play

    free = harness.localize(**close_in)
    assert get_rules() == (True, None)
    harness.send("game", playing=True, may_score=False, set_play="free_kick")
    other = harness.localize(**close_in)
    assert get_rules() == (False, "free_kick")
    assert other["id"] != free["id"]
    assert other["intent"] != "shot"


def test_possession_limit_has_a_margin_for_a_plan():
    harness = ControllerHarness()
    seen = [harness.get_state(pose=[1 - gap, 0.5, 0]) for gap in (1.01, 0.99, 1.1, 1.25, 1.1)]
    assert seen == ["not_in_possession", "kick", "kick", *["not_in_possession"] * 2]


def test_stream_localization_timeout_sends_one_hold():
    harness = ControllerHarness()
    kick = harness.localize()
    harness.now = kick["expires"] - 0.01
    assert harness.send_local("tick") == []
    harness.now += 0.02
    assert summarize_outgoing(harness.send_local("tick")) == [(b"actuation", "stale")]
    assert harness.send_local("tick") == []
    assert harness.localize()["id"] != kick["id"]


def test_plan_during_alignment_changes_only_stance_and_seconds():
    harness = ControllerHarness()
    first = decision = harness.localize(pose=[0.3, 0.4, 0.3])
    position, heading = 0.3 + 0.4j, 0.3
    refined_keys = dict.fromkeys(["stance", "seconds", "expires"])
    for _ in range(12):
        x, y, turn = decision["stance"]
        position += complex(x, y) * cmath.rect(0.5, heading)
        heading += turn / 2
        decision = harness.localize(pose=[position.real, position.imag, heading])
        assert decision | refined_keys == first | refined_keys
    assert decision["stance"] == pytest.approx([0, 0, 0], abs=1e-3)
    assert math.remainder(heading - first["heading"], math.tau) == pytest.approx(0, abs=1e-3)


def test_plan_sender_clock_going_back_drops_it():
    harness = ControllerHarness()
    ids = [harness.localize(t=t)["id"] for t in (50, 50, 5000, 3, 3.1)]
    assert ids == [1001, 1001, 1001, 1002, 1002]


def test_cooldown_lasts_until_the_ball_moves():
    harness = ControllerHarness()
    kick = harness.localize()
    assert harness.send("result", id=kick["id"], outcome="kicked") == []
    assert harness.get_state() == harness.get_state(ball=[1.1, 0.5]) == "kicking"
    assert harness.localize(**MOVED)["id"] == kick["id"] + 1


@pytest.mark.parametrize(("before", "reason"), [(0, "kick"), (0.3, "kicking")])
def test_cooldown_velocity_change_ends_it(before, reason):
    harness = ControllerHarness()
    for _ in range(30):
        kick = harness.localize(ball_velocity=[before, 0])
    harness.send("result", id=kick["id"], outcome="kicked")
    assert harness.get_state(ball_velocity=[0.3, 0]) == reason


@pytest.mark.parametrize("meanwhile", [{"ball": None}, {}], ids=["ball hidden", "change of mind"])
@pytest.mark.parametrize(("outcome", "reason"), [("kicked", "kicking"), ("aborted", "kick")])
def test_result_for_a_plan_replaced_during_the_swing_counts(meanwhile, outcome, reason):
    harness = ControllerHarness()
    swung = harness.localize(kicks=["forward"])
    harness.localize(kicks=["dribble"], **meanwhile)
    assert harness.localize(kicks=["dribble"])["id"] != swung["id"]
    for item in (outcome, "kicked"):
        harness.send("result", id=swung["id"], outcome=item)
    assert harness.get_state(kicks=["dribble"]) == reason


def test_cooldown_unmoved_ball_lasts_one_second():
    harness = ControllerHarness()
    kick = harness.localize()
    harness.send("result", id=kick["id"], outcome="kicked")
    assert harness.get_state(after=0.45) == harness.get_state(after=0.45) == "kicking"
    harness.send("result", id=kick["id"], outcome="kicked")
    assert harness.localize(after=0.15)["id"] == kick["id"] + 1


def test_result_after_the_foot_hid_the_ball_counts():
    harness = ControllerHarness()
    kick = harness.localize()
    assert harness.get_state(ball=None) == "no_ball"
    harness.send("result", id=kick["id"], outcome="kicked")
    assert harness.get_state() == "kicking"


@pytest.mark.parametrize("outcome", ["aborted", "failed"])
def test_result_aborted_or_failed_ends_the_plan(outcome):
    harness = ControllerHarness()
    kick = harness.localize()
    harness.send("result", id=kick["id"], outcome=outcome)
    harness.send("result", id=kick["id"], outcome="kicked")
    assert harness.localize()["id"] == kick["id"] + 1


def test_result_late_or_unknown_is_ignored():
    harness = ControllerHarness()
    harness.send("result", id=1000, outcome="kicked")
    old, new = harness.localize(), harness.localize(**MOVED)
    for id in (old["id"], new["id"] + 1, 0, -1):
        assert harness.send("result", id=id, outcome="kicked") == []
    assert harness.localize(**MOVED)["id"] == new["id"] != old["id"]


@pytest.mark.parametrize(
    ("vision", "reason"),
    [
        ({}, "kick"),
        ({"ball_age": 1.5, "ball_confidence": 0.5, "pose_confidence": 0.3}, "kick"),
        ({"ball_age": 2.1}, "no_ball"),
        ({"ball_age": None}, "no_ball"),
        ({"ball_confidence": 0.1}, "no_ball"),
        ({"pose_confidence": 0.1}, "lost"),
    ],
)
def test_vision_confidence_and_age_decide_the_hold(vision, reason):
    harness = ControllerHarness()
    harness.send("vision", **SURE | vision)
    assert harness.get_state() == reason


def test_vision_timeout_holds():
    harness = ControllerHarness()
    harness.send("vision", **SURE)
    assert harness.get_state(after=0.9) == "kick"
    assert harness.router.planner.situation.ball_confidence < 1
    assert harness.get_state(after=0.2) == "no_vision"
    harness.send("vision", **SURE)
    assert harness.get_state() == "kick"


def test_vision_low_confidence_widens_the_spreads():
    def evaluate_with(confidence):
        harness = ControllerHarness()
        harness.send("vision", **SURE | {"pose_confidence": confidence})
        harness.localize(pose=[-3.7, 1.5, 0], ball=[-3.5, 1.5])
        return harness.router.policy.evaluate_actions(harness.router.planner.situation)

    sure, unsure = evaluate_with(1), evaluate_with(0.3)
    assert (unsure.actions.angle_sd > 1.5 * sure.actions.angle_sd).all()
    assert (unsure.penalties > 0).sum() > (sure.penalties > 0).sum()


def test_vision_detections_refine_nearby_positions():
    harness = ControllerHarness()
    harness.send("vision", **SURE, ball=[0.3, 0.1], robots=[[1, 0], [0, -1], [0, 1.5], [3, 0]])
    others = {"teammates": [[1.2, 1.1]], "opponents": [[2.2, 0], [-4, 0]]}
    harness.localize(pose=[1, 0, math.pi / 2], ball=None, **others)
    situation = harness.router.planner.situation
    assert situation.ball == pytest.approx((0.9, 0.3))
    assert situation.teammates == [pytest.approx((1, 1))]
    assert situation.opponents == [pytest.approx(item) for item in [(2, 0), (-4, 0), (-0.5, 0)]]
    assert harness.localize(after=0.3)["ball"] == (1.0, 0.5)


def test_localization_second_peer_waits_for_the_timeout():
    harness = ControllerHarness()
    harness.localize()
    harness.now += 0.99
    ((peer, error),) = harness.send("localization", peer=b"other", t=0, seq=3, **SCENARIO)
    assert (peer, error["type"], error["seq"]) == (b"other", "error", 3)
    harness.now += 0.02
    assert summarize_outgoing(harness.send("localization", peer=b"other", t=0, **SCENARIO)) == [
        (b"actuation", "decision")
    ]


def test_subscriber_timeout_drops_it():
    harness = ControllerHarness()
    ((_, welcome),) = harness.send("hello", peer=b"screen", role="monitor", seq=1)
    assert (welcome["profile"], welcome["boot"], welcome["now"]) == ("spl", 1000, harness.now)
    for after, listeners in ((2.9, [b"actuation", b"screen"]), (0.2, [b"actuation"])):
        harness.now += after
        harness.send("hello", peer=b"actuation", role="actuation")
        harness.send_local("tick")
        assert [peer for peer, _ in harness.send("localization", t=0, **SCENARIO)] == listeners


def test_actuation_newest_peer_acts_without_inheriting_a_plan():
    harness = ControllerHarness()
    kick = harness.localize()
    outgoing = harness.send("hello", peer=b"new", role="actuation")
    assert summarize_outgoing(outgoing) == [(b"actuation", "replaced"), (b"new", "welcome")]
    assert harness.send("hello", peer=b"actuation", role="actuation")[0][1]["role"] == "standby"
    assert summarize_outgoing(harness.send("localization", t=200, **SCENARIO)) == [
        (b"new", "kicking")
    ]
    assert harness.localize(after=1.1)["id"] > kick["id"]

    harness.now += 2
    harness.send("hello", peer=b"actuation", role="actuation")
    harness.send_local("tick")
    assert harness.router.actuation_peer == b"actuation"


def test_actuation_reconnect_does_not_inherit_the_plan():
    harness = ControllerHarness()
    kick = harness.localize()
    harness.router.handle_event(Disconnected(), harness.now, b"actuation")
    assert harness.send("localization", t=200, **SCENARIO) == []
    harness.send("hello", peer=b"actuation", role="actuation")
    assert harness.get_state() == "kicking"
    assert harness.localize(after=1.1)["id"] > kick["id"]


def start_simulation():
    harness = ControllerHarness(playing=False)
    harness.router.handle_event(Disconnected(), harness.now, b"actuation")
    harness.send("hello", peer=b"sim", role="actuation", simulated=True)
    harness.send("game", peer=b"sim", playing=True, simulated=True)
    harness.send("vision", peer=b"sim", **SURE, simulated=True)
    ((_, decision),) = harness.send("localization", peer=b"sim", t=0, **SCENARIO, simulated=True)
    assert decision["action"] == "kick"
    return harness


def test_simulated_input_with_real_actuation_is_rejected():
    harness = start_simulation()
    harness.send("hello", peer=b"actuation", role="actuation")
    for kind, keys in (
        ("game", {"playing": True}),
        ("localization", {"t": 1, **SCENARIO}),
        ("hello", {"role": "actuation"}),
    ):
        ((peer, answer),) = harness.send(kind, peer=b"sim", **keys, simulated=True)
        assert (peer, answer["type"]) == (b"sim", "error")
    assert harness.get_state() == "not_playing"


def test_simulator_disconnect_discards_its_game_and_vision():
    harness = start_simulation()
    harness.router.handle_event(Disconnected(), harness.now, b"sim")
    harness.send("hello", peer=b"actuation", role="actuation")
    assert harness.get_state() == "not_playing"
    harness.now += 1.5
    harness.send("game", playing=True)
    assert harness.localize()["action"] == "kick"


def test_subscribers_over_the_limit_are_evicted_except_actuation():
    harness = ControllerHarness()
    for number in range(500):
        harness.now += 0.001
        harness.send("hello", peer=b"%d" % number, role="monitor")
    recipients = [peer for peer, _ in harness.send("localization", t=0, **SCENARIO)]
    assert (len(recipients), recipients[0], recipients[-1]) == (64, b"actuation", b"499")
