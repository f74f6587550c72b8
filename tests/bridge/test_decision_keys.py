"""The preview, adjustable kicks, receivers, rolling balls and penalties, in the stream."""

import cmath
import math

import numpy as np
import pytest

from strategy.policy import Policy, PolicyConfig
from strategy.profile_io import load_profile
from tests.bridge.support import (
    SCENARIO,
    ControllerHarness,
    create_random_policy,
    load_spl_policy,
    sample_scenario,
)

FAR = {"pose": [-1.5, 0, 0]}
ENVELOPE_KEYS = {"v", "type", "action"}


def create_adjustable_policy():
    config = PolicyConfig(load_profile("hsl_small"), target_aims=True)
    weight_count = sum(map(config.tiling.count_weights, config.tiling.groups))
    return Policy(config, np.random.default_rng(2).normal(0, 0.01, weight_count))


def request_decision(harness, **keys):
    ((_, answer),) = harness.send("decide", **SCENARIO | keys)
    return answer


def step_toward_stance(pose, stance, max_step_m):
    move = complex(*stance[:2]) * cmath.rect(1, pose[2])
    move *= min(max_step_m / max(abs(move), 1e-9), 1)
    return [pose[0] + move.real, pose[1] + move.imag, pose[2] + np.clip(stance[2], -0.06, 0.06)]


def test_preview_equals_decide_and_cannot_be_kicked():
    harness = ControllerHarness()
    hold, answer = harness.localize(**FAR), request_decision(harness, **FAR)
    assert hold.keys() == ENVELOPE_KEYS | {"reason", "preview"}
    assert hold["preview"] == {key: answer[key] for key in answer.keys() - ENVELOPE_KEYS}
    assert harness.router.planner.state.planned_ball is None


def test_preview_stance_follows_the_pose():
    harness = ControllerHarness()
    first = harness.localize(**FAR)["preview"]
    second = harness.localize(pose=[-1.4, 0, 0])["preview"]
    assert np.subtract(first["stance"], second["stance"]) == pytest.approx([0.1, 0, 0])


def test_preview_is_withdrawn_at_once_when_play_stops():
    harness = ControllerHarness()
    harness.localize(**FAR)
    ((_, hold),) = harness.send("game", playing=False)
    assert (hold["reason"], hold.get("preview")) == ("not_playing", None)


def test_preview_disallowed_kick_is_replaced_at_once():
    harness = ControllerHarness()
    harness.localize(**FAR, kicks=["forward"])
    assert harness.localize(**FAR, kicks=["dribble"])["preview"]["kick"] == "dribble"


def test_plan_adjustable_kick_keeps_range_and_foot_under_noise():
    policy, random = create_adjustable_policy(), np.random.default_rng(3)
    choices = set()
    for _ in range(8):
        harness, scenario = ControllerHarness(policy), sample_scenario(random)
        first = harness.localize(**scenario)
        assert math.dist(first["ball"], first["target"]) == pytest.approx(first["range"])
        assert harness.localize(**scenario)["stance"] == pytest.approx(first["stance"])
        for _ in range(15):
            later = harness.localize(
                **scenario | {"pose": random.normal(scenario["pose"], 0.02).tolist()}
            )
        assert all(later[key] == first[key] for key in ("id", "range", "foot", "heading"))
        choices.add((first["range"], first["foot"]))
    assert {foot for _, foot in choices} == {"left", "right"}
    assert len(choices) > 2


def test_receiver_indexes_the_teammates_as_last_sent():
    policy, random = create_random_policy(4), np.random.default_rng(5)
    scenario = next(
        scenario
        for scenario in (sample_scenario(random) for _ in range(200))
        if request_decision(ControllerHarness(policy), **scenario)["intent"] == "pass"
    )
    harness, teammates = ControllerHarness(policy), scenario["teammates"]
    receiver = teammates[harness.localize(**scenario)["receiver"]]
    reordered = scenario | {"teammates": [[9.0, 0.0], *reversed(teammates)]}
    for answer in (harness.localize(**reordered), request_decision(harness, **reordered)):
        assert reordered["teammates"][answer["receiver"]] == receiver
    assert harness.localize(**scenario | {"teammates": []})["receiver"] is None


def test_ball_rolling_at_our_goal_is_met_at_one_point_on_its_path():
    harness, pose, points = ControllerHarness(), [-3.6, 0.25, 0.0], []
    for frame in range(60):
        seconds = frame / 30
        ball, speed = -1.5 - 1.4 * seconds + 0.15 * seconds**2, 1.4 - 0.3 * seconds
        if ball < pose[0] + 0.3:
            break
        decision = harness.localize(pose=pose, ball=[ball, 0], ball_velocity=[-speed, 0])
        kick = decision.get("preview", decision)
        points.append(complex(*kick["target"]) - cmath.rect(kick["range"], kick["direction"]))
        pose = [float(value) for value in step_toward_stance(pose, kick["stance"], 0.25 / 30)]
    assert decision["action"] == "kick"
    assert max(abs(point + 3.6) for point in points) < 0.3


@pytest.mark.parametrize("keeper_y", [-0.3, -0.11, 0.2])
def test_penalty_by_the_stream_equals_decide(keeper_y):
    harness = ControllerHarness(load_spl_policy(), playing=False)
    keys = {"pose": [2.53, 0.16, -0.23], "ball": [3.2, 0], "opponents": [[4.42, keeper_y]]}
    harness.send("game", playing=True, set_play="penalty")
    answer = request_decision(harness, **keys, set_play="penalty")
    for _ in range(45):
        streamed = harness.localize(**keys)
    assert all(streamed[key] == answer[key] for key in ("kick", "direction", "goal_probability"))


def test_plan_blocked_lane_is_not_retried_at_another_strength():
    policy, random = create_adjustable_policy(), np.random.default_rng(8)
    for _ in range(10):
        harness, scenario = ControllerHarness(policy), sample_scenario(random) | {"opponents": []}
        first = harness.localize(**scenario)
        blocker = complex(*first["ball"]) + complex(0.5, 0.2) * cmath.rect(1, first["direction"])
        for _ in range(4):
            later = harness.localize(**scenario | {"opponents": [[blocker.real, blocker.imag]]})
        assert later["kick"] != first["kick"] or abs(later["direction"] - first["direction"]) > 0.01
