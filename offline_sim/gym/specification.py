"""What `Tilekick-v1` fixes, whatever becomes of the policies' own features and directions.

Its physics and opponents are pinned by a test. A change to any of these needs a new version.
"""

import math

PROFILE = "spl"
OPPONENT = "objective"
EVALUATION_SEED = 2009  # The matches of `tilekick evaluate --seed 2009`.
EVALUATION_MATCHES = 1000
DIRECTIONS_DEG = (0, 6, -6, 14, -14, 26, -26, 42, -42, 62, -62, 86, -86, 115, -115, 150, -150)
# Further aims, for a profile with an adjustable or mirrored kick.
TARGET_AIMS = ("left_gap", "right_gap", "first_teammate", "second_teammate")

# The columns of the `options` observation, with the range that each is clipped to.
FEATURES = {
    "scores": (0, 1),
    "blocked": (0, 1),
    "out": (0, 1),
    "stays": (0, 1),
    "ball_x": (-1, 1),
    "ball_y": (0, 1),
    "landing_x": (-2, 2),
    "landing_y": (0, 2),
    "danger": (-2, 2),
    "range": (0, 2),
    "angle": (0, math.pi),
    "lane": (-2, 1),
    "may_score": (0, 1),
    "toward_rival": (-1, 1),
    "stance_to_rival": (-1, 1),
    "robot_to_rival": (-1, 1),
    "rival_x": (-1, 1),
    "robot_x": (-1, 1),
    "approach": (0, 5),
    "delay": (0, 5),
    "pressure": (0, 5),
    "margin": (-5, 5),
    "backup": (0, 5),
    "space": (0, 5),
    "support": (0, 5),
    "race": (-5, 5),
    "goal": (0, 1),
    "hits_teammate": (0, 1),
    "rolls_free": (0, 1),
    "set_play": (0, 6),
}
