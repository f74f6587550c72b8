"""Times deployment against simulated robots, then interrupts deploys at random times.

    sudo .venv/bin/python -m benchmarks.deployment [--kills 100]

It needs what the deployment tests need: root, debootstrap and OpenSSH.
"""

import argparse
import os
import random
import statistics
import sys
import tempfile
import time
from collections import Counter
from pathlib import Path

from deploy_scripts.bundle.release import PolicyArtifact, build_release
from deploy_scripts.bundle.runtime import get_runtime_archive
from strategy.policy_io import load_policy
from tests.deploy_scripts.conftest import save_random_policy
from tests.deploy_scripts.fault_injection import FAULTS, interrupt_deploy
from tests.deploy_scripts.image import get_skip_reason
from tests.deploy_scripts.testbed import SshTestbed
from tests.support.waiting import wait_until

TEAM = [f"nao{number}" for number in range(1, 8)]


def measure_seconds(action, *arguments):
    start = time.perf_counter()
    action(*arguments)
    return time.perf_counter() - start


def measure_time_to_listen(testbed, nao, policy):
    """From the command's start until a controller listens with the policy."""
    previous_count = nao.output_path.read_text().count(policy.policy_id)
    deploy = testbed.start_cli("deploy", nao.name, "--policy", policy.path)
    seconds = measure_seconds(
        wait_until, lambda: nao.output_path.read_text().count(policy.policy_id) > previous_count
    )
    deploy.communicate()
    return seconds


def time_commands(testbed, nao, policies):
    """Return how long one update takes."""
    with tempfile.TemporaryDirectory() as cache:
        build_seconds = measure_seconds(
            lambda: testbed.run_cli("deploy", "--prepare", TILEKICK_CACHE=cache)
        )
    runtime = get_runtime_archive(print)
    release = build_release(PolicyArtifact.from_policy(load_policy()), {}).archive
    print(f"runtime {len(runtime) / 1e6:.1f} MB, built in {build_seconds:.1f} s")
    print(f"release with the spl policy {len(release) / 1e3:.0f} KB")
    rows = {"first deploy": [measure_seconds(testbed.run_cli, "deploy", nao.name)]}
    for policy in policies[:5]:  # Interleaved, so that each row sees the same load.
        steps = {
            "ssh HOST true": (nao.run_shell, "true"),
            "deploy a new policy": (testbed.run_cli, "deploy", nao.name, "--policy", policy.path),
            "status": (testbed.run_cli, "status", nao.name),
            "doctor": (testbed.run_cli, "doctor", nao.name),
            "rollback": (testbed.run_cli, "rollback", nao.name),
        }
        for name, step in steps.items():
            rows.setdefault(name, []).append(measure_seconds(*step))
        rows.setdefault("until that policy is live", []).append(
            measure_time_to_listen(testbed, nao, policy)
        )
        testbed.run_cli("rollback", nao.name)
    for name in TEAM[1:]:
        testbed.add_robot(name, home_template=nao.home)
    testbed.run_cli("start", *TEAM)
    rows["a new policy on 7 robots"] = [
        measure_seconds(testbed.run_cli, "deploy", *TEAM, "--policy", policy.path)
        for policy in policies[:3]
    ]
    testbed.run_cli("stop", *TEAM[1:])
    login = statistics.median(rows["ssh HOST true"])
    for name, times in rows.items():
        median = statistics.median(times)
        spread = f"{min(times):.2f} to {max(times):.2f}, n={len(times)}"
        print(f"{name:26}{median:6.2f} s {median / login:5.1f} logins  ({spread})")
    print(f"load average {os.getloadavg()[0]:.1f} on {os.cpu_count()} cores")
    return statistics.median(rows["deploy a new policy"])


def interrupt_deploys(testbed, nao, policies, fault_count, max_delay_s):
    rng, outcomes = random.Random(1), Counter()
    testbed.run_cli("deploy", nao.name, "--player", 3)
    current_policy_id = nao.get_status()["policy"]
    for attempt in range(fault_count):
        fault, log = FAULTS[attempt % len(FAULTS)], nao.output_path.read_bytes()
        policy = rng.choice(
            [policy for policy in policies if policy.policy_id != current_policy_id]
        )
        status = interrupt_deploy(nao, policy, fault, rng.uniform(0, max_delay_s))
        is_intact = (
            status["controller"]["policy"] == status["policy"]
            and status["policy"] in (current_policy_id, policy.policy_id)
            and status["settings"]["player"] == 3
            and nao.output_path.read_bytes().startswith(log)
            and testbed.run_cli("doctor", nao.name, status=None).returncode == 0
        )
        running_release = "old" if status["policy"] == current_policy_id else "new"
        outcomes[fault, running_release if is_intact else "BROKEN"] += 1
        current_policy_id = status["policy"]
    for fault in FAULTS:
        counts = (f"{outcomes[fault, name]} {name}" for name in ("old", "new", "BROKEN"))
        print(f"killed the {fault}: {', '.join(counts)}")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--kills", type=int, default=100)
    arguments = parser.parse_args()
    if reason := get_skip_reason():
        sys.exit(reason)
    with tempfile.TemporaryDirectory() as directory, SshTestbed(Path(directory)) as testbed:
        policies = [save_random_policy(testbed.directory, seed) for seed in range(8)]
        nao = testbed.add_robot(TEAM[0], services="cron")
        update_seconds = time_commands(testbed, nao, policies)
        interrupt_deploys(testbed, nao, policies, arguments.kills, update_seconds)


if __name__ == "__main__":
    main()
