"""Detects presses and clicks of the chest button from its level. It has no clock and no socket.

Any press stops the robot at once. Only a click, a single short press, starts it: a double click
toggles Autonomous Life, and a long press switches the robot off.
"""

import math
from enum import StrEnum, auto

MAX_CLICK_S = 0.8
DOUBLE_CLICK_WINDOW_S = 0.5
RELEASE_DELAY_S = 0.8  # Time for the hand to move away.


class Gesture(StrEnum):
    PRESS = auto()
    CLICK = auto()


class ChestButton:
    def __init__(self) -> None:
        self._gestures: list[Gesture] = []
        self._is_down = False
        self._press_count = 0
        self._pressed_at = self._touched_at = -math.inf

    def take_gestures(self) -> list[Gesture]:
        gestures, self._gestures = self._gestures, []
        return gestures

    def handle_level(self, is_down: bool, now: float) -> None:
        if is_down and not self._is_down:
            self._gestures.append(Gesture.PRESS)
            self._press_count, self._pressed_at = self._press_count + 1, now
        if is_down or self._is_down:
            self._touched_at = now
        self._is_down = is_down

    def handle_click(self, now: float) -> None:
        self._gestures.append(Gesture.CLICK)
        self._press_count, self._touched_at = 0, now

    def infer_click(self, now: float) -> None:
        """Derive clicks from the level, for a NAOqi that refuses event subscriptions."""
        is_over = not self._is_down and now > self._touched_at + DOUBLE_CLICK_WINDOW_S
        if self._press_count and is_over:
            if self._press_count == 1 and self._touched_at < self._pressed_at + MAX_CLICK_S:
                self._gestures.append(Gesture.CLICK)
            self._press_count = 0

    def is_touched(self, now: float) -> bool:
        return self._is_down or now < self._touched_at + RELEASE_DELAY_S
