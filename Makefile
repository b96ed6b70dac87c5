PYTHON ?= python3
BIN := .venv/bin

.PHONY: demo test test-all bench lint dev tools

demo: .venv/.installed
	$(BIN)/lspgate --workspace example check example || test $$? = 1

test: lint tools
	$(BIN)/pytest -n 3 --durations=15

# Also every language, Wine and the agents' own programs: several gigabytes.
test-all: lint
	$(BIN)/python scripts/install_toolchain.py --extended
	$(BIN)/pytest -n 3 -m ""

bench: tools
	$(BIN)/python -m benchmarks.inner_loop

lint: dev
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/lint-imports

tools: dev
	$(BIN)/python scripts/install_toolchain.py

dev: .venv/.dev

$(BIN)/uv:
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet uv

.venv/.installed: pyproject.toml | $(BIN)/uv
	$(BIN)/uv pip install --quiet --compile-bytecode --python $(BIN)/python --editable .
	touch $@

.venv/.dev: .venv/.installed
	$(BIN)/uv pip install --quiet --compile-bytecode --python $(BIN)/python --editable '.[dev]'
	touch $@
