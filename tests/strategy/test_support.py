import csv
import os
import subprocess
import sys
from dataclasses import dataclass
from typing import Literal

import pytest

from strategy.support.config import bounded_field, merge_tables, parse_dataclass
from strategy.support.csv_format import format_csv
from strategy.support.errors import UserError, format_suggestion
from strategy.support.files import lock_output_path, write_atomically


@pytest.mark.parametrize(
    ("create", "expected"),
    [
        (os.mkfifo, "a device, pipe or socket"),
        (os.mkdir, "a directory"),
        (lambda path: path.touch(0o444), "read-only"),
        (lambda path: path.symlink_to(path), "symbolic links"),
    ],
)
def test_write_atomically_unwritable_target_is_refused_and_kept(tmp_path, create, expected):
    create(path := tmp_path / "out")
    before = path.lstat()
    with pytest.raises(UserError, match=expected):
        write_atomically(path, b"new")
    assert (path.lstat().st_ino, list(tmp_path.iterdir())) == (before.st_ino, [path])


def test_write_atomically_through_link_keeps_link_and_mode(tmp_path):
    (target := tmp_path / "target").touch(0o600)
    (link := tmp_path / "link").symlink_to(target)
    write_atomically(link, b"new")
    assert link.is_symlink()
    assert (target.read_bytes(), target.stat().st_mode & 0o777) == (b"new", 0o600)


def test_lock_output_path_other_process_is_refused_until_it_is_killed(tmp_path):
    path = tmp_path / "out"
    code = (
        "import sys; from strategy.support.files import lock_output_path\n"
        "with lock_output_path(sys.argv[1]): print(flush=True); input()"
    )
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen([sys.executable, "-c", code, path], **pipes) as holder:
        holder.stdout.readline()
        with pytest.raises(UserError, match="another tilekick run"), lock_output_path(path):
            pass
        holder.kill()
    with lock_output_path(path):
        write_atomically(path, b"new")
    assert list(tmp_path.iterdir()) == [path]


@dataclass
class Unions:
    size: float | tuple[float, float] = bounded_field(0, 5, 1.0)
    side: Literal["left", "right"] | None = None


def test_parse_dataclass_union_accepts_each_member():
    assert parse_dataclass(Unions, {"size": 2, "side": None}) == Unions(2.0, None)
    assert parse_dataclass(Unions, {"size": [1, 2], "side": "left"}) == Unions((1.0, 2.0), "left")


@pytest.mark.parametrize(
    ("table", "expected"),
    [
        ({"size": [1, 6]}, "size must be from 0 to 5, not 6"),
        ({"size": [1]}, "size must be a list of 2"),
        ({"size": None}, "size must be a number"),
        ({"side": "rihgt"}, "did you mean right"),
    ],
)
def test_parse_dataclass_union_invalid_value_raises(table, expected):
    with pytest.raises(UserError, match=expected):
        parse_dataclass(Unions, table)


def test_merge_tables_nested_tables_merge_unless_listed():
    base = {"a": {"b": {"x": 1}, "whole": {"x": 1}}, "kept": 1}
    merged = merge_tables(base, {"a": {"b": {"y": 2}, "whole": {"y": 2}}}, ("whole",))
    assert merged == {"a": {"b": {"x": 1, "y": 2}, "whole": {"y": 2}}, "kept": 1}
    assert base["a"]["b"] == {"x": 1}


def test_format_csv_formula_strings_stay_text_and_numbers_stay_numbers():
    text = format_csv(["=name", "value"], [["@SUM(A1)", -1.5], ["a,b", None]])
    expected = [["'=name", "value"], ["'@SUM(A1)", "-1.5"], ["a,b", ""]]
    assert list(csv.reader(text.splitlines())) == expected


@pytest.mark.parametrize(
    ("word", "expected"),
    [("lnog", "long"), ("LONG", "long"), ("range", "range_m"), ("punt", None), ("ball", None)],
)
def test_format_suggestion_only_close_match_is_suggested(word, expected):
    text = format_suggestion(word, ["long", "range_m", "backup", "pass"])
    assert text.startswith(f"did you mean {expected}?" if expected else "choose from long, ")
