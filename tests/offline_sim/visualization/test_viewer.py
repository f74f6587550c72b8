"""The match page and the log page in a real browser, mostly as invariants over whole recordings."""

import dataclasses
import json
import math
import re
from itertools import combinations

import pytest
from selenium.webdriver import ActionChains, Keys

from offline_sim.analysis.explanation import format_kick
from offline_sim.analysis.holds import describe_hold
from offline_sim.analysis.timestamps import format_time
from offline_sim.streaming.network import Network
from offline_sim.streaming.runner import play_over_bridge
from offline_sim.visualization.viewer.match_recorder import MatchRecorder
from offline_sim.visualization.viewer.page import save_page
from offline_sim.visualization.viewer.recording import Recording, RobotPose, build_frame
from strategy.policy import Policy
from strategy.policy_io import load_policy, save_policy
from strategy.situation import Situation
from tests.bridge.recording import create_logging_harness
from tests.bridge.support import load_spl_policy
from tests.offline_sim.analysis.logs import (
    close_log,
    create_adjustable_policy,
    list_logged_holds,
    write_incident_log,
)
from tests.offline_sim.visualization import browser
from tests.offline_sim.visualization.browser import Page
from tests.support.cli import run_cli
from tests.support.waiting import wait_until

pytestmark = pytest.mark.system
PHONE_SIZES = [(360, 640), (390, 664), (667, 331), (844, 340)]  # Viewports, without browser bars.


@pytest.fixture(scope="module")
def directory(tmp_path_factory):
    return tmp_path_factory.mktemp("viewer")


@pytest.fixture(scope="module")
def recording(directory):
    """Ten minutes over a slow, lossy network, against an opponent that any policy scores on."""
    save_policy(create_adjustable_policy(), path := directory / "adjustable.policy")
    recorder = MatchRecorder(create_adjustable_policy(), "random")
    network, log = Network(delay=0.1, drop=0.02), directory / "match"
    summary = play_over_bridge(
        path, against="random", network=network, log=log, **recorder.callbacks
    )
    recording = recorder.build_recording(summary)
    assert recording.scores[-1].score == (summary.goals_for, summary.goals_against)
    assert len(recording.scores) >= 3
    save_page(recording, directory / "simulated.html")
    run_cli("replay", log, "--page", directory / "match.html")
    write_incident_log(directory / "incidents")
    run_cli("replay", directory / "incidents", "--page", directory / "incidents.html")
    return recording


@pytest.fixture(scope="module")
def driver():
    if not (browser.BROWSER_PATH and browser.DRIVER_PATH):
        pytest.skip("needs chromium and chromedriver")
    with browser.open_chromium() as driver:
        yield driver


@pytest.fixture
def open_page(driver, recording, directory):
    yield lambda name, *args, **kwargs: Page(driver, directory / f"{name}.html", *args, **kwargs)
    assert driver.get_log("browser") == []


@pytest.fixture
def page(open_page):
    return open_page("simulated")


def parse_number(text):
    return float(text.replace("\N{MINUS SIGN}", "-"))


def do_overlap(first, second):
    return all(first[i] < second[i + 2] and second[i] < first[i + 2] for i in (0, 1))


def get_centre(box):
    return (box[0] + box[2]) / 2, (box[1] + box[3]) / 2


def test_page_ten_minutes_is_small_and_self_contained(page, directory):
    assert all(path.stat().st_size < 2_000_000 for path in directory.glob("*.html"))
    assert page.evaluate("performance.getEntriesByType('resource')") == []
    assert len(page.find_all("#robots .ours")) == len(page.find_all("#robots .theirs")) == 4
    assert page.find(".grass").rect["width"] > 600
    assert page.evaluate("document.body.scrollHeight <= innerHeight")
    assert "our team, attacks →" in page.find(".team.ours").text


