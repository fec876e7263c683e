PYTHON ?= python3
BIN := .venv/bin
VENV := .venv/installed

.PHONY: install demo test lint generate fuzz benchmark

install: $(VENV)

$(VENV): pyproject.toml
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "This needs Python 3.11 or later: set PYTHON.")'
	$(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet --disable-pip-version-check --editable '.[dev]'
	touch $@

demo: $(VENV)
	$(BIN)/clinker-lsp preview examples/backfill.yaml

test: $(VENV)
	$(BIN)/pytest --quiet --numprocesses auto

lint: $(VENV)
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/lint-imports

generate: $(VENV)
	$(BIN)/python -m tools.generate

fuzz: $(VENV)
	FUZZ=long $(BIN)/pytest --quiet --numprocesses auto -m hypothesis

benchmark: $(VENV)
	$(BIN)/python -m pip install --quiet --disable-pip-version-check --editable '.[benchmark]'
	npm install --silent --no-save --prefix .tools/benchmark yaml-language-server@2.0.0
	$(BIN)/python -m benchmarks

include editors/editors.mk
