"""A minimal outside simulator, in which each kick ends in a goal for one team or the other."""

import math

import numpy as np

from offline_sim.online.config import OnlineConfig
from offline_sim.online.learner import OnlineLearner
from strategy.policy import Policy, PolicyConfig
from strategy.profile_io import load_profile

SITUATION = {"pose": (-0.3, 0.0, 0.0), "ball": (0.0, 0.0), "opponents": [(3.0, 2.0)]}
GOALS_PER_MATCH = 10


def create_flat_policy():
    """Return a policy that values all actions alike, and so makes the quickest kick."""
    config = PolicyConfig(load_profile("spl"))
    return Policy(config, np.zeros(config.tiling.size))


class RecordingLearner(OnlineLearner):
    """It keeps the segments that it learns from."""

    def __init__(self, start, heuristic):
        super().__init__(start, heuristic, 0, OnlineConfig())
        self.segments = []

    def add_segment(self, segment):
        self.segments.append(segment)
        super().add_segment(segment)


def create_core(heuristic=None):
    return RecordingLearner(create_flat_policy(), heuristic)


def is_long_kick(decision):
    return math.dist(decision["target"], SITUATION["ball"]) > 2


def choose_long_kick(_situation):
    kicks = load_profile("spl").kicks
    return {"kick": max(kicks, key=lambda name: kicks[name].range_m), "direction": 0.0}


def play_matches(decide, match_count, scores_goal=is_long_kick):
    """Return the fraction of goals that were ours. The last match is left unfinished."""
    goal_count = 0
    for _ in range(match_count):
        score = [0, 0]
        for index in range(GOALS_PER_MATCH):
            decision = decide({**SITUATION, "t": 10.0 * index, "score": list(score)})
            score[not scores_goal(decision)] += 1
        decide({**SITUATION, "ball": None, "t": 10.0 * GOALS_PER_MATCH, "score": score})
        goal_count += score[0]
    return goal_count / (match_count * GOALS_PER_MATCH)
