"""Fuzzes the robot's readers at length, under caps on time and memory. It needs Linux.

python benchmarks/fuzz.py [READER]... [--scale N] [--seed S]
"""

import argparse

from tests.fuzzing import FUZZERS, run_fuzzer

COUNTS = {"messages": 100_000, "packets": 20_000, "logs": 1000, "policies": 2000, "profiles": 2000}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("readers", nargs="*", default=FUZZERS, help=", ".join(FUZZERS))
    parser.add_argument("--scale", type=float, default=1, help="times the usual number of inputs")
    parser.add_argument("--seed", type=int, default=2027)
    arguments = parser.parse_args()
    for name in arguments.readers:
        result = run_fuzzer(name, round(arguments.scale * COUNTS[name]), arguments.seed)
        print(
            f"{name}: {result.rejected:,} rejected and {result.accepted:,} used; "
            f"the slowest took {1000 * result.slowest_seconds:.0f} ms",
            flush=True,
        )


if __name__ == "__main__":
    main()