@pytest.mark.parametrize("name", ["simulated", "match", "incidents"])
def test_every_decision_value_is_first_row_and_reasons_sum_to_lead(open_page, name):
    decisions = open_page(name).evaluate_at_each(
        "decision",
        """{headline: text("#headline"), value: text("#value"), notes: texts("#notes p").join(),
            labels: texts("#ranking td:first-child"), values: texts("#ranking td:nth-child(2)"),
            scores: texts("#ranking td:nth-child(4)"), effects: texts("#reasons b"),
            badges: boxes("#badges circle"), rollMarks: all(".roll").length,
            intent: text("#chips span"), receiverMarks: all("#choice .receiver").length,
            previewMarks: all("#preview *").length,
            isGroupListOpen: document.querySelector("#groups").open}""",
    )
    explained = [decision for decision in decisions if decision["labels"]]
    # A stall of the controller can age its inputs in a way that the recorder cannot see.
    assert len(explained) >= (0.97 if name == "simulated" else 1) * len(decisions) > 5
    assert any(decision["rollMarks"] for decision in decisions)
    for decision in explained:
        assert decision["labels"][0] == f"1{decision['headline']}"
        assert decision["value"] == f"value {decision['values'][0]}"
        scores = [*map(parse_number, decision["scores"])]
        is_exception = (
            "The best score belongs" in decision["notes"] or "least harm" in decision["notes"]
        )
        assert is_exception or scores == sorted(scores, reverse=True)
        if len(scores) > 1:
            total = sum(map(parse_number, decision["effects"]))
            assert total == pytest.approx(scores[0] - scores[1], abs=0.005)
        assert decision["rollMarks"] == ("The ball is rolling" in decision["notes"])
        assert decision["receiverMarks"] == (decision["intent"] == "pass")
        assert not decision["previewMarks"]
        assert not decision["isGroupListOpen"]
        for first, second in combinations(decision["badges"], 2):
            assert math.dist(get_centre(first), get_centre(second)) >= 18


@pytest.mark.parametrize("name", ["match", "incidents"])
def test_log_page_every_logged_hold_has_band_words_and_jump(open_page, directory, name):
    page, expected = open_page(name), list_logged_holds(directory / name)
    bands = page.evaluate("all('#holds .band').map((band) => [band.dataset.reason, band.title])")
    visited = page.evaluate_at_each(
        "hold", """[text("#hold code"), text("#status"), all("#choice *").length]"""
    )
    if len(bands) > len(expected):  # The controller waited for the first localization.
        expected.insert(0, "stale")
    titles = [describe_hold(reason).title for reason in expected]
    assert [(reason, tooltip.split(": ")[-1]) for reason, tooltip in bands] == [
        *zip(expected, titles, strict=True)
    ]
    assert visited == [
        [reason, f"holding: {title}", 0] for reason, title in zip(expected, titles, strict=True)
    ]
    ((left, _, right, _),) = page.evaluate("boxes('#holds')")
    for box in page.evaluate("boxes('#holds .band')"):
        assert left - 0.5 <= box[0] <= box[2] - 0.99 <= right - 0.5


def test_log_page_localization_outage_shows_hold_as_explain_does(open_page, directory):
    page = open_page("incidents", "#t=6")
    assert page.get_text("#status") == "holding: no fresh localization"
    assert re.search(r"positions are 5\.\d s old", page.get_text("#banner"))
    assert page.find("#holds [data-reason=stale]").text == "no fresh localization"
    start, end = page.get_text("#hold-times").split(" · ")[1].split(" to ")
    explained = run_cli("explain", directory / "incidents", "--at", 6, "--no-picture")
    assert f"held (stale), from {start} to {end}" in explained
    page.find("#hold-reasons [data-reason=lost]").click()
    assert page.get_text("#hold code") == "lost"
    page.find("#holds [data-reason=shutdown]").click()
    assert page.get_text("#hold code") == "shutdown"


def test_log_page_goals_come_only_from_logged_score(open_page, recording, directory):
    assert open_page("incidents").evaluate("texts('#goals button')") == ["3:0", "3:1"]
    expected = ["{}:{}".format(*change.score) for change in recording.scores[1:]]
    shown = open_page("match").evaluate("texts('#goals button')")
    assert shown in (expected, expected[:-1])  # No input follows a goal in the last seconds.

    harness = create_logging_harness(directory / "unscored")
    for ball in ([4.3, 0], None, [0, 0]):
        harness.localize(ball=ball)
    run_cli("replay", close_log(harness, directory / "unscored"), "--page", directory / "u.html")
    page = open_page("u")
    assert page.find_all("#goals button") == []
    assert "no score logged" in page.get_text("#source")
    assert not any(character.isdigit() for character in page.get_text("#score"))


def test_log_page_clock_selects_same_plan_in_explain(open_page, directory):
    shown = open_page("incidents").evaluate_at_each(
        "decision", """[text("#clock"), text("#headline"), texts("#reasons span")]"""
    )
    for clock, headline, reasons in shown:
        time = clock.split(" / ")[0]
        text = run_cli("explain", directory / "incidents", "--at", time, "--no-picture")
        assert f"plan was: {headline}" in text
        assert all(reason in text for reason in reasons)


