"""Judges a policy's choices in recorded situations by rolling the ball, and checks its symmetry.

Run it as `python -m benchmarks.guards FILE`. Each situation is tried with and without `may_score`.
"""

import argparse
import json
import math
from collections import Counter
from pathlib import Path

from strategy.policy import Policy
from strategy.policy_io import load_policy
from strategy.situation import Situation
from tests.support.situations import mirror_situation, simulate_kick, violates_guard


def find_faults(policy: Policy, situation: Situation) -> dict[str, bool]:
    decision, flipped = policy.decide(situation), policy.decide(mirror_situation(situation))
    reordered = situation._replace(
        teammates=situation.teammates[::-1], opponents=situation.opponents[::-1]
    )
    expected = decision
    if decision.receiver is not None:  # An index into `teammates`.
        expected = decision._replace(receiver=len(situation.teammates) - 1 - decision.receiver)
    outcomes = simulate_kick(policy.profile, situation.ball, decision.to_command())
    x, y = flipped.target
    return {
        "break a guard": violates_guard(outcomes, situation.may_score),
        "are not mirrored": math.dist(decision.target, (x, -y)) > 1e-6,
        "depend on the players' order": policy.decide(reordered) != expected,
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("file", type=Path, help="situations, as JSON Lines")
    parser.add_argument("policies", nargs="*", default=["spl", "spl7"])
    arguments = parser.parse_args()
    rows = map(json.loads, arguments.file.read_text().splitlines())
    situations = [
        Situation(row["pose"], row["ball"], row["teammates"], row["opponents"], may_score=may_score)
        for row in rows
        for may_score in (True, False)
    ]
    for name in arguments.policies:
        policy, counts = load_policy(name), Counter()
        for situation in situations:
            counts.update(
                {fault: int(found) for fault, found in find_faults(policy, situation).items()}
            )
        print(f"{name}, of {len(situations)} choices:", end=" ")
        print("; ".join(f"{count} {fault}" for fault, count in counts.items()))


if __name__ == "__main__":
    main()
