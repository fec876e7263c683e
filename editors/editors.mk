# The editors, the pre-commit hooks and Windows. The root Makefile includes this file.

VSCODE := editors/vscode
VSIX := dist/clinker-lsp.vsix
NPM := npm --prefix $(VSCODE) --silent
NODE_MODULES := $(VSCODE)/node_modules/.package-lock.json

# Each is a package of conda-forge, installed on first use into a folder of this name.
NEOVIMS := $(TOOLS)/nvim@0.11.7 $(TOOLS)/nvim@0.12.2
STYLUA := $(TOOLS)/stylua@2.5.2
LUA_SERVER := $(TOOLS)/lua-language-server@3.17.1
CODE_SERVER := $(TOOLS)/code-server@4.114.0
PRE_COMMIT := $(TOOLS)/pre-commit-4.7.0
WINDOWS_PYTHON := $(TOOLS)/win-64/python@3.12

# $(call apt,PACKAGE...[,FLAG...])
apt = { [ "$$(id -u)" = 0 ] && command -v apt-get >/dev/null || { echo "Install $(1) first." >&2; exit 1; }; \
	apt-get update -qq && DEBIAN_FRONTEND=noninteractive apt-get install -qq -y $(2) $(1) >/dev/null; }

.PHONY: vsix test-editors lint-editors test-nvim test-pre-commit test-vscode test-windows screenshot recording chromium wine

vsix: $(VENV) $(NODE_MODULES)
	rm -rf $(VSCODE)/dist
	$(NPM) run build
	$(BIN)/python -m pip install --quiet --disable-pip-version-check --root-user-action ignore \
		--no-compile --target $(VSCODE)/dist/server .
	@# Without PyYAML's compiled parser the package runs on any system and any Python.
	find $(VSCODE)/dist/server \( -name '*.so' -o -name '*.pyd' -o -name direct_url.json \) -delete
	rm -rf $(VSCODE)/dist/server/bin
	cp $(VSCODE)/server/__main__.py $(VSCODE)/dist/server
	mkdir -p $(dir $(VSIX))
	$(NPM) run package -- --out ../../$(VSIX) >/dev/null
	@echo "Install it with: code --install-extension $(VSIX)"

test-editors: lint-editors test-nvim test-pre-commit test-vscode

lint-editors: $(NODE_MODULES) $(addsuffix /installed,$(STYLUA) $(LUA_SERVER) $(lastword $(NEOVIMS)))
	$(NPM) run lint
	$(STYLUA)/bin/stylua --check --config-path editors/nvim/stylua.toml plugin editors/nvim
	VIMRUNTIME="$(CURDIR)/$(lastword $(NEOVIMS))/share/nvim/runtime" \
		$(LUA_SERVER)/bin/lua-language-server --check editors/nvim --checklevel Warning

test-nvim: $(VENV) $(addsuffix /installed,$(NEOVIMS))
	for neovim in $(NEOVIMS); do \
		PATH="$(CURDIR)/$(BIN):$$PATH" $$neovim/bin/nvim --clean -l editors/nvim/tests/run.lua || exit; \
	done

test-pre-commit: $(VENV) $(PRE_COMMIT)/installed
	PRE_COMMIT_PROGRAM="$(CURDIR)/$(PRE_COMMIT)/bin/pre-commit" $(BIN)/pytest --quiet editors/pre-commit

test-vscode screenshot: export CODE_SERVER_PREFIX := $(CURDIR)/$(CODE_SERVER)
test-vscode: export TEST_PYTHONS ?= $(PYTHONS:%=$(CURDIR)/$(TOOLS)/%/bin/python)

test-vscode: vsix chromium $(CODE_SERVER)/installed $(PYTHONS:%=$(TOOLS)/%/installed)
	cd $(VSCODE) && npx vscode-tmgrammar-test test/grammar/* $$(printf -- '--grammar %s ' syntaxes/cxl*.json \
		../../$(CODE_SERVER)/share/code-server/lib/vscode/extensions/yaml/syntaxes/*.json)
	cd $(VSCODE) && PATH="$(CURDIR)/$(BIN):$$PATH" node --test --test-concurrency=1 --test-reporter=spec dist/test/*.test.js

test-windows: vsix wine $(WINDOWS_PYTHON)/installed
	VSIX="$(CURDIR)/$(VSIX)" WINDOWS_PYTHON="$(CURDIR)/$(WINDOWS_PYTHON)" $(BIN)/pytest --quiet editors/windows

$(WINDOWS_PYTHON)/installed: CONDA_FLAGS := --platform win-64

screenshot: vsix chromium $(CODE_SERVER)/installed
	@fc-list | grep -q 'JetBrains Mono' && fc-list | grep -q ' Inter:' || $(call apt,fonts-jetbrains-mono fonts-inter)
	cd $(VSCODE) && node dist/test/screenshot.js ../../docs/images

recording: $(VENV) $(lastword $(NEOVIMS))/installed
	PATH="$(CURDIR)/$(BIN):$$PATH" $(lastword $(NEOVIMS))/bin/nvim --clean -l editors/nvim/tests/recording.lua docs/images/typing.svg

chromium:
	@command -v chromium >/dev/null || $(call apt,chromium)

wine:
	@test -x /usr/lib/wine/wine64 -a -d /usr/share/wine || $(call apt,wine wine64,--no-install-recommends)

$(NODE_MODULES): $(VSCODE)/package-lock.json
	$(call need,npm,Node.js 20 or newer)
	$(NPM) ci --ignore-scripts --no-audit --no-fund
	touch $@

$(PRE_COMMIT)/installed: | $(VENV)
	$(BIN)/python -m venv --clear $(@D)
	$(@D)/bin/python -m pip install --quiet --disable-pip-version-check $(subst commit-,commit==,$(notdir $(@D)))
	touch $@
