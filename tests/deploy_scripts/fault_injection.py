"""Interrupts a deploy after a chosen delay, for the tests and for benchmarks/deployment.py."""

import os
import signal
import time
from contextlib import suppress

from tests.support.waiting import wait_until

AGENT_MARKER = "types.ModuleType"  # In the command line of the agent, and of nothing else.
FAULTS = ("host", "connection", "agent", "power")


def send_signal(pids, number=signal.SIGKILL):
    for pid in pids:
        with suppress(ProcessLookupError):
            os.kill(pid, number)


def interrupt_deploy(nao, policy, fault, delay_s):
    """Inject `fault` at `delay_s` after the login. Return the status once a controller runs."""
    deploy = nao.testbed.start_cli("deploy", nao.name, "--policy", policy.path)
    wait_until(lambda: nao.find_processes("sshd") or deploy.poll() is not None)
    time.sleep(delay_s)
    if fault == "host":
        deploy.kill()
    elif fault == "connection":
        send_signal(nao.find_processes("sshd"))
    elif fault == "agent":
        send_signal(nao.find_processes(AGENT_MARKER))
    else:
        nao.reboot()
    stderr = deploy.communicate(timeout=200)[1]
    assert "Traceback" not in stderr, stderr
    wait_until(lambda: not nao.find_processes(AGENT_MARKER))
    return wait_until(lambda: (status := nao.get_status())["running"] and status)
