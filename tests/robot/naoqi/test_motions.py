from dataclasses import replace

import pytest

from robot.naoqi.motions import BUILTIN_KICKS, Swing, adapt_motion, get_kick_motions
from strategy.kick_variants import build_variant
from strategy.motion.keyframes import BUILTIN_MOTIONS, Track
from strategy.profile_io import load_profile
from strategy.support.errors import UserError

LAB = load_profile("naoqi")
NOD = {"HeadPitch": Track((1, 2), (0.2, 0))}


def build_profile(**changes):
    return replace(LAB, kicks={"long": replace(LAB.kicks["long"], **changes)})


def test_builtin_kicks_match_names_that_profile_accepts():
    assert (
        set(BUILTIN_KICKS) == set(BUILTIN_MOTIONS) == {kick.motion for kick in LAB.kicks.values()}
    )


def test_swing_ends_where_foot_stood():
    swings = [motion for motion in get_kick_motions(LAB).values() if isinstance(motion, Swing)]
    assert [swing.path[-1][1:] for swing in swings] == [(0, 0, 0, 0, 0)] * 4


def test_kick_motions_use_foot_that_stance_implies():
    motions = get_kick_motions(LAB)
    assert [motions[name].leg for name in ("side_left", "side_right")] == ["RLeg", "LLeg"]
    assert motions["long"].leg == "RLeg"
    assert get_kick_motions(build_profile(stance_m=(-0.175, -0.05)))["long"].leg == "LLeg"


def build_motion(profile, **variant_fields):
    variant = build_variant(profile, "long", **variant_fields)
    return adapt_motion(get_kick_motions(profile)["long"], profile.kicks["long"], variant)


@pytest.mark.parametrize(("strength", "range_fraction"), [(0, 0.3), (0.5, 0.65), (1, 1)])
def test_adapt_motion_strength_scales_stroke_speed_squared(strength, range_fraction):
    path = build_motion(build_profile(range_m=(0.35, 1.1)), strength=strength).path
    assert (0.28 / (path[2].time_s - path[1].time_s)) ** 2 == pytest.approx(range_fraction)
    assert path[3].time_s - path[2].time_s == pytest.approx(0.8)


def test_adapt_motion_fixed_kick_ignores_strength():
    assert build_motion(build_profile(), strength=0) == BUILTIN_KICKS["forward_strong"].motion


def test_adapt_motion_mirrored_variant_uses_other_leg():
    assert build_motion(build_profile(mirror=True), is_mirrored=True).leg == "LLeg"
    keyframes = {"RHipRoll": Track((1, 2), (-0.2, 0)), "RKneePitch": Track((1, 2), (1.4, 0.7))}
    assert build_motion(build_profile(mirror=True, keyframes=keyframes), is_mirrored=True) == (
        {"LHipRoll": Track((1, 2), (0.2, 0)), "LKneePitch": Track((1, 2), (1.4, 0.7))},
        "LLeg",
    )


@pytest.mark.parametrize(
    ("profile", "message"),
    [
        (load_profile("spl"), "no motion for dribble, forward, .* use the naoqi policy"),
        (build_profile(direction_deg=(0, 30)), "kicks.long.direction_deg must be one value"),
        (build_profile(range_m=(0.4, 1), keyframes=NOD), "kicks.long.range_m must be one value"),
        (build_profile(range_m=(0.4, 1), motion="dribble"), "because dribble has one strength"),
        (build_profile(foot="left"), 'kicks.long.foot must be "right"'),
        (build_profile(direction_deg=90), "forward_strong sends the ball at about 0"),
        (
            build_profile(stance_m=(-0.18, 0.0)),
            r"would miss the ball; it needs about \[-0.175, 0.05\]",
        ),
    ],
)
def test_kick_motions_impossible_kick_is_refused(profile, message):
    with pytest.raises(UserError, match=message):
        get_kick_motions(profile)
