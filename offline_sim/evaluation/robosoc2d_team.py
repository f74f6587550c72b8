"""Off-ball behaviour in `robosoc2d`. Both teams run it, so that only their kicks differ.

Positions are complex numbers in the team's own frame, in which it attacks +x. Lengths are in
`robosoc2d`'s units, and times in its ticks. Player 0 is the keeper.
"""

from collections.abc import Sequence
from typing import Any

# No player is placed on the line from the ball to the goal's centre, which would single out the
# goal-centre rule.
KEEPER_DEPTH = 1.0  # From the goal line.
KEEPER_TRACKING = 0.2  # The keeper's y, as a fraction of the ball's.
MAX_INTERCEPT_TICKS = 60
INTERCEPT_STEP_TICKS = 3
# The supporters' slots, in the order that they are filled. A defender stands at a fraction of the
# way from its goal to the ball, and an attacker ahead of the ball; x and y are fractions of half
# the field, and y is toward the middle from the ball's side.
DEFENDER_SLOTS = ((0.5, 0.2), (0.3, -0.2), (0.7, 0.4))
ATTACKER_SLOTS = ((0.35, 0.4), (0.1, 0.7))
MAX_FORWARD_FRACTION = 0.8


class TeamBehavior:
    def __init__(self, settings: Any) -> None:
        """`settings` is a `robosoc2d.settings`."""
        self.half_length, self.half_width = settings.pitch_length / 2, settings.pitch_width / 2
        self.area_depth = settings.catchable_area_length
        self.area_half_width = settings.catchable_area_width / 2
        self.goal = complex(-self.half_length)
        decay = settings.ball_velocity_decay
        # For each lookahead: the ball's travel per unit of velocity, and a player's reach.
        self.lookaheads = [
            (
                (1 - decay**ticks) / (1 - decay),
                settings.kickable_distance + ticks * settings.max_player_speed,
            )
            for ticks in range(0, MAX_INTERCEPT_TICKS + 1, INTERCEPT_STEP_TICKS)
        ]

    def compute_targets(
        self, players: Sequence[complex], ball: complex, velocity: complex
    ) -> list[complex]:
        """Return where each player runs: one intercepts the ball, and the others take slots."""
        return self.assign_targets(players, ball, *self.find_interception(players, ball, velocity))

    def find_interception(
        self, players: Sequence[complex], ball: complex, velocity: complex
    ) -> tuple[int, complex]:
        """Return the player who can reach the rolling ball first, and where."""
        for travel, reach in self.lookaheads:
            point = ball + travel * velocity
            distances = [abs(player - point) for player in players]
            if len(players) > 1 and not self.is_in_own_area(point):
                distances[0] = float("inf")
            if (distance := min(distances)) <= reach:
                break
        return distances.index(distance), point

    def assign_targets(
        self, players: Sequence[complex], ball: complex, striker: int, striker_target: complex
    ) -> list[complex]:
        targets = [self.goal + complex(KEEPER_DEPTH, KEEPER_TRACKING * ball.imag)] * len(players)
        targets[striker] = striker_target
        # From the rearmost supporter to the foremost, as the slots are sorted.
        supporters = [index for index in range(1, len(players)) if index != striker]
        supporters.sort(key=lambda index: players[index].real)
        for index, slot in zip(supporters, self.compute_slots(ball, len(supporters)), strict=True):
            targets[index] = slot
        return targets

    def compute_slots(self, ball: complex, count: int) -> list[complex]:
        inward = -self.half_width if ball.imag > 0 else self.half_width
        attacker_count = min(count // 2, len(ATTACKER_SLOTS))
        slots = [
            self.goal + fraction * (ball - self.goal) + 1j * y * inward
            for fraction, y in (DEFENDER_SLOTS * 2)[: count - attacker_count]
        ]
        for x, y in ATTACKER_SLOTS[:attacker_count]:
            forward = min(ball.real + x * self.half_length, MAX_FORWARD_FRACTION * self.half_length)
            slots.append(complex(forward, ball.imag / 2 + y * inward))
        return sorted(slots, key=lambda slot: slot.real)

    def is_in_own_area(self, point: complex) -> bool:
        is_deep = point.real < self.area_depth - self.half_length
        return is_deep and abs(point.imag) < self.area_half_width
