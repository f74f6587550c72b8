"""Sensor fusion: Localization's situation, refined and discounted by Vision."""

import cmath
import math
from collections.abc import Sequence
from typing import Any, NamedTuple

from bridge.enums import HoldReason
from bridge.messages import SituationKeys, Vision
from bridge.validators import FIELD_MARGIN_M
from strategy.profile import Profile
from strategy.situation import Point, Situation

VISION_TIMEOUT_S = 1.0
MAX_DETECTION_AGE_S = 0.2  # After this, the robot has moved too far to locate what it saw.
MAX_BALL_AGE_S = 2.0
FRESH_BALL_AGE_S = 0.5  # From here to MAX_BALL_AGE_S, confidence in the ball falls to half.
MIN_CONFIDENCE = 0.15
VISION_RANGE_M = 2.0  # Within this, the robot's camera is more accurate than the team's model.
ASSOCIATION_RADIUS_M = 0.5  # A detection this near to a known robot is that robot.
MIN_BALL_OUT_M = 0.3
BALL_OUT_SIGMAS = 5
SITUATION_FIELDS = frozenset(Situation._fields)


class FusionResult(NamedTuple):
    """Exactly one of the fields is None."""

    situation: Situation | None
    hold_reason: HoldReason | None


def fuse_observations(
    fields: dict[str, Any], vision: Vision | None, vision_age: float
) -> FusionResult:
    """Take Localization's fields of a situation, and change them in place."""
    if vision is not None:
        if vision_age > VISION_TIMEOUT_S:
            return FusionResult(None, HoldReason.NO_VISION)
        ball_age = math.inf if vision.ball_age is None else vision.ball_age + vision_age
        decay = max(ball_age - FRESH_BALL_AGE_S, 0) / (MAX_BALL_AGE_S - FRESH_BALL_AGE_S)
        fields["pose_confidence"] = vision.pose_confidence
        fields["ball_confidence"] = vision.ball_confidence * (1 - min(decay, 1) / 2)
        if vision_age <= MAX_DETECTION_AGE_S:
            merge_vision_detections(fields, vision)
        if ball_age > MAX_BALL_AGE_S:
            fields["ball"] = None
    if hold_reason := get_input_hold_reason(fields):
        return FusionResult(None, hold_reason)
    return FusionResult(Situation(**fields), None)


def get_situation_fields(message: SituationKeys, profile: Profile) -> dict[str, Any]:
    fields = {name: value for name, value in vars(message).items() if name in SITUATION_FIELDS}
    field = profile.field
    max_x, max_y = field.length_m / 2 + FIELD_MARGIN_M, field.width_m / 2 + FIELD_MARGIN_M
    if message.teammates:
        fields["teammates"] = drop_false_detections(message.teammates, max_x, max_y)
    if message.opponents:
        fields["opponents"] = drop_false_detections(message.opponents, max_x, max_y)
    return fields


def drop_false_detections(robots: Sequence[Point], max_x: float, max_y: float) -> list[Point]:
    min_x, min_y = -max_x, -max_y
    return [robot for robot in robots if min_x <= robot[0] <= max_x and min_y <= robot[1] <= max_y]


def count_false_detections(message: SituationKeys, fields: dict[str, Any]) -> int:
    """`fields` is what `get_situation_fields` returned for `message`."""
    kept_count = len(fields.get("teammates", ())) + len(fields.get("opponents", ()))
    return len(message.teammates) + len(message.opponents) - kept_count


def is_ball_out(ball: Point, profile: Profile, extra_margin_m: float = 0.0) -> bool:
    """Return whether the ball is farther outside the lines than Localization's error explains."""
    error_m = max(MIN_BALL_OUT_M, BALL_OUT_SIGMAS * profile.noise.position_m)
    outside_m = max(
        abs(ball[0]) - profile.field.length_m / 2, abs(ball[1]) - profile.field.width_m / 2
    )
    return outside_m > profile.ball.radius_m + error_m + extra_margin_m


def get_input_hold_reason(fields: dict[str, Any]) -> HoldReason | None:
    """Return why no kick can be chosen from these fields of a situation, or None."""
    if fields.get("pose_confidence", 1) < MIN_CONFIDENCE:
        return HoldReason.LOST
    if fields["ball"] is None or fields.get("ball_confidence", 1) < MIN_CONFIDENCE:
        return HoldReason.NO_BALL
    return HoldReason.NO_KICK if fields.get("kicks") == [] else None


def merge_vision_detections(fields: dict[str, Any], vision: Vision) -> None:
    """Move what Vision detects nearby. A detection that matches no robot is a new opponent."""
    pose, ball = fields["pose"], vision.ball
    if ball is not None and (fields["ball"] is None or math.hypot(*ball) <= VISION_RANGE_M):
        fields["ball"] = transform_to_field(pose, ball)
    if not vision.robots:
        return
    detections = [robot for robot in vision.robots if math.hypot(*robot) <= VISION_RANGE_M]
    teammate_count = len(fields.get("teammates", ()))
    robots = [*fields.get("teammates", ()), *fields.get("opponents", ())]
    unmatched_indices = list(range(len(robots)))
    for detection in sorted(detections, key=lambda robot: math.hypot(*robot)):
        position = transform_to_field(pose, detection)
        distance, nearest_index = min(
            ((math.dist(robots[index], position), index) for index in unmatched_indices),
            default=(math.inf, 0),
        )
        if distance <= ASSOCIATION_RADIUS_M:
            robots[nearest_index] = position
            unmatched_indices.remove(nearest_index)
        else:
            robots.append(position)
    fields["teammates"], fields["opponents"] = robots[:teammate_count], robots[teammate_count:]


def transform_to_field(pose: Sequence[float], relative_position: Point) -> tuple[float, float]:
    offset = complex(*relative_position) * cmath.rect(1, pose[2])
    return pose[0] + offset.real, pose[1] + offset.imag
