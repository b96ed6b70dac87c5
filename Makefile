PYTHON ?= python3
BIN := .venv/bin

# Container images set this, and then each of the suite's processes compiles the sources again.
unexport PYTHONDONTWRITEBYTECODE

.PHONY: demo docs check test test-all bench lint gate dev tools

# Its own state folder keeps the demo from leaving a daemon or a record behind.
demo:
	@$(MAKE) --silent --no-print-directory .venv/.installed PIP_DISABLE_PIP_VERSION_CHECK=1
	@state=$$(mktemp -d); echo '$$ lspgate check example/shop'; \
	$(BIN)/lspgate --state $$state --workspace example check example/shop; code=$$?; \
	$(BIN)/lspgate --state $$state daemon stop > /dev/null; rm -r $$state; test $$code = 1

docs: dev
	$(BIN)/python scripts/generate_docs.py

# For the inner loop: some tests of every part, without the servers that are slow to start.
check: dev
	$(MAKE) --jobs=2 tools lint
	$(BIN)/pytest -q -n 3 @tests/quick.txt \
		-k "not (pyright or typescript or tsserver or settings_reach_the_server)"

test: dev
	$(MAKE) --jobs=2 tools lint gate
	$(BIN)/pytest -n 4 --durations=15

# Also every language, Wine and the agents' own programs: several gigabytes.
test-all: lint gate
	$(BIN)/python scripts/install_toolchain.py --extended
	$(BIN)/pytest -n 3 -m ""

bench: tools
	$(BIN)/python -m benchmarks.inner_loop

lint: dev
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/lint-imports

# lspgate's rules, on itself. Types are left to mypy.
gate: dev
	state=$$(mktemp -d); $(BIN)/lspgate --state $$state gate check --all --gate andon; \
	code=$$?; $(BIN)/lspgate --state $$state daemon stop; rm -r $$state; exit $$code

tools: dev
	$(BIN)/python scripts/install_toolchain.py

dev: .venv/.dev

$(BIN)/uv:
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet uv

.venv/.installed: pyproject.toml | $(BIN)/uv
	$(BIN)/uv pip install --quiet --compile-bytecode --python $(BIN)/python --editable .
	touch $@

.venv/.dev: pyproject.toml | $(BIN)/uv
	$(BIN)/uv pip install --quiet --compile-bytecode --python $(BIN)/python --editable '.[dev]'
	touch $@ .venv/.installed
