"""A profile as format 1 was first written. Never rewrite it: every later version must open it."""

import tomllib
from pathlib import Path

from strategy.profile_io import load_profile

SAMPLE = Path(__file__).with_name("version_1.toml")


def test_profile_version_1_keeps_every_value():
    profile, written = load_profile(SAMPLE), tomllib.loads(SAMPLE.read_text())
    sections = "field", "team", "rules", "ball", "walk", "noise"
    pairs = [(getattr(profile, section), written[section]) for section in sections]
    for record, table in [*pairs, (profile.kicks["long"], written["kicks"]["long"])]:
        for key, value in table.items():
            assert getattr(record, key) == (tuple(value) if isinstance(value, list) else value)
    assert profile.name == "frozen"
    assert {"forward", "turn_left"} & profile.kicks.keys() == {"forward"}
