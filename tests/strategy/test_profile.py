import random

import pytest

from strategy.profile_io import MAX_FILE_BYTES, load_profile
from strategy.support.errors import UserError
from strategy.support.files import BUILTIN_DIRECTORY

SPL = 'extends = "spl"\n'
KICK = "direction_deg = 0\ndirection_sd_deg = 8\nrange_m = 1\nrange_sd_m = 0.2\nseconds = 1\n"
REFUSED = {
    SPL + "[feild]": "unknown key feild; did you mean field",
    SPL + "[field]\nlength = 6": "unknown key field.length; did you mean length_m",
    SPL + "[kicks.long]\nRange_m = 3": "unknown key kicks.long.Range_m; did you mean range_m",
    SPL + "[kicks.lnog]\nrange_m = 3": "kicks.lnog is new.* did you mean long",
    SPL + "[kicks]\nlnog = false": "no lnog to remove; did you mean long",
    SPL + "players = 3": r"players belongs under \[team\]",
    SPL + "[kicks.long]\nplayers = 3": r"players belongs under \[team\]",
    "[team]\nplayers = 3\n" + SPL: "extends belongs above the first table",
    SPL + "[kicks.long]\nrange_m = 3,2": "not valid TOML: .*line 3.*'range_m = 3,2'",
    SPL + "[kicks.long]\nrange_m = 320": "kicks.long.range_m must be from 0.05 to 20",
    SPL + "[kicks.long]\nrange_m = nan": "kicks.long.range_m must be from",
    SPL + "[kicks.long]\nrange_m = '3'": "kicks.long.range_m must be a number",
    SPL + "[kicks.long]\nrange_m = 0.5": "range_sd_m is more than its range_m",
    SPL + "[kicks.long]\nfailure_rate = 10": "failure_rate must be from 0 to 0.9",
    SPL + "[kicks.long]\nstance_m = [0, 0]": "on top of the ball",
    SPL + "[kicks.long]\nstance_m = [0.18, 0.05]": "in the ball's way",
    SPL + "[kicks.side_left]\nstance_m = [-0.06, 0.18]": "in the ball's way",
    SPL + "[kicks.side_left]\ndirection_deg = [-90, 90]": "in the ball's way",
    SPL + "[kicks.long]\nrange_m = [5, 2]": r"range_m must be \[low, high\], not \[5, 2\]",
    SPL + "[kicks.long]\nrange_m = [2, 3, 4]": "range_m must be a list of 2",
    SPL + "[kicks.long]\nrange_m = [1, 4]": "range_sd_m is more than its range_m",
    SPL + "[kicks.long]\nrange_sd_m = [0.2, 1]": "so its range_m must be too",
    SPL + "[kicks.long]\ndirection_sd_deg = [2, 4]": "direction_sd_deg must be a number",
    SPL + "[kicks.long]\nmirror = 'yes'": "mirror must be true or false",
    SPL + "[kicks.long]\nfoot = 'Left'": "did you mean left",
    SPL + "team.possession_m = 0.3\nkicks.long.stance_m = [-0.4, 0]": "farther off than",
    SPL + "[team]\nplayers = 2.5": "team.players must be a whole number",
    SPL + "[field]\ngoal_width_m = 1.5\nwidth_m = 1.5": "goal_width_m must be from 0.3 to 1.2",
    SPL + "[rules]\nindirect = 'two touch'": "did you mean two_touch",
    SPL + 'name = "a\\nb"': "name must be one line",
    "format = 2\n" + SPL: "has format 2.*upgrade",
    'extends = "lab.toml"': "forms a cycle",
    'extends = "nao"': r"extends: .*neither a file nor a built-in name \(.*naoqi",
    "[kicks.only]\nrange_m = 1": "kicks.only.direction_deg is missing",
    "": "it has no kicks",
}


def load_text(directory, text):
    (directory / "lab.toml").write_bytes(text.encode())
    return load_profile(directory / "lab.toml")


@pytest.mark.parametrize("text", REFUSED)
def test_load_profile_invalid_content_names_cause(tmp_path, text):
    with pytest.raises(UserError, match=f"lab.toml.*{REFUSED[text]}"):
        load_text(tmp_path, text)


def test_load_profile_single_kick_with_bom_and_crlf_loads(tmp_path):
    lab = load_text(tmp_path, "\ufeff" + f"[kicks.only]\n{KICK}".replace("\n", "\r\n"))
    assert (lab.name, list(lab.kicks), lab.field) == ("lab", ["only"], load_profile().field)


def test_load_profile_adjustable_mirrored_kick_loads(tmp_path):
    keys = "range_m = [2, 5]\nrange_sd_m = [0.4, 1]\ndirection_deg = [-10, 20]\nmirror = true"
    long = load_text(tmp_path, f"{SPL}[kicks.long]\n{keys}").kicks["long"]
    assert (long.range_m, long.range_sd_m, long.direction_deg) == ((2, 5), (0.4, 1), (-10, 20))
    assert long.mirror


def test_load_profile_heel_kick_needs_no_stance(tmp_path):
    heel = "[kicks.heel]\n" + KICK.replace("direction_deg = 0", "direction_deg = 180")
    assert load_text(tmp_path, heel).kicks["heel"].direction_deg == 180


def test_load_profile_extends_changes_adds_and_removes_keys(tmp_path):
    (tmp_path / "base.toml").write_text(SPL + "kicks.long.range_m = 4\nkicks.dribble = false")
    lab = load_text(tmp_path, f'extends = "base.toml"\nkicks.long.seconds = 2\n[kicks.new]\n{KICK}')
    long = lab.kicks["long"]
    assert (long.range_m, long.seconds, long.range_sd_m) == (4, 2, 1.1)
    assert lab.kicks.keys() ^ load_profile().kicks.keys() == {"dribble", "new"}


def test_load_profile_over_kick_or_size_limit_raises(tmp_path):
    kicks = [f"[kicks.k{number}]\n{KICK}" for number in range(33)]
    assert len(load_text(tmp_path, "".join(kicks[:32])).kicks) == 32
    with pytest.raises(UserError, match="1 to 32 kicks"):
        load_text(tmp_path, "".join(kicks))
    with pytest.raises(UserError, match="over the limit"):
        load_text(tmp_path, SPL + "#" * MAX_FILE_BYTES)


@pytest.mark.slow
def test_load_profile_fuzzed_content_loads_or_raises_user_error(tmp_path):
    rng, loaded = random.Random(0), 0
    files = [path.read_text().splitlines() for path in sorted(BUILTIN_DIRECTORY.glob("*.toml"))]
    values = ["false", "{}", "[]", "[[1]]", "{ a = false }", "inf", "-1", "0", '""', '"\\u0000"']
    values += ["9" * 400, "9" * 5000, "1979-05-27", "[" * 2000, '"spl"', '"' + "a" * 300 + '"']
    keys = [
        "kicks",
        "field",
        "format",
        "extends",
        "name",
        "motion",
        "keyframes",
        "stance_m",
        "long",
    ]
    for _ in range(1000):
        lines = list(rng.choice(files))
        index = rng.randrange(len(lines))
        key = rng.choice([lines[index].split("=")[0], rng.choice(keys)])
        lines[index : index + rng.randint(0, 2)] = [f"{key} = {rng.choice(values)}"]
        try:
            loaded += bool(load_text(tmp_path, "\n".join(lines)).kicks)
        except UserError as error:
            message = str(error)
            assert "lab.toml" in message
    assert loaded > 20
