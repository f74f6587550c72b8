import cmath
import dataclasses
import math

import numpy as np
import pytest

from bridge.log.format import list_log_files
from offline_sim.calibration.roll_detection import NO_ROOM, NOT_SEEN, OBSTRUCTED
from offline_sim.calibration.world_fit import WorldFit
from offline_sim.streaming.controller_process import start_controller_process
from offline_sim.streaming.runner import play_over_bridge
from strategy.policy import Policy, PolicyConfig
from strategy.profile_io import load_profile
from tests.bridge.recording import create_logging_harness
from tests.bridge.support import load_spl_policy
from tests.support.cli import run_cli, run_cli_expecting_error

HEADING = 0.5


def log_kick(harness, position, start=-2 - 1j, opponents=(), visible_seconds=8.0, **result):
    """Stand at the ball, kick it, and watch it roll to `position` in the robot frame."""
    facing, noise = cmath.rect(1, HEADING), np.random.default_rng(0)
    robot = start - 0.18 * facing
    roll_seconds = math.sqrt(2 * abs(position) / load_spl_policy().profile.ball.deceleration_m_s2)

    def send_frame(ball):
        harness.send("game", playing=True)
        harness.send("hello", peer=b"legs", role="actuation")
        ball = ball and noise.normal([ball.real, ball.imag], 0.01).tolist()
        pose = [robot.real, robot.imag, HEADING]
        return harness.localize(0.1, pose=pose, ball=ball, teammates=[], opponents=[*opponents])

    command = [send_frame(start) for _ in range(20)][-1]
    harness.send("result", id=command["id"], outcome="kicked", **{"kick": "forward"} | result)
    for seconds in np.arange(0.1, 13, 0.1):
        fraction = 1 - max(1 - seconds / roll_seconds, 0) ** 2
        send_frame(start + fraction * position * facing if seconds <= visible_seconds else None)


def measure_landings(harness, directory):
    harness.log.close(30)
    world = WorldFit()
    for path in list_log_files(directory):
        world.add_log(path, include_simulated=False)
    return world.measure_landings(load_profile()), world.skipped


def test_measure_landings_free_roll_is_measured_in_robot_frame(tmp_path):
    harness, positions = create_logging_harness(tmp_path), [2 + 0.5j, 1.2 - 0.3j, 0.02]
    for position in positions:
        log_kick(harness, position)
    landings, skipped = measure_landings(harness, tmp_path)
    assert [item.position for item in landings] == pytest.approx(positions, abs=0.03)
    assert not skipped


@pytest.mark.parametrize(
    ("reason", "changes"),
    [
        (NOT_SEEN, {"visible_seconds": 2}),
        (NO_ROOM, {"start": 3 + 2j}),
        (NO_ROOM, {"opponents": [[-1.1, -0.5]]}),
        (OBSTRUCTED, {"opponents": [[-1.2, 0.3]]}),
    ],
)
def test_measure_landings_possibly_interrupted_roll_is_skipped(tmp_path, reason, changes):
    harness = create_logging_harness(tmp_path)
    log_kick(harness, 1.7 + 1j, **changes)
    assert measure_landings(harness, tmp_path) == ([], {reason: 1})


@pytest.mark.slow
def test_calibrate_logged_ranges_and_feet_give_adjustable_kick(tmp_path):
    config = PolicyConfig(load_profile("hsl_small"), target_aims=True)
    policy = Policy(config, np.zeros(config.tiling.size))
    harness = create_logging_harness(tmp_path / "logs", policy=policy)
    for range_m in (0.4, 1.0) * 2:
        for foot, degrees in (("right", 10), ("left", -10)):
            position = cmath.rect(1.5 * range_m, math.radians(degrees))
            log_kick(harness, position, kick="walk", range=range_m, foot=foot)
    harness.log.close(30)
    run_cli("calibrate", tmp_path / "logs", "--out", tmp_path / "new.toml", "--no-picture")
    walk = load_profile(tmp_path / "new.toml").kicks["walk"]
    assert walk.range_m == pytest.approx((0.6, 1.5), abs=0.03)
    assert walk.direction_deg == pytest.approx(10, abs=1)


def test_calibrate_logs_of_custom_profile_require_profile_option(tmp_path):
    config = dataclasses.replace(
        load_spl_policy().config, profile=dataclasses.replace(load_spl_policy().profile, name="lab")
    )
    harness = create_logging_harness(
        tmp_path / "logs", policy=Policy(config, load_spl_policy().weights)
    )
    for distance in (1.6, 1.7, 1.8, 1.9, 2.0):
        log_kick(harness, cmath.rect(distance, math.radians(12)))
    harness.log.close(30)
    arguments = "calibrate", tmp_path / "logs", "--out", tmp_path / "new.toml", "--no-picture"
    assert "played in the profile lab; give its file with --profile" in run_cli_expecting_error(
        *arguments
    )
    report = " ".join(run_cli(*arguments, "--profile", "spl").split())
    assert "forward: 5 good kicks" in report
    assert "too little to fit these, which are unchanged: walk.forward_m_s 0 stretches" in report
    assert "ball.deceleration_m_s2 5 free rolls, of 10 needed" in report
    assert load_profile(tmp_path / "new.toml").walk == load_profile().walk
    forward = load_profile(tmp_path / "new.toml").kicks["forward"]
    assert forward.range_m == pytest.approx(1.8, abs=0.02)
    assert forward.direction_deg == pytest.approx(12, abs=1)


@pytest.mark.parametrize("location", ["robot", "laptop"])
@pytest.mark.slow
def test_calibrate_simulated_match_requires_simulated_option(location, tmp_path):
    if location == "laptop":
        play_over_bridge(log=tmp_path / "logs", seconds=400)
    else:
        with start_controller_process("--log", tmp_path / "logs") as process:
            play_over_bridge(connect=process.endpoint, seconds=400)
    arguments = "calibrate", tmp_path / "logs", "--out", tmp_path / "new.toml", "--no-picture"
    assert "add --simulated" in run_cli_expecting_error(*arguments)
    assert not (tmp_path / "new.toml").exists()
    run_cli(*arguments, "--simulated")
    assert "turns in simulated matches" in (tmp_path / "new.toml").read_text()
