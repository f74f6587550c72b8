"""Makes the README's picture, docs/match.png: the match page at one of `spl`'s decisions.

    python docs/make_picture.py

It needs the development install, and Chromium with its driver.
"""

import tempfile
from pathlib import Path

from offline_sim.streaming.runner import play_over_bridge
from offline_sim.visualization.viewer.match_recorder import MatchRecorder
from offline_sim.visualization.viewer.page import save_page
from strategy.policy_io import load_policy
from tests.offline_sim.visualization.browser import Page, open_chromium

OPPONENT = "objective"
BALL_POSITION = 0.8 + 0.8j  # With the ball near here, most actions land inside the picture.

recorder = MatchRecorder(load_policy("spl"), OPPONENT)
recording = recorder.build_recording(
    play_over_bridge(against=OPPONENT, seed=1, **recorder.callbacks)
)
kicked = [plan for plan in recording.plans if plan.outcome == "kicked" and plan.situation.may_score]
forward = [plan for plan in kicked if plan.situation.ball[0] + 1 < plan.decision["target"][0] < 4]
plan = min(forward, key=lambda plan: abs(complex(*plan.situation.ball) - BALL_POSITION))
with tempfile.TemporaryDirectory() as directory, open_chromium() as driver:
    save_page(recording, page := Path(directory) / "match.html")
    Page(driver, page, f"#t={plan.start}")
    driver.save_screenshot(Path(__file__).with_name("match.png"))
