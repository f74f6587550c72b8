"""The whole state of a match, as one record that compiled code changes in place.

Positions are complex numbers in the home team's field frame: team 0 attacks +x. Directions are
complex numbers of length 1. Times are counted in steps, unless a name says seconds.
"""

import numpy as np

from offline_sim.jit.decorators import Record, jit_helper
from offline_sim.match.mechanisms import TEAM_MECHANISMS, WORLD_MECHANISMS
from strategy.profile import MAX_KICKS, MAX_PLAYERS
from strategy.rules import SetPlay, format_set_play

STEP_SECONDS = 0.1
BEHAVIOR_PERIOD_STEPS = 5  # Robots away from the ball choose where to walk this often.
STAND_OFF_M = 0.08  # Between the ball and the feet of a striker that has no plan.
POSTS = 4
NO_INDEX = -1
HOME, AWAY = 0, 1

WALKING, KICKING, DOWN, REMOVED, POST = range(5)  # The values of `body.state`.
OPEN_PLAY, KICK_OFF, KICK_IN, CORNER, GOAL_KICK, FREE_KICK, PENALTY = map(int, SetPlay)
RESTARTS = tuple(map(format_set_play, SetPlay))  # The protocol's name for each of those.


def define_record(**fields: object) -> np.dtype:
    return np.dtype(list(fields.items()), align=True)


KICK = define_record(
    unit=complex,  # Of the ball's path, in the robot's frame.
    stance_unit=complex,  # From the ball to the robot, in the robot's frame.
    stance_distance=float,
    angle_sd=float,
    range=float,
    range_sd=float,
    failure_rate=float,
    steps=np.int64,
    # An adjustable kick's fields above are its low end. Its high end is this much more:
    range_span=float,
    range_sd_span=float,
    angle_span=float,
)

BODY = define_record(
    position=complex,
    facing=complex,
    stride=complex,  # The translation that it attempts on each step.
    spin=complex,  # The rotation, likewise.
    position_error=complex,  # Its estimate, less the truth.
    heading_error=complex,
    radius=float,  # For collisions with other bodies.
    contact_radius=float,  # The least distance from its centre to the ball's.
    speed_scale=float,  # Copies of its team's mechanisms.
    sideways_scale=float,
    state=np.int64,
    busy_until=np.int64,
    reaction_end=np.int64,  # Until this step it has not noticed the last kick.
    contact_step=np.int64,  # When it last walked into another body.
    neighbours=np.int64,  # A bit for each body that it could touch in this behaviour period.
    team=np.int64,
)

TEAM = define_record(
    striker=np.int64,  # The index of the body that goes for the ball.
    kick=np.int64,  # The index of the planned kick, or NO_INDEX.
    strength=float,  # These three say which variant of that kick,
    steering=float,
    is_mirrored=np.bool_,
    planned_kick=KICK,  # and this is the variant.
    aim=complex,  # The direction in which the striker expects to send the ball.
    planned_ball=complex,  # The ball's position when the plan was made.
    replan_at=np.int64,
    wait_until=np.int64,  # The team is not asked for a decision before this step.
    restriction=np.int64,  # A `Restriction` on scoring.
    first_toucher=np.int64,  # The team's first robot to kick since the last restart.
    range_scale=float,  # Of all its kicks.
    goals=np.int64,
    kicks=np.int64,
    outs=np.int64,
    falls=np.int64,
    removals=np.int64,
    **dict.fromkeys(TEAM_MECHANISMS, float),
)

SIM_PARAMETERS = define_record(
    half_length=float,
    half_width=float,
    post_y=float,
    circle_radius=float,
    area_depth=float,
    area_half_width=float,
    penalty_mark_x=float,
    goal_kick_position=complex,  # The one at +x and +y.
    scale=float,
    ball_radius=float,
    deceleration=float,
    forward_stride=float,
    sideways_stride=float,
    backward_stride=float,
    turn_per_step=float,
    orbit_per_step=float,
    falls_per_m=float,
    position_sd=float,
    heading_sd=float,
    sight_sd=float,
    missed_per_m=float,
    restart_distance=float,
    players=np.int64,
    has_keeper=np.bool_,
    indirect=np.int64,  # An `IndirectRule`.
    has_shoot_out=np.bool_,  # After a draw. Training never sets this.
    get_up_steps=np.int64,
    match_steps=np.int64,  # The referee raises this for a rolling ball or a shoot-out.
    kick_off_steps=np.int64,
    restart_steps=np.int64,
    penalty_steps=np.int64,
    stall_steps=np.int64,
    removal_steps=np.int64,
    **dict.fromkeys(WORLD_MECHANISMS, float),
    kicks=(KICK, MAX_KICKS),
)

# One robot's estimate of the match, in its own team's field frame.
BELIEF = define_record(
    position=complex,
    heading=float,
    ball=complex,
    ball_velocity=complex,
    teammates=(complex, MAX_PLAYERS),
    opponents=(complex, MAX_PLAYERS),
    teammate_count=np.int64,
    opponent_count=np.int64,
    may_score=np.bool_,
    set_play=np.int64,
)

SHOOT_OUT = define_record(
    is_active=np.bool_,
    team=np.int64,  # That takes the current attempt.
    attempt_count=np.int64,  # Finished, by both teams.
    goals=(np.int64, 2),
    outcomes=(np.int64, 2),  # Of each team's latest attempt.
    winner=np.int64,
)

MATCH = define_record(
    step=np.int64,
    behavior_update_at=np.int64,
    rng_state=np.uint64,
    first=np.int64,  # The team that moves first on this step.
    ball=complex,
    ball_velocity=complex,
    stale_ball=complex,  # Where the ball is, for a robot that has not noticed the last kick.
    kicker=np.int64,  # Of the last kick.
    kick_step=np.int64,
    kick_position=complex,
    kick_may_score=np.bool_,
    leaving=np.int64,  # The kicker, until the ball is clear of its feet.
    toucher=np.int64,  # The last robot that the ball touched.
    judged_toucher=np.int64,  # The last one to which the referee applied the rules.
    taken_set_play=np.int64,  # The one that `kicker` took, until the next touch; else OPEN_PLAY.
    fouled_team=np.int64,  # The team that is owed a free kick, or NO_INDEX.
    foul_position=complex,  # Of the pushed robot.
    is_foul_indirect=np.bool_,  # The foul was a second touch.
    restart=np.int64,
    restart_team=np.int64,
    restart_until=np.int64,
    progress_ball=complex,  # The ball's position when play last made progress,
    progress_gap=float,  # and the nearer striker's distance from it.
    progress_step=np.int64,
    placement_count=np.int64,  # How often the referee has moved the ball or a robot.
    stalls=np.int64,
    shoot_out=SHOOT_OUT,
    teams=(TEAM, 2),
    bodies=(BODY, 2 * MAX_PLAYERS + POSTS),  # Home, then away, keepers first; then the posts.
    belief=BELIEF,  # Of the robot that was last asked.
    world=SIM_PARAMETERS,
)


@jit_helper
def get_team_sign(team: int) -> float:
    """Return the factor that converts a position to that team's field frame, and back."""
    return 1.0 - 2.0 * team


@jit_helper
def get_robot_count(match: Record) -> int:
    return 2 * match.world.players


@jit_helper
def is_keeper(match: Record, index: int) -> bool:
    return match.world.has_keeper and (index == 0 or index == match.world.players)


@jit_helper
def get_standing_contact_radius(world: Record) -> float:
    return world.feet_radius + world.ball_radius
