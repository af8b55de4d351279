PYTHON ?= python3
BIN := $(CURDIR)/.venv/$(if $(filter Windows_NT,$(OS)),Scripts,bin)
export PATH := $(BIN):$(PATH)

.PHONY: repro test lint pytest benchmark

repro: .venv/installed
	@[ -e .git ] || git init -q
	"$(BIN)/dvc" repro

test: lint pytest

lint: .venv/installed-dev
	"$(BIN)/ruff" check .
	"$(BIN)/ruff" format --check .
	"$(BIN)/mypy"

pytest: .venv/installed-dev
	"$(BIN)/pytest" -n 2 --dist loadfile --no-loadscope-reorder --max-worker-restart 0

benchmark: .venv/installed
	"$(BIN)/python" -m benchmarks $(ARGS)

.venv/installed: requirements.txt pyproject.toml
	@[ -d .venv ] || $(PYTHON) -c 'import sys; sys.exit(None if sys.version_info >= (3, 15) else \
		"cfnet needs Python 3.15 or later, and this is %d.%d. Name a newer one: make PYTHON=python3.15" \
		% sys.version_info[:2])'
	[ -d .venv ] || $(PYTHON) -m venv .venv
	"$(BIN)/python" -m pip install -q -e .
	touch $@

.venv/installed-dev: requirements-dev.txt .venv/installed
	"$(BIN)/python" -m pip install -q -r requirements-dev.txt
	"$(BIN)/python" -m pip install -q --no-deps --python-version 3.13 senko==0.2.2 --upgrade \
		--target "$$("$(BIN)/python" -c 'import sysconfig; print(sysconfig.get_path("purelib"))')"
	touch $@
