"""How often `sampled` chooses what NaoTH's own action selection chose, on an empty field.

The CSV has the columns x_mm, y_mm, theta_rad, ball_rel_x_mm, ball_rel_y_mm and majority_of_5.
"""

import argparse
import cmath
import csv
import math

from offline_sim.agents.compiled_policy import create_scratch_buffer
from offline_sim.agents.registry import build_baseline_agent, select_action
from offline_sim.match.setup import create_matches
from strategy.array_math import ABSENT_POSITION
from strategy.profile import Ball, Kick, Profile

DECELERATION = 0.0275 * 9.81


def build_kick(
    speed: float, speed_sd: float, direction_deg: float, direction_sd_deg: float
) -> Kick:
    length = speed**2 / (2 * DECELERATION)
    return Kick(direction_deg, direction_sd_deg, length, 2 * length * speed_sd / speed, 0.5)


NAOTH = Profile(
    "naoth",
    {
        "kick_short": build_kick(1.08, 0.15, 0, 7),
        "sidekick_left": build_kick(0.75, 0.15, 90, 10),
        "sidekick_right": build_kick(0.75, 0.15, -90, 10),
    },
    ball=Ball(radius_m=0.1, deceleration_m_s2=DECELERATION),
)


def count_agreements(rows: list[dict[str, str]]) -> int:
    agent, match = build_baseline_agent("sampled", NAOTH), create_matches(NAOTH, [0])[0]
    scratch, belief, team = create_scratch_buffer(), match["belief"], match["teams"][0]
    belief["teammates"] = belief["opponents"] = ABSENT_POSITION
    belief["may_score"] = True
    agreements = 0
    for row in rows:
        position = complex(float(row["x_mm"]), float(row["y_mm"])) / 1000
        relative_ball = complex(float(row["ball_rel_x_mm"]), float(row["ball_rel_y_mm"])) / 1000
        facing = cmath.rect(1, float(row["theta_rad"]))
        belief["position"], belief["heading"] = position, cmath.phase(facing)
        belief["ball"] = position + relative_ball * facing
        select_action(match, 0, agent, scratch)
        turns = abs(team["aim"] - facing * agent.actions["unit"][team["kick"]]) > 1e-6
        chosen = "none" if turns else list(NAOTH.kicks)[team["kick"]]
        agreements += chosen == row["majority_of_5"]
    return agreements


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("decisions", help="the CSV of NaoTH's decisions")
    with open(parser.parse_args().decisions, newline="", encoding="utf-8-sig") as file:
        rows = list(csv.DictReader(file))
    fraction = count_agreements(rows) / len(rows)
    margin = 1.96 * math.sqrt(fraction * (1 - fraction) / len(rows))
    print(f"sampled agrees on {fraction:.1%} ± {margin:.1%} of {len(rows):,} poses")


if __name__ == "__main__":
    main()
