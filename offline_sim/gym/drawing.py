"""A match's true state as an image, quickly enough to record every step."""

import numpy as np
from PIL import Image, ImageDraw

from offline_sim.jit.decorators import Record
from offline_sim.match.state import REMOVED, STEP_SECONDS
from strategy.profile import Profile

WIDTH_PIXELS = 720
BORDER_FRACTION = 0.06  # Of the field's length.
FIELD_COLOR, LINE_COLOR, BALL_COLOR = (38, 115, 64), (255, 255, 255), (255, 214, 0)
TEAM_COLORS = ((86, 180, 233), (213, 94, 0))  # The agent's, then the opponent's.


def render_frame(match: Record, profile: Profile) -> np.ndarray:
    field = profile.field
    border = BORDER_FRACTION * field.length_m
    pixels_per_metre = WIDTH_PIXELS / (field.length_m + 2 * border)
    # Video codecs need an even height.
    height = 2 * round((field.width_m / 2 + border) * pixels_per_metre)
    image = Image.new("RGB", (WIDTH_PIXELS, height), FIELD_COLOR)
    canvas = ImageDraw.Draw(image)

    def to_pixel(point: complex) -> tuple[float, float]:
        return (
            WIDTH_PIXELS / 2 + point.real * pixels_per_metre,
            height / 2 - point.imag * pixels_per_metre,
        )

    def get_box(centre: complex, length: float, width: float) -> tuple[float, ...]:
        corner = complex(-length, width) / 2
        return (*to_pixel(centre + corner), *to_pixel(centre - corner))

    half, (depth, width) = field.length_m / 2, field.penalty_area_m
    for side in (-1, 1):
        canvas.rectangle(get_box(side * half / 2, half, field.width_m), outline=LINE_COLOR)
        canvas.rectangle(get_box(side * (half - depth / 2), depth, width), outline=LINE_COLOR)
        goal = get_box(side * (half + border / 3), border * 2 / 3, field.goal_width_m)
        canvas.rectangle(goal, outline=TEAM_COLORS[side > 0], width=3)
    canvas.ellipse(get_box(0, field.circle_diameter_m, field.circle_diameter_m), outline=LINE_COLOR)

    for body in match["bodies"][: 2 * profile.team.players]:
        if body["state"] != REMOVED:
            position, size = body["position"], 2 * profile.team.robot_radius_m
            canvas.ellipse(get_box(position, size, size), fill=TEAM_COLORS[body["team"]])
            canvas.line(
                [to_pixel(position), to_pixel(position + size / 2 * body["facing"])],
                "black",
                2,
            )
    size = 2.5 * profile.ball.radius_m
    canvas.ellipse(get_box(match["ball"], size, size), fill=BALL_COLOR)

    minutes, seconds = divmod(round(match["step"] * STEP_SECONDS), 60)
    goals_for, goals_against = match["teams"]["goals"]
    canvas.text(
        (8, 6), f"{minutes}:{seconds:02}    {goals_for} - {goals_against}", LINE_COLOR, font_size=16
    )
    return np.array(image)