def test_decision_shows_belief_and_every_mark_has_tooltip(page, recording):
    page.press_keys("n", "n", "n", "p")
    plan = recording.plans[2]
    assert page.now == plan.start > plan.observed_at
    assert len(page.find_all("#options .option")) >= len(
        plan.policy.evaluate_actions(plan.situation).values
    )
    other_count = len(plan.situation.teammates) + len(plan.situation.opponents)
    assert len(page.find_all("#belief circle")) == other_count + 2
    page.find("#groups summary").click()
    total = sum(map(parse_number, page.evaluate("texts('.contribution')")))
    assert total == pytest.approx(plan.decision["value"], abs=0.02)
    situation = page.get_text("#situation")
    assert json.loads(situation)["ball"] == pytest.approx(plan.situation.ball, abs=1e-4)
    assert "Why it beat" in run_cli("explain", situation, "--no-picture")
    marks = "#options > *, #robots > *, #belief > *, #choice > :not(.shadow), #badges > g, .goal"
    assert page.evaluate(
        f"all('#pitch :is({marks}, #ball, #trail)').every((mark) => mark.firstChild.textContent)"
    )
    page.press_keys("o")
    assert not page.find("#options").is_displayed()
    page.press_keys("k")
    assert "kicked after" in page.get_text("#chips")


def test_approach_shows_preview_and_restart_shows_set_play(page, recording):
    start, decision = recording.previews[3]
    page.evaluate(f"location.hash = '#t={start}'")
    wait_until(lambda: page.now == start)
    label = format_kick(decision, recording.profile)
    assert label in page.get_text("#hold-preview")
    assert label in page.get_text("#preview title")
    restart = next(plan for plan in recording.plans if plan.situation.set_play)
    page.evaluate(f"location.hash = '#t={restart.start}'")
    wait_until(lambda: page.now == restart.start)
    expected = f"our {restart.situation.set_play.replace('_', ' ')}"
    assert page.get_text("#chips .set-play").startswith(expected)
    assert page.get_text("#headline").endswith(f"{restart.decision['foot']} foot")


def test_goal_jump_pauses_at_last_decision_before_it(page, recording):
    goals, starts = recording.scores[1:], [plan.start for plan in recording.plans]
    play, badges = page.find("#play"), page.find_all("#goals button")
    assert len(badges) == len(goals)
    for previous, goal, badge in zip(recording.scores, goals, badges, strict=False):
        page.driver.execute_script("for (const button of arguments) button.click()", play, badge)
        last_start = max((start for start in starts if start < goal.seconds), default=-1)
        assert page.get_text("#play") == "Play"
        assert page.now == last_start or last_start < previous.seconds <= page.now < goal.seconds
        assert page.get_text("#score") == "{} : {}".format(*previous.score)
    last_jump = page.now
    page.press_keys(Keys.END, "f")
    assert page.now == last_jump
    page.press_keys(Keys.END)
    assert page.get_text("#score") == "{} : {}".format(*goals[-1].score)


def test_address_follows_time_and_moves_open_tab(open_page, recording):
    page = open_page("simulated", "#t=2:44.4")
    assert page.now == 164.4
    page.press_keys("n", "n", Keys.RIGHT)
    wait_until(lambda: page.driver.current_url.endswith(f"#t={format_time(page.now)}"))
    cases = [("12.5", 12.5), ("1%3A05", 65), ("99:00", recording.end), ("0:07.25", 7.25)]
    for fragment, expected in cases:
        page.evaluate(f"location.hash = '#t={fragment}'")
        wait_until(lambda expected=expected: page.now == expected, fragment, 30)
    page.evaluate("location.hash = '#t=soon'")
    page.wait_for_frames()
    assert page.now == 7.25


def test_space_after_click_on_any_control_toggles_play(open_page):
    page = open_page("incidents")
    # Read the label just before and after the page's handler, since playback soon reaches the end.
    page.driver.execute_script("""
        const getLabel = () => document.querySelector("#play").textContent;
        addEventListener("keydown", () => { window.labels = [getLabel()]; }, { capture: true });
        addEventListener("keydown", () => labels.push(getLabel()));""")
    controls = page.find_all("nav button:enabled, input, summary, #hold-reasons button")
    for control in [*controls, page.find("#goals button"), page.find("#key label")]:
        page.press_keys(Keys.HOME, "n")
        control.click()
        state_script = "[all(':checked, [open]').length, text('#speed')]"
        state = page.evaluate(state_script)
        page.press_keys(" ")
        assert sorted(page.evaluate("labels")) == ["Pause", "Play"]
        assert page.evaluate(state_script) == state
        page.press_keys("p")  # A jump pauses.


def test_play_advances_time_and_stops_at_end(page, recording):
    start = page.now
    page.press_keys("+", "+", "-", " ")
    assert (page.get_text("#play"), page.get_text("#speed")) == ("Pause", "8×")
    wait_until(lambda: page.now > start + 3)
    page.find("#play").click()
    paused_at = page.now
    page.wait_for_frames()
    assert (page.get_text("#play"), page.now) == ("Play", paused_at)
    page.press_keys(Keys.END, Keys.LEFT, " ")
    wait_until(lambda: (page.get_text("#play"), page.now) == ("Play", recording.end))


