PYTHON ?= python3
BIN := .venv/bin

.PHONY: demo test test-slurm install bench generate

demo: install
	@$(BIN)/neurokan demo

test: install
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/pytest --numprocesses=2 --dist=loadgroup

test-slurm: install
	tests/slurm/one-node $(BIN)/pytest tests/slurm

bench: install
	@$(BIN)/python -m benchmarks

generate: install
	$(BIN)/python -m neurokan.config.generate

install: .venv/installed

.venv/installed: pyproject.toml constraints.txt
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "neurokan needs Python 3.11 or later. Name one: make PYTHON=python3.12")'
	@echo "Installing into .venv; PyTorch makes this about 6 GB and a few minutes."
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --constraint constraints.txt --editable ".[dev]"
	@touch $@
