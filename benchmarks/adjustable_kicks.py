"""What choosing the strength is worth, against the same kicks fixed at the middle of their range.

Both policies are trained alike. Both then play the same matches, against an opponent that has the
adjustable kicks.
"""

import argparse
import dataclasses

import tilekick
from strategy.kick_variants import interpolate_value
from strategy.profile import Profile


def fix_strength(profile: Profile) -> Profile:
    kicks = {
        name: dataclasses.replace(
            kick,
            range_m=interpolate_value(kick.range_m, 0.5),
            range_sd_m=interpolate_value(kick.range_sd_m, 0.5),
        )
        for name, kick in profile.kicks.items()
    }
    return dataclasses.replace(profile, kicks=kicks)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--profile", default="hsl_small")
    parser.add_argument("--training", type=int, default=8000, help="matches for each policy")
    parser.add_argument("--matches", type=int, default=1500)
    parser.add_argument("--seed", type=int, default=31415)
    arguments = parser.parse_args()
    profile = tilekick.load_profile(arguments.profile)
    for label, own in (("adjustable", profile), ("fixed at mid-range", fix_strength(profile))):
        policy = tilekick.train(own, matches=arguments.training)
        (score,) = tilekick.evaluate(
            policy,
            "objective",
            profile=profile,
            matches=arguments.matches,
            seed=arguments.seed,
            worlds="nominal",
        ).scores
        ratio = "{:.2f} ({:.2f} to {:.2f})".format(score.ratio, *score.ratio_interval)
        difference = "{:+.2f} ({:+.2f} to {:+.2f})".format(
            score.difference, *score.difference_interval
        )
        print(f"{label}: ratio {ratio}, goal difference {difference}", flush=True)


if __name__ == "__main__":
    main()
