"""Reads the manual's pages: their fenced blocks, shell commands and links."""

import re
import shlex
import textwrap
from itertools import groupby
from pathlib import Path
from typing import NamedTuple

ROOT = Path(__file__).parents[2]
PAGES = sorted([*ROOT.glob("*.md"), *ROOT.glob("docs/*.md")])
FENCE = re.compile(
    r"^(?P<mark> *<!-- not run\b[^\n]*\n+)? *```(?P<language>\w*)"
    r'(?: title="(?P<title>[^"]+)")? *\n(?P<code>.*?)^ *```$',
    re.MULTILINE | re.DOTALL,
)


class Block(NamedTuple):
    language: str
    title: str | None  # The file that the reader is to save it as.
    code: str
    runs: bool


def parse_blocks(text):
    for fence in FENCE.finditer(text):
        code = textwrap.dedent(fence["code"])
        yield Block(fence["language"], fence["title"], code, not fence["mark"])


def parse_pipelines(code):
    """Yield each pipeline as a list of commands, and each of those as a list of words."""
    for line in code.replace("\\\n", " ").splitlines():
        words = shlex.shlex(line, posix=True, punctuation_chars=True)
        words.whitespace_split = True
        for pipeline in split_words(words, ("&&", "&", ";")):
            yield split_words(pipeline, ("|",))


def split_words(words, marks):
    return [list(run) for is_mark, run in groupby(words, marks.__contains__) if not is_mark]


def find_links(text):
    prose = re.sub(r"`[^`]*`", "", FENCE.sub("", text))
    return [link for link in re.findall(r"\]\(([^)\s]+)\)", prose) if ":" not in link]


def find_anchors(text):
    headings = re.findall(r"^#+ (.*)", FENCE.sub("", text), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}
