"""The rules of the game in the stream, from GameController's packets and from a `game` peer."""

import dataclasses
import math

import numpy as np
import pytest

from robot.game_controller import parse_packet
from strategy.policy import Policy
from tests.bridge.support import SURE, ControllerHarness, load_spl_policy
from tests.robot.game_controller_packets import PLAYER, READY, SET, TEAM, build_packet

OPPONENT, HIDDEN = 12, 255
SPL_NUMBERS = {"goal_kick": 1, "free_kick": 2, "corner": 3, "kick_in": 4, "penalty": 5}
HSL_NUMBERS = {
    "free_kick": 1,
    "indirect": 2,
    "penalty": 3,
    "kick_in": 4,
    "goal_kick": 5,
    "corner": 6,
}
FAR_TEAMMATE, FAR_OPPONENT = (-4, 0), (4, -2.5)


class RefereedGame:
    """A robot that GameController and Localization inform on every frame."""

    def __init__(self, indirect="kick_off", version=18):
        base = load_spl_policy()
        rules = dataclasses.replace(base.profile.rules, indirect=indirect)
        profile = dataclasses.replace(base.profile, rules=rules)
        policy = Policy(dataclasses.replace(base.config, profile=profile), base.weights)
        self.harness, self.version = ControllerHarness(policy, playing=False), version
        self.packet_fields, self.game_keys = {}, None

    def announce_state(self, set_play=None, team=HIDDEN, **fields):
        number = (SPL_NUMBERS if self.version == 18 else HSL_NUMBERS).get(set_play, 0)
        self.packet_fields = {"set_play": number, "kicking_team": team, **fields}
        return self._send_game_state()

    def observe_ball(
        self, ball, seconds=0.1, at_ball=True, teammate=FAR_TEAMMATE, opponent=FAR_OPPONENT
    ):
        """Return the last state of the stream."""
        pose = [ball[0] - 0.2, ball[1], 0] if at_ball else [-2, -2, 0]
        for _ in range(round(seconds * 10)):
            self._send_game_state()
            self.decision = self.harness.localize(
                after=0.1, pose=pose, ball=ball, teammates=[teammate], opponents=[opponent]
            )
        return self.decision.get("reason", "kick")

    def roll_ball(self, start, end, **robots):
        for ball in np.linspace(start, end, math.ceil(math.dist(start, end) / 0.1)).tolist():
            self.observe_ball(ball, at_ball=False, **robots)

    def kick_ball(self, ball):
        assert self.observe_ball(ball) == "kick"
        self.harness.send("result", id=self.decision["id"], outcome="kicked")

    def get_rules(self, ball, **options):
        self.observe_ball(ball, **options)
        situation = self.harness.router.planner.situation
        return situation.may_score, situation.set_play

    def _send_game_state(self):
        if self.game_keys is not None:
            self.harness.send("game", **{"playing": True, **self.game_keys})
        if self.version:
            packet = parse_packet(build_packet(self.version, **self.packet_fields), TEAM, PLAYER)
            return self.harness.router.handle_event(packet, self.harness.now)


@pytest.mark.parametrize("version", [18, 19, 20])
@pytest.mark.parametrize("team", [OPPONENT, HIDDEN])
@pytest.mark.parametrize("set_play", SPL_NUMBERS)
def test_set_play_not_ours_holds_until_it_ends(version, team, set_play):
    game = RefereedGame(version=version)
    assert game.observe_ball([1, 3]) == "kick"
    ((_, decision),) = game.announce_state(set_play, team)
    assert decision["reason"] == "opponent_set_play"
    assert (
        game.observe_ball([1, 3], at_ball=False) == game.observe_ball([2, 3]) == "opponent_set_play"
    )
    assert "preview" not in game.decision
    game.announce_state()
    assert game.observe_ball([1, 2]) == "kick"


@pytest.mark.parametrize(
    ("set_play", "ball", "expected"),
    [
        ("corner", [4.5, -3], "kick"),
        ("corner", [-4.5, -3], "opponent_set_play"),
        ("goal_kick", [-3.9, 1.1], "kick"),
        ("goal_kick", [3.9, 1.1], "opponent_set_play"),
    ],
)
def test_hidden_kicking_team_follows_from_the_spot(set_play, ball, expected):
    game = RefereedGame()
    game.announce_state(set_play)
    assert game.observe_ball(ball) == expected


