"""SSH features: passwords, passphrases, jump hosts and known hosts."""

import os
import select
import socket
import subprocess
import sys
import time
from pathlib import Path

import pytest

from deploy_scripts.ssh.client import check_host_name
from deploy_scripts.ssh.prompts import LoginAttempt, PromptServer
from strategy.support.errors import UserError
from tests.deploy_scripts.testbed import generate_key
from tests.support.waiting import wait_until

PASSWORD = "s3cret 'n' $afe"


class Terminal:
    """A command that runs on a pseudo-terminal."""

    def __init__(self, testbed, *arguments):
        self.master_fd, slave_fd = os.openpty()
        self.process = subprocess.Popen(
            ["setsid", "--ctty", "--wait", *testbed.build_command(*arguments)],
            env=testbed.environment | {"TERM": "xterm"},
            stdin=slave_fd,
            stdout=slave_fd,
            stderr=slave_fd,
        )
        os.close(slave_fd)
        self.screen, self.read_offset = "", 0

    def read_output(self):
        assert select.select([self.master_fd], [], [], 120)[0], self.screen
        self.screen += os.read(self.master_fd, 65536).decode(errors="replace")

    def answer_prompt(self, prompt, text):
        while prompt not in self.screen[self.read_offset :]:
            self.read_output()
        self.read_offset = len(self.screen)
        os.write(self.master_fd, text.encode())

    def wait_for_exit(self):
        with pytest.raises(OSError, match="Input/output error"):  # noqa: PT012
            while True:
                self.read_output()
        os.close(self.master_fd)
        return self.process.wait()


def create_askpass(directory, answer):
    """Return variables that name a user's own askpass program, and the file of its prompt_log."""
    program, prompt_log = directory / "askpass", directory / "prompt_log"
    program.write_text(
        f"#!{sys.executable}\nimport sys\n"
        f"print(repr(sys.argv[1]), file=open({str(prompt_log)!r}, 'a'))\nprint({answer!r})\n"
    )
    program.chmod(0o755)
    return {"SSH_ASKPASS": str(program)}, prompt_log


def test_password_for_several_robots_is_prompted_once_and_never_stored(
    testbed, deployed_home, policies
):
    testbed.add_robot("nao1", login="password", password=PASSWORD)
    testbed.add_robot("nao2", login="pam", password=PASSWORD, home_template=deployed_home)
    terminal = Terminal(testbed, "deploy", "nao1", "nao2", "--policy", policies[1].path)
    terminal.answer_prompt("assword:", f"{PASSWORD}\n")
    secret, deadline = PASSWORD.encode(), time.monotonic() + 1
    while time.monotonic() < deadline:
        terminal.read_output()
        for pid in list_process_tree(terminal.process.pid):
            assert secret not in read_if_exists(f"/proc/{pid}/cmdline") + read_if_exists(
                f"/proc/{pid}/environ"
            )
    assert terminal.wait_for_exit() == 0, terminal.screen
    assert terminal.screen.count("assword:") == 1
    assert terminal.screen.count(policies[1].policy_id) == 2
    assert PASSWORD not in terminal.screen
    assert subprocess.run(["grep", "-rqF", "-Dskip", PASSWORD, testbed.directory]).returncode == 1


def read_if_exists(path):
    try:
        return Path(path).read_bytes()
    except OSError:
        return b""


def list_process_tree(pid):
    children = subprocess.run(f"cat /proc/{pid}/task/*/children", shell=True, capture_output=True)
    return [
        pid,
        *(
            descendant
            for child in children.stdout.split()
            for descendant in list_process_tree(int(child))
        ),
    ]


def test_wrong_password_is_prompted_again_and_sigint_cancels_prompt(testbed):
    testbed.add_robot(login="password", password=PASSWORD)
    terminal = Terminal(testbed, "doctor", "nao1")
    terminal.answer_prompt("password:", "typo\n")
    terminal.answer_prompt("password:", f"{PASSWORD}\n")
    assert terminal.wait_for_exit() == 0, terminal.screen

    terminal = Terminal(testbed, "doctor", "nao1")
    terminal.answer_prompt("password:", "\x03")
    assert terminal.wait_for_exit() == 130
    assert "Traceback" not in terminal.screen
    assert "no terminal to ask at" in testbed.run_cli("doctor", "nao1", status=1).stdout


def test_passphrase_is_prompted_once_through_user_askpass(testbed):
    generate_key(testbed.directory / "key", PASSWORD)
    testbed.add_robot("nao1"), testbed.add_robot("nao2")
    variables, prompt_log = create_askpass(testbed.directory, PASSWORD)
    testbed.run_cli("doctor", "nao1", "nao2", **variables)
    assert len(prompt_log.read_text().splitlines()) == 1


def test_unknown_host_key_requires_confirmation(testbed):
    testbed.add_robot()
    testbed.known_hosts.write_text("")
    assert "host key is not known" in testbed.run_cli("doctor", "nao1", status=1).stdout
    for answer, status in (("no", 1), ("yes", 0)):
        assert not testbed.known_hosts.read_text()
        terminal = Terminal(testbed, "doctor", "nao1")
        terminal.answer_prompt("(yes/no", f"{answer}\n")
        assert terminal.wait_for_exit() == status
        assert "SHA256:" in terminal.screen
    testbed.run_cli("doctor", "nao1")


