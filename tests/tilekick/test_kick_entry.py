import pytest

from offline_sim.calibration.entry import append_row, check_appendable, parse_position
from strategy.support.errors import UserError


@pytest.mark.parametrize(
    "typed",
    [
        "1.2 -0.1", " 1.2,  -0.1 ", "1.2,-0.1", "1,2 -0,1", "1,2;-0,1", "1,2; -0,1", "1.2\t-.1",
        "120cm -10cm", "120 CM, -10 CM", "1200mm,-100mm", "1.2m -10cm", "+1.2 \N{MINUS SIGN}0.1",
        "47.25 in, -3.94 in",
    ],
)  # fmt: skip
def test_parse_position_common_form_is_parsed(typed):
    assert parse_position(typed, likely_m=4) == pytest.approx(1.2 - 0.1j, abs=1e-3)


@pytest.mark.parametrize(
    "typed", ["", "1.2", "1,2", "1,2,3", "1 2 3", "nan 0", "120 10", "120 10cm", "3km 1km", "90m 0"]
)
def test_parse_position_ambiguous_text_raises(typed):
    with pytest.raises(UserError):
        parse_position(typed, likely_m=4)


@pytest.mark.parametrize(
    ("before", "added"),
    [
        (b"", b"kick,x,y\nlong,1.25,0\n"),
        (b"kick,x,y\nlong,1,0.1", b"\nlong,1.25,0\n"),
        (b"\xef\xbb\xbfKick;X (m);Y (m)\r\nlong;1,5;0\r\n", b"long;1,25;0\r\n"),
        (b"kick,x (cm),y (cm)\rlong,120,4\r", b"long,125,0\r"),
        (b"kick,x,y\n,cm,cm\nlong,120,4\n", b"long,1.25m,0m\n"),
        ("kick\tx\ty\r\n".encode("utf-16"), "long\t1.25\t0\r\n".encode("utf-16-le")),
        (b"In feet\nkick,x,y\nlong,9,1\n", b"long,1.25m,0m\n"),
        (b"Tuesday, caf\xe9 carpet\n\ny\tnote\tkick\tx\n", b"0\t\tlong\t1.25\n"),
    ],
)
def test_append_row_existing_file_keeps_its_style(tmp_path, before, added):
    path = tmp_path / "kicks.csv"
    path.write_bytes(before)
    append_row(path, "long", complex(1.25, -0.0))
    assert path.read_bytes() == before + added


@pytest.mark.parametrize(
    "content",
    [b"kick,x,y\nlong,120,4\n", b'kick,x,y,note\nlong,1,0,"open\n', b"PK\x03\x04\0\0", b"a,b\n"],
)
def test_check_appendable_other_content_raises(tmp_path, content):
    path = tmp_path / "kicks.csv"
    path.write_bytes(content)
    with pytest.raises(UserError, match="name another file"):
        check_appendable(path, "long")


def test_check_appendable_missing_directory_raises(tmp_path):
    with pytest.raises(UserError, match="cannot write"):
        check_appendable(tmp_path / "nowhere" / "kicks.csv", "long")
