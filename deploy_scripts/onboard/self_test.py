"""Checks that a release works on this robot. It binds no port and moves nothing."""

import json
import os
import runpy
import sys
from pathlib import Path

from deploy_scripts.onboard import supervisor  # noqa: F401 (it must import at the next boot)
from deploy_scripts.onboard.layout import POLICY_FILE, SETTINGS_FILE
from strategy.policy_io import load_policy
from strategy.situation import Situation
from strategy.support.errors import UserError

TOLERANCE = 1e-3  # The NAO has no fused multiply-add, so its last bits differ from a host's.


def check_probes(release: Path) -> None:
    """Compare the values of the release's probe decisions with those computed on the host."""
    policy = load_policy(release / POLICY_FILE)
    probes = json.loads((release / "release.json").read_bytes())["probes"]
    for index, (situation, expected) in enumerate(probes):
        value = policy.decide(Situation(**situation)).value
        if not abs(value - expected) <= TOLERANCE:
            raise UserError(
                f"probe {index} has value {value:.4f} on the robot, and {expected:.4f} on the host"
            )


def main() -> None:
    release = Path(os.environ["TILEKICK_RELEASE"])
    try:
        check_probes(release)
    except UserError as error:
        sys.exit(str(error))
    # In this process, which has already imported NumPy.
    sys.argv[1:] = ["--settings", str(release / SETTINGS_FILE), "--check"]
    runpy.run_module("robot", run_name="__main__")


if __name__ == "__main__":
    main()
