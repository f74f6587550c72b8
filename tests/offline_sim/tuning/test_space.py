import dataclasses

import numpy as np
import pytest

from offline_sim.training.config import TrainingConfig, load_training_config
from strategy.support.errors import UserError

pytest.importorskip("optuna", reason="needs the tune extra")

from offline_sim.tuning.proposals import propose_trials
from offline_sim.tuning.reports import format_differences, save_settings
from offline_sim.tuning.space import apply_parameters, build_search_space, can_train

ALL_FAMILIES = ("learning", "tiling", "axes", "groups")


def test_search_space_contains_the_starting_settings():
    start = TrainingConfig()
    space = build_search_space(start, ALL_FAMILIES)
    assert apply_parameters(start, {name: item.start for name, item in space.items()}) == start


def test_propose_trials_gives_trainable_settings_that_round_trip(tmp_path):
    start = TrainingConfig()
    for parameters in propose_trials(
        start, build_search_space(start, ALL_FAMILIES), [], 25, seed=0
    ):
        settings = apply_parameters(start, parameters)
        assert can_train(start, parameters)
        assert (settings.opponents, settings.variation) == (start.opponents, start.variation)
        save_settings(settings, "A remark\nof two lines.", tmp_path / "history.toml")
        assert load_training_config(tmp_path / "history.toml") == settings


def test_search_space_with_named_settings_varies_only_those():
    start = TrainingConfig()
    [parameters] = propose_trials(
        start, build_search_space(start, ["discount", "first_step"]), [], 1, seed=0
    )
    changed = [
        line.partition(":")[0]
        for line in format_differences(start, apply_parameters(start, parameters))
    ]
    assert changed == ["first_step", "discount"]


def test_search_space_at_range_limits_stays_within_them():
    edge = {"exploration": 1.0, "trace_decay": 1.0, "discount": 0.5, "heuristic_matches": 1}
    start = dataclasses.replace(TrainingConfig(), heuristic=0.0, **edge)
    for parameters in propose_trials(
        start, build_search_space(start, ["learning"]), [({}, 0.0)], 10, seed=0
    ):
        settings = apply_parameters(start, parameters)
        assert settings.exploration <= 1
        assert settings.discount >= 0.5
        assert settings.heuristic == 0
    with pytest.raises(UserError, match="switched off"):
        build_search_space(start, ["heuristic"])


def test_propose_trials_with_history_moves_toward_high_scores():
    start, history = TrainingConfig(), []
    space = build_search_space(start, ["trace_decay"])
    for _ in range(8):
        batch = propose_trials(start, space, history, 4, seed=0)
        assert propose_trials(start, space, history, 2, seed=0) == batch[:2]
        history += [(item, -abs(item["trace_decay"] - 0.2)) for item in batch]
    scores = [score for _, score in history]
    assert np.mean(scores[-12:]) > np.mean(scores[:8]) + 0.05
