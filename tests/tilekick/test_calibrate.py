import dataclasses
import shutil
from pathlib import Path

import pytest
from matplotlib.image import imread

from offline_sim.calibration.entry import append_row
from offline_sim.calibration.spreadsheet import read_spreadsheet
from strategy.profile_io import load_profile
from tests.support.cli import run_cli, run_cli_expecting_error

SAMPLE = Path(__file__).parents[2] / "examples" / "kicks.csv"
LONG = "kick,x,y\n" + "".join(f"long,{x},0\n" for x in (2.8, 2.9, 3.0, 3.1, 3.2, 0.1))
QUICK = "calibrate", "kicks.csv", "--out", "lab.toml", "--no-picture"


@pytest.fixture(autouse=True)
def use_temporary_directory(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("kicks.csv").write_text(LONG)


@pytest.mark.slow
def test_calibrate_sample_file_writes_commented_profile_and_picture():
    assert "lab.kicks.png" in run_cli("calibrate", SAMPLE, "--out", "lab.toml")
    lab, spl = load_profile("lab.toml"), load_profile()
    for name, kick in spl.kicks.items():
        assert lab.kicks[name].range_m == pytest.approx(0.65 * kick.range_m, rel=0.2)
        assert lab.kicks[name].direction_deg == pytest.approx(kick.direction_deg + 15, abs=7)
    assert dataclasses.replace(lab, name="spl", kicks=spl.kicks) == spl
    assert all("#" in line for line in Path("lab.toml").read_text().splitlines()[4:] if "=" in line)
    assert imread("lab.kicks.png").std() > 0.05


def test_calibrate_report_lists_counts_intervals_and_unchanged_kicks():
    report = " ".join(run_cli(*QUICK).split())
    assert "Based on spl: 9 x 6 m" in report
    assert "long: 5 good kicks, 1 failed" in report
    assert "range_m 3.000 95 %: 2.804 to 3.196 was 5.4" in report
    assert "failure_rate 0.167 95 %: 0.004 to 0.641" in report
    assert "Left as they were: dribble, forward," in report
    assert load_profile("lab.toml").kicks["long"].range_sd_m == 0.158


@pytest.mark.parametrize(
    "kicks", ["[kicks.long]\nseconds = 2\n", "[kicks]\nlong = { seconds = 2 }\n", ""]
)
def test_calibrate_existing_profile_changes_only_measured_values(kicks):
    start = 'extends = "spl"  # Ours.\nkicks.long.seconds = 2\n'
    start = start.removesuffix("kicks.long.seconds = 2\n") if kicks else start
    Path("lab.toml").write_text(start + "[team]\nplayers = 3\n" + kicks)
    run_cli(*QUICK)
    once, lab = Path("lab.toml").read_text(), load_profile("lab.toml")
    assert (lab.team.players, lab.kicks["long"].seconds, lab.kicks["long"].range_m) == (3, 2, 3)
    assert "# Ours." in once
    run_cli(*QUICK)
    assert Path("lab.toml").read_text() == once


def test_calibrate_custom_base_is_extended_by_relative_path():
    Path("out").mkdir()
    shutil.copy(Path(__file__).parents[1] / "strategy" / "motion" / "tap.txt", "tap.txt")
    Path("base.toml").write_text('extends = "naoqi"\n[kicks.long]\nmotion = "tap.txt"\n')
    run_cli("calibrate", "kicks.csv", "--profile=base.toml", "--out=out/lab.toml", "--no-picture")
    long = load_profile("out/lab.toml").kicks["long"]
    assert (long.range_m, long.keyframes) == (3, load_profile("base.toml").kicks["long"].keyframes)


def test_calibrate_unknown_kick_requires_add_option():
    Path("kicks.csv").write_text(LONG.replace("long", "punt"))
    assert "row 2: the profile has no kick 'punt'" in run_cli_expecting_error(*QUICK)
    run_cli(*QUICK, "--add", "punt")
    kicks = load_profile("lab.toml").kicks
    assert (kicks["punt"].range_m, kicks["punt"].seconds) == (3, kicks["forward"].seconds)


def test_calibrate_repeated_file_counts_once():
    shutil.copy("kicks.csv", "more.csv")
    report = run_cli("calibrate", "./kicks.csv", "more.csv", *QUICK[1:])
    assert "long: 10 good kicks, 2 failed" in report


def test_calibrate_refused_input_leaves_files_unchanged():
    assert "is not a profile" in run_cli_expecting_error(
        "calibrate", "kicks.csv", "--out", "kicks.csv"
    )
    assert Path("kicks.csv").read_text() == LONG
    run_cli(*QUICK)
    before = Path("lab.toml").read_bytes()
    assert "is not based on naoqi" in run_cli_expecting_error(*QUICK, "--profile", "naoqi")
    Path("kicks.csv").write_text(LONG + "forward,2,0\n")
    assert "row 8: forward has 1 of 1" in run_cli_expecting_error(*QUICK)
    assert Path("lab.toml").read_bytes() == before


def test_calibrate_read_only_profile_is_refused_and_other_modes_are_kept():
    (path := Path("lab.toml")).write_text('extends = "spl"\n', "utf-16")
    path.chmod(0o444)
    assert "lab.toml: it is read-only" in run_cli_expecting_error(*QUICK)
    assert load_profile(path).kicks == load_profile().kicks
    path.chmod(0o640)
    run_cli(*QUICK)
    assert (path.stat().st_mode & 0o777, load_profile(path).kicks["long"].range_m) == (0o640, 3)


def write_adjustable_sheet(titles="strength,foot", format_strength=str, kick="standing"):
    """The range is 1 m at strength 0 and 3 m at 1, and the right foot's kick goes 5° left."""
    rows = [
        f"{kick},{distance * 0.9962},{distance * 0.0872 * sign},{format_strength(strength)},{foot}"
        for strength in (0.25, 1)
        for distance in (0.9 * (1 + 2 * strength), 1 + 2 * strength, 1.1 * (1 + 2 * strength))
        for sign, foot in ((1, "Right"), (-1, "L"))
    ]
    Path("kicks.csv").write_text("\n".join([f"kick,x,y,{titles}", *rows]))


@pytest.mark.parametrize(
    ("titles", "format_strength"),
    [
        ("strength,foot", str),
        ("Strength (%),Foot", lambda strength: 100 * strength),
        ("kick power,foot", "{:.0%}".format),
    ],
)
def test_calibrate_strengths_and_feet_give_adjustable_mirrored_kick(titles, format_strength):
    write_adjustable_sheet(titles, format_strength)
    assert "range_m high" in run_cli(*QUICK, "--profile", "hsl_small")
    kick = load_profile("lab.toml").kicks["standing"]
    assert kick.range_m == pytest.approx((1, 3), abs=0.002)
    assert kick.range_sd_m == pytest.approx((0.089, 0.268), abs=0.002)
    assert (kick.direction_deg, kick.mirror) == (5, True)


def test_calibrate_new_kick_with_several_strengths_is_adjustable():
    write_adjustable_sheet(kick="punt")
    run_cli(*QUICK, "--add", "punt")
    assert load_profile("lab.toml").kicks["punt"].range_m == pytest.approx((1, 3), abs=0.002)


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"titles": "note,foot"}, "row 2: the range_m of standing is adjustable"),
        ({"titles": "strength,note"}, "row 2: standing is mirrored"),
        ({"format_strength": lambda strength: 100 * strength}, "from 0 to 1, or a percentage"),
        ({"format_strength": lambda _: 1}, "4 good kicks at a low strength"),
        ({"format_strength": lambda strength: 1 - strength}, "it must rise"),
        ({"kick": "standing_long"}, "first write range_m = [low, high] there"),
    ],
)
def test_calibrate_missing_or_inconsistent_setting_is_named(changes, message):
    write_adjustable_sheet(**changes)
    assert message in run_cli_expecting_error(*QUICK, "--profile", "hsl_small")


@pytest.mark.parametrize("existing", ["", "kick;x (cm);y (cm)\nlong;310,5;20\n"])
def test_append_row_strength_and_foot_are_read_back(existing):
    (path := Path("kicks.csv")).write_text(existing)
    append_row(path, "long", 1.5 - 0.25j, strength=0.35, foot="left")
    append_row(path, "long", 2.5)
    *_, adjusted, plain = read_spreadsheet(path, ["long"])
    assert (adjusted.position, adjusted.setting) == (1.5 - 0.25j, (0.35, None, "left"))
    assert (plain.position, plain.setting) == (2.5, (None, None, None))
    assert path.read_text().count("strength") == 1