@pytest.mark.parametrize("has_whistle_peer", [False, True])
@pytest.mark.parametrize("ending", ["ball moves", "timeout"])
def test_opponent_kick_off_holds_until_the_ball_is_free(has_whistle_peer, ending):
    game = RefereedGame()
    game.announce_state(team=OPPONENT, state=SET)
    assert game.observe_ball([2, 0], seconds=12) == "not_playing"
    if has_whistle_peer:
        game.game_keys = {}
    else:
        game.announce_state(team=OPPONENT, secondary_time=10)
    assert game.observe_ball([0.1, 0], seconds=9.5) == "opponent_set_play"
    is_moved = ending == "ball moves"
    assert (
        game.observe_ball([-0.5, 0] if is_moved else [0, 0], seconds=0.1 if is_moved else 1)
        == "kick"
    )


@pytest.mark.parametrize("team", [OPPONENT, HIDDEN])
def test_kick_off_expired_during_the_delayed_signal_is_free(team):
    game = RefereedGame()
    game.announce_state(team=team, state=SET)
    game.announce_state()
    assert game.observe_ball([0, 0]) == "kick"


def test_game_peer_opponent_set_play_and_may_touch_hold():
    game = RefereedGame(version=None)
    for keys, expected in (
        ({"opponent_set_play": True}, "opponent_set_play"),
        ({}, "kick"),
        ({"may_touch": False}, "second_touch"),
        ({"opponent_set_play": False, "may_touch": True}, "kick"),
    ):
        game.game_keys = keys
        assert game.observe_ball([1, 3]) == expected


@pytest.mark.parametrize(
    ("keys", "expected"),
    [
        ({}, "opponent_set_play"),
        ({"opponent_set_play": False}, "kick"),
        ({"set_play": "kick_in"}, "kick"),
    ],
)
def test_game_peer_overrides_only_what_it_states(keys, expected):
    game = RefereedGame()
    game.announce_state("kick_in")
    game.game_keys = keys
    assert game.observe_ball([1, 3]) == expected


def test_set_play_of_a_silent_game_controller_expires():
    game = RefereedGame()
    game.announce_state("kick_in", OPPONENT)
    game.version, game.game_keys = None, {}
    assert game.observe_ball([1, 3], seconds=29) == "opponent_set_play"
    assert game.observe_ball([1, 3], seconds=2) == "kick"


@pytest.mark.parametrize("indirect", ["none", "kick_off", "two_touch"])
@pytest.mark.parametrize("version", [19, 20])
@pytest.mark.parametrize("is_result_late", [False, True])
def test_taker_holds_until_another_robot_plays_the_ball(indirect, version, is_result_late):
    game = RefereedGame(indirect, version)
    game.announce_state("kick_in", TEAM)
    game.observe_ball([1, 3])
    if is_result_late:
        game.announce_state()
    game.kick_ball([1, 3])
    assert game.observe_ball([1.5, 2]) == "second_touch"
    game.announce_state()
    assert game.observe_ball([1.5, 2], seconds=5) == "second_touch"
    game.observe_ball([1.5, 2], seconds=0.5, at_ball=False, opponent=(1.7, 2))
    assert game.observe_ball([0.5, 2]) == "kick"


@pytest.mark.parametrize(
    ("version", "set_play", "robot_count", "expected"),
    [
        (20, "corner", 3, "second_touch"),
        (20, "goal_kick", 3, "second_touch"),
        (20, "penalty", 1, "second_touch"),
        (20, "corner", 2, "kick"),
        (20, "free_kick", 4, "kick"),
        (18, "kick_in", 4, "kick"),
    ],
)
def test_second_touch_ban_depends_on_league_restart_and_robots(
    version, set_play, robot_count, expected
):
    game = RefereedGame(version=version)
    absent = [(TEAM, player) for player in range(1, 21) if not 0 <= player - PLAYER < robot_count]
    game.announce_state(set_play, TEAM, penalised=absent)
    game.kick_ball([1, 3])
    assert game.observe_ball([2, 2]) == expected


@pytest.mark.parametrize(("end", "expected"), [([1, -1], "second_touch"), ([2.5, 1], "kick")])
def test_ball_rolling_past_a_robot_is_a_touch_only_if_deflected(end, expected):
    game = RefereedGame(version=20)
    game.announce_state("kick_in", TEAM)
    game.kick_ball([1, 3])
    game.announce_state()
    game.roll_ball([1, 3], [1, 1], opponent=(0.75, 1))
    game.roll_ball([1, 1], end, opponent=(0.75, 1))
    assert game.observe_ball(end) == expected


