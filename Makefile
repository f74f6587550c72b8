PYTHON ?= python3
BIN := .venv/bin
TRAIN := $(BIN)/tilekick train

.PHONY: demo test test-quick lint policies

demo: .venv/.installed
	$(BIN)/tilekick demo

test: .venv/.installed-dev
	$(BIN)/pytest

test-quick: .venv/.installed-dev
	$(BIN)/pytest -m 'not slow and not system'

lint: .venv/.installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

# Trains the built-in policies again. Together they take about half an hour on two cores.
policies: .venv/.installed
	mkdir -p build
	$(TRAIN) --profile spl --matches 120000 --out build/spl.policy
	$(TRAIN) --profile spl7 --matches 70000 --out build/spl7.policy
	$(TRAIN) --profile hsl_small --matches 90000 --out build/hsl_small.policy
	$(TRAIN) --profile hsl_middle --matches 50000 --against power --out build/hsl_middle.policy
	$(TRAIN) --profile naoqi --matches 15000 --out build/naoqi.policy
	cp build/*.policy strategy/builtin

$(BIN)/python:
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 15) and "tilekick needs Python 3.15 or newer: make PYTHON=python3.15")'
	$(PYTHON) -m venv .venv

.venv/.installed: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet --editable .
	touch $@

.venv/.installed-dev: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet --editable '.[dev]'
	touch $@ .venv/.installed
