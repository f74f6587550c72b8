"""How often the built-in policies choose badly in random families of reported situations.

Run it as `python -m benchmarks.choices`. The tests use the same families with another seed.
"""

import argparse

import numpy as np
from scipy.stats import binomtest

from strategy.policy_io import load_policy
from tests.support.choice_families import FAMILIES


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("policies", nargs="*", default=["spl", "spl7", "hsl_small", "hsl_middle"])
    parser.add_argument("--situations", type=int, default=500, help="per family")
    parser.add_argument("--seed", type=int, default=31415)
    arguments = parser.parse_args()
    for name in arguments.policies:
        policy = load_policy(name)
        for family, limit in FAMILIES.items():
            rng = np.random.default_rng(arguments.seed)
            failures = sum(bool(family(policy, rng)) for _ in range(arguments.situations))
            low, high = binomtest(failures, arguments.situations).proportion_ci()
            fraction = failures / arguments.situations
            result = f"{fraction:.1%} ({low:.1%}-{high:.1%})"
            print(f"{name} {family.__name__}: {result}; limit {limit:.0%}")


if __name__ == "__main__":
    main()
