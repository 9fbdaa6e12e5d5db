# Each target makes .venv and installs what it needs. Paths are relative, so the folder may have any name.
PYTHON ?= python3
BIN = .venv/bin

.PHONY: demo test lint

demo: .venv/installed-test
	@PYTHON=$(BIN)/python sh examples/demo.sh

test: .venv/installed-test
	$(BIN)/python -m pytest --numprocesses 2 --dist loadfile

# The version of torch that keymill is tested with.
.venv/installed-dev: .venv/installed-torch
.venv/installed-torch: | $(BIN)/pip
	@$(BIN)/python -m pip install --quiet torch==2.13.0
	@touch $@

lint: .venv/installed-dev
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/lint-imports

.venv/installed-test .venv/installed-dev: .venv/installed-%: pyproject.toml | $(BIN)/pip
	@echo "Installing keymill[$*] into .venv"
	@$(BIN)/python -m pip install --quiet --editable ".[$*]"
	@touch $@

$(BIN)/pip:
	@"$(PYTHON)" -c 'import sys; sys.exit(sys.version_info < (3, 11))' || \
		{ echo "keymill needs Python 3.11 or later; name one, as in: make PYTHON=python3.12" >&2; exit 1; }
	"$(PYTHON)" -m venv .venv
