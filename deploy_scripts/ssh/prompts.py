"""Answers the prompts of many ssh processes, asking the user each only once.

Passwords stay in this process's memory until the command ends. They reach ssh through
`tilekick-askpass`, over a loopback socket, authenticated by a token that only that ssh was given.
"""

import getpass
import json
import os
import re
import secrets
import select
import shutil
import socket
import subprocess
import sys
import sysconfig
from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext, suppress
from dataclasses import dataclass, field

from deploy_scripts.ssh.askpass import ADDRESS_VARIABLE

ASKPASS = "tilekick-askpass"
TERMINAL_INPUT, TERMINAL_OUTPUT = (
    ("CONIN$", "CONOUT$") if os.name == "nt" else ("/dev/tty", "/dev/tty")
)
MAX_CACHED_ATTEMPTS = 2  # Cached passwords tried on a robot before the user is asked.


@dataclass
class LoginAttempt:
    """One ssh process's attempt to log in."""

    user: str
    names: tuple[str, ...]  # The names that ssh may use for the robot in a prompt.
    tried: dict[str, list[str]] = field(default_factory=dict)
    unanswered: bool = False

    def get_credential_key(self, prompt: str) -> str | None:
        """Prompts with one key share an answer. A jump host's key is never the robots' key."""
        if not re.search("password|passphrase", prompt, re.IGNORECASE):
            return None
        for name in self.names:
            if prompt.startswith((f"{self.user}@{name}'s password", f"({self.user}@{name}) ")):
                return f"the robots' password for {self.user}"
        return prompt


class PromptServer:
    def __init__(self) -> None:
        user_scheme = sysconfig.get_preferred_scheme("user")
        directories = [sysconfig.get_path("scripts"), sysconfig.get_path("scripts", user_scheme)]
        self.program = shutil.which(ASKPASS, path=os.pathsep.join(directories)) or ASKPASS
        self.listener = socket.create_server(("127.0.0.1", 0))
        self.logins: dict[str, LoginAttempt] = {}
        self.answers_by_key: dict[str, list[str]] = {}
        self.answers_by_prompt: dict[str, list[str]] = {}
        self.suspend_display: Callable[[], AbstractContextManager[object]] = nullcontext

    def register_login(self, login: LoginAttempt) -> dict[str, str]:
        """Return the variables that send an ssh process's prompts here."""
        token = secrets.token_hex(16)
        self.logins[token] = login
        return {
            "SSH_ASKPASS": self.program,
            "SSH_ASKPASS_REQUIRE": "force",
            "DISPLAY": os.environ.get("DISPLAY", ":none"),  # Required by OpenSSH before 8.4.
            ADDRESS_VARIABLE: f"{self.listener.getsockname()[1]} {token}",
        }

    def answer_pending(self) -> None:
        """Call this in the main thread, so that Ctrl-C can interrupt a prompt."""
        while select.select([self.listener], [], [], 0)[0]:
            with self.listener.accept()[0] as connection, suppress(OSError, ValueError, TypeError):
                connection.settimeout(5)
                token, prompt, prompt_type = json.loads(connection.makefile("rb").readline(65536))
                login = self.logins.get(token)
                if login and (answer := self.answer_prompt(login, prompt, prompt_type)) is not None:
                    connection.sendall(answer.encode() + b"\n")

    def answer_prompt(self, login: LoginAttempt, prompt: str, prompt_type: str = "") -> str | None:
        credential_key = login.get_credential_key(prompt)
        if prompt_type or credential_key is None:
            with self.suspend_display():
                return prompt_user(prompt, prompt_type)
        tried = login.tried.setdefault(credential_key, [])
        shared_answers = self.answers_by_key.setdefault(credential_key, [])
        cached = self.answers_by_prompt.get(prompt, []) + shared_answers
        candidates = [password for password in cached if password not in tried]
        if candidates and len(tried) < MAX_CACHED_ATTEMPTS:
            answer: str | None = candidates[0]
        else:
            with self.suspend_display():
                answer = prompt_user(prompt, prompt_type)
        if answer is None:
            # Without a key's passphrase ssh tries the next key; without a password, a blank one.
            login.unanswered = "passphrase" not in prompt
            return None
        tried.append(answer)
        self.answers_by_prompt[prompt] = [answer]
        if answer not in cached:
            shared_answers.insert(0, answer)
        return answer


def prompt_user(prompt: str, prompt_type: str) -> str | None:
    """Ask as ssh itself would: at the terminal, or through the user's own SSH_ASKPASS."""
    if prompt_type == "none":  # A notice, such as to touch a security key.
        print(prompt, file=sys.stderr)
        return None
    program, askpass_mode = os.environ.get("SSH_ASKPASS"), os.environ.get("SSH_ASKPASS_REQUIRE")
    if not (program and askpass_mode in ("force", "prefer")):
        with (
            suppress(OSError, EOFError),
            open(TERMINAL_INPUT) as reader,
            open(TERMINAL_OUTPUT, "w") as writer,
        ):
            if prompt_type != "confirm" and not re.search(r"\(yes/no|'yes'", prompt):
                return getpass.getpass(prompt)
            print(prompt, end="", file=writer, flush=True)
            return reader.readline().strip() or "no"
    if not program or askpass_mode == "never":
        return None
    result = subprocess.run([program, prompt], stdout=subprocess.PIPE, text=True)
    return None if result.returncode else result.stdout.partition("\n")[0]
