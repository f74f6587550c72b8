"""Ruggero Rossi's `robosoc2d` as an outside world, in which any agent can choose the kicks.

Its players are wheeled, see everything, and kick a moving ball at once in any direction. The
profile gives the field's proportions, the number of players, the match's length and each kick's
range. The field's length is mapped to `robosoc2d`'s 32 units, and a tick to 0.2 s.
"""

import cmath
import math
from collections.abc import Sequence
from functools import partial
from types import SimpleNamespace
from typing import Any, override

import numpy as np

from offline_sim.agents.loading import Strategy, load_agent
from offline_sim.agents.sessions import Agent, AgentSession, MatchStatus
from offline_sim.evaluation.robosoc2d_team import TeamBehavior
from offline_sim.evaluation.worlds import World, open_agents
from strategy.profile import Profile, get_opponent_profile
from strategy.profile_io import load_profile
from strategy.situation import Situation
from strategy.support.errors import require_extra

TICK_SECONDS = 0.2
RESTART_GAP = 0.05  # Between a restart's taker and the ball, in `robosoc2d`'s units.
RESTART_STATES = {
    "KICKOFF{}": "kick_off",
    "THROWIN{}": "kick_in",
    "CORNER{}UP": "corner",
    "CORNER{}DOWN": "corner",
    "GOALKICK{}UP": "goal_kick",
    "GOALKICK{}DOWN": "goal_kick",
}

type Action = tuple[int, float, float, float]


class Robosoc2dWorld(World):
    name = "robosoc2d"
    description = "another author's simulator: wheeled players, instant kicks"
    is_compiled = False

    @override
    def play_matches(
        self, profile: Profile, home: Agent, away: Agent, seeds: np.ndarray
    ) -> np.ndarray:
        with open_agents(home, away, profile) as sessions:
            return np.array([Robosoc2dMatch(profile, sessions).play(int(seed)) for seed in seeds])


def play_robosoc2d_match(
    home: Strategy, away: Strategy, seed: int, profile: Profile | None = None
) -> tuple[int, int]:
    """Return the goals of `home` and of `away`, which are anything that `evaluate` accepts."""
    profile = profile or load_profile(Robosoc2dWorld.name)
    agents = load_agent(home, profile), load_agent(away, profile, is_away=True)
    with open_agents(*agents, profile) as sessions:
        return Robosoc2dMatch(profile, sessions).play(seed)