def test_restart_taken_by_a_teammate_leaves_this_robot_free():
    game = RefereedGame(version=20)
    game.announce_state("kick_in", TEAM)
    game.observe_ball([1, 3], seconds=0.5, at_ball=False, teammate=(1, 3.2))
    game.announce_state()
    game.kick_ball([1, 1.5])
    assert game.observe_ball([2.5, 1]) == "kick"


@pytest.mark.parametrize("team", [TEAM, OPPONENT])
def test_kick_off_rule_binds_both_teams_until_the_ball_leaves_the_circle(team):
    game = RefereedGame("kick_off")
    game.announce_state(team=team, state=READY)
    game.observe_ball([3, 0])  # The ball is still being carried to the mark.
    game.announce_state(team=team)
    assert game.get_rules([0.1, 0.1]) == (False, "kick_off" if team == TEAM else None)
    assert game.get_rules([0.78, 0]) == (False, None)
    assert game.get_rules([0.82, 0]) == game.get_rules([0, 0]) == (True, None)


def test_game_peer_without_may_score_gets_the_profile_rule():
    game = RefereedGame("kick_off", version=None)
    game.game_keys = {"set_play": "kick_off"}
    assert game.get_rules([0, 0]) == (False, "kick_off")
    game.game_keys = {}
    assert game.get_rules([0.6, 0]) == (False, None)
    assert game.get_rules([1, 0]) == (True, None)


def test_game_peer_that_tracks_may_score_may_omit_it_when_true():
    game = RefereedGame("two_touch", version=None)
    assert game.get_rules([3, 0]) == (True, None)
    game.game_keys = {"set_play": "corner", "may_score": False}
    assert game.get_rules([4.5, 3]) == (False, "corner")
    game.game_keys = {}
    assert game.get_rules([3, 0]) == (True, None)


@pytest.mark.parametrize(
    ("indirect", "keys", "may_score"),
    [
        ("kick_off", {"set_play": "kick_off"}, False),
        ("kick_off", {"set_play": "kick_off", "may_score": True}, True),
        ("kick_off", {"set_play": "corner"}, True),
        ("two_touch", {"set_play": "corner"}, False),
        ("two_touch", {"set_play": "penalty"}, True),
        ("two_touch", {}, True),
    ],
)
def test_decide_without_may_score_applies_the_profile_rule(indirect, keys, may_score):
    harness = RefereedGame(indirect).harness
    keys = {"pose": [3.3, 0, 0], "ball": [3.5, 0], **keys}
    answer = harness.send("decide", **keys)
    assert answer == harness.send("decide", **keys | {"may_score": may_score})
    assert answer != harness.send("decide", **keys | {"may_score": not may_score})


def test_two_touch_rule_needs_a_touch_by_a_teammate_alone():
    game = RefereedGame("two_touch")
    assert game.get_rules([3, 0]) == (False, None)  # It joined in the middle of play.
    game.observe_ball([3, 0], seconds=0.5, at_ball=False, teammate=(2.8, 0), opponent=(3.2, 0))
    assert game.get_rules([2, 1]) == (False, None)
    game.observe_ball([2, 1], seconds=0.5, at_ball=False, teammate=(1.8, 1))
    assert game.get_rules([3, 1]) == (True, None)
    game.announce_state("corner", OPPONENT)
    assert game.get_rules([-4.5, 3]) == (False, None)


def test_ball_carried_by_the_referee_is_no_touch():
    game = RefereedGame("two_touch")
    game.announce_state("corner", TEAM)
    game.observe_ball([2, 3], seconds=0.5, at_ball=False, teammate=(2, 2.8))
    assert game.get_rules([4.5, 3], at_ball=False) == (False, "corner")
    game.observe_ball([4.5, 3], seconds=0.5, at_ball=False, teammate=(4.6, 3.1))
    game.announce_state()
    assert game.get_rules([3, 1]) == (True, None)


@pytest.mark.parametrize("team", [TEAM, OPPONENT])
def test_two_touch_rule_returns_after_a_penalty(team):
    game = RefereedGame("two_touch")
    game.announce_state("penalty", team)
    assert game.get_rules([3.2, 0]) == (True, "penalty" if team == TEAM else None)
    game.announce_state()
    assert game.get_rules([3.8, 0.5]) == (False, None)


