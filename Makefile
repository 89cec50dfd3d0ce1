PYTHON ?= python3
BIN := .venv/bin

.PHONY: serve test test-duckdb1 lint docs benchmark freeze dev

serve: .venv/.installed
	$(BIN)/agent-history serve --or-demo $(ARGS)

test: dev
	$(BIN)/pytest -n 2 $(ARGS)

test-duckdb1: dev .venv/duckdb1
	PYTHONPATH=$(CURDIR)/.venv/duckdb1 $(BIN)/pytest -n 2 tests/warehouse/test_target_versions.py $(ARGS)

lint: dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

docs: dev
	$(BIN)/python scripts/write_reference.py

benchmark: dev
	$(BIN)/python -m benchmarks $(ARGS)

freeze: dev
	PYTHONPATH=tests $(BIN)/python -m promises.freeze

dev: .venv/.installed-dev

.venv/duckdb1: | $(BIN)/pip
	$(BIN)/pip install --quiet --no-deps --target $@ duckdb==1.4.1

$(BIN)/pip:
	$(PYTHON) -m venv .venv

.venv/.installed: pyproject.toml | $(BIN)/pip
	$(BIN)/pip install --quiet --editable .
	touch $@

.venv/.installed-dev: pyproject.toml | $(BIN)/pip
	$(BIN)/pip install --quiet --editable '.[dev]'
	touch .venv/.installed $@
