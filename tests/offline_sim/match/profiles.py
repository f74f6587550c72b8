"""Profiles from the smallest to the largest that users bring."""

from dataclasses import replace

from strategy.profile import Ball, Field, Rules, Team, Walk, scale_kick
from strategy.profile_io import load_profile

SPL = load_profile("spl")
TABLE = replace(
    SPL,
    field=Field(2, 1.5),
    kicks={name: scale_kick(kick, 0.3) for name, kick in SPL.kicks.items()},
)

WORLDS = {
    **{name: load_profile(name) for name in ("spl", "spl7", "naoqi", "hsl_small", "hsl_middle")},
    "table": replace(TABLE, team=Team(2, keeper=False)),
    "table_keeper": replace(TABLE, team=Team(2)),
    "lab": replace(SPL, field=Field(4.5, 3), team=Team(3)),
    "large": replace(SPL, field=Field(14, 9), team=Team(7)),
    "lone": replace(SPL, team=Team(1)),
    "lone_two_touch": replace(SPL, team=Team(2), rules=Rules("two_touch")),
    "pair_two_touch": replace(SPL, team=Team(2, keeper=False), rules=Rules("two_touch")),
    "lone_hsl": replace(SPL, team=Team(1), rules=Rules("hsl")),
    "slow": replace(SPL, walk=Walk(0.08, 0.05, 0.05, 30, 20), rules=Rules(match_seconds=1800)),
    "one_kick": replace(SPL, kicks={"forward": SPL.kicks["forward"]}),
    "big_ball": replace(SPL, ball=Ball(0.11, 0.6), team=Team(possession_m=0.3)),
}
