"""Who has touched the ball since the last restart, and so who may play it or score."""

from offline_sim.jit.decorators import Record, jit_helper
from offline_sim.match.state import NO_INDEX, OPEN_PLAY, PENALTY, REMOVED
from strategy.rules import (
    IndirectRule,
    Restriction,
    Touch,
    allows_goal,
    counts_as_play,
    forbids_second_touch,
    get_restriction_after_penalty,
    get_restriction_after_touch,
)


@jit_helper
def count_robots_on_field(match: Record, team_index: int) -> int:
    count = 0
    for index in range(team_index * match.world.players, (team_index + 1) * match.world.players):
        count += match.bodies[index].state != REMOVED
    return count


@jit_helper
def may_touch(match: Record, index: int) -> bool:
    """Return whether the robot may play the ball. In a shoot-out there is one kick per attempt."""
    if index != match.kicker:
        return True
    if match.taken_set_play == OPEN_PLAY or match.shoot_out.is_active:
        return not match.shoot_out.is_active
    robot_count = count_robots_on_field(match, match.bodies[index].team)
    return not forbids_second_touch(match.world.indirect, match.taken_set_play, robot_count)


@jit_helper
def predict_restriction(match: Record, team_index: int, index: int, is_deliberate: bool) -> int:
    """Return what the team's restriction would become if robot `index` touched the ball."""
    team, touch = match.teams[team_index], Touch.OPPONENT.value
    if match.bodies[index].team == team_index:
        is_second = team.first_toucher != NO_INDEX and team.first_toucher != index
        touch = Touch.SECOND_ROBOT.value if is_second else Touch.FIRST_ROBOT.value
    return get_restriction_after_touch(match.world.indirect, team.restriction, touch, is_deliberate)


@jit_helper
def may_score(match: Record, index: int) -> bool:
    """Return whether a goal from this robot's next kick would count."""
    team_index = match.bodies[index].team
    return allows_goal(match.teams[team_index].restriction) or allows_goal(
        predict_restriction(match, team_index, index, True)
    )


@jit_helper
def update_restrictions(match: Record, index: int, is_deliberate: bool) -> None:
    for team_index in range(2):
        restriction = predict_restriction(match, team_index, index, is_deliberate)
        match.teams[team_index].restriction = restriction
    team = match.teams[match.bodies[index].team]
    if team.first_toucher == NO_INDEX and counts_as_play(match.world.indirect, is_deliberate):
        team.first_toucher = index
    match.judged_toucher = index


@jit_helper
def record_launch(match: Record, index: int, is_deliberate: bool) -> None:
    """Record that this robot has set the ball rolling."""
    judge_deflection(match)
    if not may_touch(match, index):
        match.fouled_team, match.is_foul_indirect = 1 - match.bodies[index].team, True
        match.behavior_update_at = match.step
    match.kick_step, match.kick_may_score = match.step, may_score(match, index)
    match.kick_position = match.ball
    if match.restart == PENALTY:
        restriction = get_restriction_after_penalty(match.world.indirect).value
        match.teams[0].restriction = match.teams[1].restriction = restriction
    match.kicker = match.toucher = match.leaving = index
    update_restrictions(match, index, is_deliberate)
    match.taken_set_play = match.restart
    match.restart, match.restart_team = OPEN_PLAY, NO_INDEX


@jit_helper
def judge_deflection(match: Record) -> None:
    """Apply the rules to a robot that has deflected or stopped the ball since the last call."""
    index = match.toucher
    if index == match.judged_toucher or match.kicker == NO_INDEX:
        return
    kicking_team = match.bodies[match.kicker].team
    previous_restriction = match.teams[kicking_team].restriction
    update_restrictions(match, index, False)
    match.taken_set_play = OPEN_PLAY
    # A kick that may not score directly still may by way of a teammate, except in the SPL of 2025.
    is_assisted = (
        index != match.kicker
        and match.bodies[index].team == kicking_team
        and match.world.indirect != IndirectRule.TWO_TOUCH
    )
    if is_assisted or previous_restriction == Restriction.UNTIL_OTHER_TOUCH:
        match.kick_may_score |= allows_goal(match.teams[kicking_team].restriction)
