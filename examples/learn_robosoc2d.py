"""Learn in another author's simulator, with your own rule as the heuristic.

    pip install '.[robosoc2d]'
    python examples/learn_robosoc2d.py [MATCHES]

It writes robosoc2d.policy. Run it again to continue learning.
"""

import cmath
import logging
import sys
from pathlib import Path

import tilekick
from offline_sim.evaluation.robosoc2d_world import play_robosoc2d_match

MATCHES = int(sys.argv[1]) if sys.argv[1:] else 500
START_PATH = Path("robosoc2d-start.policy")
logging.basicConfig(level=logging.INFO, format="%(message)s")


def kick_at_goal_centre(situation):
    return {"kick": "full", "direction": cmath.phase(4.5 - complex(*situation["ball"]))}


# The start comes from tilekick's own simulator, with a profile that describes this one.
if not START_PATH.exists():
    tilekick.train("robosoc2d", matches=min(8 * MATCHES, 4000), out=START_PATH, show_progress=True)

with tilekick.Learner(
    START_PATH, heuristic=kick_at_goal_centre, out="robosoc2d.policy", show_progress=True
) as learner:
    first_seed = learner.report.matches
    for seed in range(first_seed, first_seed + MATCHES):
        # The simulator calls `learner.decide` with pose, ball, teammates, opponents, t and score.
        final_score = play_robosoc2d_match(learner.decide, kick_at_goal_centre, seed)
        learner.end_match(final_score)

print(learner.report.format_progress())
print(learner.report.format_verdict())
