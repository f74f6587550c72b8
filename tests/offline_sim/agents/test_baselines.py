import cmath
import math

import numpy as np
import pytest

from offline_sim.agents.baselines.mdp import run_value_iteration
from offline_sim.agents.baselines.ratings import find_widest_gap, rate_safety
from offline_sim.agents.compiled_policy import create_scratch_buffer
from offline_sim.agents.registry import OPPONENTS, build_baseline_agent, select_action
from offline_sim.match.setup import create_matches, generate_match_seeds
from offline_sim.match.state import KICK_OFF, OPEN_PLAY
from offline_sim.rollout import play_matches
from strategy.array_math import ABSENT_POSITION
from strategy.context import build_decision_context
from strategy.model_parameters import get_model_parameters
from strategy.profile_io import load_profile
from strategy.support.errors import UserError
from tests.offline_sim.match.profiles import SPL, WORLDS

FEET_RADIUS_M = 0.12
AGENTS = {name: build_baseline_agent(name, SPL) for name in OPPONENTS}
OBSTACLE_AWARE = ("targets", "rated", "objective", "mdp")  # They look at other robots.


def choose_kick(agent, ball, heading=0.0, profile=SPL, teammates=(), opponents=(), **belief):
    """Return the kick, its direction and where it would stop, for a robot facing the ball."""
    match = create_matches(profile, [0])[0]
    belief_record = match["belief"]
    belief_record["teammates"] = belief_record["opponents"] = ABSENT_POSITION
    belief_record["teammates"][: len(teammates)] = teammates
    belief_record["opponents"][: len(opponents)] = opponents
    fields = {
        "position": ball - cmath.rect(0.2, heading),
        "heading": heading,
        "ball": ball,
        "teammate_count": len(teammates),
        "opponent_count": len(opponents),
        "may_score": True,
        "set_play": OPEN_PLAY,
    }
    for name, value in (fields | belief).items():
        belief_record[name] = value
    select_action(match, 0, agent, create_scratch_buffer())
    name = list(profile.kicks)[match["teams"]["kick"][0]]
    aim = match["teams"]["aim"][0]
    assert abs(aim) == pytest.approx(1)
    return name, cmath.phase(aim), ball + match["teams"]["planned_kick"]["range"][0] * aim


def is_goal(ball, stop):
    return (
        stop.real > 4.55
        and abs(ball.imag + (stop - ball).imag * get_crossing_fraction(ball, stop)) < 0.7
    )


def get_crossing_fraction(ball, stop):
    return (4.5 - ball.real) / (stop - ball).real


@pytest.mark.parametrize("name", OPPONENTS)
@pytest.mark.parametrize(("ball", "heading"), [(3.5, 0), (3.2 + 0.8j, -0.5), (4 - 0.2j, 1.6)])
def test_baseline_empty_goal_scores(name, ball, heading):
    assert is_goal(ball, choose_kick(AGENTS[name], ball, heading)[2])


@pytest.mark.parametrize("name", OPPONENTS)
def test_baseline_near_own_goal_never_scores_own_goal(name):
    for heading in np.linspace(-math.pi, math.pi, 24):
        assert choose_kick(AGENTS[name], -4.1 + 0.1j, heading, opponents=[-3.5])[2].real > -4.5


@pytest.mark.parametrize("name", [name for name in OPPONENTS if name != "shoot"])
def test_baseline_forbidden_goal_is_not_attempted(name):
    rng = np.random.default_rng(0)
    for _ in range(100):
        ball = complex(rng.uniform(0, 4.2), rng.uniform(-2, 2))
        heading = rng.uniform(-1.5, 1.5)
        stop = choose_kick(AGENTS[name], ball, heading, teammates=[2 + 1j], may_score=False)[2]
        assert not is_goal(ball, stop), (ball, heading)


@pytest.mark.parametrize("name", OBSTACLE_AWARE)
def test_baseline_opponent_in_lane_is_avoided(name):
    _, direction, stop = choose_kick(AGENTS[name], 1 + 0j, opponents=[1.9 + 0.05j])
    assert abs(0.9 * math.sin(direction) - 0.05) > FEET_RADIUS_M or abs(stop - 1) < 0.75


@pytest.mark.parametrize("name", OPPONENTS)
def test_baseline_choice_depends_only_on_belief(name):
    plans = []
    for truth in (0j, 3 + 1j):
        match = create_matches(SPL, [0])[0]
        match["ball"] = match["bodies"]["position"] = truth
        match["belief"]["ball"], match["belief"]["opponents"] = 1 + 1j, 2 + 1j
        select_action(match, 1, AGENTS[name], create_scratch_buffer())
        plans.append(match["teams"][["kick", "aim"]][1].item())
    assert plans[0] == plans[1]


