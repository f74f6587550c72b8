"""What must hold on every step of every match, in nominal and in randomized worlds."""

from dataclasses import replace

import numpy as np
import pytest

from offline_sim.agents.registry import build_baseline_agent
from offline_sim.match.recording import record_states
from offline_sim.match.setup import create_matches, generate_match_seeds
from offline_sim.match.state import DOWN, KICKING, OPEN_PLAY, POSTS, REMOVED
from offline_sim.training.domain_randomization import randomize_parameters
from strategy.profile import Field, Team
from tests.offline_sim.match.profiles import SPL, WORLDS

pytestmark = pytest.mark.slow

PROFILES = WORLDS | {"crowded": replace(SPL, field=Field(2, 1.5), team=Team(7))}
PAIRING_BY_RANDOMIZATION = {
    0: ("objective", "rated"),
    1: ("shoot", "random"),
    2: ("targets", "power"),
}
TOLERANCE = 1e-9


@pytest.fixture(scope="module", params=PROFILES)
def recordings(request):
    """One match's states at each amount of randomization."""
    profile, recordings = PROFILES[request.param], []
    for amount, names in PAIRING_BY_RANDOMIZATION.items():
        matches = create_matches(profile, generate_match_seeds(0, "test", amount, 1))
        randomize_parameters(matches, amount, np.random.default_rng(list(request.param.encode())))
        agents = [build_baseline_agent(name, profile) for name in names]
        recordings.append(record_states(matches, *agents))
    return recordings


def get_bodies(frames):
    return frames["bodies"][:, : 2 * frames["world"]["players"][0] + POSTS]


def find_unplaced_steps(frames):
    """Return, for each step, whether the referee moved nothing."""
    return np.diff(frames["placement_count"]) == 0


def test_robot_every_step_keeps_speed_limits(recordings):
    for frames in recordings:
        bodies, world = get_bodies(frames), frames["world"][0]
        is_unplaced, initial = find_unplaced_steps(frames), bodies[0]
        strides = np.abs(np.diff(bodies["position"], axis=0))[is_unplaced]
        turns = np.angle(bodies["facing"][1:] / bodies["facing"][:-1])[is_unplaced]
        sideways_stride = world["sideways_stride"] * initial["sideways_scale"]
        max_stride = np.maximum(world["forward_stride"], sideways_stride) * initial["speed_scale"]
        assert strides.max() > 0
        assert (strides <= max_stride + TOLERANCE).all()
        assert (np.abs(turns) <= world["turn_per_step"] * initial["speed_scale"] + TOLERANCE).all()


def test_robot_down_or_kicking_does_not_move(recordings):
    for frames in recordings:
        bodies = get_bodies(frames)
        is_busy = np.isin(bodies["state"], (DOWN, KICKING))
        stays_busy = is_busy[1:] & is_busy[:-1] & find_unplaced_steps(frames)[:, None]
        stays_busy &= np.diff(bodies["busy_until"], axis=0) == 0
        assert stays_busy.any()
        assert not np.diff(bodies["position"], axis=0)[stays_busy].any()


def test_bodies_every_step_do_not_overlap(recordings):
    for frames in recordings:
        bodies = get_bodies(frames)
        first, second = np.triu_indices(bodies.shape[1], 1)
        positions, radii = bodies["position"], bodies["radius"][0]
        gaps = np.abs(positions[:, first] - positions[:, second]) - radii[first] - radii[second]
        assert gaps[bodies["state"][:, first] != REMOVED].min() > -TOLERANCE


def test_ball_rolling_never_passes_through_body(recordings):
    for frames in recordings:
        bodies, is_unplaced = get_bodies(frames)[1:], find_unplaced_steps(frames)[:, None]
        path = np.diff(frames["ball"])[:, None] * is_unplaced
        offsets = bodies["position"] - (frames["ball"][1:, None] - path)
        fractions = (offsets * path.conj()).real / np.maximum(np.abs(path) ** 2, 1e-18)
        gaps = np.abs(offsets - np.clip(fractions, 0, 1) * path) - bodies["contact_radius"]
        # A kick across the body passes through the circle that models the kicker's own feet.
        is_kicker = np.arange(bodies.shape[1]) == frames["kicker"][1:, None]
        assert gaps[~is_kicker].min() > -TOLERANCE


def test_ball_accelerating_has_kicker_beside_it(recordings):
    for frames in recordings:
        steps = np.flatnonzero(np.diff(np.abs(frames["ball_velocity"])) > 1e-3)
        kickers = frames["bodies"][steps, frames["kicker"][steps + 1]]
        gaps = np.abs(kickers["position"] - frames["ball"][steps]) - kickers["contact_radius"]
        assert len(steps) > 5
        assert gaps.max() < 0.35


def test_ball_every_step_stays_on_field(recordings):
    for frames in recordings:
        world, ball = frames["world"][0], frames["ball"]
        assert np.abs(ball.real).max() <= world["half_length"] + world["ball_radius"]
        assert np.abs(ball.imag).max() <= world["half_width"] + world["ball_radius"]


def test_restart_pending_is_played_by_its_team_only(recordings):
    for frames in recordings:
        is_pending = (frames["restart"] != OPEN_PLAY) & (frames["step"] < frames["restart_until"])
        steps = np.flatnonzero(is_pending[:-1] & (frames["ball_velocity"][1:] != 0))
        kicking_teams = frames["kicker"][steps + 1] // frames["world"]["players"][0]
        assert np.array_equal(kicking_teams, frames["restart_team"][steps])


def test_match_same_seed_repeats_exactly():
    agents = build_baseline_agent("rated", SPL), build_baseline_agent("random", SPL)
    first, repeated, other = (
        record_states(create_matches(SPL, [seed]), *agents)["ball"] for seed in (1, 1, 2)
    )
    assert np.array_equal(first, repeated)
    assert not np.array_equal(first, other)