@pytest.mark.parametrize(
    ("team", "seconds", "may_score"),
    [(OPPONENT, 30, True), (OPPONENT, 20, False), (TEAM, 30, False)],
)
def test_expired_free_kick_frees_the_other_team_for_one_kick(team, seconds, may_score):
    game = RefereedGame("two_touch")
    game.announce_state("free_kick", team, secondary_time=30 - seconds)
    game.observe_ball([3, 0], seconds)
    game.announce_state()
    assert game.get_rules([3, 0]) == (may_score, None)
    assert game.get_rules([2, 0]) == (False, None)


def test_teammate_kick_just_before_the_restart_ends_counts():
    game = RefereedGame("two_touch")
    game.announce_state("corner", TEAM)
    game.observe_ball([4.5, 3], seconds=0.5, at_ball=False, teammate=(4.6, 3.1))
    assert game.get_rules([3, 1], seconds=1) == (False, "corner")
    game.announce_state()
    assert game.get_rules([3, 1]) == (True, None)


@pytest.mark.parametrize(("indirect", "version"), [("hsl", None), ("none", 20)])
@pytest.mark.parametrize(
    ("set_play", "ball", "rules_after_kick"),
    [
        ("kick_off", [0, 0], ("kick", False)),
        ("kick_in", [1, 3], ("second_touch", False)),
        ("corner", [4.5, 3], ("second_touch", True)),
        ("free_kick", [1, 0], ("kick", True)),
    ],
)
def test_hsl_rules_apply_from_the_profile_or_the_packet(
    indirect, version, set_play, ball, rules_after_kick
):
    game = RefereedGame(indirect, version)
    game.game_keys = None if version else {"set_play": set_play}
    game.announce_state(set_play, TEAM, secondary_time=10)
    assert game.get_rules(ball) == (rules_after_kick[1], set_play)
    game.kick_ball(ball)
    game.game_keys = None if version else {}
    game.announce_state()
    assert (game.observe_ball([2.5, 1]), game.get_rules([2.5, 1])[0]) == rules_after_kick


@pytest.mark.parametrize("other", ["teammate", "opponent"])
def test_indirect_free_kick_needs_a_touch_by_any_other_robot(other):
    game = RefereedGame("none", version=20)
    game.announce_state("free_kick", TEAM)
    assert game.get_rules([3, 0]) == (True, "free_kick")
    game.announce_state("indirect", TEAM)
    assert game.get_rules([3, 0]) == (False, "free_kick")
    game.announce_state()
    assert game.get_rules([2, 1], seconds=0.5, at_ball=False, **{other: (2.2, 1)}) == (False, None)
    assert game.get_rules([3, 0]) == (True, None)


@pytest.mark.parametrize("later_ball", [[1.0, 0.5], [1.5, 0.5]], ids=["same", "predicted"])
def test_ball_unseen_since_the_kick_holds_until_a_sighting(later_ball):
    harness, random = ControllerHarness(), np.random.default_rng(0)
    harness.send("vision", **SURE)
    harness.send("result", id=harness.localize()["id"], outcome="kicked")
    kick_time, states = harness.now, set()
    for _ in range(55):
        network_delay = random.uniform(0, 0.02)
        harness.send(
            "vision", **SURE | {"ball_age": harness.now - kick_time + 0.02 - network_delay}
        )
        states.add(harness.get_state(ball=later_ball))
    assert states == {"kicking", "no_ball"}
    harness.send("vision", **SURE | {"ball_age": 0.05})
    assert harness.get_state(ball=later_ball) == "kick"


@pytest.mark.parametrize("ball", [[5.5, 0], [-4.9, 1], [0, -3.4], [7.8, 0]])
def test_ball_outside_the_field_holds(ball):
    harness, pose = ControllerHarness(), [min(ball[0], 7) - 0.2, ball[1], 0]
    assert harness.get_state(pose=pose, ball=ball) == "ball_out"
    assert harness.send("decide", pose=pose, ball=ball)[0][1]["reason"] == "ball_out"


@pytest.mark.parametrize("team", ["teammates", "opponents"])
@pytest.mark.parametrize("false_detection", [[7.8, 0], [0, -400]])
def test_false_detection_is_ignored_and_counted(team, false_detection):
    harness = ControllerHarness()
    decision = harness.localize(**{team: [[4.3, 0], false_detection]})
    assert decision == ControllerHarness().localize(**{team: [[4.3, 0]]})
    ((_, status),) = harness.send("status")
    assert (status["ignored_robots"], status["errors"]) == (1, 0)