@pytest.mark.slow
@pytest.mark.parametrize("world", WORLDS)
def test_baseline_degenerate_situation_gives_finite_aim(world):
    profile, rng = WORLDS[world], np.random.default_rng(0)
    model = get_model_parameters(profile)
    edges = [-1.02, -1, 0, 1, 1.02]
    balls = [
        complex(x * model.half_length, y)
        for x in edges
        for y in (0, model.post_y, model.half_width)
    ]
    for name in OPPONENTS:
        agent = build_baseline_agent(name, profile)
        for ball in balls:
            coincident = {"teammates": [ball], "opponents": [ball], "position": ball}
            for others in ({}, coincident, {"may_score": False}):
                assert math.isfinite(
                    choose_kick(agent, ball, rng.uniform(-3, 3), profile, **others)[1]
                )


def test_shoot_uses_longest_kick_at_goal():
    kick, direction, _ = choose_kick(AGENTS["shoot"], -2 + 2j, heading=2.0)
    assert (kick, direction) == ("long", pytest.approx(math.atan2(-2, 6.8)))


def test_sampled_kicks_from_heading_or_turns_toward_goal():
    assert choose_kick(AGENTS["sampled"], 3.8, heading=math.pi / 2)[:2] == (
        "side_right",
        pytest.approx(0),
    )
    kick, direction, _ = choose_kick(AGENTS["sampled"], 0j, heading=math.pi - 0.01)
    assert kick == "side_right"
    assert 1 < direction < math.pi / 2


def test_targets_corner_and_kick_off_use_soft_kicks():
    _, direction, stop = choose_kick(AGENTS["targets"], 4.3 + 2.8j, heading=0.8)
    assert direction == pytest.approx(cmath.phase(3.2 - (4.3 + 2.8j)))
    assert stop.imag > -1
    _, direction, stop = choose_kick(AGENTS["targets"], 0j, set_play=KICK_OFF, may_score=False)
    assert abs(direction) == pytest.approx(0.5)
    assert abs(stop) < 2.5


def test_rated_shoots_through_wider_gap():
    for sign in (1, -1):
        _, direction, stop = choose_kick(AGENTS["rated"], 3 + 0j, opponents=[4.3 + 0.25j * sign])
        assert is_goal(3 + 0j, stop)
        assert direction * sign < 0


def test_rated_forbidden_goal_passes_to_free_teammate():
    teammate = 2.5 + 1.5j
    stop = choose_kick(
        AGENTS["rated"], 0j, teammates=[teammate], opponents=[2 - 1j], may_score=False
    )[2]
    assert abs(stop - teammate) < 1


def build_context(opponents):
    robots = np.array(opponents or [ABSENT_POSITION])
    return build_decision_context(
        get_model_parameters(SPL), 0j, 0.0, 0j, robots, robots, True, OPEN_PLAY
    )


def test_widest_gap_equals_ray_sweep():
    rng = np.random.default_rng(0)
    for _ in range(100):
        point = complex(rng.uniform(0, 3), rng.uniform(-2, 2))
        robots = rng.uniform(3.8, 4.5, 3) + 1j * rng.uniform(-1, 1, 3)
        angles = np.linspace(*np.angle(4.5 + np.array([-0.7j, 0.7j]) - point), 400)
        free = (np.abs(((robots[:, None] - point) * np.exp(-1j * angles)).imag) > 0.15).all(axis=0)
        widest = max(map(len, "".join(" x"[is_free] for is_free in free.tolist()).split(" ")))
        arc = angles[-1] - angles[0]
        gap = find_widest_gap(build_context(robots.tolist()), point, 0.1)
        assert gap.angle == pytest.approx(widest / 400 * arc, abs=0.05 * arc)


def test_safety_rating_falls_toward_own_goal():
    context = build_context([])
    assert rate_safety(context, -3.5 + 0j) == 0
    assert 0 < rate_safety(context, -1 + 0j) < rate_safety(context, 3 + 0j) < 1


def test_mdp_cost_rises_with_distance_and_in_corner():
    values = run_value_iteration(SPL)
    assert values[-2, 0] < 2
    assert values[-2, 0] < values[-2, -1]
    assert values[0, 0] > values[15, 0] > values[35, 0]


@pytest.mark.parametrize("name", OPPONENTS)
def test_baseline_beats_random(name):
    matches = create_matches(SPL, generate_match_seeds(0, "test", 0, 30))
    ours, theirs = play_matches(matches, AGENTS[name], build_baseline_agent("random", SPL)).sum(
        axis=0
    )
    assert ours > 4 * theirs


def test_baseline_misspelt_name_suggests_nearest():
    with pytest.raises(UserError, match="rated"):
        build_baseline_agent("ratd", SPL)


def test_select_action_unknown_kind_raises():
    with pytest.raises(ValueError, match="not in the registry"):
        choose_kick(AGENTS["shoot"]._replace(kind=99), 0j)


def test_power_aims_at_goal_centre_with_two_levels():
    profile = load_profile("hsl_small")
    agent = build_baseline_agent("power", profile)
    for ball, low, high in ((-1 + 1j, 5, 6), (3.6 + 0.3j, 1.5, 3)):
        _, direction, stop = choose_kick(agent, ball, profile=profile)
        assert direction == pytest.approx(cmath.phase(4.55 - ball))
        assert low < abs(stop - ball) < high
