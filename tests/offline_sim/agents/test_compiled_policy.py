import cmath
import math
from dataclasses import replace

import numpy as np
import pytest

from offline_sim.agents.base import build_policy_agent
from offline_sim.agents.compiled_policy import create_scratch_buffer
from offline_sim.agents.registry import select_action
from offline_sim.match.live import Match
from strategy.policy_io import load_policy
from strategy.profile import Kick
from strategy.rules import parse_set_play
from strategy.situation import Situation
from tests.support.situations import create_random_policy, sample_situation


def set_belief(match, situation):
    belief = match.state["belief"]
    belief["position"], belief["heading"] = complex(*situation.pose[:2]), situation.pose[2]
    belief["ball"], belief["ball_velocity"] = (
        complex(*situation.ball),
        complex(*situation.ball_velocity),
    )
    belief["may_score"], belief["set_play"] = (
        situation.may_score,
        parse_set_play(situation.set_play),
    )
    for team in ("teammate", "opponent"):
        robots = [complex(*robot) for robot in getattr(situation, f"{team}s")]
        belief[f"{team}s"][: len(robots) or 1] = robots or [-1000]
        belief[f"{team}_count"] = len(robots)


@pytest.mark.parametrize("profile", ["spl", "hsl_small", "hsl_middle"])
def test_compiled_policy_equals_numpy_policy(profile):
    policy, rng = create_random_policy(profile), np.random.default_rng(3)
    match, agent, scratch = (
        Match(policy.profile),
        build_policy_agent(policy, policy.profile),
        create_scratch_buffer(),
    )
    for _ in range(300):
        situation = sample_situation(rng, policy.profile)._replace(
            ball_velocity=rng.normal(0, 0.3, 2) * (rng.random() < 0.3),
            set_play="kick_off" if rng.random() < 0.2 else None,
        )
        set_belief(match, situation)
        select_action(match.state, 0, agent, scratch)
        evaluation, plan = policy.evaluate_actions(situation), match.state["teams"][0]
        count, decision = len(evaluation.scores), evaluation.build_decision(scratch["chosen"])
        assert evaluation.scores[scratch["chosen"]] == pytest.approx(
            evaluation.scores.max(), abs=1e-6
        )
        cells = policy.coder.quantize_features
        np.testing.assert_array_equal(
            cells(scratch["features"][:, :count]), cells(evaluation.features)
        )
        np.testing.assert_allclose(scratch["score"][:count], evaluation.scores, atol=1e-5)
        assert match.kick_names[plan["kick"]] == decision.kick
        assert plan["aim"] == pytest.approx(cmath.rect(1, decision.direction))
        assert plan["planned_kick"]["range"] == pytest.approx(decision.range)


def test_compiled_policy_biased_kick_misses_its_aim():
    policy = load_policy()
    biased_kicks = {
        name: replace(kick, direction_deg=kick.direction_deg + 20)
        for name, kick in policy.profile.kicks.items()
    }
    world = replace(policy.profile, kicks=biased_kicks)
    situation = Situation((-0.2, 1, 0), (0, 1), ball_velocity=(0, 0))
    match = Match(world)
    set_belief(match, situation)
    select_action(match.state, 0, build_policy_agent(policy, world), create_scratch_buffer())
    expected = policy.decide(situation).direction + math.radians(20)
    assert match.state["teams"][0]["aim"] == pytest.approx(cmath.rect(1, expected))


def test_compiled_policy_fixed_kick_in_adjustable_world_commands_its_range():
    fixed = replace(load_policy().profile, kicks={"kick": Kick(0, 5, 2.0, 0.1, 1)})
    world = replace(fixed, kicks={"kick": Kick(0, 5, (1.0, 5.0), 0.1, 1)})
    match, agent = Match(world), build_policy_agent(create_random_policy(fixed), world)
    set_belief(match, Situation((-0.2, 1, 0), (0, 1), ball_velocity=(0, 0)))
    select_action(match.state, 0, agent, create_scratch_buffer())
    assert match.state["teams"][0]["planned_kick"]["range"] == pytest.approx(2.0)