class Robosoc2dMatch:
    """One match. A team's session is asked, with `t` and `score`, whenever it can kick the ball."""

    def __init__(self, profile: Profile, sessions: Sequence[AgentSession]) -> None:
        require_extra("robosoc2d", "robosoc2d")
        import robosoc2d

        self.library, self.profile, self.sessions = robosoc2d, profile, sessions
        self.settings = settings = robosoc2d.get_default_settings()
        self.units_per_m = settings.pitch_length / profile.field.length_m
        width = profile.field.width_m * self.units_per_m
        settings.catchable_area_width *= width / settings.pitch_width
        settings.pitch_width = width
        settings.goal_width = profile.field.goal_width_m * self.units_per_m
        settings.ticks_per_time = round(profile.rules.match_seconds / 2 / TICK_SECONDS)
        self.behavior = TeamBehavior(settings)
        self.team_profiles = profile, get_opponent_profile(profile)
        self.restarts = {
            getattr(robosoc2d, f"STATE_{state.format(team + 1)}"): (team, set_play)
            for state, set_play in RESTART_STATES.items()
            for team in (0, 1)
        }
        self.restart: tuple[int, str] | None = None  # The previous tick's.
        self.tick = -1
        self.actions: list[list[Action]] = []
        self.error: BaseException | None = None

    def play(self, seed: int) -> tuple[int, int]:
        """Return the goals of the first session's team, and of the second's."""
        library = self.library
        teams = [
            [
                SimpleNamespace(step=partial(self._get_action, team, index))
                for index in range(self.profile.team.players)
            ]
            for team in (0, 1)
        ]
        handle = library.build_simulator(
            *teams, random_seed=seed % 2**31, game_settings=self.settings
        )
        try:
            while library.simulator_step_if_playing(handle):
                if self.error:
                    raise self.error
            state = library.simulator_get_game_state(handle)[0]
            return state.score1, state.score2
        except SystemError as error:
            # Ctrl-C on entering a callback is left pending by the library, and surfaces like this.
            cause: BaseException | None = error
            while isinstance(cause, SystemError):
                cause = cause.__cause__
            raise cause or error from None
        finally:
            library.simulator_delete(handle)

    def _get_action(
        self, team: int, index: int, state: Any, _pitch: Any, _settings: Any, *teams: Any
    ) -> Action:
        """The library calls this for each player. The first call of a tick decides for all."""
        if state.tick != self.tick:
            self.tick = state.tick
            try:
                self.actions = [self._decide_actions(side, state, teams) for side in (0, 1)]
            except BaseException as error:  # The library would ignore it, and play on.
                self.error = error
            self.restart = self.restarts.get(state.state)
        return (
            (self.library.ACTION_NOOP, 0.0, 0.0, 0.0) if self.error else self.actions[team][index]
        )

    def _decide_actions(self, team: int, state: Any, teams: Sequence[Any]) -> list[Action]:
        library, settings = self.library, self.settings
        sign = -1 if team != state.halftime_passed else 1  # Converts to and from the team's frame.
        players = [sign * complex(player.x, player.y) for player in teams[team]]
        ball = sign * complex(state.ball_x, state.ball_y)
        if state.state != library.STATE_PLAY:
            targets = self._compute_restart_targets(team, state, players, ball)
            return [
                self._position_player(team, state, sign * player, sign * target)
                for player, target in zip(players, targets, strict=True)
            ]
        velocity = sign * complex(state.ball_velocity_x, state.ball_velocity_y)
        targets = self.behavior.compute_targets(players, ball, velocity)
        actions = [
            self._steer_player(player, sign * target)
            for player, target in zip(teams[team], targets, strict=True)
        ]
        distances = [abs(player - ball) for player in players]
        nearest = distances.index(min(distances))
        if state.ball_catched:
            can_kick, nearest = team == state.ball_catched_team2, 0
        else:
            can_kick = distances[nearest] <= settings.kickable_distance
            is_catchable = not can_kick and distances[0] <= settings.catchable_distance
            if is_catchable and self.behavior.is_in_own_area(players[0]):
                actions[0] = library.ACTION_CATCH, 0.0, 0.0, 0.0
        if can_kick and (kick := self._request_kick(team, nearest, sign, state, teams)):
            actions[nearest] = kick
        return actions

    def _compute_restart_targets(
        self, team: int, state: Any, players: list[complex], ball: complex
    ) -> list[complex]:
        if (restart := self.restarts.get(state.state)) is None:
            return players
        striker = min(
            range(len(players)), key=lambda index: (not index, abs(players[index] - ball))
        )
        settings, backward = self.settings, self.behavior.goal - ball
        if restart[0] == team:
            distance = settings.player_radius + settings.ball_radius + RESTART_GAP
            backward = ball + self.behavior.goal  # Behind the ball, facing the opponents' goal.
        else:
            distance = settings.corner_min_distance + settings.player_radius
        striker_target = ball + distance * backward / abs(backward)
        return self.behavior.assign_targets(players, ball, striker, striker_target)

    def _position_player(self, team: int, state: Any, position: complex, target: complex) -> Action:
        """Move a player for a restart. `position` and `target` are in the library's frame."""
        ball = complex(state.ball_x, state.ball_y)
        taker, set_play = self.restarts.get(state.state, (team, None))
        if taker != team and set_play in ("kick_in", "corner"):
            # The library can loop forever on a defender whose move ends too near the ball, and it
            # may cut any move short. Left alone, a defender is put at the legal distance.
            path = target - position
            fraction = min(max(((ball - position) / path).real, 0), 1) if path else 0
            clearance = max(self.settings.corner_min_distance, self.settings.throwin_min_distance)
            if abs(position + fraction * path - ball) < clearance + RESTART_GAP:
                return self.library.ACTION_NOOP, 0.0, 0.0, 0.0
        return self.library.ACTION_MOVE, target.real, target.imag, cmath.phase(ball - target)

    def _steer_player(self, player: Any, target: complex) -> Action:
        """Dash toward the velocity that reaches the target soonest, and brake on arrival."""
        desired = target - complex(player.x, player.y)
        if (speed := abs(desired)) > (max_speed := self.settings.max_player_speed):
            desired *= 2 * max_speed / speed  # Above the limit, so that the dash has full power.
        power, angle = cmath.polar(desired - complex(player.velocity_x, player.velocity_y))
        return self.library.ACTION_DASH, angle, min(power, self.settings.max_dash_power), 0.0

    def _request_kick(
        self, team: int, index: int, sign: int, state: Any, teams: Sequence[Any]
    ) -> Action | None:
        def convert_position(x: float, y: float) -> tuple[float, float]:
            return sign * x / self.units_per_m, sign * y / self.units_per_m

        rotation = 0 if sign > 0 else math.pi
        teammates = [convert_position(player.x, player.y) for player in teams[team]]
        heading = math.remainder(teams[team][index].direction + rotation, math.tau)
        situation = Situation(
            pose=(*teammates.pop(index), heading),
            ball=convert_position(state.ball_x, state.ball_y),
            teammates=teammates,
            opponents=[convert_position(player.x, player.y) for player in teams[1 - team]],
            ball_velocity=(0.0, 0.0),  # The kick stops the ball first, and is made at once.
            set_play=self.restart[1] if self.restart and self.restart[0] == team else None,
        )
        goals = state.score1, state.score2
        status = MatchStatus(state.tick * TICK_SECONDS, (goals[team], goals[1 - team]))
        if (command := self.sessions[team].choose_kick(situation, status)) is None:
            return None
        range_m = self.sessions[team].convert_command(command, self.team_profiles[team]).range
        power = range_m * self.units_per_m * (1 - self.settings.ball_velocity_decay)
        return self.library.ACTION_KICK, command.direction + rotation, power, 0.0
