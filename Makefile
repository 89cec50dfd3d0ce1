PYTHON ?= python3
BIN := .venv/bin
INSTALL := install --quiet

.PHONY: serve test test-duckdb1 test-datasette1 lint docs wheels benchmark freeze dev

serve: .venv/.installed
	$(BIN)/agent-history serve --or-demo $(ARGS)

test: dev
	$(BIN)/pytest -n 2 $(ARGS)

test-duckdb1: dev .venv/duckdb1
	PYTHONPATH=$(CURDIR)/.venv/duckdb1 $(BIN)/pytest -n 2 tests/warehouse -k "versions or every_question" $(ARGS)

# The large sessions take most of the time, and test only our own HTML.
test-datasette1: .venv/datasette1/.installed
	.venv/datasette1/bin/pytest -n 2 tests/plugin tests/mcp --ignore tests/plugin/test_large_sessions.py $(ARGS)

lint: dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

docs: dev
	$(BIN)/python scripts/write_reference.py

wheels: dev
	$(BIN)/python scripts/check_wheels.py $(ARGS)

benchmark: dev
	$(BIN)/python -m benchmarks $(ARGS)

freeze: dev
	PYTHONPATH=tests $(BIN)/python -m promises.freeze

dev: .venv/.installed-dev

.venv/duckdb1: | $(BIN)/pip
	$(BIN)/pip $(INSTALL) --no-deps --target $@ duckdb==1.4.1

# Naming a pre-release as the bound admits those of these two packages alone.
.venv/datasette1/.installed: pyproject.toml | $(BIN)/pip
	$(BIN)/python -m venv $(@D)
	$(@D)/bin/pip $(INSTALL) --upgrade 'datasette>=1.0a0' 'datasette-graphql>=3.0a1' \
		psutil pytest pytest-asyncio pytest-xdist --editable '.[warehouse]'
	touch $@

$(BIN)/pip:
	$(PYTHON) -m venv .venv

.venv/.installed: pyproject.toml | $(BIN)/pip
	$(BIN)/pip $(INSTALL) --editable .
	touch $@

.venv/.installed-dev: pyproject.toml | $(BIN)/pip
	$(BIN)/pip $(INSTALL) --editable '.[dev]'
	touch .venv/.installed $@
