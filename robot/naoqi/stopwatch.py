"""Times decisions on this machine, and moves nothing: `python -m robot.naoqi.stopwatch POLICY`."""

import json
import random
import sys
import time

from strategy.policy import Policy
from strategy.policy_io import load_policy
from strategy.situation import Situation

DECISION_COUNT = 1000


def measure_decision_times(policy: Policy) -> dict[str, float]:
    """Return milliseconds, over situations with two full teams and the ball anywhere."""
    rng, field, player_count = random.Random(0), policy.profile.field, policy.profile.team.players

    def sample_position() -> tuple[float, float]:
        return rng.uniform(-0.5, 0.5) * field.length_m, rng.uniform(-0.5, 0.5) * field.width_m

    times_ms = []
    for _ in range(DECISION_COUNT):
        x, y = sample_position()
        opponents = [sample_position() for _ in range(player_count)]
        teammates = [sample_position() for _ in range(player_count - 1)]
        situation = Situation((x - 0.3, y, 0.0), (x, y), teammates, opponents)
        started_at = time.perf_counter()
        policy.decide(situation)
        times_ms.append(1000 * (time.perf_counter() - started_at))
    times_ms.sort()
    return {"median": times_ms[DECISION_COUNT // 2], "p99": times_ms[DECISION_COUNT * 99 // 100]}


if __name__ == "__main__":
    print(json.dumps(measure_decision_times(load_policy(sys.argv[1]))))
