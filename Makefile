PYTHON ?= python3
BIN := $(CURDIR)/.venv/$(if $(filter Windows_NT,$(OS)),Scripts,bin)
export PATH := $(BIN):$(PATH)

.PHONY: repro test benchmark

repro: .venv/installed
	@[ -e .git ] || git init -q
	"$(BIN)/dvc" repro

test: .venv/installed-dev
	"$(BIN)/ruff" check .
	"$(BIN)/ruff" format --check .
	"$(BIN)/mypy"
	"$(BIN)/pytest" -n 2 --dist loadfile

benchmark: .venv/installed
	"$(BIN)/python" -m benchmarks $(ARGS)

.venv/installed: requirements.txt pyproject.toml
	[ -d .venv ] || $(PYTHON) -m venv .venv
	"$(BIN)/python" -m pip install -q -e .
	touch $@

.venv/installed-dev: requirements-dev.txt .venv/installed
	"$(BIN)/python" -m pip install -q -r requirements-dev.txt
	touch $@
