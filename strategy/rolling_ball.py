"""Where a rolling ball will be played: where the robot can meet it, or else where it stops."""

import math

from strategy.array_math import jit_compatible
from strategy.model_parameters import STANCE_M, ModelParameters, clip_to_field

PATH_SAMPLES = 6


@jit_compatible
def predict_kick_position(
    model: ModelParameters, position: complex, ball: complex, velocity: complex
) -> complex:
    """A robot blocks any ball that rolls toward our end, and stops a slow one that cannot score."""
    if velocity == 0:
        return ball
    speed = abs(velocity)
    direction, path_length = velocity / speed, speed * speed / (2 * model.deceleration)
    stop = ball + direction * path_length
    nearest = ((position - ball) * direction.conjugate()).real  # Along the path.
    if 0 < nearest < path_length and stop.real < model.half_length:
        for sample in range(PATH_SAMPLES):
            travel = nearest + (path_length - nearest) * sample / PATH_SAMPLES
            point = ball + direction * travel
            if clip_to_field(model, point) != point:
                break
            point_speed = math.sqrt(2 * model.deceleration * (path_length - travel))
            seconds = (speed - point_speed) / model.deceleration
            is_playable = direction.real < 0 or point_speed < model.playable_speed
            if is_playable and abs(point - position) < STANCE_M + seconds * model.walk_speed:
                return point
    return ball + clip_to_field(model, stop) - clip_to_field(model, ball)
