"""Invariants, fairness and distinctness of the held-out worlds, played by baselines only."""

import pickle
from dataclasses import replace

import numpy as np
import pytest

from offline_sim.agents.compiled_policy import create_scratch_buffer
from offline_sim.agents.registry import build_baseline_agent, select_action
from offline_sim.evaluation.worlds import NOMINAL_WORLD
from offline_sim.held_out.registry import HELD_OUT_WORLDS
from offline_sim.jit.cache import ROOT, find_dependencies
from offline_sim.match.live import Match
from offline_sim.match.setup import generate_match_seeds
from offline_sim.match.state import MATCH, NO_INDEX, OPEN_PLAY, POSTS, REMOVED
from strategy.profile import Field, Team
from strategy.profile_io import load_profile

pytestmark = pytest.mark.slow

SPL = load_profile("spl")
PROFILES = {
    **{name: load_profile(name) for name in ("spl7", "naoqi", "hsl_small", "hsl_middle")},
    "lab": replace(SPL, field=Field(4.5, 3), team=Team(3)),
    "no_keeper": replace(SPL, team=Team(2, keeper=False)),
    "lone": replace(SPL, team=Team(1)),
}


@pytest.fixture(scope="module", params=HELD_OUT_WORLDS, ids=lambda world: world.name)
def world(request):
    return request.param


def play_baselines(world, profile, match_count, names=("objective", "rated")):
    matches = world.create_matches(profile, generate_match_seeds(0, "test", 0, match_count))
    world.run_compiled_matches(matches, *(build_baseline_agent(name, profile) for name in names))
    return matches


@pytest.fixture(scope="module")
def frames(world):
    """The state at every step of the first match of `play_baselines`."""
    match = world.create_matches(SPL, generate_match_seeds(0, "test", 0, 1))[0]
    agents = [build_baseline_agent(name, SPL) for name in ("objective", "rated")]
    advance, scratch = world.get_advance_function(match), create_scratch_buffer()
    frames = np.empty(match["world"]["match_steps"] + 1, MATCH)
    for step in range(len(frames)):
        while (team := advance(match, step)) != NO_INDEX:
            select_action(match, team, agents[team], scratch)
        frames[step] = match
    return frames


def test_advance_function_same_seed_matches_compiled_loop(world, frames):
    match = play_baselines(world, SPL, 3)[0]
    assert (frames[-1]["ball"], frames[-1]["rng_state"]) == (match["ball"], match["rng_state"])


def test_world_pickled_equals_original(world):
    assert pickle.loads(pickle.dumps(world)) == world


def test_ball_every_step_stays_on_field(frames):
    parameters, ball = frames["world"][0], frames["ball"]
    assert np.abs(ball.real).max() <= parameters["half_length"] + parameters["ball_radius"]
    assert np.abs(ball.imag).max() <= parameters["half_width"] + parameters["ball_radius"]


def test_ball_accelerating_has_robot_beside_it(frames):
    steps = np.flatnonzero(np.diff(np.abs(frames["ball_velocity"])) > 0.03)
    kickers = frames["bodies"]["position"][steps, frames["kicker"][steps + 1]]
    assert len(steps) > 40
    assert np.abs(kickers - frames["ball"][steps]).max() < 0.45


def test_robots_walking_keep_profile_speed(frames):
    is_unplaced = np.diff(frames["placement_count"]) == 0
    strides = np.abs(np.diff(frames["bodies"]["position"], axis=0))[is_unplaced]
    stride_ratios = strides[strides > 0] / frames["world"]["forward_stride"][0]
    assert 0.8 < np.quantile(stride_ratios, 0.95) < 1.25
    assert np.quantile(stride_ratios, 0.999) < 1.6


def test_bodies_every_step_overlap_by_centimetres_at_most(frames):
    bodies = frames["bodies"][:, : 2 * SPL.team.players + POSTS]
    first, second = np.triu_indices(bodies.shape[1], 1)
    positions, radii = bodies["position"], bodies["radius"][0]
    gaps = np.abs(positions[:, first] - positions[:, second]) - radii[first] - radii[second]
    assert gaps[bodies["state"][:, first] != REMOVED].min() > -0.06


def test_restart_pending_is_played_by_its_team_only(frames):
    is_pending = (frames["restart"] != OPEN_PLAY) & (frames["step"] < frames["restart_until"])
    steps = np.flatnonzero(is_pending[:-1] & (frames["ball_velocity"][1:] != 0))
    assert len(steps) > 0
    kicking_teams = frames["kicker"][steps + 1] // SPL.team.players
    assert np.array_equal(kicking_teams, frames["restart_team"][steps])


def test_world_equal_agents_favours_neither_team(world):
    matches = play_baselines(world, SPL, 200, ("targets", "targets"))
    for counter in ("goals", "kicks", "outs", "falls", "removals"):
        lead = matches["teams"][counter] @ [1, -1]
        assert abs(lead.mean()) < 3.7 * lead.std() / np.sqrt(len(lead)), counter


def test_world_spl_baselines_gives_realistic_counts(world):
    matches = play_baselines(world, SPL, 60)
    assert 0.5 < matches["teams"]["goals"].sum(axis=1).mean() < 3.5
    assert 60 < matches["teams"]["kicks"].sum(axis=1).mean() < 160
    assert matches["stalls"].mean() < 0.2


@pytest.mark.parametrize("profile", PROFILES)
def test_world_other_profiles_does_not_jam(world, profile):
    matches = play_baselines(world, PROFILES[profile], 10)
    assert np.isfinite(matches["bodies"]["position"]).all()
    assert matches["teams"]["kicks"].mean(axis=0).min() > 5
    assert matches["teams"]["goals"].sum() > 0
    assert matches["stalls"].mean() < 1


def test_worlds_same_seed_all_differ():
    balls = [
        play_baselines(world, SPL, 1)["ball"][0] for world in (NOMINAL_WORLD, *HELD_OUT_WORLDS)
    ]
    assert len(set(balls)) == len(balls) > 6


def test_streamed_team_without_plan_waits_then_kicks_on_plan(world):
    records = world.create_matches(SPL, [1])
    records["world"]["falls_per_m"] = 0
    match = Match(SPL, records=records, advance=world.get_advance_function(records[0]))
    match.enable_streaming(0)
    match.enable_streaming(1)
    team = int(match.state["restart_team"])
    assert match.advance(30) is None
    assert not match.state["teams"]["kicks"].any()
    match.set_plan(team, "forward", 0.3)
    match.advance(100)
    assert match.state["teams"]["kicks"][team] == 1


@pytest.mark.parametrize("module", ["offline_sim.training.trainer", "offline_sim.rollout"])
def test_training_imports_exclude_held_out_worlds(module):
    paths = find_dependencies(module, ROOT)
    assert len(paths) > 10
    assert not [path for path in paths if "held_out" in path.parts]
