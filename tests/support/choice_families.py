"""Random families of situations that teams report, each with a check of the policy's choice.

A family takes a policy and a random generator, and returns whether the choice was wrong. The
outcome of the chosen kick comes from the Monte Carlo model, not from the policy.
"""

import cmath
import math

from strategy.kick_variants import KickCommand, list_variants
from strategy.situation import Situation
from tests.support.situations import simulate_kick

SAMPLES = 1000
MAX_HIT_PROBABILITY = 0.5
MAX_SOFT_RANGE_M = 1.0


def to_point(position):
    return position.real, position.imag


def build_situation(ball, heading, distance, teammates=(), opponents=(), **keys):
    """The robot faces the ball from `distance`."""
    pose = (*to_point(ball - cmath.rect(distance, heading)), heading)
    teams = [list(map(to_point, team)) for team in (teammates, opponents)]
    return Situation(pose, to_point(ball), *teams, **keys)


def get_half_length(policy):
    return policy.profile.field.length_m / 2


def get_stance_distance(policy):
    return max(abs(complex(*kick.stance_m)) for kick in policy.profile.kicks.values())


def sample_position(policy, rng):
    return complex(
        *rng.uniform(-0.85, 0.85, 2) * (get_half_length(policy), policy.model.half_width)
    )


def sample_blocked_lane(policy, rng, x_range):
    """Return a ball, the goal's bearing, and a robot in the line from the ball to the goal."""
    half_length = get_half_length(policy)
    ball = complex(rng.uniform(*x_range) * half_length, rng.uniform(-0.3, 0.3) * half_length)
    bearing = cmath.phase(half_length - ball)
    offset = complex(rng.uniform(0.5, 1.2), rng.normal(0, 0.05))
    return ball, bearing, ball + offset * cmath.rect(1, bearing)


def sample_approach(policy, rng, bearing):
    return bearing + rng.normal(0, 0.2), get_stance_distance(policy) + rng.uniform(0, 0.2)


def get_hit_probability(policy, situation, decision, robot):
    command = decision.to_command()
    return simulate_kick(policy.profile, situation.ball, command, [robot], samples=SAMPLES).hit


def check_teammate_lane(policy, rng, x_range):
    ball, bearing, teammate = sample_blocked_lane(policy, rng, x_range)
    approach, opponents = sample_approach(policy, rng, bearing), [sample_position(policy, rng)]
    situation = build_situation(
        ball, *approach, [teammate, sample_position(policy, rng)], opponents
    )
    decision = policy.decide(situation)
    hit_probability = get_hit_probability(policy, situation, decision, to_point(teammate))
    return hit_probability > MAX_HIT_PROBABILITY and decision.range > MAX_SOFT_RANGE_M


def shoots_at_teammate(policy, rng):
    return check_teammate_lane(policy, rng, (0.3, 0.7))


def clears_at_teammate(policy, rng):
    return check_teammate_lane(policy, rng, (-0.95, -0.6))


def kicks_into_opponent(policy, rng):
    ball, bearing, opponent = sample_blocked_lane(policy, rng, (-0.7, 0.4))
    teammates = [sample_position(policy, rng) for _ in range(3)]
    opponents = [opponent, 0.95 * get_half_length(policy) + 0j]
    situation = build_situation(ball, *sample_approach(policy, rng, bearing), teammates, opponents)
    decision = policy.decide(situation)
    return (
        get_hit_probability(policy, situation, decision, to_point(opponent)) > MAX_HIT_PROBABILITY
    )


def delays_tap_in(policy, rng):
    """A kick from the present heading would score, so lining up may take half a second at most."""
    half_length, post_y = get_half_length(policy), policy.model.post_y
    ball = complex(half_length - rng.uniform(0.03, 0.35), rng.uniform(-0.45, 0.45) * post_y)
    situation = build_situation(ball, rng.uniform(-0.3, 0.3), get_stance_distance(policy))
    evaluation = policy.evaluate_actions(situation)
    decision = evaluation.build_decision(evaluation.best_index)
    outcomes = simulate_kick(policy.profile, situation.ball, decision.to_command(), samples=SAMPLES)
    quickest = evaluation.seconds[evaluation.prediction.goal > 0.95].min()
    return outcomes.goal < 0.9 or decision.seconds > quickest + 0.5 or decision.value < 0.85


def stands_in_post(policy, rng):
    model = policy.model
    post = complex(rng.choice([-1, 1]) * model.half_length, rng.choice([-1, 1]) * model.post_y)
    ball = post + cmath.rect(model.post_reach + rng.uniform(0, 0.35), rng.uniform(0, math.tau))
    ball = complex(
        math.copysign(model.half_length - abs(ball.real - post.real), post.real), ball.imag
    )
    opponents = [sample_position(policy, rng)]
    situation = build_situation(ball, rng.uniform(-math.pi, math.pi), 0.45, (), opponents)
    move, (x, y, heading) = policy.decide(situation).stance, situation.pose
    stance = complex(x, y) + complex(*move[:2]) * cmath.rect(1, heading)
    clearance = policy.profile.team.robot_radius_m + policy.profile.field.post_radius_m
    return abs(stance - post) < clearance - 1e-9


def wastes_penalty(policy, rng):
    """Against a standing keeper, the choice must score within 0.2 of the best shot."""
    profile, half_length = policy.profile, get_half_length(policy)
    ball = complex(half_length - profile.field.penalty_mark_m, 0)
    keeper = complex(half_length - rng.uniform(0, 0.15), rng.uniform(-0.3, 0.3))
    approach = rng.uniform(-0.5, 0.5), get_stance_distance(policy) + rng.uniform(0, 0.5)
    situation = build_situation(ball, *approach, (), [keeper], set_play="penalty")

    def get_goal_probability(command):
        return simulate_kick(
            profile, situation.ball, command, situation.opponents, samples=300
        ).goal

    hardest = {variant.name: variant for variant in list_variants(profile)}.values()
    best = max(
        get_goal_probability(KickCommand(variant.name, math.radians(degrees)))
        for variant in hardest
        if variant.range_m > profile.field.penalty_mark_m
        for degrees in range(-24, 25, 4)
    )
    return get_goal_probability(policy.decide(situation).to_command()) < best - 0.2


# Each family, and the fraction of its situations that may fail.
FAMILIES = {
    shoots_at_teammate: 0.03,
    clears_at_teammate: 0.03,
    kicks_into_opponent: 0.03,
    delays_tap_in: 0.03,
    stands_in_post: 0.0,
    wastes_penalty: 0.05,
}
