import random
import subprocess
import sys

import numpy as np
import pytest

from strategy.motion.joints import JOINTS
from strategy.motion.keyframe_io import read_keyframes
from strategy.motion.keyframes import Track
from strategy.motion.playback import prepare_playback
from strategy.policy import Policy, PolicyConfig
from strategy.policy_io import decode_policy, encode_policy
from strategy.profile_io import load_profile
from strategy.support.errors import UserError
from tests.strategy.motion.samples import TAP, format_export

WEBOTS = """#WEBOTS_MOTION,V1.0,HeadYaw,HeadPitch,LPhalanx1
00:00:000,Pose1,0.1,0,0.5
00:00:400,Pose2,*,0.2,0.5
00:01:240,Pose3,-0.3,*,0.5
"""


def read_content(directory, content):
    path = directory / "kick.py"
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return read_keyframes(path)


def test_read_keyframes_simplified_export_gives_tracks():
    keyframes = read_keyframes(TAP)
    assert len(keyframes) == 7
    assert keyframes["RKneePitch"] == Track((1, 1.8, 2.08, 3, 4), (0.7, 1.3, 0.85, 0.7, 0.7))


def test_read_keyframes_bezier_export_keeps_handles(tmp_path):
    keys = (
        "[ [ 0.20000, [ 3, -0.16667, 0.00000], [ 3, 0.16667, 1e-02]], [0, [3, -0.2, 0], [3, 0, 0]]]"
    )
    track = read_content(tmp_path, format_export(keys=keys))["HeadYaw"]
    assert track == Track((0.5, 1), (0.2, 0), ((-0.16667, 0, 0.16667, 0.01), (-0.2, 0, 0, 0)))


@pytest.mark.parametrize(
    "resave",
    [
        lambda text: text.replace("\n", "\r\n"),
        lambda text: text.replace("\n", "\r"),
        lambda text: "\ufeff" + text,
        lambda text: "def kick():\n" + text.replace("\n", "\n\t"),
        lambda text: text.replace('"', "'"),
        lambda text: text.replace(", ", ",\n    "),
        lambda text: ("# Tir à droite\n" + text).encode("latin-1"),
        lambda text: text + "".join(f"# {line}\n" for line in format_export().splitlines()),
    ],
)
def test_read_keyframes_resaved_export_is_unchanged(tmp_path, resave):
    assert read_content(tmp_path, resave(TAP.read_text())) == read_keyframes(TAP)


def test_read_keyframes_export_with_code_is_not_run(tmp_path):
    marker = tmp_path / "ran"
    assert read_content(tmp_path, f"open({str(marker)!r}, 'w')\n" + format_export())
    with pytest.raises(UserError, match="line 3 must append plain values"):
        read_content(tmp_path, format_export(keys=f"[open({str(marker)!r}, 'w'), 0]"))
    assert not marker.exists()


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "Export motion to clipboard"),
        ('names.push_back("HeadYaw");', "then Python"),
        (format_export("LKnee"), "no joint 'LKnee'; did you mean LKneePitch"),
        (
            format_export(keys="[45, 0]"),
            "HeadYaw reaches 45.000 at 0.50 s; its limits are .* radians",
        ),
        (format_export("RHipRoll", keys="[0.6, 0]"), "limits are -0.7905 to 0.3795"),
        (
            format_export("LKneePitch", "[1, 1.04]", "[0.7, 1.5]"),
            "needs 20.0 rad/s .* key at 1.04 s",
        ),
        (WEBOTS.replace("V1.0", "V2.0"), "must start with #WEBOTS_MOTION,V1.0"),
        (WEBOTS.replace(",0.2", ""), "line 3 must have a time .* and 3 angles"),
        (WEBOTS.replace("0.2", "O.2"), "line 3: HeadPitch must be an angle or"),
        (WEBOTS.replace("0.2", "nan"), "HeadPitch.angles must be from"),
        (WEBOTS.replace("HeadPitch", "HeadYaw"), "HeadYaw comes twice"),
        (WEBOTS.partition("\n")[0], "there are no keyframes"),
        (format_export(times="[-1, 1]"), "from 0 to 15"),
        (format_export(times="[1, 1]"), "rise"),
        (format_export(times="[1, 60]"), "from 0 to 15"),
        (format_export(times="[1]"), "1 times but 2 keys"),
        (format_export(times="[]", keys="[]"), "1 to 500 keys"),
        (format_export(keys="[1e999, 0]"), "must be from"),
        (format_export(keys="[2 * 0.1, 0]"), "line 3"),
        (format_export(keys="[[0.1], [0]]"), "an angle with two handles"),
        (
            format_export(keys="[[2, [3, 0, 0], [3, 0.2, 2]], [2, [3, -0.2, 2], [3, 0, 0]]]"),
            "reaches 3.5",
        ),
        (format_export() + format_export(), "comes twice"),
        (format_export() + 'names.append("HeadPitch")', "2 names, 1 times"),
        (format_export() + "motion.angleInterpolation(names, keys, times, False)", "relative"),
        (" " * 2**21, "over the limit"),
    ],
    ids=lambda value: value[-30:],
)
def test_read_keyframes_invalid_file_names_cause(tmp_path, content, message):
    with pytest.raises(UserError, match=message):
        read_content(tmp_path, content)


