"""Runs `tilekick` in this process, which saves loading the simulator again, or in a new one."""

import io
import subprocess
import sys
from contextlib import redirect_stderr, redirect_stdout
from typing import NamedTuple

from tilekick.cli import main


class CliResult(NamedTuple):
    exit_code: int
    stdout: str
    stderr: str


def invoke_cli(*arguments):
    with redirect_stdout(io.StringIO()) as out, redirect_stderr(io.StringIO()) as errors:
        code = main([str(argument) for argument in arguments])
    return CliResult(code, out.getvalue(), errors.getvalue())


def run_cli(*arguments):
    result = invoke_cli(*arguments)
    assert result.exit_code == 0, result.stderr
    return result.stdout


def run_cli_expecting_error(*arguments):
    result = invoke_cli(*arguments)
    assert (result.exit_code, result.stdout) == (1, "")
    return result.stderr.splitlines()[-1]


def start_cli(*arguments, **options):
    command = [sys.executable, "-P", "-m", "tilekick", *map(str, arguments)]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    return subprocess.Popen(command, text=True, **pipes, **options)


def write_short_profile(directory, seconds=60, more=""):
    path = directory / "short.toml"
    path.write_text(f'extends = "spl"\n[rules]\nmatch_seconds = {seconds}\n{more}')
    return path
