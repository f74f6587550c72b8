"""A policy: weights over tiles, and the greedy choice that they make."""

import cmath
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np

from strategy.action_evaluation import ActionEvaluation, stack_features
from strategy.actions import DIRECTIONS_DEG, ActionTable, build_action_table
from strategy.array_math import ABSENT_POSITION
from strategy.context import DecisionContext, build_decision_context
from strategy.features.registry import FEATURE_SETS
from strategy.kick_variants import KickCommand, list_variants, resolve_command
from strategy.model_parameters import get_model_parameters
from strategy.pipeline import assess_action, compute_action_score
from strategy.preselection import Preselector, list_group_members
from strategy.profile import Profile
from strategy.rolling_ball import predict_kick_position
from strategy.rules import parse_set_play
from strategy.situation import Decision, Point, Situation
from strategy.support.config import bounded_field
from strategy.support.errors import UserError, format_suggestion
from strategy.tile_coding import TileCoder
from strategy.tiling import OUTCOME_TILING, Tiling

MAX_DIRECTIONS = 72
TIE_BREAKING_TIME_PENALTY = 1e-4
CONFIDENCE_LEVELS = 10  # Confidence counts in tenths, so that each level's table can be cached.
MAX_CACHED_ACTIONS = 2000  # Over all those tables, at about 250 bytes each.


@dataclass(frozen=True)
class PolicyConfig:
    """Everything that defines a policy, except its weights. Policy files store these names."""

    profile: Profile
    features: str = "outcomes"
    directions_deg: tuple[float, ...] = bounded_field(-180, 180, DIRECTIONS_DEG)
    tiling: Tiling = field(default_factory=lambda: OUTCOME_TILING)
    # The time penalty: the value given up to kick a second sooner.
    haste: float = bounded_field(0, 1, TIE_BREAKING_TIME_PENALTY)
    target_aims: bool = False  # Also aim at the gaps beside the keeper, and at two teammates.

    def __post_init__(self) -> None:
        if self.features not in FEATURE_SETS:
            hint = format_suggestion(self.features, FEATURE_SETS)
            raise UserError(f"there is no feature set {self.features!r:.40}; {hint}")
        if len(self.directions_deg) > MAX_DIRECTIONS:
            raise UserError(f"a policy has at most {MAX_DIRECTIONS} directions")