def test_read_keyframes_corrupted_export_is_within_limits_or_refused(tmp_path):
    rng, text, refusal_count = random.Random(0), TAP.read_text(), 0
    for _ in range(300):
        index = rng.randrange(len(text))
        damaged = text[:index] + rng.choice('[](),-9e"\0{') + text[index + rng.randrange(3) :]
        try:
            keyframes = read_content(tmp_path, damaged)
        except UserError:
            refusal_count += 1
            continue
        for name, track in prepare_playback(keyframes).keyframes.items():
            assert JOINTS[name].min_angle <= min(track.angles)
            assert max(track.angles) <= JOINTS[name].max_angle
    assert 50 < refusal_count < 300


@pytest.mark.parametrize(("prefix", "newline"), [("", "\n"), ("\ufeff", "\r\n"), ("\n", ",\n\n")])
def test_read_keyframes_webots_motion_gives_tracks_after_lead_in(tmp_path, prefix, newline):
    assert read_content(tmp_path, prefix + WEBOTS.replace("\n", newline)) == {
        "HeadYaw": Track((1, 2.24), (0.1, -0.3)),
        "HeadPitch": Track((1, 1.4), (0, 0.2)),
    }


def test_read_keyframes_key_at_time_zero_gets_lead_in(tmp_path):
    assert read_content(tmp_path, format_export(times="[0, 1]"))["HeadYaw"].times == (1, 2)


def test_read_keyframes_adjusted_motion_logs_joint_time_and_value(tmp_path, caplog):
    caplog.set_level("INFO")
    read_content(tmp_path, format_export(times="[0.1, 0.2]", keys="[0.5, -0.5]"))
    assert "HeadYaw needs 10.0 rad/s to reach its key at 0.2 s; its limit is 8.27" in caplog.text


@pytest.fixture
def profile_path(tmp_path):
    (tmp_path / "lab" / "motions").mkdir(parents=True)
    (tmp_path / "lab" / "motions" / "tap.py").write_bytes(TAP.read_bytes())
    profile = tmp_path / "lab" / "lab.toml"
    profile.write_text("extends = 'naoqi'\nkicks.long.motion = 'motions\\tap.py'")
    return profile


def test_profile_keyframes_resolve_beside_it_and_are_stored_in_policy(profile_path):
    child = profile_path.parent.parent / "child.toml"
    child.write_text("extends = 'lab/lab.toml'\nkicks.long.range_m = 0.9")
    config = PolicyConfig(load_profile(child))
    content = encode_policy(Policy(config, np.zeros(config.tiling.size)))
    (profile_path.parent / "motions" / "tap.py").unlink()
    assert decode_policy(content).profile.kicks["long"].keyframes == read_keyframes(TAP)


@pytest.mark.parametrize(("motion", "joints"), [("forward_soft", None), ("nod.py", ["HeadYaw"])])
def test_profile_new_motion_replaces_inherited_keyframes(profile_path, motion, joints):
    profile_path.with_name("nod.py").write_text(format_export())
    child = profile_path.with_name("child.toml")
    child.write_text(f"extends = 'lab.toml'\nkicks.long.motion = '{motion}'")
    keyframes = load_profile(child).kicks["long"].keyframes
    assert (keyframes and list(keyframes)) == joints


@pytest.mark.parametrize(
    ("motion", "message"),
    [
        ("forward_hard", "choose from dribble, forward_soft"),
        ("gone.py", "'gone.py' is neither a file nor"),
    ],
)
def test_profile_unknown_motion_is_refused(profile_path, motion, message):
    profile_path.write_text(f"extends = 'naoqi'\nkicks.long.motion = '{motion}'")
    with pytest.raises(UserError, match=f"kicks.long.motion: .*{message}"):
        load_profile(profile_path)


def test_profile_without_keyframes_does_not_import_numpy():
    script = "import sys, strategy.profile_io as f; f.load_profile('naoqi')"
    script += "; sys.exit('numpy' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", script]).returncode == 0