def test_changed_host_key_is_refused_even_with_checking_disabled(testbed):
    nao = testbed.add_robot()
    testbed.add_host(
        "unchecked", nao.port, "StrictHostKeyChecking no", "UserKnownHostsFile /dev/null"
    )
    testbed.run_cli("doctor", "unchecked")
    generate_key(nao.directory / "ssh/host_key")
    nao.reboot()
    for name in ("nao1", "unchecked"):
        error_message = testbed.run_cli("doctor", name, status=1).stdout
        assert "host key has changed" in error_message
    subprocess.run(error_message.split("`")[1], shell=True, check=True)
    testbed.run_cli("doctor", "unchecked")


def test_deploy_works_through_jump_host_with_control_master_and_login_output(
    testbed, nao, policies
):
    # The robot is its own jump host: a second sshd listens on its private loopback.
    inner = "/usr/sbin/sshd -p 2222 -oListenAddress=127.0.0.1 -f /etc/robot-ssh/sshd_config"
    subprocess.run(
        [
            "nsenter",
            f"--target={nao.init_pid}",
            "--all",
            "chroot",
            nao.directory / "root",
            *inner.split(),
        ],
        check=True,
    )
    nao.run_shell("""echo 'echo {}; printf "Hello, {team"' > .bashrc""")
    testbed.add_host(
        "behind", 2222, "ProxyJump nao1", f"HostKeyAlias [127.0.0.1]:{nao.port}",
        "ControlMaster auto", "ControlPersist 2", f"ControlPath {testbed.directory}/shared",
        "RequestTTY force", "RemoteCommand top",
    )  # fmt: skip
    testbed.run_cli("deploy", "behind", "--policy", policies[1].path)
    assert policies[1].policy_id in testbed.run_cli("status", "behind").stdout
    wait_until(lambda: not (testbed.directory / "shared").exists())


def test_tunnel_closes_when_its_command_is_killed(testbed):
    nao = testbed.add_robot()
    script = """import sys; from deploy_scripts.remote import SshClient, forward_port
with SshClient(sys.argv[1]) as ssh, forward_port(ssh, "nao1", "127.0.0.1:1"):
    print(flush=True); input()"""
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen([sys.executable, "-c", script, testbed.config], **pipes) as command:
        assert command.stdout.readline()
        assert nao.find_processes("sshd")
        command.kill()
    wait_until(lambda: not nao.find_processes("sshd"))


def test_login_uses_ssh_agent_key(testbed):
    nao = testbed.add_robot()
    agent_socket = testbed.directory / "agent"
    with subprocess.Popen(["ssh-agent", "-D", "-a", agent_socket]) as agent:
        try:
            wait_until(agent_socket.exists)
            variables = {"SSH_AUTH_SOCK": str(agent_socket)}
            subprocess.run(
                ["ssh-add", testbed.directory / "key"], env=os.environ | variables, check=True
            )
            (testbed.directory / "key").unlink()
            assert "Permission denied" in testbed.run_cli("doctor", nao.name, status=1).stdout
            testbed.run_cli("doctor", nao.name, **variables)
        finally:
            agent.terminate()


@pytest.fixture
def prompts(monkeypatch):
    typed = iter(["first", "second", "third"])
    monkeypatch.setattr("deploy_scripts.ssh.prompts.prompt_user", lambda *_: next(typed))
    prompts = PromptServer()
    with prompts.listener:
        yield prompts


def test_answer_prompt_never_shares_passwords_between_jump_host_and_robots(prompts):
    login = LoginAttempt("nao", ("robot",))
    assert prompts.answer_prompt(login, "nao@gateway's password: ") == "first"
    assert prompts.answer_prompt(login, "nao@robot's password: ") == "second"
    other = LoginAttempt("nao", ("other",))
    assert prompts.answer_prompt(other, "nao@gateway's password: ") == "first"
    assert prompts.answer_prompt(other, "(nao@other) Password: ") == "second"
    assert prompts.answer_prompt(other, "(nao@other) Password: ") == "third"


def test_answer_prompt_never_repeats_one_time_codes(prompts):
    answers = [
        prompts.answer_prompt(LoginAttempt("nao", ("a",)), "Verification code: ") for _ in range(2)
    ]
    assert answers == ["first", "second"]


def test_prompt_without_valid_token_gets_no_answer(prompts):
    with socket.create_connection(prompts.listener.getsockname()) as client:
        client.sendall(b'["wrong", "password:", ""]\n')
        select.select([prompts.listener], [], [], 30)
        prompts.answer_pending()
        assert client.recv(100) == b""


@pytest.mark.parametrize("host", ["-oProxyCommand=x", "a b", "a;b", "$(a)", "a`b`", "", "a\n"])
def test_check_host_name_rejects_options_and_shell_syntax(host):
    with pytest.raises(UserError, match="is not a host"):
        check_host_name(host)