def test_scrub_and_step_show_recorded_ball(page, recording):
    ActionChains(page.driver).click(page.find("#scrub")).perform()
    assert page.now == pytest.approx(recording.end / 2, abs=2)
    page.press_keys(Keys.RIGHT, ".", ".", ",")
    assert page.now == pytest.approx(recording.end / 2 + 5, abs=2)
    x, y = recording.frames[round(10 * page.now)].ball
    assert page.find("#ball").get_attribute("transform") == f"translate({x} {y})"


def test_tab_reaches_every_control_and_space_operates_it(page):
    controls, reached = set(page.find_all("button, input, summary")), set()
    for _ in range(len(controls) + 3):
        page.press_keys(Keys.TAB)
        reached.add(element := page.driver.switch_to.active_element)
        if element.get_attribute("id") == "show-belief" and element.is_selected():
            page.press_keys(" ")
    assert controls <= reached
    assert (page.find("#show-belief").is_selected(), page.get_text("#play")) == (False, "Play")


@pytest.mark.parametrize("size", PHONE_SIZES, ids=str)
def test_phone_either_orientation_fits_pitch_and_controls(open_page, size):
    page, (width, height) = open_page("simulated", size=size), size
    parts = page.evaluate("boxes('.board, #status, main, #timeline, nav > :not(.shortcuts)')")
    for left, top, right, bottom in parts + page.evaluate("boxes('nav button')"):
        assert 0 <= left < right <= width
        assert 0 <= top < bottom <= height
    assert not any(do_overlap(*pair) for pair in combinations(parts, 2))
    assert page.find(".grass").rect["width"] > 250
    assert page.evaluate("document.documentElement.scrollWidth <= innerWidth")


@pytest.mark.parametrize("goal_count", [4, 40])
def test_goal_badges_seconds_apart_do_not_overlap(open_page, recording, directory, goal_count):
    crowded = dataclasses.replace(recording, scores=[], plans=[], intervals=[], end=0)
    for index in range(goal_count + 1):
        crowded.add_score(600 - goal_count + index, (index, 0))
    save_page(crowded, directory / "goals.html")
    badges = open_page("goals", size=PHONE_SIZES[0]).evaluate("boxes('#goals button')")
    assert len(badges) == goal_count
    assert all(0 <= left < right <= PHONE_SIZES[0][0] for left, _, right, _ in badges)
    assert not any(do_overlap(*pair) for pair in combinations(badges, 2))


def test_team_name_with_markup_stays_text(open_page, recording, directory):
    name = "</script><img src=x onerror=alert(1)>{{ payload }}"
    changes = {"teams": (name, name), "plans": [], "intervals": []}
    save_page(dataclasses.replace(recording, **changes), directory / "names.html")
    page = open_page("names")
    assert (page.get_text("#home"), page.find_all("img")) == (name, [])
    assert page.get_text("#headline") == "No kick was chosen"


def test_page_one_robot_without_opponents_explains_plan(open_page, directory):
    policy, situation = load_policy("naoqi"), Situation((-0.2, 0, 0), (0, 0))
    recording = Recording(profile=policy.profile, teams=("naoqi", "nobody"), is_ground_truth=True)
    decision = policy.decide(situation)._asdict() | {"id": 1, "ball": situation.ball}
    recording.frames.append(build_frame(0, situation.ball, [RobotPose(0, *situation.pose)], 0))
    recording.add_kick_decision(0, decision, situation, policy)
    recording.add_result(2, {"id": 1, "outcome": "kicked"})
    save_page(recording, directory / "alone.html")
    page = open_page("alone")
    assert len(page.find_all("#robots > *")) == 1
    assert page.get_text("#comparison").startswith("Why it beat")
    assert "opponent" not in page.get_text("#reasons")


def test_page_shoot_out_shows_its_goals_apart_from_score(open_page, directory):
    spl = load_spl_policy()
    rules = dataclasses.replace(spl.profile.rules, tie_break="shoot_out", match_seconds=30)
    profile = dataclasses.replace(spl.profile, rules=rules)
    policy = Policy(dataclasses.replace(spl.config, profile=profile), spl.weights)
    save_policy(policy, path := directory / "shoot_out.policy")
    for seed in range(10):
        recorder = MatchRecorder(policy, "random")
        summary = play_over_bridge(path, against="random", seed=seed, **recorder.callbacks)
        if summary.goals_for == summary.goals_against:
            break
    recording = recorder.build_recording(summary)
    save_page(recording, directory / "shoot_out.html")
    page = open_page("shoot_out", "#t=99:00")
    ours, theirs = recording.shoot_out_scores[-1][1]
    assert ours + theirs > 0
    assert page.get_text("#banner") == f"Penalty shoot-out, {ours} : {theirs}"
    assert page.get_text("#score") == f"{summary.goals_for} : {summary.goals_against}"
