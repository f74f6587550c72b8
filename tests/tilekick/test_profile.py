import dataclasses
import re
from pathlib import Path

import pytest

from strategy.profile import Field
from strategy.profile_io import KEYS_BY_LOCATION, TOP_LEVEL_KEYS, load_profile
from strategy.support.files import list_builtin_names
from tests.support.cli import run_cli, run_cli_expecting_error

PAGE = Path(__file__).parents[2] / "docs" / "profiles.md"


@pytest.fixture(autouse=True)
def use_temporary_directory(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.mark.parametrize("options", [[], ["--extend"]])
@pytest.mark.parametrize("base", list_builtin_names(".toml"))
def test_profile_builtin_copy_equals_base(base, options):
    Path("lab.toml").write_text(run_cli("profile", base, *options))
    assert dataclasses.replace(load_profile("lab.toml"), name=base) == load_profile(base)


@pytest.mark.parametrize("options", [[], ["--extend"]])
def test_profile_field_players_and_kicks_options_are_applied(options):
    changes = "--field", 6, 4, "--players", 2, "--kicks", "long", "dribble"
    run_cli("profile", *changes, *options, "--out", "lab.toml")
    assert (
        run_cli("profile", "lab.toml", "--check") == "lab: 6 x 4 m, 2 a side, kicks dribble, long\n"
    )
    assert load_profile("lab.toml").field == Field(length_m=6, width_m=4)


def test_profile_every_key_is_described_in_file_and_manual():
    keys = set().union(*KEYS_BY_LOCATION.values()) - {*TOP_LEVEL_KEYS, "keyframes"}
    text = run_cli("profile", "naoqi")
    assert [key for key in keys if not re.search(rf"\b{key} (= .*#|is unset.) \w", text)] == []
    assert [key for key in keys if f"`{key}`" not in PAGE.read_text("utf-8")] == []


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--field", 900, 600], "field.length_m must be from 1.5 to 22"),
        (["--field", 4, 6], "width_m is more than field.length_m"),
        (["--players", 11], "team.players must be from 1 to 7"),
        (["--kicks", "lung"], "did you mean long?"),
        (["--check"], "takes no other option"),
    ],
)
def test_profile_invalid_option_writes_nothing(options, message):
    assert message in run_cli_expecting_error("profile", *options, "--out", "lab.toml")
    assert not Path("lab.toml").exists()


def test_profile_existing_output_is_kept():
    Path("lab.toml").write_text("mine")
    assert "lab.toml exists" in run_cli_expecting_error("profile", "--out", "lab.toml")
    assert Path("lab.toml").read_text() == "mine"
