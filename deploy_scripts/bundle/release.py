"""A release: robot-side code, a policy, settings, and the self-test's expected values."""

import hashlib
import json
import random
from dataclasses import dataclass
from functools import cache
from importlib.metadata import version
from pathlib import Path
from typing import Any, Self

import tomlkit

from deploy_scripts.bundle.archive import pack_archive, read_shell_script
from deploy_scripts.bundle.runtime import get_runtime_name
from deploy_scripts.onboard import manifest
from deploy_scripts.onboard.layout import FIXED_SETTINGS, POLICY_FILE, SETTINGS_FILE
from strategy.policy import Policy
from strategy.policy_io import compute_policy_id, encode_policy
from strategy.situation import Situation

FORMAT_VERSION = 1
PACKAGES = ("strategy", "bridge", "robot", "deploy_scripts/onboard")
VIRTUAL_NAO_PACKAGE = "robot/naoqi/virtual"  # Runs only on the host.
PROBE_COUNT = 20


@dataclass(frozen=True)
class PolicyArtifact:
    """An encoded policy with its self-test probes, shared by all robots of a deployment."""

    policy_id: str
    content: bytes
    probes: list[tuple[Situation, float]]
    unfinished: str | None  # How far the training got, if it did not finish.

    @classmethod
    def from_policy(cls, policy: Policy) -> Self:
        probes = [
            (situation, float(policy.decide(situation).value))
            for situation in sample_probe_situations()
        ]
        return cls(
            compute_policy_id(policy), encode_policy(policy), probes, describe_unfinished(policy)
        )


@dataclass(frozen=True)
class Release:
    archive: bytes
    digest: str  # Equal for equal contents, so that an unchanged release causes no restart.


def describe_unfinished(policy: Policy) -> str | None:
    played, planned = policy.training.get("matches_played"), policy.training.get("matches")
    if isinstance(played, int) and isinstance(planned, int) and played < planned:
        return f"its training stopped after {played:,} of {planned:,} matches"
    return None


def get_user_settings(settings: dict[str, Any]) -> dict[str, Any]:
    return {key: value for key, value in settings.items() if key not in FIXED_SETTINGS}


def build_release(artifact: PolicyArtifact, settings: dict[str, Any]) -> Release:
    files = collect_source_files() | {
        "python": read_shell_script("release-python.sh"),
        "runtime": f"{get_runtime_name()}\n".encode(),
        POLICY_FILE: artifact.content,
        SETTINGS_FILE: tomlkit.dumps(settings | FIXED_SETTINGS, sort_keys=True).encode(),
    }
    digest = hashlib.sha256(manifest.build_manifest(files)).hexdigest()
    metadata = {
        "version": FORMAT_VERSION,
        "tilekick": version("tilekick"),
        "policy": artifact.policy_id,
        "digest": digest,
        "unfinished": artifact.unfinished,
        "probes": [(situation._asdict(), value) for situation, value in artifact.probes],
    }
    return Release(pack_archive(files | {"release.json": json.dumps(metadata).encode()}), digest)


@cache
def collect_source_files() -> dict[str, bytes]:
    root = Path(__file__).parents[2]
    paths = [path for package in PACKAGES for path in (root / package).rglob("[!.]*.py")]
    paths = [path for path in paths if not path.is_relative_to(root / VIRTUAL_NAO_PACKAGE)]
    paths += [*root.glob("strategy/builtin/*.toml"), root / "deploy_scripts/__init__.py"]
    return {path.relative_to(root).as_posix(): path.read_text("utf-8").encode() for path in paths}


def sample_probe_situations() -> list[Situation]:
    """Sample at random: round numbers lie on tile boundaries, where CPUs may round differently."""
    uniform = random.Random(1).uniform

    def sample_position() -> tuple[float, float]:
        return uniform(-0.9, 0.9), uniform(-0.7, 0.7)  # Inside the smallest field.

    return [
        Situation(
            (*sample_position(), uniform(-3, 3)),
            sample_position(),
            [sample_position()],
            [sample_position(), sample_position()],
        )
        for _ in range(PROBE_COUNT)
    ]
