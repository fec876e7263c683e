PYTHON ?= python3
BIN := .venv/bin
VENV := .venv/installed
TOOLS := .tools
# The virtual environment that `make test` uses.
TESTED := .venv
# The oldest Python that we support, and the newest that conda-forge has.
PYTHONS := python@3.11 python

# $(call need,PROGRAM,WHAT TO INSTALL)
need = @command -v $(1) >/dev/null || { echo "This needs $(1) on PATH: install $(2)." >&2; exit 1; }

.PHONY: install demo test test-pythons lint generate fuzz benchmark

install: $(VENV)

$(VENV): pyproject.toml
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "This needs Python 3.11 or later: set PYTHON.")'
	$(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet --disable-pip-version-check --editable '.[dev]'
	touch $@

demo: $(VENV)
	$(BIN)/clinker-lsp preview examples/backfill.yaml

test: $(TESTED)/installed
	$(TESTED)/bin/python --version
	$(TESTED)/bin/pytest --quiet --numprocesses auto

test-pythons:
	for python in $(PYTHONS); do $(MAKE) test TESTED=.venv/$$python || exit; done

$(PYTHONS:%=.venv/%/installed): .venv/%/installed: $(TOOLS)/%/installed pyproject.toml
	$(TOOLS)/$*/bin/python -m venv --clear $(@D)
	$(@D)/bin/python -m pip install --quiet --disable-pip-version-check --editable '.[test]'
	touch $@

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

# A package of conda-forge, as NAME or NAME@VERSION.
$(TOOLS)/%/installed:
	$(call need,micromamba,it to get $* from conda-forge)
	rm -rf $(@D)
	micromamba create --quiet --yes --prefix "$(CURDIR)/$(@D)" --override-channels --channel conda-forge \
		$(CONDA_FLAGS) $(subst @,=,$(notdir $*))
	touch $@

include editors/editors.mk