class Policy:
    def __init__(
        self, config: PolicyConfig, weights: np.ndarray, training: dict[str, Any] | None = None
    ) -> None:
        # The file that it was read from, by the checksum that `policy_io` gave its content then.
        self.source_files: dict[int, bytes] = {}
        self.config = config
        self.profile = config.profile
        self.weights = np.array(weights, np.float32)
        self.weights.flags.writeable = False
        self.training = training or {}
        self.feature_set = FEATURE_SETS[config.features]
        self.coder = TileCoder(config.tiling, self.feature_set.names)
        self.model = get_model_parameters(config.profile, config.target_aims)
        self.variants = list_variants(config.profile)
        self._action_tables: dict[int, ActionTable] = {}

    @cached_property
    def value_table(self) -> np.ndarray:
        return self.coder.build_value_table(self.weights)

    @cached_property
    def preselector(self) -> Preselector | None:
        members = list_group_members(self.get_actions())
        return Preselector(self.get_actions(), members) if len(members) else None

    def decide(self, situation: Situation) -> Decision:
        evaluation = self.evaluate_actions(situation)
        return evaluation.build_decision(evaluation.best_index)

    def evaluate_actions(
        self, situation: Situation, also: KickCommand | tuple[str, float] | None = None
    ) -> ActionEvaluation:
        """Evaluate the candidate actions. `also`, a kick in any direction, is added last."""
        context = self.build_context(situation)
        actions = self.get_actions(situation.ball_confidence * situation.pose_confidence)
        is_disallowed = self._get_disallowed_kicks(situation)
        rows = self.preselector.select_rows(context, is_disallowed) if self.preselector else None
        if also:
            rows = np.arange(len(actions.kick)) if rows is None else rows
            actions = self._append_action(context, actions, rows, KickCommand(*also))
        elif rows is not None:
            actions = ActionTable(*[column.take(rows) for column in actions])
        return self._evaluate_table(context, actions, is_disallowed)

    def evaluate_command(self, situation: Situation, command: KickCommand) -> ActionEvaluation:
        """Evaluate one kick alone, which is cheaper than evaluating every action."""
        context = self.build_context(situation)
        actions = self.get_actions(situation.ball_confidence * situation.pose_confidence)
        actions = self._append_action(context, actions, np.empty(0, np.intp), command)
        return self._evaluate_table(context, actions, self._get_disallowed_kicks(situation))

    def predict_kick_position(self, situation: Situation) -> complex:
        position, ball = complex(*situation.pose[:2]), complex(*situation.ball)
        velocity = 0j if situation.ball_velocity is None else complex(*situation.ball_velocity)
        return predict_kick_position(self.model, position, ball, velocity)

    def build_context(self, situation: Situation) -> DecisionContext:
        x, y, heading = situation.pose
        return build_decision_context(
            self.model,
            complex(x, y),
            heading,
            self.predict_kick_position(situation),
            convert_positions(situation.teammates),
            convert_positions(situation.opponents),
            situation.may_score,
            parse_set_play(situation.set_play).value,
        )

    def get_actions(self, confidence: float = 1.0) -> ActionTable:
        """Return every action, with spreads that grow to double as confidence falls to 0."""
        level, config = round((1 - confidence) * CONFIDENCE_LEVELS), self.config
        if level not in self._action_tables:
            spread = 1 + level / CONFIDENCE_LEVELS
            table = build_action_table(
                self.profile, config.directions_deg, spread, config.target_aims
            )
            if len(table.kick) * len(self._action_tables) > MAX_CACHED_ACTIONS:
                del self._action_tables[next(iter(self._action_tables))]
            self._action_tables[level] = table
        return self._action_tables[level]

    def _get_disallowed_kicks(self, situation: Situation) -> np.ndarray | None:
        if situation.kicks is None:
            return None
        return np.array([name not in situation.kicks for name in self.profile.kicks])

    def _append_action(
        self, context: DecisionContext, actions: ActionTable, rows: np.ndarray, command: KickCommand
    ) -> ActionTable:
        """Return these rows, then the command's nearest variant in the command's direction."""
        target = resolve_command(self.profile, command)
        _, variant_index = min(
            (abs(variant.range_m - target.range_m) + abs(variant.steering - target.steering), index)
            for index, variant in enumerate(self.variants)
            if variant.name == target.name and variant.is_mirrored == target.is_mirrored
        )
        # A variant's last action is the one that is measured from the heading.
        last_row = (variant_index + 1) * (len(actions.kick) // len(self.variants)) - 1
        rows = np.append(rows, last_row)
        extended = ActionTable(*[column.take(rows) for column in actions])
        extended.angle[-1] = command.direction - context.heading
        extended.unit[-1] = cmath.rect(1, command.direction - context.heading)
        return extended

    def _evaluate_table(
        self, context: DecisionContext, actions: ActionTable, is_disallowed: np.ndarray | None
    ) -> ActionEvaluation:
        assessment = assess_action(context, actions)
        prediction, seconds, obstruction, violations, penalties = assessment
        features = self.feature_set.compute_features(context, actions, assessment)
        if self.coder.fits_value_table:
            values = self.coder.compute_values(self.value_table, features, len(seconds))
        else:
            matrix = stack_features(features, len(seconds))
            values = self.coder.compute_contributions(self.weights, matrix).sum(axis=0)
        if is_disallowed is not None:
            penalties[is_disallowed[actions.kick]] = np.inf
        scores = compute_action_score(values, seconds, self.config.haste, penalties)
        return ActionEvaluation(
            self.profile, self.variants, context, actions, prediction, seconds, obstruction,
            features, violations, penalties, values, scores,
        )  # fmt: skip


def convert_positions(points: Sequence[Point]) -> list[complex]:
    return [complex(x, y) for x, y in points] or [ABSENT_POSITION]
