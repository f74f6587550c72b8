import sys

import pytest

from tests.fuzzing import FUZZERS, run_fuzzer

COUNTS = {"messages": 6000, "packets": 2000, "logs": 200, "policies": 300, "profiles": 300}


@pytest.mark.slow
@pytest.mark.skipif(sys.platform != "linux", reason="needs Linux's limits on a process")
@pytest.mark.parametrize("reader", FUZZERS)
def test_reader_damaged_input_is_rejected_or_used(reader):
    accepted, rejected, _ = run_fuzzer(reader, COUNTS[reader], seed=1)
    assert min(accepted, rejected) > COUNTS[reader] / 20
