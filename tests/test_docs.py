"""Runs the manual's examples: each page from top to bottom, in a directory that holds examples/.

In an `sh` block, `tilekick` is run with fewer matches; what needs a robot, a peer or many minutes
is only parsed, and other programs are checked for the files that they name. A `python` block is
run. A block with `title="NAME"` is saved as that file. `<!-- not run: why -->` on the line above
a block has it only parsed.
"""

import argparse
import io
import json
import re
import shutil
import sys
import tomllib
from contextlib import redirect_stdout
from pathlib import Path
from unittest.mock import patch

import pytest

from strategy.support.errors import UserError
from tests.support.manual import (
    PAGES,
    ROOT,
    find_anchors,
    find_links,
    parse_blocks,
    parse_pipelines,
)
from tilekick.cli import COMMANDS, import_command

RUNNABLE_COMMANDS = {
    "profile",
    "calibrate",
    "train",
    "evaluate",
    "tune",
    "explain",
    "decide",
    "play",
    "replay",
}
NEEDS_PEER = re.compile(r"(tcp|ipc|tls)://|Client\(|--(robot|connect|scheduler|realtime)\b")
REDUCED_COUNTS = {"matches": 10, "trials": 2, "repeats": 2, "seconds": 30}
PARSERS = {"toml": tomllib.loads, "json": json.loads}
PROJECT_FILE = re.compile(r"(benchmarks|tests|examples)/[\w/.-]+\.\w+")

every_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)


def run_tilekick(argv, runs, piped):
    files = {
        argv[index]: Path(argv[index + 1])
        for index in range(len(argv))
        if argv[index] in ("<", ">")
    }
    name, *rest = argv[1 : min(map(argv.index, files), default=None)]
    if "--help" in (name, *rest):
        assert name in (*COMMANDS, "--help")
        return ""
    command, parser = import_command(name), argparse.ArgumentParser(name)
    command.add_arguments(parser)
    arguments = parser.parse_args(rest)
    if not runs or name not in RUNNABLE_COMMANDS or NEEDS_PEER.search(" ".join(rest)):
        return ""
    for name in REDUCED_COUNTS.keys() & vars(arguments).keys():
        setattr(arguments, name, REDUCED_COUNTS[name])
    Path(".input").write_text(piped)
    with (
        files.get("<", Path(".input")).open() as stdin,
        patch.object(sys, "stdin", stdin),
        redirect_stdout(io.StringIO()) as out,
    ):
        assert not command.run_command(arguments), argv
    if ">" in files:
        files[">"].write_text(out.getvalue())
    return out.getvalue()


def run_command(argv, runs, piped):
    """Return what the command prints."""
    program = Path(argv[0]).name
    if program == "tilekick":
        return run_tilekick(argv, runs, piped)
    if program == "echo":
        return " ".join(argv[1:]) + "\n"
    if program == "make":
        targets = re.findall(r"^([\w-]+):", (ROOT / "Makefile").read_text(), re.MULTILINE)
        assert {word for word in argv[1:] if "=" not in word} <= set(targets)
    for name in filter(PROJECT_FILE.fullmatch, argv):
        assert (ROOT / name).exists()
    return ""


def run_page(text):
    names = {"__name__": "__main__"}
    for language, title, code, runs in parse_blocks(text):
        if language in PARSERS and not (title or "").endswith(".jsonl"):
            PARSERS[language](code)
        if title:
            Path(title).write_text(code, "utf-8")
        elif language == "python":
            compiled = compile(code, "the example", "exec")
            if runs and not NEEDS_PEER.search(code):
                exec(compiled, names)
        elif language in ("sh", "bash"):
            for pipeline in parse_pipelines(code):
                piped = ""
                for argv in pipeline:
                    piped = run_command(argv, runs, piped)


@pytest.fixture(autouse=True)
def use_temporary_directory(tmp_path, monkeypatch):
    shutil.copytree(ROOT / "examples", tmp_path / "examples")
    monkeypatch.chdir(tmp_path)
    monkeypatch.syspath_prepend(tmp_path)


@pytest.mark.slow
@every_page
def test_manual_page_examples_run(page):
    run_page(page.read_text("utf-8"))


@every_page
def test_manual_page_links_resolve(page):
    for link in find_links(page.read_text("utf-8")):
        name, _, anchor = link.partition("#")
        target = page.parent / name if name else page
        assert target.exists(), link
        assert not anchor or anchor in find_anchors(target.read_text("utf-8")), link


@pytest.mark.parametrize(
    ("block", "error"),
    [
        ("sh\ntilekick deploy nao1 --polcy spl", SystemExit),
        ("sh\ntilekick profile --out a.toml && tilekick profile \\\n b.toml", UserError),
        ("sh\necho '{\"bal\": 1}' | tilekick explain -  # A typo.", UserError),
        ("sh\npython benchmarks/gone.py", AssertionError),
        ("python\nimport tilekick\ntilekick.gone", AttributeError),
    ],
)
def test_run_page_broken_example_raises(block, error):
    with pytest.raises(error):
        run_page(f"Try this:\n\n```{block}\n```\n")
