# Each target sets up what it needs. `demo`, `test` and `bench` need Python 3.11+; the rest also need Node 20+.

PYTHON ?= $(shell for python in python3 python3.14 python3.13 python3.12 python3.11; do \
	$$python -c 'import sys; sys.exit(sys.version_info < (3, 11))' 2>/dev/null && echo $$python && break; done)
BIN := .venv/bin
PIP := $(BIN)/python -m pip --quiet --disable-pip-version-check
# Where PYTHONDONTWRITEBYTECODE is set, an editable install would compile its source at every start.
COMPILE := $(BIN)/python -m compileall -q server
NPM := npm --prefix vscode-extension
NODE_MODULES := vscode-extension/node_modules/.package-lock.json
BUNDLED := vscode-extension/bundled

.PHONY: demo test test-extension lint vsix e2e screenshots bench

demo: .venv/installed
	$(BIN)/mlir-lens explain examples/tour.mlir

test: .venv/installed-dev
	$(BIN)/pytest -n 2

test-extension: $(NODE_MODULES)
	$(NPM) test

lint: .venv/installed-dev $(NODE_MODULES)
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/lint-imports --no-cache
	$(NPM) run lint

# Only pure-Python wheels go in, so that one .vsix serves every platform and every Python from 3.11 on.
vsix: $(NODE_MODULES) | $(BIN)/python
	rm -rf $(BUNDLED)/libs $(BUNDLED)/examples
	$(PIP) install --target $(BUNDLED)/libs --no-compile --only-binary :all: --platform any --python-version 3.11 .
	rm -rf $(BUNDLED)/libs/bin $(BUNDLED)/libs/*.dist-info/direct_url.json
	cp -R examples $(BUNDLED)/examples
	cp LICENSE vscode-extension/LICENSE
	$(NPM) run package

# These two need code-server and chromium on PATH. `make e2e SCENARIO=tour` runs only e2e/tour.test.ts.
e2e: vsix
	$(NPM) run e2e

screenshots: vsix
	$(NPM) run screenshots

bench: .venv/installed-dev
	$(COMPILE)
	$(BIN)/python benchmarks/run.py

$(BIN)/python:
	$(or $(PYTHON),$(error Python 3.11 or later was not found. Install it, or run make PYTHON=/path/to/python)) -m venv .venv

.venv/installed: pyproject.toml | $(BIN)/python
	$(PIP) install --editable .
	$(COMPILE)
	touch $@

.venv/installed-dev: pyproject.toml | $(BIN)/python
	$(PIP) install --editable '.[dev]'
	$(COMPILE)
	touch .venv/installed $@

$(NODE_MODULES): vscode-extension/package-lock.json
	$(NPM) ci --ignore-scripts --no-audit --no-fund
